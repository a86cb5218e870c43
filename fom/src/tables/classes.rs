//! The two class trees. Object classes and interaction classes share their rows.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Details, Name, is_false, keywords};
use crate::names::{NameNotFound, hint};

keywords! {
    /// The order in which messages are delivered.
    #[derive(Default)]
    pub enum Order {
        /// As they arrive.
        #[default]
        Receive = "receive",
        /// By their time stamps.
        Timestamp = "timestamp",
    }
}

keywords! {
    /// What a class asks to happen to an object whose owner is lost.
    #[non_exhaustive]
    pub enum OnOwnerLost {
        /// The object is deleted.
        Delete = "delete",
        /// Its attributes are left without an owner.
        Release = "release",
        /// The least loaded volunteer takes it over, with its last values.
        Adopt = "adopt",
    }
}

keywords! {
    /// What it takes for an object to change hands.
    #[non_exhaustive]
    pub enum Handover {
        /// It stays with its owner.
        Fixed = "fixed",
        /// Its owner has to agree.
        OnRequest = "on-request",
        /// Whoever asks gets it at once.
        Free = "free",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Object,
    Interaction,
}

impl Kind {
    pub const BOTH: [Self; 2] = [Self::Object, Self::Interaction];

    pub fn pick<T>(self, object: T, interaction: T) -> T {
        match self {
            Self::Object => object,
            Self::Interaction => interaction,
        }
    }

    pub fn class_noun(self) -> &'static str {
        self.pick("object class", "interaction class")
    }

    pub fn member_noun(self) -> &'static str {
        self.pick("attribute", "parameter")
    }

    /// The table that holds the tree, in every notation.
    pub fn section(self) -> &'static str {
        self.pick("objects", "interactions")
    }

    pub fn root(self) -> &'static str {
        self.pick("HLAobjectRoot", "HLAinteractionRoot")
    }

    /// Whether some edition calls the root so.
    pub fn is_root(self, name: &str) -> bool {
        name.eq_ignore_ascii_case(self.root()) || name.eq_ignore_ascii_case(&self.root()[3..])
    }

    /// Whether some edition calls the privilege to delete so.
    pub fn is_privilege(self, name: &str) -> bool {
        let spellings =
            ["HLAprivilegeToDeleteObject", "privilegeToDelete", "privilegeToDeleteObject"];
        self == Self::Object && spellings.iter().any(|known| name.eq_ignore_ascii_case(known))
    }
}

/// Whether a child of the root with this name heads a management tree.
pub(crate) fn is_manager(name: &str) -> bool {
    name.eq_ignore_ascii_case("HLAmanager") || name.eq_ignore_ascii_case("Manager")
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Class {
    pub name: Name,
    /// A handle; 0 for the root.
    pub parent: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dimensions: Vec<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transportation: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub directed_interactions: Vec<Directed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_owner_lost: Option<OnOwnerLost>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handover: Option<Handover>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_to_observers: Option<bool>,
    #[serde(skip_serializing_if = "is_false")]
    pub builtin: bool,
    #[serde(skip)]
    pub details: Details,
}

impl Class {
    pub fn parent_index(&self) -> Option<usize> {
        (self.parent as usize).checked_sub(1)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Directed {
    pub name: Name,
    #[serde(skip)]
    pub details: Details,
}

/// An attribute or a parameter.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Member {
    pub name: Name,
    /// The handle of the class that declares it.
    pub class: u32,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub data_type: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transportation: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private: Option<bool>,
    #[serde(skip_serializing_if = "is_false")]
    pub builtin: bool,
    /// As editions before HLA 4 give them. They count as dimensions of the declaring class, and
    /// are kept here to be written back in those editions.
    #[serde(skip)]
    pub dimensions: Vec<Name>,
    #[serde(skip)]
    pub details: Details,
}

/// Classes and members in the order of their handles. A parent comes before its children.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "TreeRows")]
pub(crate) struct Tree {
    pub classes: Vec<Class>,
    pub members: Vec<Member>,
    #[serde(skip)]
    links: Vec<Links>,
    #[serde(skip)]
    by_bare_name: HashMap<String, Vec<usize>>,
}

#[derive(Clone, Default)]
struct Links {
    children: Vec<usize>,
    members: Vec<usize>,
    child_by_name: HashMap<String, usize>,
    member_by_name: HashMap<String, usize>,
}

impl Tree {
    /// The parent must exist and have no child of this name.
    pub fn push_class(&mut self, class: Class) -> usize {
        let index = self.classes.len();
        if let Some(parent) = class.parent_index() {
            self.links[parent].children.push(index);
            self.links[parent].child_by_name.insert(class.name.text.clone(), index);
        }
        self.by_bare_name.entry(class.name.text.clone()).or_default().push(index);
        self.links.push(Links::default());
        self.classes.push(class);
        index
    }

    /// The class must exist and declare no member of this name.
    pub fn push_member(&mut self, member: Member) {
        let links = &mut self.links[member.class as usize - 1];
        links.members.push(self.members.len());
        links.member_by_name.insert(member.name.text.clone(), self.members.len());
        self.members.push(member);
    }

    pub fn children(&self, class: usize) -> &[usize] {
        &self.links[class].children
    }

    pub fn child(&self, class: usize, name: &str) -> Option<usize> {
        self.links[class].child_by_name.get(name).copied()
    }

    /// The members that a class declares itself.
    pub fn declared(&self, class: usize) -> &[usize] {
        &self.links[class].members
    }

    pub fn declared_member(&self, class: usize, name: &str) -> Option<usize> {
        self.links[class].member_by_name.get(name).copied()
    }

    /// The nearest member of this name, declared or inherited.
    pub fn member(&self, class: usize, name: &str) -> Option<usize> {
        self.lineage(class).find_map(|ancestor| self.declared_member(ancestor, name))
    }

    /// What a class inherits and declares, from the root down, without members that others hide.
    pub fn visible_members(&self, class: usize) -> impl Iterator<Item = usize> {
        let lineage: Vec<_> = self.lineage(class).collect();
        let members =
            lineage.into_iter().rev().flat_map(|ancestor| self.declared(ancestor)).copied();
        members
            .filter(move |&member| self.member(class, &self.members[member].name) == Some(member))
    }

    /// The class, its parent, and so on up to the root.
    pub fn lineage(&self, class: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(class), |&class| self.classes[class].parent_index())
    }

    /// Every class, each straight before its descendants, with its depth.
    pub fn walk(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut pending = vec![(0, 0)];
        std::iter::from_fn(move || {
            let (class, depth) = pending.pop()?;
            pending.extend(self.children(class).iter().rev().map(|&child| (child, depth + 1)));
            Some((class, depth))
        })
    }

    /// The path without the root, which is how people write it. The root's is its name.
    pub fn short_path(&self, class: usize) -> String {
        let lineage = self.lineage(class).filter(|&ancestor| ancestor != 0 || class == 0);
        let mut names: Vec<_> = lineage.map(|ancestor| &*self.classes[ancestor].name).collect();
        names.reverse();
        names.join(".")
    }

    /// As `short_path`, but with the root where the path would otherwise seem to start with it.
    pub fn written_path(&self, kind: Kind, class: usize) -> String {
        let path = self.short_path(class);
        let seems_rooted =
            class != 0 && path.split('.').next().is_some_and(|first| kind.is_root(first));
        if seems_rooted { format!("{}.{path}", kind.root()) } else { path }
    }

    /// For each class, whether it is the root, or a module has added it or anything within it.
    pub fn declared_classes(&self) -> Vec<bool> {
        let mut is_declared = vec![false; self.classes.len()];
        for (class, row) in self.classes.iter().enumerate().rev() {
            is_declared[class] |= class == 0
                || !row.builtin
                || self.declared(class).iter().any(|&member| !self.members[member].builtin);
            if let Some(parent) = row.parent_index() {
                is_declared[parent] |= is_declared[class];
            }
        }
        is_declared
    }

    /// Whether it is in our management tree or that of HLA 1.3, not an author's own `Manager`.
    pub fn is_management(&self, class: usize) -> bool {
        self.manager_above(class).is_some_and(|manager| {
            self.classes[manager].builtin || self.child(manager, "Federate").is_some()
        })
    }

    pub fn manager_above(&self, class: usize) -> Option<usize> {
        self.lineage(class).find(|&ancestor| {
            self.classes[ancestor].parent == 1 && is_manager(&self.classes[ancestor].name)
        })
    }

    pub fn with_bare_name(&self, name: &str) -> &[usize] {
        self.by_bare_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Follows a path, with or without the root.
    pub fn at_path(&self, kind: Kind, path: &str) -> Option<usize> {
        let mut names = path.split('.').peekable();
        names.next_if(|first| kind.is_root(first));
        names.try_fold(0, |class, name| self.child(class, name))
    }

    /// Follows a path, or takes a bare name that only one class has.
    pub fn lookup(&self, kind: Kind, name: &str) -> Option<usize> {
        self.at_path(kind, name).or_else(|| match self.with_bare_name(name) {
            [only] => Some(*only),
            _ => None,
        })
    }

    pub fn find(&self, kind: Kind, name: &str) -> Result<usize, NameNotFound> {
        self.lookup(kind, name).ok_or_else(|| self.not_found(kind, name))
    }

    pub fn not_found(&self, kind: Kind, name: &str) -> NameNotFound {
        let noun = kind.class_noun();
        let bare = name.rsplit('.').next().unwrap_or(name);
        let namesakes = self.with_bare_name(bare).iter().take(4);
        let paths =
            namesakes.map(|&class| self.short_path(class)).collect::<Vec<_>>().join("` or `");
        NameNotFound::new(if paths.is_empty() {
            let hint = hint(bare, self.classes.iter().map(|class| &*class.name));
            format!("there is no {noun} `{name}`{hint}")
        } else if bare == name {
            format!("more than one {noun} is called `{name}`; write `{paths}`")
        } else {
            format!("there is no {noun} `{name}`; did you mean `{paths}`?")
        })
    }
}

#[derive(Deserialize)]
struct TreeRows {
    classes: Vec<Class>,
    members: Vec<Member>,
}

impl TryFrom<TreeRows> for Tree {
    type Error = String;

    fn try_from(rows: TreeRows) -> Result<Self, String> {
        let mut tree = Self::default();
        if rows.classes.is_empty() {
            return Err("a class tree has no root".to_owned());
        }
        for class in rows.classes {
            let fits = class.parent_index().map_or(tree.classes.is_empty(), |parent| {
                parent < tree.classes.len() && tree.child(parent, &class.name).is_none()
            });
            if !fits {
                return Err(format!("class `{}` is repeated or precedes its parent", class.name));
            }
            tree.push_class(class);
        }
        for member in rows.members {
            let class = (member.class as usize).wrapping_sub(1);
            if class >= tree.classes.len() || tree.declared_member(class, &member.name).is_some() {
                return Err(format!("member `{}` is repeated or has no class", member.name));
            }
            tree.push_member(member);
        }
        Ok(tree)
    }
}
