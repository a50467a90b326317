//! Attribute paths, as providers name them.

use plumb_value::{PropertyPath, Segment};

use crate::{Cty, Field, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// An attribute or a map key. The legacy SDK confuses the two.
    Name(String),
    Index(usize),
}

/// Where a path leads. It stops at a set, whose elements have no address.
pub(crate) struct Place<'a> {
    pub path: PropertyPath,
    pub value: &'a Cty,
    pub field: Option<&'a Field>,
    /// False if some step is not in the schema.
    pub is_valid: bool,
}

/// The path that a program would write for `steps`, as far as the schema knows them.
pub fn property_path(ty: &Type, steps: &[Step]) -> PropertyPath {
    follow(ty, &Cty::Null, steps).path
}

pub(crate) fn follow<'a>(mut ty: &'a Type, value: &'a Cty, steps: &[Step]) -> Place<'a> {
    let mut place = Place { path: PropertyPath::default(), value, field: None, is_valid: true };
    let mut in_dynamic = false;
    for step in steps {
        while let Cty::Typed(typed) = place.value {
            (ty, place.value, in_dynamic) = (&typed.0, &typed.1, true);
        }
        let parent = place.value;
        let is_bare_item = place.field.take().and_then(Field::single_item).is_some();
        let (segment, item_type, item) = match (ty, step) {
            (Type::Set(_), _) => break,
            (Type::Object(object), Step::Name(name)) => match object.field(name) {
                Some((index, field)) => {
                    place.field = Some(field);
                    let key = if in_dynamic { name } else { &field.property };
                    (Segment::Key(key.clone()), &field.ty, parent.item(index))
                }
                None if in_dynamic => (Segment::Key(name.clone()), &Type::Dynamic, &Cty::Null),
                None => return Place { is_valid: false, ..place },
            },
            (Type::Map(_) | Type::Dynamic, Step::Name(key)) => {
                (Segment::Key(key.clone()), ty.item(0), parent.entry(key))
            }
            (Type::Tuple(_), Step::Index(index)) if !in_dynamic => {
                (Segment::Key(format!("t{index}")), ty.item(*index), parent.item(*index))
            }
            (Type::List(_) | Type::Tuple(_) | Type::Dynamic, Step::Index(index)) => {
                (Segment::Index(*index), ty.item(*index), parent.item(*index))
            }
            _ => return Place { is_valid: false, ..place },
        };
        if !is_bare_item {
            place.path.0.push(segment);
        }
        ty = item_type;
        if !parent.is_unknown() {
            place.value = item;
        }
    }
    place
}
