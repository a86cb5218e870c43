//! Merging one class tree.

use std::collections::HashMap;
use std::mem::take;

use super::{Both, Origins, is_usable_name};
use crate::MAX_DEPTH;
use crate::error::{ErrorKind, Report};
use crate::read::{ClassDeclaration, Parent};
use crate::tables::*;

/// The first `fixed_members` of the tree belong to a running federation.
pub(super) fn merge(
    kind: Kind,
    tree: &mut Tree,
    modules: impl Iterator<Item = Vec<ClassDeclaration>>,
    fixed_members: usize,
    report: &mut Report,
) {
    let mut declarations = Vec::new();
    for module in modules {
        let start = declarations.len();
        declarations.extend(module.into_iter().map(|mut declaration| {
            if let Parent::Declared(parent) = &mut declaration.parent {
                *parent += start;
            }
            declaration
        }));
    }
    let mut extending = HashMap::<String, Vec<usize>>::new();
    for (index, declaration) in declarations.iter().enumerate().rev() {
        if matches!(declaration.parent, Parent::Named(_)) {
            extending.entry(declaration.class.name.text.clone()).or_default().push(index);
        }
    }
    let first_new_member = tree.members.len();
    let progress = vec![Progress::Waiting; declarations.len()];
    let mut merger = Merger {
        kind,
        tree,
        declarations,
        progress,
        extending,
        fixed_members,
        report,
        class_origins: Origins::default(),
        member_origins: Origins::default(),
    };
    // Classes with a known path go first, so that `extends` finds them in any module.
    for by_name in [false, true] {
        for index in 0..merger.declarations.len() {
            if by_name == matches!(merger.declarations[index].parent, Parent::Named(_)) {
                merger.place_with_ancestors(index);
            }
        }
    }
    merger.warn_of_hidden_members(first_new_member);
    merger.warn_of_forgotten_parents();
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    SeekingParent,
    Placed(usize),
    Failed,
}

struct Merger<'a> {
    kind: Kind,
    tree: &'a mut Tree,
    declarations: Vec<ClassDeclaration>,
    progress: Vec<Progress>,
    /// The declarations that name their parent, by their own name, the first last.
    extending: HashMap<String, Vec<usize>>,
    fixed_members: usize,
    report: &'a mut Report,
    class_origins: Origins,
    member_origins: Origins,
}

impl Merger<'_> {
    fn place_with_ancestors(&mut self, index: usize) {
        if self.progress[index] != Progress::Waiting {
            return;
        }
        let mut chain = vec![index];
        while let Some(&current) = chain.last() {
            self.progress[current] = Progress::SeekingParent;
            if let Some(ancestor) = self.waiting_ancestor(current) {
                chain.push(ancestor);
                continue;
            }
            let Some(class) = self.place(current, &chain) else {
                // The descendants that waited for it need no message of their own.
                return chain
                    .into_iter()
                    .for_each(|failed| self.progress[failed] = Progress::Failed);
            };
            self.progress[current] = Progress::Placed(class);
            chain.pop();
        }
    }

    /// A declaration not yet placed that this one's `extends` may mean.
    fn waiting_ancestor(&mut self, index: usize) -> Option<usize> {
        let Parent::Named(parent) = &self.declarations[index].parent else { return None };
        if self.tree.at_path(self.kind, parent).is_some() {
            return None;
        }
        let candidates = self.extending.get_mut(parent.rsplit('.').next()?)?;
        std::iter::from_fn(|| candidates.pop())
            .find(|&next| self.progress[next] == Progress::Waiting)
    }

    fn place(&mut self, index: usize, chain: &[usize]) -> Option<usize> {
        let ClassDeclaration { parent, class: Class { name, .. }, .. } = &self.declarations[index];
        let class = match parent {
            Parent::Top if self.kind.is_root(name) => 0,
            Parent::Top => self.child_of(0, index)?,
            Parent::Declared(parent) => match self.progress[*parent] {
                Progress::Placed(parent) => self.child_of(parent, index)?,
                _ => return None,
            },
            Parent::Named(parent) => match self.tree.lookup(self.kind, parent) {
                Some(parent) => self.child_of(parent, index)?,
                None => {
                    self.report_lost_parent(&parent.clone(), chain);
                    return None;
                }
            },
        };
        let declaration = &mut self.declarations[index];
        let (row, members) = (take(&mut declaration.class), take(&mut declaration.members));
        self.restate_class(class, row);
        members.into_iter().for_each(|member| self.add_member(class, member));
        Some(class)
    }

    fn report_lost_parent(&mut self, parent: &Name, chain: &[usize]) {
        let names = chain.iter().map(|&index| &*self.declarations[index].class.name);
        let cycle: Vec<_> = names.skip_while(|name| *name != &**parent).collect();
        let message = std::fmt::from_fn(|f| match cycle.as_slice() {
            [] => write!(f, "{}", self.tree.not_found(self.kind, parent)),
            cycle => write!(
                f,
                "classes extend each other in a cycle: {} -> {parent}",
                cycle.join(" -> ")
            ),
        });
        self.report.invalid(&parent.place, message);
    }

    /// Finds or makes the class that a declaration names.
    fn child_of(&mut self, parent: usize, declaration: usize) -> Option<usize> {
        let name = &self.declarations[declaration].class.name;
        let is_manager = parent == 0 && name.eq_ignore_ascii_case("HLAmanager");
        if let Some(known) = self.tree.child(parent, if is_manager { "HLAmanager" } else { name }) {
            return Some(known);
        }
        if self.tree.lineage(parent).count() > MAX_DEPTH {
            let message = format_args!("classes may not have nesting beyond {MAX_DEPTH}");
            self.report.fault(ErrorKind::TooLarge, &name.place, message);
            return None;
        }
        if name.contains('.') {
            self.report.invalid(
                &name.place,
                format_args!("the name of class `{name}` may not hold a dot"),
            );
            return None;
        }
        let class = Class { name: name.clone(), parent: parent as u32 + 1, ..Class::default() };
        is_usable_name(name, self.report).then(|| self.tree.push_class(class))
    }

    fn restate_class(&mut self, class: usize, new: Class) {
        let is_root = class == 0;
        let known = &mut self.tree.classes[class];
        // Each edition's management model differs a little. Ours stands, and takes additions.
        if known.builtin && !is_root {
            return;
        }
        // Messages should point at the declaration that says something, not at scaffolding.
        if known.order.is_none()
            && known.on_owner_lost.is_none()
            && known.handover.is_none()
            && known.open_to_observers.is_none()
            && known.details.iter().next().is_none()
        {
            known.name.place = new.name.place.clone();
        }
        let mut both = Both::new(self.kind.class_noun(), &known.name, &new.name, self.report);
        let origins = &mut self.class_origins;
        both.settle(
            origins.of(class, "`on_owner_lost`"),
            &mut known.on_owner_lost,
            new.on_owner_lost,
        );
        both.settle(origins.of(class, "`handover`"), &mut known.handover, new.handover);
        if !known.builtin {
            both.settle(
                origins.of(class, "`open_to_observers`"),
                &mut known.open_to_observers,
                new.open_to_observers,
            );
            both.settle_name("transportation", &mut known.transportation, new.transportation);
            both.settle(origins.of(class, "order"), &mut known.order, new.order);
            known.details.absorb(new.details);
        }
        known.dimensions.extend(new.dimensions);
        known.directed_interactions.extend(new.directed_interactions);
    }

    fn add_member(&mut self, class: usize, mut new: Member) {
        let is_privilege = self.kind.is_privilege(&new.name);
        let index =
            if is_privilege { Some(0) } else { self.tree.declared_member(class, &new.name) };
        if index.is_some_and(|index| self.tree.members[index].builtin) {
            return;
        }
        if class == 0 || !self.tree.classes[class].builtin {
            self.tree.classes[class].dimensions.extend(new.dimensions.iter().cloned());
        } else {
            new.dimensions.clear();
        }
        let Some(index) = index else {
            if is_usable_name(&new.name, self.report) {
                self.tree.push_member(Member { class: class as u32 + 1, ..new });
            }
            return;
        };
        let known = &mut self.tree.members[index];
        // Subscribers may have seen the attribute already.
        if index < self.fixed_members && new.private.is_some() {
            known.private.get_or_insert(false);
        }
        let mut both = Both::new(self.kind.member_noun(), &known.name, &new.name, self.report);
        both.settle_name("data type", &mut known.data_type, new.data_type);
        both.settle_name("transportation", &mut known.transportation, new.transportation);
        both.settle(self.member_origins.of(index, "order"), &mut known.order, new.order);
        both.settle(self.member_origins.of(index, "privacy"), &mut known.private, new.private);
        if known.dimensions.is_empty() {
            known.dimensions = new.dimensions;
        }
        known.details.absorb(new.details);
    }

    /// `[objects.Ball]` makes a class under the root, even if another module has a `Body.Ball`.
    fn warn_of_forgotten_parents(&mut self) {
        let tree = &*self.tree;
        for &class in tree.children(0) {
            let name = &tree.classes[class].name;
            let is_foreign = |other: &&usize| {
                let other = &tree.classes[**other];
                !other.builtin && !other.name.place.in_same_file(&name.place)
            };
            if let Some(&other) =
                tree.with_bare_name(name).iter().find(is_foreign).filter(|_| name.place.is_toml())
            {
                let path = tree.short_path(other);
                self.report.warn(
                    &name.place,
                    format_args!(
                        "`{name}` is a class under the root; to add to `{path}`, give that path"
                    ),
                );
            }
        }
    }

    fn warn_of_hidden_members(&mut self, first_new: usize) {
        for Member { name, class, .. } in &self.tree.members[first_new..] {
            let class = *class as usize - 1;
            let parent = self.tree.classes[class].parent_index();
            let hidden = parent.and_then(|parent| self.tree.member(parent, name));
            if let Some(hidden) = hidden.filter(|_| !self.tree.is_management(class)) {
                let (noun, place) =
                    (self.kind.member_noun(), &self.tree.members[hidden].name.place);
                self.report.warn(
                    &name.place,
                    format_args!("{noun} `{name}` hides the inherited one of {place}"),
                );
            }
        }
    }
}
