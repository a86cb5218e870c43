//! Structs for classes, and the types that stand for the model as a whole.

use super::identifiers::{Scope, doc, field_name, type_name};
use super::values::Values;
use super::{ALLOW, Output};
use crate::model::Model;
use crate::tables::*;
use crate::text::emit;

const MEMBERS_ARGUMENT: &str = "members: &mut dyn Iterator<Item = (usize, &[u8])>";

pub(super) struct RustClass<'a> {
    row: &'a Class,
    path: String,
    name: String,
    /// The struct that is decoded: the update of an object, or the interaction itself.
    message: String,
    /// Each member with the name of its field.
    members: Vec<(&'a Member, String)>,
}

pub(super) fn plan<'a>(model: &'a Model, kind: Kind, scope: &mut Scope) -> Vec<RustClass<'a>> {
    let tree = model.tables().tree(kind);
    let classes = (1..tree.classes.len()).filter(|&class| !tree.is_management(class));
    let plan_class = |class: usize| {
        let row = &tree.classes[class];
        let parent = row
            .parent_index()
            .filter(|&parent| parent != 0 && tree.with_bare_name(&row.name).len() > 1);
        let own =
            type_name(&parent.map_or(row.name.text.clone(), |p| {
                format!("{} {}", tree.classes[p].name, row.name)
            }));
        let name = scope.claim([own.clone(), own + kind.pick("Object", "Interaction")]);
        let mut fields = Scope::default();
        let members = tree
            .visible_members(class)
            .map(|member| &tree.members[member])
            .filter(|member| !member.builtin);
        RustClass {
            row,
            path: format!("{}.{}", kind.root(), tree.short_path(class)),
            message: name.clone(),
            members: members
                .map(|member| (member, fields.claim([field_name(&member.name)])))
                .collect(),
            name,
        }
    };
    let mut classes: Vec<_> = classes.map(plan_class).collect();
    if kind == Kind::Object {
        for class in &mut classes {
            class.message = scope.claim([format!("{}Update", class.name)]);
        }
    }
    classes
}

/// `names` are those of the model and of its enums of classes, updates and interactions.
pub(super) fn write(
    names: &[String; 4],
    classes: &[Vec<RustClass>; 2],
    values: &Values,
    sources: &str,
    out: &mut Output,
) {
    let ([model, class_enum, update_enum, interaction_enum], [objects, interactions]) =
        (names, classes);
    emit!(
        out.types,
        "/// The object model.\n{ALLOW}\n#[derive(Clone, Copy, Debug)]\npub struct {model};"
    );
    let derives = "Clone, Copy, Debug, PartialEq, Eq, Hash";
    emit!(
        out.types,
        "\n/// The object classes.\n{ALLOW}\n#[derive({derives})]\npub enum {class_enum} {{"
    );
    let mut by_index = String::new();
    for (index, class) in objects.iter().enumerate() {
        emit!(out.types, "{}\n    {},", doc("    ", None, &class.path), class.name);
        emit!(by_index, "            {index} => Some({class_enum}::{}),", class.name);
    }
    emit!(out.types, "}}");
    let decode_update =
        message_enum(update_enum, "New values for an object of any class.", objects, out);
    let decode_interaction =
        message_enum(interaction_enum, "An interaction of any class.", interactions, out);
    emit!(
        out.impls,
        "impl typed::CompiledModel for {model} {{\n    type Class = {class_enum};\n    type Update = {update_enum};\n    \
         type Interaction = {interaction_enum};\n    \
         const OBJECT_CLASSES: &'static [typed::ClassNames] = &[\n{}    ];\n    \
         const INTERACTION_CLASSES: &'static [typed::ClassNames] = &[\n{}    ];\n    \
         fn sources() -> Vec<fom::Source> {{\n        ::std::vec![\n{sources}        ]\n    }}\n    \
         fn class(index: usize) -> Option<{class_enum}> {{\n        match index {{\n{by_index}            _ => None,\n        }}\n    }}\n    \
         fn decode_update{decode_update}    fn decode_interaction{decode_interaction}}}",
        class_names(objects),
        class_names(interactions),
    );
    for (index, class) in objects.iter().enumerate() {
        class.object(model, index, values, out);
    }
    for (index, class) in interactions.iter().enumerate() {
        class.whole(values, out);
        class.decoder(values, "", out);
        emit!(
            out.impls,
            "impl typed::InteractionType for {} {{\n    type Model = {model};\n    const INDEX: usize = {index};\n}}",
            class.name
        );
    }
}

fn class_names(classes: &[RustClass]) -> String {
    let mut list = String::new();
    for class in classes {
        let members: Vec<_> = class.members.iter().map(|(member, _)| &member.name.text).collect();
        emit!(
            list,
            "        typed::ClassNames {{ path: {:?}, members: &{members:?} }},",
            class.path
        );
    }
    list
}

/// Writes the enum, and returns its decoding function from the parameters on.
fn message_enum(name: &str, about: &str, classes: &[RustClass], out: &mut Output) -> String {
    let mut arms = String::new();
    emit!(
        out.types,
        "\n/// {about}\n{ALLOW}\n#[derive(Clone, Debug, PartialEq)]\npub enum {name} {{"
    );
    for (index, RustClass { name: variant, message, path, .. }) in classes.iter().enumerate() {
        emit!(out.types, "{}\n    {variant}({message}),", doc("    ", None, path));
        emit!(
            arms,
            "            {index} => |members| {message}::decode_members(members).map({name}::{variant}),"
        );
    }
    emit!(out.types, "}}");
    // Choosing a function first keeps the values of all the other classes off the stack.
    format!(
        "(class: usize, {MEMBERS_ARGUMENT}) -> wire::Read<{name}> {{\n        \
         let decode: fn({MEMBERS_ARGUMENT}) -> wire::Read<{name}> = match class {{\n{arms}            \
         _ => return wire::unknown_class(class),\n        }};\n        decode(members)\n    }}\n"
    )
}

impl RustClass<'_> {
    fn object(&self, model: &str, index: usize, values: &Values, out: &mut Output) {
        let Self { name, message: update, .. } = self;
        self.whole(values, out);
        self.structure(
            update,
            &format!("/// New values for some attributes of a [`{name}`]."),
            true,
            values,
            out,
        );
        self.decoder(values, "Some", out);
        let (mut apply, mut constants) = (String::new(), String::new());
        for (index, (member, field)) in self.members.iter().enumerate() {
            let (doc, constant) = (
                doc("    ", None, &format!("Names the attribute {}.", member.name)),
                field.trim_end_matches('_').to_uppercase(),
            );
            emit!(apply, "        if let Some(value) = update.{field} {{ self.{field} = value; }}");
            emit!(
                constants,
                "{doc}\n    pub const {constant}: typed::AttributeOf<Self> = typed::AttributeOf::new({index});"
            );
        }
        emit!(
            out.impls,
            "impl {name} {{\n{constants}}}\n\
             impl typed::ObjectType for {name} {{\n    type Model = {model};\n    type Update = {update};\n    \
             const INDEX: usize = {index};\n    fn apply(&mut self, update: {update}) {{\n{apply}    }}\n}}\n\
             impl typed::UpdateOf<{name}> for {name} {{}}\nimpl typed::UpdateOf<{name}> for {update} {{}}"
        );
    }

    fn whole(&self, values: &Values, out: &mut Output) {
        self.structure(
            &self.name,
            &doc("", self.row.details.get(columns::DOC), &self.path),
            false,
            values,
            out,
        );
    }

    /// A struct with a field for each member, and its encoder.
    fn structure(
        &self,
        name: &str,
        about: &str,
        is_partial: bool,
        values: &Values,
        out: &mut Output,
    ) {
        let mut body = String::new();
        emit!(
            out.types,
            "\n{about}\n{ALLOW}\n#[derive(Clone, Debug, Default, PartialEq)]\npub struct {name} {{"
        );
        for (index, (member, field)) in self.members.iter().enumerate() {
            let (doc, rust_type) = (
                doc("    ", member.details.get(columns::DOC), &member.name),
                values.rust_type(values.of(member)),
            );
            let (rust_type, binding) = match is_partial {
                true => (
                    format!("Option<{rust_type}>"),
                    format!("if let Some(value) = &self.{field} {{"),
                ),
                false => (rust_type, format!("{{ let value = &self.{field};")),
            };
            emit!(out.types, "{doc}\n    pub {field}: {rust_type},");
            let write = values.write(values.of(member), "value");
            emit!(
                body,
                "        {binding} members.member({index}, {:?}, |w| {write})?; }}",
                member.name.text
            );
        }
        emit!(out.types, "}}");
        emit!(
            out.impls,
            "impl typed::Members for {name} {{\n    \
             fn encode_members(&self, members: &mut typed::MemberWriter) -> wire::Written {{\n{body}        Ok(())\n    }}\n}}"
        );
    }

    fn decoder(&self, values: &Values, wrapper: &str, out: &mut Output) {
        let mut arms = String::new();
        for (index, (member, field)) in self.members.iter().enumerate() {
            let (read, name) = (values.read(values.of(member)), &member.name.text);
            let value = format!(
                "wire::Reader::whole(bytes, |r| {read}).map_err(|error| error.within({name:?}))?"
            );
            emit!(arms, "                {index} => message.{field} = {wrapper}({value}),");
        }
        emit!(
            out.impls,
            "impl {} {{\n    fn decode_members({MEMBERS_ARGUMENT}) -> wire::Read<Self> {{\n        \
             let mut message = Self::default();\n        for (index, bytes) in members {{\n            \
             match index {{\n{arms}                _ => {{}}\n            }}\n        }}\n        Ok(message)\n    }}\n}}",
            self.message
        );
    }
}
