//! The start signal of `muster run`.

use std::future::poll_fn;

use crate::{Federate, Task, Typing};

impl<M: Typing> Federate<M> {
    /// Says that this federate is ready, and is done when all are. Events wait meanwhile.
    ///
    /// It is done at once unless the federate was built with
    /// [`awaits_start`](crate::Builder::awaits_start), and runs under `muster run`.
    ///
    /// ```
    /// # use muster_sdk::prelude::*;
    /// # muster_sdk::model!("src/example.toml");
    /// # let rti = Rti::embedded();
    /// let builder = Federate::builder("left").rti(rti).model::<Tong>();
    /// let mut federate = builder.awaits_start().join("tong").wait()?;
    /// federate.subscribe(Ball::ALL);
    /// federate.start().wait()?;
    /// # Ok::<(), Exception>(())
    /// ```
    pub fn start(&self) -> Task<()> {
        let link = self.link.clone();
        link.with(|state| state.get_ready());
        Task::spawn(poll_fn(move |context| link.with(|state| state.poll_start(context.waker()))))
    }
}
