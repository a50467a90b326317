//! Where the sides differ, so that one can be rebuilt with parts of the others.

use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use crate::align::Slot;
use crate::finding::Finding;
use crate::values::{Side, Sides, given};

pub(crate) struct Node<'a> {
    pub sides: Sides<'a>,
    pub kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    Same,
    /// One value, and the number of the finding that speaks for it.
    Leaf(usize),
    /// Only the fields that differ.
    Object(Vec<(&'a str, Node<'a>)>),
    /// Every element, and the finding about their order.
    List(Vec<(Slot, Node<'a>)>, Option<usize>),
}

/// Builds values that are `base`, except where `choose` takes another side for a finding.
pub(crate) struct Mix<'a> {
    pub findings: &'a [Finding],
    pub base: Side,
    pub choose: &'a dyn Fn(&Finding) -> Side,
}

impl Mix<'_> {
    pub fn patch<'n, 'a: 'n>(
        &self,
        map: &mut PropertyMap,
        fields: impl IntoIterator<Item = &'n (&'a str, Node<'a>)>,
    ) {
        for (key, node) in fields {
            match self.value(node) {
                Some(value) => map.insert((*key).to_owned(), value),
                None => map.remove(*key),
            };
        }
    }

    /// Adds the paths at which the built value has another side's, but none inside a secret or a text.
    pub fn find_borrowed(
        &self,
        node: &Node,
        path: &mut PropertyPath,
        found: &mut Vec<PropertyPath>,
    ) {
        let parts: Vec<(Segment, &Node)> = match &node.kind {
            Kind::Same => return,
            Kind::Leaf(finding) => {
                let finding = &self.findings[*finding];
                let side = (self.choose)(finding) as usize;
                let is_whole = finding.veil.is_none() && finding.entry.path.0.len() == path.0.len();
                if is_whole && side != self.base as usize && node.sides[side].is_some() {
                    found.push(path.clone());
                }
                return;
            }
            Kind::Object(fields) => {
                fields.iter().map(|(key, node)| (Segment::Key((*key).into()), node)).collect()
            }
            Kind::List(elements, order) => {
                let kept =
                    self.in_order(elements, *order).filter(|node| self.value(node).is_some());
                kept.enumerate().map(|(index, node)| (Segment::Index(index), node)).collect()
            }
        };
        for (segment, node) in parts {
            path.0.push(segment);
            self.find_borrowed(node, path, found);
            path.0.pop();
        }
    }

    fn in_order<'n, 'a>(
        &self,
        elements: &'n [(Slot, Node<'a>)],
        order: Option<usize>,
    ) -> impl Iterator<Item = &'n Node<'a>> + use<'n, 'a> {
        let side = order.map_or(self.base, |order| (self.choose)(&self.findings[order]));
        let mut elements: Vec<_> = elements.iter().collect();
        elements.sort_by_key(|(slot, _)| slot[side as usize].unwrap_or(usize::MAX));
        elements.into_iter().map(|(_, node)| node)
    }

    pub fn value(&self, node: &Node) -> Option<Value> {
        let own = node.sides[self.base as usize];
        let (built, is_empty) = match &node.kind {
            Kind::Same => return own.cloned(),
            Kind::Leaf(finding) => {
                let value = node.sides[(self.choose)(&self.findings[*finding]) as usize]?;
                let is_exposed =
                    own.is_some_and(Value::contains_secrets) && !value.contains_secrets();
                return Some(value.clone().secret_if(is_exposed));
            }
            Kind::Object(fields) => {
                let mut map = given(own).and_then(Value::as_object).cloned().unwrap_or_default();
                self.patch(&mut map, fields);
                let is_empty = map.is_empty();
                (Value::Object(map), is_empty)
            }
            Kind::List(elements, order) => {
                let items: Vec<Value> =
                    self.in_order(elements, *order).filter_map(|node| self.value(node)).collect();
                let is_empty = items.is_empty();
                (Value::Array(items), is_empty)
            }
        };
        if is_empty && given(own).is_none() {
            return own.cloned();
        }
        // Emptied for the sake of a side that lacks it altogether.
        if is_empty
            && given(own) != Some(&built)
            && given(node.sides[Side::Remote as usize]).is_none()
        {
            return None;
        }
        let is_secret = own.is_some_and(Value::is_secret)
            || (given(own) != Some(&built)
                && node.sides.iter().flatten().any(|side| side.is_secret()));
        Some(built.secret_if(is_secret))
    }
}
