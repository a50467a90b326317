//! Where a live object departs from a manifest.
//!
//! Only declared fields count. Whoever changes a field takes it over, so one that is still ours and
//! was last applied with today's value is as the server wants it, however it is spelt.

mod lists;

use plumb_classify::same_quantity;
use plumb_model::DiffKind;
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use super::ownership::Owners;
use crate::tree;

#[derive(Clone, Debug)]
pub(super) struct Change {
    /// In the manifest.
    pub path: PropertyPath,
    pub kind: DiffKind,
    /// What the manifest would have to say there to describe the live object.
    pub found: Option<Value>,
    pub grounds: Grounds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grounds {
    Differs,
    Unknown,
    /// The server may write the declared value so: `false` as nothing, `0.5` as `500m`.
    Spelling {
        was_applied: bool,
    },
    /// An undeclared field inside a value that someone else has taken over. It may be a default.
    Stray,
    /// The value is the same, but the state does not keep it secret yet.
    Exposed,
}

/// `applied` is the manifest of the last apply.
pub(super) fn compare(
    wanted: &PropertyMap,
    applied: &PropertyMap,
    live: &PropertyMap,
    owners: Owners,
) -> Vec<Change> {
    Walk::over(wanted, applied, live, owners).changes
}

/// The `false`, `0` and `""` that were applied and still hold, though the server leaves them out.
/// Each comes with its path in the live object.
pub(super) fn omitted(
    applied: &PropertyMap,
    live: &PropertyMap,
    owners: Owners,
) -> Vec<(Vec<Segment>, Value)> {
    Walk::over(applied, applied, live, owners).omitted
}

/// Makes a manifest agree with the live object at these places.
pub(super) fn overlay(manifest: &mut PropertyMap, changes: impl IntoIterator<Item = Change>) {
    for Change { path, found, .. } in
        changes.into_iter().filter(|it| it.grounds != Grounds::Exposed)
    {
        let is_secret = path.get(manifest).is_some_and(|old| old.contains_secrets());
        let found = found
            .map(|found| if found.contains_secrets() { found } else { found.secret_if(is_secret) });
        tree::put(manifest, &path.0, found);
    }
}

/// What Go's JSON leaves out of a struct.
pub(super) fn is_zero(value: &Value) -> bool {
    match value.reveal() {
        Value::Null | Value::Bool(false) => true,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
        _ => false,
    }
}

#[derive(Default)]
struct Walk {
    path: Vec<Segment>,
    /// The same place in the live object, whose lists may have other elements too.
    live_path: Vec<Segment>,
    omitted: Vec<(Vec<Segment>, Value)>,
    changes: Vec<Change>,
    /// Whether the object records its managers at all.
    is_tracked: bool,
}

#[derive(Clone)]
struct Place<'a> {
    owners: Owners<'a>,
    whole: Whole,
    /// The manifest marks this, or something above it, as secret.
    is_secret: bool,
    /// So does the stored object.
    is_veiled: bool,
}

/// Whether this lies inside a value that is owned as one.
#[derive(Clone, Copy, PartialEq)]
enum Whole {
    No,
    Ours,
    /// Someone has taken it from us since the last apply.
    Taken,
    Other,
}

#[derive(Clone, Copy)]
struct Sides<'a> {
    wanted: &'a Value,
    applied: Option<&'a Value>,
    live: Option<&'a Value>,
}

impl Sides<'_> {
    fn was_applied(self) -> bool {
        self.applied.is_some_and(|applied| applied.equivalent(self.wanted))
    }
}

impl Place<'_> {
    fn is_ours(&self) -> bool {
        self.whole == Whole::Ours || self.owners.is_ours()
    }
}

fn field<'a>(map: Option<&'a PropertyMap>, key: &str) -> Option<&'a Value> {
    map?.get(key).filter(|value| !value.reveal().is_null())
}

fn items(value: Option<&Value>) -> &[Value] {
    value.and_then(|value| value.reveal().as_array()).unwrap_or_default()
}

impl Walk {
    fn over(
        wanted: &PropertyMap,
        applied: &PropertyMap,
        live: &PropertyMap,
        owners: Owners,
    ) -> Self {
        let mut walk = Walk { is_tracked: !owners.is_unclaimed(), ..Walk::default() };
        let place = Place { owners, whole: Whole::No, is_secret: false, is_veiled: false };
        walk.fields(wanted, Some(applied), Some(live), &place);
        walk
    }

    fn note(&mut self, kind: DiffKind, found: Option<Value>, grounds: Grounds) {
        self.changes.push(Change { path: PropertyPath(self.path.clone()), kind, found, grounds });
    }

    fn note_value(&mut self, live: Option<&Value>, grounds: Grounds) {
        self.note(
            if live.is_some() { DiffKind::Update } else { DiffKind::Add },
            live.cloned(),
            grounds,
        );
    }

    fn within(&mut self, segment: Segment, visit: impl FnOnce(&mut Self)) {
        self.within_each(segment.clone(), segment, visit);
    }

    fn within_each(&mut self, declared: Segment, live: Segment, visit: impl FnOnce(&mut Self)) {
        self.path.push(declared);
        self.live_path.push(live);
        visit(self);
        self.path.pop();
        self.live_path.pop();
    }

    fn value(&mut self, sides: Sides, mut place: Place) {
        let Sides { wanted, applied, live } = sides;
        place.is_secret |= wanted.is_secret();
        place.is_veiled |= live.is_some_and(Value::is_secret);
        if place.whole == Whole::No && place.owners.is_taken_whole() && sides.was_applied() {
            place.whole = Whole::Taken;
        }
        let applied = applied.and_then(|value| value.reveal().as_object());
        match (wanted.reveal(), live.map(Value::reveal)) {
            (Value::Unknown, _) => self.note_value(live, Grounds::Unknown),
            (Value::Object(map), Some(Value::Object(live))) => {
                self.fields(map, applied, Some(live), &place)
            }
            (Value::Object(map), None) if !map.is_empty() => {
                self.fields(map, applied, None, &place)
            }
            (Value::Array(_), Some(Value::Array(_))) => self.list(sides, place),
            (wanted, Some(live)) if wanted == live => {
                if place.is_secret && !place.is_veiled {
                    self.note(DiffKind::Update, None, Grounds::Exposed);
                }
            }
            _ => self.leaf(sides, &place),
        }
    }

    fn leaf(&mut self, sides: Sides, place: &Place) {
        let (Sides { wanted, live, .. }, was_applied) = (sides, sides.was_applied());
        let may_be_spelling = match live {
            None => is_zero(wanted),
            Some(live) => wanted.reveal().as_str() == Some("") || same_quantity(wanted, live),
        };
        // A list that we still own in part may have lost its elements.
        let is_emptied =
            live.is_none() && !items(Some(wanted)).is_empty() && place.whole != Whole::Ours;
        if !(was_applied && place.is_ours()) || is_emptied {
            self.note_value(
                live,
                if may_be_spelling { Grounds::Spelling { was_applied } } else { Grounds::Differs },
            );
        } else if live.is_none()
            && is_zero(wanted)
            && matches!(wanted, Value::Bool(_) | Value::Number(_) | Value::String(_))
        {
            self.omitted.push((self.live_path.clone(), wanted.clone()));
        }
    }

    fn fields(
        &mut self,
        wanted: &PropertyMap,
        applied: Option<&PropertyMap>,
        live: Option<&PropertyMap>,
        place: &Place,
    ) {
        let inner = |key: &str| Place { owners: place.owners.field(key), ..*place };
        for (key, value) in wanted.iter().filter(|(_, value)| !value.reveal().is_null()) {
            let sides =
                Sides { wanted: value, applied: field(applied, key), live: field(live, key) };
            // A custom resource's status, once applied, is its controller's.
            if !(self.path.is_empty() && key == "status" && sides.was_applied()) {
                self.within(Segment::Key(key.clone()), |walk| walk.value(sides, inner(key)));
            }
        }
        let undeclared =
            live.into_iter().flatten().filter(|(key, _)| field(Some(wanted), key).is_none());
        for (key, value) in undeclared.filter(|(_, value)| !value.reveal().is_null()) {
            match field(applied, key) {
                Some(applied) => {
                    let place = Place { whole: self.whole_of(place), ..inner(key) };
                    self.within(Segment::Key(key.clone()), |walk| {
                        walk.removal(applied, value, &place)
                    });
                }
                None if place.whole == Whole::Taken => {
                    self.within(Segment::Key(key.clone()), |walk| {
                        walk.note(DiffKind::Delete, Some(value.clone()), Grounds::Stray);
                    })
                }
                None => {}
            }
        }
    }

    /// An atomic map is owned as a leaf is.
    fn whole_of(&self, place: &Place) -> Whole {
        if place.whole == Whole::No && place.owners.is_ours_whole() {
            Whole::Ours
        } else {
            place.whole
        }
    }

    /// An apply removes only what is ours.
    fn removal(&mut self, applied: &Value, live: &Value, place: &Place) {
        let is_granular =
            place.whole == Whole::No && place.owners.is_ours() && !place.owners.is_ours_whole();
        match (applied.reveal(), live.reveal()) {
            (Value::Object(applied), Value::Object(live)) if is_granular && !applied.is_empty() => {
                self.fields(&PropertyMap::new(), Some(applied), Some(live), place);
            }
            _ if place.is_ours() || !self.is_tracked => {
                self.note(DiffKind::Delete, Some(live.clone()), Grounds::Differs)
            }
            _ => {}
        }
    }
}
