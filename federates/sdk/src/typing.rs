//! How a federate sees its model: as generated types, or as handles and bytes.

use std::fmt::Debug;

use bytes::Bytes;
use muster_fom::{
    InteractionClassHandle, Model, NameNotFound, ObjectClassHandle, Source,
    typed::{ClassNames, CompiledModel, MemberWriter, Members},
};
use muster_proto::{Exception, ExceptionKind::InvalidValue, v1};
use rustc_hash::FxHashMap;

use crate::{
    AttributeValues, Interaction, ParameterValues, attributes::name_not_found, values::invalid,
};

/// A model from [`model!`](crate::model), or [`Dynamic`]. It decides what events carry.
pub trait Typing: Sized + 'static {
    /// The class of a discovered object.
    type Class: Copy + Debug + PartialEq + Send;
    /// The values of an update.
    type Update: Debug + Send;
    /// An interaction with its parameters.
    type Interaction: Debug + Send;

    // `Binding` cannot be named outside this crate, so neither can this trait be implemented there.
    #[doc(hidden)]
    const IS_DYNAMIC: bool;
    #[doc(hidden)]
    fn sources() -> Vec<Source>;
    #[doc(hidden)]
    fn bind(model: Model) -> Result<Binding, Exception>;
    #[doc(hidden)]
    fn class(binding: &Binding, class: ObjectClassHandle) -> Result<Self::Class, Exception>;
    #[doc(hidden)]
    fn update(
        binding: &Binding,
        class: ObjectClassHandle,
        values: AttributeValues,
    ) -> Result<Self::Update, Exception>;
    #[doc(hidden)]
    fn interaction(
        binding: &Binding,
        class: InteractionClassHandle,
        values: ParameterValues,
    ) -> Result<Self::Interaction, Exception>;
}

/// The [`Typing`] of a federate that meets its model at run time.
#[derive(Clone, Copy, Debug)]
pub enum Dynamic {}

/// The running model, and the handles that it gives to a compiled model's classes and members.
pub struct Binding {
    pub(crate) model: Model,
    pub(crate) objects: Classes,
    pub(crate) interactions: Classes,
}

#[derive(Default)]
pub struct Classes {
    by_index: Vec<BoundClass>,
    index_of: FxHashMap<u32, usize>,
}

pub struct BoundClass {
    path: &'static str,
    pub handle: u32,
    /// By their index in the generated type.
    pub members: Vec<u32>,
    index_of: FxHashMap<u32, usize>,
}

impl Classes {
    fn bind(
        names: &[ClassNames],
        find_class: impl Fn(&str) -> Result<u32, NameNotFound>,
        find_member: impl Fn(u32, &str) -> Result<u32, NameNotFound>,
    ) -> Result<Self, Exception> {
        let bind = |names: &ClassNames| {
            let handle = find_class(names.path)?;
            let members = names.members.iter().map(|member| find_member(handle, member));
            let members = members.collect::<Result<Vec<_>, _>>()?;
            let index_of = members.iter().copied().zip(0..).collect();
            Ok(BoundClass { path: names.path, handle, members, index_of })
        };
        let by_index =
            names.iter().map(bind).collect::<Result<Vec<_>, _>>().map_err(name_not_found)?;
        let index_of = by_index.iter().map(|class| class.handle).zip(0..).collect();
        Ok(Self { by_index, index_of })
    }

    pub fn get(&self, index: usize) -> &BoundClass {
        &self.by_index[index]
    }

    fn index(&self, handle: u32) -> Result<usize, Exception> {
        self.index_of.get(&handle).copied().ok_or_else(not_compiled)
    }
}

impl BoundClass {
    pub fn encode(&self, members: &impl Members) -> Result<Vec<v1::Value>, Exception> {
        let mut writer = MemberWriter::default();
        members.encode_members(&mut writer).map_err(|error| invalid(self.path, error))?;
        let (encoded, spans) = writer.finish();
        let encoded = Bytes::from(encoded);
        let value =
            |(index, span)| v1::Value { handle: self.members[index], data: encoded.slice(span) };
        Ok(spans.into_iter().map(value).collect())
    }

    /// A member that a later module added is left out.
    fn indexed<'a>(&'a self, values: &'a [v1::Value]) -> impl Iterator<Item = (usize, &'a [u8])> {
        values.iter().filter_map(|value| Some((*self.index_of.get(&value.handle)?, &*value.data)))
    }
}

fn not_compiled() -> Exception {
    Exception::new(InvalidValue, "its class is not in the model that this federate was built with")
}

impl<M: CompiledModel> Typing for M {
    type Class = M::Class;
    type Update = M::Update;
    type Interaction = M::Interaction;

    const IS_DYNAMIC: bool = false;

    fn sources() -> Vec<Source> {
        <M as CompiledModel>::sources()
    }

    fn bind(model: Model) -> Result<Binding, Exception> {
        let objects = Classes::bind(
            M::OBJECT_CLASSES,
            |path| Ok(model.find_object_class(path)?.raw()),
            |class, name| Ok(model.find_attribute(ObjectClassHandle::from_raw(class), name)?.raw()),
        )?;
        let interactions = Classes::bind(
            M::INTERACTION_CLASSES,
            |path| Ok(model.find_interaction_class(path)?.raw()),
            |class, name| {
                Ok(model.find_parameter(InteractionClassHandle::from_raw(class), name)?.raw())
            },
        )?;
        Ok(Binding { model, objects, interactions })
    }

    fn class(binding: &Binding, class: ObjectClassHandle) -> Result<M::Class, Exception> {
        <M as CompiledModel>::class(binding.objects.index(class.raw())?).ok_or_else(not_compiled)
    }

    fn update(
        binding: &Binding,
        class: ObjectClassHandle,
        values: AttributeValues,
    ) -> Result<M::Update, Exception> {
        let index = binding.objects.index(class.raw())?;
        let class = binding.objects.get(index);
        M::decode_update(index, &mut class.indexed(&values.values))
            .map_err(|error| invalid(class.path, error))
    }

    fn interaction(
        binding: &Binding,
        class: InteractionClassHandle,
        values: ParameterValues,
    ) -> Result<M::Interaction, Exception> {
        let index = binding.interactions.index(class.raw())?;
        let class = binding.interactions.get(index);
        M::decode_interaction(index, &mut class.indexed(&values.values))
            .map_err(|error| invalid(class.path, error))
    }
}

impl Typing for Dynamic {
    type Class = ObjectClassHandle;
    type Update = AttributeValues;
    type Interaction = Interaction;

    const IS_DYNAMIC: bool = true;

    fn sources() -> Vec<Source> {
        Vec::new()
    }

    fn bind(model: Model) -> Result<Binding, Exception> {
        Ok(Binding { model, objects: Classes::default(), interactions: Classes::default() })
    }

    fn class(_: &Binding, class: ObjectClassHandle) -> Result<Self::Class, Exception> {
        Ok(class)
    }

    fn update(
        _: &Binding,
        _: ObjectClassHandle,
        values: AttributeValues,
    ) -> Result<Self::Update, Exception> {
        Ok(values)
    }

    fn interaction(
        _: &Binding,
        class: InteractionClassHandle,
        parameters: ParameterValues,
    ) -> Result<Interaction, Exception> {
        Ok(Interaction { class, parameters })
    }
}
