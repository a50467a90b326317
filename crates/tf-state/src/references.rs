//! Recovers references from values.
//!
//! A state says which resources depend on which, but not for what. An input becomes a reference
//! when it holds a value that identifies exactly one of its dependencies. In doubt it stays as it
//! is: a missing reference costs an edit, while a wrong one may replace a resource one day.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use plumb_lang_yaml::{Expressions, Piece};
use plumb_schema::ObjectType;
use plumb_value::{PropertyMap, PropertyPath, Urn};

use crate::leaves::{Leaf, leaves};

const PLACEHOLDERS: [&str; 5] = ["true", "false", "none", "null", "missing ID"];
/// Where a resource's own name goes, which often is another's too.
const LABELS: [&str; 4] = ["name", "tags", "labels", "description"];

/// An output that others may have taken.
struct Origin {
    object: usize,
    urn: Urn,
    path: PropertyPath,
    kind: Kind,
    is_number: bool,
    is_secret: bool,
    /// It ends in something that the user wrote, so a longer text may be another name.
    is_open_ended: bool,
}

/// In the order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// Made up by the provider or the cloud.
    Computed,
    /// An input that the object is known by.
    Name,
    Id,
}

/// Whose outputs may be referred to.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// As in [`Object::dependencies`](crate::Object::dependencies).
    Dependencies(&'a [Arc<[usize]>]),
    All,
}

/// The outputs of the objects so far, by their text.
#[derive(Default)]
pub struct References(BTreeMap<String, Vec<Origin>>);

impl References {
    /// Offers the outputs of the object with the next index. `taken` is what it refers to itself.
    pub fn add(
        &mut self,
        (object, urn): (usize, &Urn),
        scope: Scope<'_>,
        (inputs, arguments): (&PropertyMap, &ObjectType),
        outputs: &PropertyMap,
        taken: &Expressions,
    ) {
        let given = leaves(inputs);
        let is_passed_on = |leaf: &&Leaf<'_>| taken.get(&leaf.path).is_some_and(|it| it.len() == 1);
        let passed_on: BTreeSet<_> = given.iter().filter(is_passed_on).map(Leaf::text).collect();
        let written: BTreeSet<_> = given.iter().map(Leaf::text).filter(|it| it.len() > 1).collect();
        let text_of = |key| outputs.get(key).and_then(|value| value.reveal().as_str());
        let (id, arn) = (text_of("id"), text_of("arn").unwrap_or_default());
        for leaf in leaves(outputs) {
            let (text, root) = (leaf.text(), leaf.path.root_key().unwrap_or_default());
            let (is_top, is_id) = (leaf.path.0.len() == 1, id == Some(&text));
            let argument = arguments.properties.get(root);
            let is_a_copy = || self.0.get(&text).is_some_and(|it| !only_one(it, scope).is_empty());
            let kind = match argument.is_some() {
                _ if text.len() < 3
                    || PLACEHOLDERS.contains(&&*text)
                    || passed_on.contains(&text) =>
                {
                    continue;
                }
                _ if root == "id" => Kind::Id,
                // The ID again, under the name that it has as an argument.
                true if argument.is_some_and(|it| it.terraform_name.as_deref() == Some("id")) => {
                    continue;
                }
                true if is_top && (root == "name" || is_id) => Kind::Name,
                true => continue,
                false if is_id => Kind::Computed,
                false if written.contains(&text) || is_a_copy() => continue,
                // The account and the region are in the ARN, and belong to no resource.
                false if arn.contains(&format!(":{text}:")) => continue,
                false if leaf.is_secret || is_distinctive(&text) => Kind::Computed,
                false => continue,
            };
            let is_open_ended = written.iter().any(|written| text.ends_with(written));
            let Leaf { path, value, is_secret } = leaf;
            let (urn, is_number) = (urn.clone(), value.as_number().is_some());
            let origin = Origin { object, urn, path, kind, is_number, is_secret, is_open_ended };
            self.0.entry(text).or_default().push(origin);
        }
    }

    /// The references in `properties`, and the objects that they lead to.
    pub fn find(
        &self,
        properties: &PropertyMap,
        scope: Scope<'_>,
    ) -> (Expressions, BTreeSet<usize>) {
        let (mut expressions, mut objects) = (Expressions::new(), BTreeSet::new());
        if matches!(scope, Scope::Dependencies([])) {
            return (expressions, objects);
        }
        for leaf in leaves(properties) {
            let text = leaf.text();
            let found = match self.whole(&leaf, &text, scope) {
                Some(origin) => vec![(0, text.len(), origin)],
                None if leaf.value.as_str().is_some() => self.within(&text, scope),
                None => Vec::new(),
            };
            if found.is_empty() {
                continue;
            }
            let (mut pieces, mut end) = (Vec::new(), 0);
            for (start, length, origin) in found {
                pieces.extend((start > end).then(|| Piece::Text(text[end..start].into())));
                let (urn, path) = (origin.urn.clone(), origin.path.clone());
                pieces.push(Piece::Output { urn, path, is_secret: origin.is_secret });
                objects.insert(origin.object);
                end = start + length;
            }
            pieces.extend((end < text.len()).then(|| Piece::Text(text[end..].into())));
            expressions.insert(leaf.path, pieces);
        }
        (expressions, objects)
    }

    fn whole(&self, leaf: &Leaf<'_>, text: &str, scope: Scope<'_>) -> Option<&Origin> {
        let is_label = LABELS.contains(&leaf.path.root_key()?) && !matches!(scope, Scope::All);
        let key = leaf.key().to_ascii_lowercase();
        let wants_id = key.ends_with("id") || key.ends_with("ids");
        // Only a property's declared type would turn a number into a string.
        let is_number = leaf.value.as_number().is_some();
        let fits =
            |origin: &&Origin| origin.is_number == is_number && !(is_label && origin.is_open_ended);
        let origins = self.0.get(text).map(|origins| only_one(origins, scope))?;
        origins
            .iter()
            .filter(fits)
            .min_by_key(|origin| (!(wants_id && origin.kind == Kind::Id), origin.kind))
    }

    /// The start, the length and the origin of each output inside a longer text.
    fn within(&self, text: &str, scope: Scope<'_>) -> Vec<(usize, usize, &Origin)> {
        let (mut found, mut next, mut is_in_word) = (Vec::new(), 0, false);
        for (start, character) in text.char_indices() {
            if std::mem::replace(&mut is_in_word, character.is_alphanumeric()) || start < next {
                continue;
            }
            let rest = &text[start..];
            let ends_a_word =
                |(output, _): &(&str, _)| !rest[output.len()..].starts_with(char::is_alphanumeric);
            let Some((output, origins)) = self.prefixes_of(rest).find(ends_a_word) else {
                continue;
            };
            // Whoever's it is, no part of it is anyone else's.
            next = start + output.len();
            let goes_on = rest[output.len()..].starts_with(['-', '_', '.']);
            let is_telling = output.len() >= 6 || is_distinctive(output);
            let origins = only_one(origins, scope);
            let is_chosen =
                origins.iter().any(|origin| origin.kind == Kind::Name && origin.is_open_ended);
            let fits =
                |origin: &&Origin| is_telling && !is_chosen && !(goes_on && origin.is_open_ended);
            found.extend(
                origins
                    .iter()
                    .filter(fits)
                    .min_by_key(|it| it.kind)
                    .map(|it| (start, output.len(), it)),
            );
        }
        found
    }

    /// The outputs that `text` starts with, longest first.
    fn prefixes_of<'a, 't>(
        &'a self,
        mut text: &'t str,
    ) -> impl Iterator<Item = (&'a str, &'a [Origin])> + use<'a, 't> {
        std::iter::from_fn(move || {
            while !text.is_empty() {
                let bounds = (Bound::Unbounded, Bound::Included(text));
                let (output, origins) = self.0.range::<str, _>(bounds).next_back()?;
                let shared = output.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
                text = &text[..text.floor_char_boundary(shared.min(output.len() - 1))];
                if shared == output.len() {
                    return Some((output.as_str(), origins.as_slice()));
                }
            }
            None
        })
    }
}

/// The origins of the one object in scope that has this value, if there is exactly one.
fn only_one<'a>(origins: &'a [Origin], scope: Scope<'_>) -> &'a [Origin] {
    // More holders than this make a value a constant, and the search through them slow.
    const MOST_ORIGINS: usize = 64;
    if origins.len() > MOST_ORIGINS {
        return &[];
    }
    let is_in_scope = |holder: &&[Origin]| match scope {
        Scope::Dependencies(groups) => {
            groups.iter().any(|it| it.binary_search(&holder[0].object).is_ok())
        }
        Scope::All => true,
    };
    let holders = || origins.chunk_by(|a, b| a.object == b.object);
    let mut in_scope = holders().filter(is_in_scope);
    match (in_scope.next(), in_scope.next()) {
        // Several objects may be given one name, but a computed value that they share is no one's.
        (Some(holder), None)
            if holders().count() == 1 || holder.iter().any(|it| it.kind != Kind::Computed) =>
        {
            holder
        }
        _ => &[],
    }
}

/// Unlike a word such as `Enabled`, or a small number.
fn is_distinctive(text: &str) -> bool {
    text.len() >= 4 && text.contains(|c: char| c.is_ascii_digit() || ":/.".contains(c))
}

#[cfg(test)]
mod tests {
    use plumb_schema::{Property, Type};
    use plumb_value::json::from_plain;
    use serde_json::{Value as Json, json};

    use super::*;

    fn map(json: &Json) -> PropertyMap {
        from_plain(json).as_object().unwrap().clone()
    }

    /// Each object is its name, its inputs and its other outputs, and depends on the first.
    fn known(objects: &[(&str, Json, Json)]) -> References {
        let mut references = References::default();
        for (index, (name, inputs, computed)) in objects.iter().enumerate() {
            let (inputs, mut outputs) = (map(inputs), map(computed));
            outputs.extend(inputs.clone());
            let properties =
                inputs.keys().map(|key| (key.clone(), Property::optional(Type::Any))).collect();
            let (urn, (taken, _)) =
                (Urn::new("s", "p", None, "x:y:Z", name), references.find(&inputs, Scope::All));
            references.add(
                (index, &urn),
                Scope::Dependencies(&[[0].into()]),
                (&inputs, &ObjectType { properties }),
                &outputs,
                &taken,
            );
        }
        references
    }

    fn written(references: &References, needs: &[usize], key: &str, value: Json) -> String {
        let (found, _) =
            references.find(&map(&json!({key: value})), Scope::Dependencies(&[needs.into()]));
        let piece = |piece: &Piece| match piece {
            Piece::Output { urn, path, .. } => format!("<{}.{path}>", urn.name()),
            Piece::Text(text) => text.clone(),
            _ => unreachable!("a state has no config"),
        };
        found.values().flatten().map(piece).collect()
    }

    #[test]
    fn only_a_value_that_identifies_one_dependency_becomes_a_reference() {
        let references = known(&[
            (
                "vpc",
                json!({"cidr": "10.0.0.0/16"}),
                json!({"id": "vpc-1a", "ownerId": "1234567", "arn": "arn:1234567:vpc/vpc-1a", "state": "available"}),
            ),
            (
                "logs",
                json!({"bucket": "my-logs"}),
                json!({"id": "my-logs", "arn": "arn:my-logs", "zone": "Z3AQ"}),
            ),
            ("rules", json!({"bucket": "my-logs"}), json!({"id": "my-logs"})),
            ("other", json!({"bucket": "others"}), json!({"id": "others", "zone": "Z3AQ"})),
            ("port", json!({"min": 1024}), json!({"id": "8443", "result": 8443})),
            ("alias", json!({}), json!({"targetArn": "arn:1234567:vpc/vpc-1a"})),
            ("twin", json!({}), json!({"id": "same-1"})),
            ("twin2", json!({}), json!({"id": "same-1"})),
        ]);
        let all = [0, 1, 2, 4, 5, 6, 7];
        for (key, value, expected) in [
            ("vpcId", json!("vpc-1a"), "<vpc.id>"),
            ("source", json!("arn:1234567:vpc/vpc-1a"), "<vpc.arn>"),
            ("target", json!("my-logs"), "<logs.bucket>"),
            ("port", json!(8443), "<port.result>"),
            ("text", json!("é [\"arn:my-logs/*\"] vpc-1a"), "é [\"<logs.arn>/*\"] <vpc.id>"),
            ("text", json!("vpc-1ab xvpc-1a arn:my-logs-old my-logs/x"), ""),
            ("name", json!("my-logs"), ""),
            ("cidr", json!("10.0.0.0/16"), ""),
            ("size", json!(1024), ""),
            ("account", json!("1234567"), ""),
            ("state", json!("available"), ""),
            ("zone", json!("Z3AQ"), ""),
            ("independent", json!("others"), ""),
            ("either", json!("same-1"), ""),
        ] {
            assert_eq!(written(&references, &all, key, value), expected, "{key}");
        }
        assert_eq!(written(&references, &[7], "one", json!("same-1")), "<twin2.id>");
    }
}
