//! Declaring the interactions that are directed at objects. `class` is such as `Ball::ALL`, and
//! covers its subclasses.

use muster_proto::v1::{DirectedInteractions, call::Service};

use crate::{ClassAttributes, Federate, InteractionClass, Pending, Typing};

macro_rules! directed_calls {
    ($($(#[$doc:meta])* fn $method:ident = $service:ident, universally: $universally:literal;)*) => {
        impl<M: Typing> Federate<M> {$(
            $(#[$doc])*
            pub fn $method(
                &mut self,
                class: impl ClassAttributes<M>,
                interaction: impl InteractionClass<M>,
            ) -> Pending<()> {
                self.ask(|binding, _| {
                    Ok(Service::$service(DirectedInteractions {
                        class: class.class(binding)?.raw(),
                        interactions: vec![interaction.resolve(binding)?.raw()],
                        universally: $universally,
                    }))
                })
            }
        )*}
    };
}

directed_calls! {
    /// Lets this federate [`send_to`](Self::send_to) objects of a class, such as `Ball::ALL`.
    #[doc(alias = "publishObjectClassDirectedInteractions")]
    fn publish_directed = PublishObjectClassDirectedInteractions, universally: false;

    /// Undoes [`publish_directed`](Self::publish_directed).
    #[doc(alias = "unpublishObjectClassDirectedInteractions")]
    fn unpublish_directed = UnpublishObjectClassDirectedInteractions, universally: false;

    /// Receives the interaction when it is directed at an object of which it owns an attribute.
    #[doc(alias = "subscribeObjectClassDirectedInteractions")]
    fn subscribe_directed = SubscribeObjectClassDirectedInteractions, universally: false;

    /// Receives the interaction when it is directed at any object of the class that it knows.
    #[doc(alias = "subscribeObjectClassDirectedInteractionsUniversally")]
    fn subscribe_directed_universally = SubscribeObjectClassDirectedInteractions, universally: true;

    /// Ends a subscription of either kind.
    #[doc(alias = "unsubscribeObjectClassDirectedInteractions")]
    fn unsubscribe_directed = UnsubscribeObjectClassDirectedInteractions, universally: false;
}

/// # Directed interactions
///
#[doc = example!()]
/// left.subscribe_directed(Ball::ALL, Kick::CLASS).wait()?;
/// right.publish_directed(Ball::ALL, Kick::CLASS);
/// right.send_to(ball, Kick { force: 9.0 });
///
/// loop {
///     if let Event::Received { target, .. } = left.wait()? {
///         break assert_eq!(target, Some(ball.handle()));
///     }
/// }
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Undoes every [`publish_directed`](Self::publish_directed) at a class.
    pub fn unpublish_all_directed(&mut self, class: impl ClassAttributes<M>) -> Pending<()> {
        self.withdraw_directed(class, Service::UnpublishObjectClassDirectedInteractions)
    }

    /// Ends every subscription to what is directed at a class.
    pub fn unsubscribe_all_directed(&mut self, class: impl ClassAttributes<M>) -> Pending<()> {
        self.withdraw_directed(class, Service::UnsubscribeObjectClassDirectedInteractions)
    }

    fn withdraw_directed(
        &mut self,
        class: impl ClassAttributes<M>,
        service: fn(DirectedInteractions) -> Service,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            let class = class.class(binding)?.raw();
            Ok(service(DirectedInteractions { class, interactions: vec![], universally: false }))
        })
    }
}
