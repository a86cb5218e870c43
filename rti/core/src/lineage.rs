//! Walks up and down the model's two class trees.

use std::iter;

use muster_fom::{DimensionHandle, InteractionClassHandle, Model, ObjectClassHandle};

/// An object class or an interaction class.
pub(crate) trait Class: Copy + Ord {
    fn parent(self, model: &Model) -> Option<Self>;
    fn children(self, model: &Model) -> &[Self];
    fn dimensions(self, model: &Model) -> &[DimensionHandle];
    fn path(self, model: &Model) -> &str;
    fn is_open_to_observers(self, model: &Model) -> bool;

    /// This class, then its superclasses up to the root.
    fn lineage(self, model: &Model) -> impl Iterator<Item = Self> {
        iter::successors(Some(self), |class| class.parent(model))
    }

    /// This class and every class below it.
    fn family(self, model: &Model) -> Vec<Self> {
        let mut family = vec![self];
        let mut visited = 0;
        while let Some(&class) = family.get(visited) {
            family.extend(class.children(model));
            visited += 1;
        }
        family
    }

    /// Whether this class is `ancestor` or lies below it.
    fn is_a(self, ancestor: Self, model: &Model) -> bool {
        self.lineage(model).any(|class| class == ancestor)
    }
}

macro_rules! class_tree {
    ($handle:ty, $look_up:ident) => {
        impl Class for $handle {
            fn parent(self, model: &Model) -> Option<Self> {
                model.$look_up(self)?.parent()
            }

            fn children(self, model: &Model) -> &[Self] {
                model.$look_up(self).map_or(&[], |class| class.children())
            }

            fn dimensions(self, model: &Model) -> &[DimensionHandle] {
                model.$look_up(self).map_or(&[], |class| class.dimensions())
            }

            fn path(self, model: &Model) -> &str {
                model.$look_up(self).map_or("", |class| class.path())
            }

            fn is_open_to_observers(self, model: &Model) -> bool {
                model.$look_up(self).is_some_and(|class| class.is_open_to_observers())
            }
        }
    };
}

class_tree!(ObjectClassHandle, object_class);
class_tree!(InteractionClassHandle, interaction_class);
