//! The ways to name attributes and interaction classes in a call.

use std::marker::PhantomData;

use muster_fom::{
    AttributeHandle, InteractionClassHandle, NameNotFound, ObjectClassHandle,
    typed::{AttributeOf, InteractionType, ObjectType},
};
use muster_proto::{Exception, ExceptionKind};

use crate::{Dynamic, typing::Binding};

/// Some attributes, by handle. Events carry them, and calls about one object take them back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AttributeSet(Vec<u32>);

impl AttributeSet {
    /// The handles, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = AttributeHandle> {
        self.0.iter().copied().map(AttributeHandle::from_raw)
    }

    /// Whether this attribute is among them.
    pub fn contains(&self, attribute: AttributeHandle) -> bool {
        self.0.binary_search(&attribute.raw()).is_ok()
    }

    /// Whether all of `other` are among them.
    pub fn contains_all(&self, other: &Self) -> bool {
        other.iter().all(|attribute| self.contains(attribute))
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn read(mut handles: Vec<u32>) -> Self {
        handles.sort_unstable();
        handles.dedup();
        Self(handles)
    }

    pub(crate) fn wire(self) -> Vec<u32> {
        self.0
    }
}

impl FromIterator<AttributeHandle> for AttributeSet {
    fn from_iter<I: IntoIterator<Item = AttributeHandle>>(handles: I) -> Self {
        Self::read(handles.into_iter().map(AttributeHandle::raw).collect())
    }
}

/// Attributes of one object: anything that is [`ClassAttributes`], or an [`AttributeSet`].
pub trait Attributes<M> {
    /// Whether they stand for the whole object, whose ownership includes the privilege to delete.
    #[doc(hidden)]
    const IS_WHOLE: bool = false;
    #[doc(hidden)]
    fn resolve(&self, binding: &Binding) -> Result<AttributeSet, Exception>;
}

/// Attributes of a class.
///
/// | They are | With [`model!`](crate::model) | With [`Dynamic`] |
/// | --- | --- | --- |
/// | all | `Ball::ALL` | `"Ball"`, or its handle |
/// | some | `Ball::SPIN`, `[Ball::SPIN, Ball::SPEED]` | `("Ball", ["Spin"])`, `(handle, set)` |
pub trait ClassAttributes<M>: Attributes<M> {
    #[doc(hidden)]
    fn class(&self, binding: &Binding) -> Result<ObjectClassHandle, Exception>;
}

/// An interaction class: `Point::CLASS` with [`model!`](crate::model); its name or handle with
/// [`Dynamic`].
pub trait InteractionClass<M> {
    #[doc(hidden)]
    fn resolve(&self, binding: &Binding) -> Result<InteractionClassHandle, Exception>;
}

/// Every attribute of the class `C`.
#[derive(Debug)]
pub struct AllOf<C>(PhantomData<fn() -> C>);

/// The interaction class `I`.
#[derive(Debug)]
pub struct InteractionOf<I>(PhantomData<fn() -> I>);

/// Gives each generated object class its `ALL`.
pub trait WholeObject: ObjectType + Sized {
    /// Every attribute. In a call about ownership, the privilege to delete too.
    const ALL: AllOf<Self> = AllOf(PhantomData);
}

/// Gives each generated interaction class its `CLASS`.
pub trait WholeInteraction: InteractionType + Sized {
    /// The class, for publishing or subscribing.
    const CLASS: InteractionOf<Self> = InteractionOf(PhantomData);
}

impl<C: ObjectType> WholeObject for C {}
impl<I: InteractionType> WholeInteraction for I {}

pub fn name_not_found(error: NameNotFound) -> Exception {
    Exception::new(ExceptionKind::NameNotFound, error)
}

pub fn class_of<C: ObjectType>(binding: &Binding) -> ObjectClassHandle {
    ObjectClassHandle::from_raw(binding.objects.get(C::INDEX).handle)
}

impl<C: ObjectType> Attributes<C::Model> for AllOf<C> {
    const IS_WHOLE: bool = true;

    fn resolve(&self, binding: &Binding) -> Result<AttributeSet, Exception> {
        Ok(AttributeSet::read(binding.objects.get(C::INDEX).members.clone()))
    }
}

impl<C: ObjectType> ClassAttributes<C::Model> for AllOf<C> {
    fn class(&self, binding: &Binding) -> Result<ObjectClassHandle, Exception> {
        Ok(class_of::<C>(binding))
    }
}

impl<C: ObjectType> Attributes<C::Model> for AttributeOf<C> {
    fn resolve(&self, binding: &Binding) -> Result<AttributeSet, Exception> {
        Ok(AttributeSet(vec![binding.objects.get(C::INDEX).members[self.index()]]))
    }
}

impl<C: ObjectType> ClassAttributes<C::Model> for AttributeOf<C> {
    fn class(&self, binding: &Binding) -> Result<ObjectClassHandle, Exception> {
        Ok(class_of::<C>(binding))
    }
}

impl<C: ObjectType, const N: usize> Attributes<C::Model> for [AttributeOf<C>; N] {
    fn resolve(&self, binding: &Binding) -> Result<AttributeSet, Exception> {
        let members = &binding.objects.get(C::INDEX).members;
        Ok(AttributeSet::read(self.iter().map(|attribute| members[attribute.index()]).collect()))
    }
}

impl<C: ObjectType, const N: usize> ClassAttributes<C::Model> for [AttributeOf<C>; N] {
    fn class(&self, binding: &Binding) -> Result<ObjectClassHandle, Exception> {
        Ok(class_of::<C>(binding))
    }
}

impl<M> Attributes<M> for AttributeSet {
    fn resolve(&self, _: &Binding) -> Result<AttributeSet, Exception> {
        Ok(self.clone())
    }
}

impl<M> Attributes<M> for &AttributeSet {
    fn resolve(&self, _: &Binding) -> Result<AttributeSet, Exception> {
        Ok((*self).clone())
    }
}

impl Attributes<Dynamic> for ObjectClassHandle {
    const IS_WHOLE: bool = true;

    fn resolve(&self, binding: &Binding) -> Result<AttributeSet, Exception> {
        let class = binding.model.object_class(*self).ok_or_else(|| {
            Exception::new(
                ExceptionKind::ObjectClassNotDefined,
                format!("{self:?} is not in the model"),
            )
        })?;
        let privilege = binding.model.privilege_to_delete();
        Ok(class.attributes().iter().copied().filter(|each| *each != privilege).collect())
    }
}

impl ClassAttributes<Dynamic> for ObjectClassHandle {
    fn class(&self, _: &Binding) -> Result<ObjectClassHandle, Exception> {
        Ok(*self)
    }
}

impl Attributes<Dynamic> for &str {
    const IS_WHOLE: bool = true;

    fn resolve(&self, binding: &Binding) -> Result<AttributeSet, Exception> {
        self.class(binding)?.resolve(binding)
    }
}

impl ClassAttributes<Dynamic> for &str {
    fn class(&self, binding: &Binding) -> Result<ObjectClassHandle, Exception> {
        binding.model.find_object_class(self).map_err(name_not_found)
    }
}

impl<Names: IntoIterator<Item: AsRef<str>> + Clone> Attributes<Dynamic> for (&str, Names) {
    fn resolve(&self, binding: &Binding) -> Result<AttributeSet, Exception> {
        let class = self.class(binding)?;
        let find = |name: Names::Item| binding.model.find_attribute(class, name.as_ref());
        self.1.clone().into_iter().map(find).collect::<Result<_, _>>().map_err(name_not_found)
    }
}

impl<Names: IntoIterator<Item: AsRef<str>> + Clone> ClassAttributes<Dynamic> for (&str, Names) {
    fn class(&self, binding: &Binding) -> Result<ObjectClassHandle, Exception> {
        self.0.class(binding)
    }
}

impl Attributes<Dynamic> for (ObjectClassHandle, AttributeSet) {
    fn resolve(&self, _: &Binding) -> Result<AttributeSet, Exception> {
        Ok(self.1.clone())
    }
}

impl ClassAttributes<Dynamic> for (ObjectClassHandle, AttributeSet) {
    fn class(&self, _: &Binding) -> Result<ObjectClassHandle, Exception> {
        Ok(self.0)
    }
}

impl<I: InteractionType> InteractionClass<I::Model> for InteractionOf<I> {
    fn resolve(&self, binding: &Binding) -> Result<InteractionClassHandle, Exception> {
        Ok(InteractionClassHandle::from_raw(binding.interactions.get(I::INDEX).handle))
    }
}

impl InteractionClass<Dynamic> for &str {
    fn resolve(&self, binding: &Binding) -> Result<InteractionClassHandle, Exception> {
        binding.model.find_interaction_class(self).map_err(name_not_found)
    }
}

impl InteractionClass<Dynamic> for InteractionClassHandle {
    fn resolve(&self, _: &Binding) -> Result<InteractionClassHandle, Exception> {
        Ok(*self)
    }
}
