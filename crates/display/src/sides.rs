//! A step's properties, made safe to show side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_drift::{Entry, Part};
use plumb_model::Step;
use plumb_state::ResourceState;
use plumb_value::{MASK, PropertyMap, PropertyPath, Segment, Value};

/// Shorter secrets equal too many ordinary values.
const MIN_SECRET_LENGTH: usize = 3;

/// What is secret in one of the four is secret in all: a value that has just been marked must not
/// be given away by its old, unmarked self.
pub(crate) struct Sides {
    pub old_inputs: Arc<PropertyMap>,
    pub old_outputs: Arc<PropertyMap>,
    pub new_inputs: Arc<PropertyMap>,
    pub new_outputs: Arc<PropertyMap>,
    secret_texts: BTreeSet<String>,
    show_secrets: bool,
}

/// The paths that lead to secrets.
#[derive(Default)]
struct SecretPlaces {
    here: bool,
    below: BTreeMap<Segment, SecretPlaces>,
}

impl Sides {
    pub fn of(step: &Step, show_secrets: bool) -> Self {
        Sides::between(step.old.as_deref(), step.new.as_deref(), show_secrets)
    }

    pub fn between(
        old: Option<&ResourceState>,
        new: Option<&ResourceState>,
        show_secrets: bool,
    ) -> Self {
        let maps = |state: Option<&ResourceState>| {
            state.map(|state| (state.inputs.clone(), state.outputs.clone())).unwrap_or_default()
        };
        let ((old_inputs, old_outputs), (new_inputs, new_outputs)) = (maps(old), maps(new));
        let mut sides = Sides {
            old_inputs,
            old_outputs,
            new_inputs,
            new_outputs,
            secret_texts: BTreeSet::new(),
            show_secrets,
        };
        if sides.maps().iter().any(|map| map.values().any(Value::contains_secrets)) {
            if show_secrets { sides.reveal() } else { sides.spread_marks() }
        }
        sides
    }

    /// The path as far as the first secret, since the keys inside one are secret too.
    pub fn visible_part(&self, path: &PropertyPath) -> PropertyPath {
        let depth = self.maps().into_iter().filter_map(|map| secret_depth(map, path)).min();
        PropertyPath(path.0[..depth.unwrap_or(path.0.len())].to_vec())
    }

    /// The entry, with whatever is secret in one of its values or on one of the sides secret in all.
    pub fn blind(&self, entry: &Entry) -> Entry {
        let mut entry = entry.clone();
        let whole = entry.path.property_path();
        let values = [&mut entry.old, &mut entry.new, &mut entry.remote].into_iter().flatten();
        let values: Vec<&mut Value> = values.collect();
        if self.show_secrets {
            values.into_iter().for_each(Value::reveal_all);
            return entry;
        }
        let (path, mut places, mut texts) =
            (self.visible_part(&whole), SecretPlaces::default(), self.secret_texts.clone());
        let on_sides: Vec<Value> =
            self.maps().into_iter().filter_map(|map| path.get(map)).collect();
        let all = values.iter().map(|value| &**value).chain(&on_sides);
        all.filter(|value| value.contains_secrets())
            .for_each(|value| places.learn(value, &mut texts));
        values.into_iter().for_each(|value| mark(value, Some(&places), &texts));
        if on_sides.iter().any(Value::is_secret) {
            entry.path.0.truncate(path.0.len());
        }
        for part in &mut entry.path.0 {
            if let Part::Element { key, .. } = part {
                key.take_if(|(_, value)| texts.iter().any(|secret| value.contains(secret)));
            }
        }
        entry
    }

    /// An ID cannot be marked, though providers often make it from an input that is.
    pub fn id<'a>(&self, state: &'a ResourceState) -> Option<&'a str> {
        let id = state.id.as_deref()?;
        Some(if self.secret_texts.iter().any(|secret| id.contains(secret)) { MASK } else { id })
    }

    fn maps(&self) -> [&PropertyMap; 4] {
        [&self.old_inputs, &self.old_outputs, &self.new_inputs, &self.new_outputs]
    }

    fn properties_mut(&mut self) -> impl Iterator<Item = (&String, &mut Value)> {
        [&mut self.old_inputs, &mut self.old_outputs, &mut self.new_inputs, &mut self.new_outputs]
            .into_iter()
            .flat_map(|map| Arc::make_mut(map).iter_mut())
    }

    fn reveal(&mut self) {
        self.properties_mut().for_each(|(_, value)| value.reveal_all());
    }

    fn spread_marks(&mut self) {
        let (mut places, mut texts) = (SecretPlaces::default(), BTreeSet::new());
        for (key, value) in self.maps().into_iter().flatten() {
            places.learn_child(Segment::Key(key.clone()), value, &mut texts);
        }
        for (key, value) in self.properties_mut() {
            mark(value, places.below.get(&Segment::Key(key.clone())), &texts);
        }
        self.secret_texts = texts;
    }
}

impl SecretPlaces {
    fn learn_child(&mut self, segment: Segment, value: &Value, texts: &mut BTreeSet<String>) {
        if value.contains_secrets() {
            self.below.entry(segment).or_default().learn(value, texts);
        }
    }

    fn learn(&mut self, value: &Value, texts: &mut BTreeSet<String>) {
        match value {
            Value::Array(items) => (items.iter().enumerate())
                .for_each(|(index, item)| self.learn_child(Segment::Index(index), item, texts)),
            Value::Object(map) => (map.iter())
                .for_each(|(key, item)| self.learn_child(Segment::Key(key.clone()), item, texts)),
            secret => {
                self.here = true;
                texts.extend(
                    (secret.reveal().as_str())
                        .filter(|text| text.len() >= MIN_SECRET_LENGTH)
                        .map(str::to_owned),
                );
            }
        }
    }
}

/// Marks by place, and by text for a secret that has moved, as within a list.
fn mark(value: &mut Value, places: Option<&SecretPlaces>, texts: &BTreeSet<String>) {
    let below = |segment| places.and_then(|places| places.below.get(&segment));
    let secret = match value {
        Value::Null => false,
        _ if places.is_some_and(|places| places.here) => true,
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                mark(item, below(Segment::Index(index)), texts);
            }
            false
        }
        Value::Object(map) => {
            for (key, item) in map {
                mark(item, below(Segment::Key(key.clone())), texts);
            }
            false
        }
        Value::String(text) => texts.contains(text),
        _ => false,
    };
    if secret {
        *value = std::mem::take(value).into_secret();
    }
}

/// How many of the path's segments lead to a secret, if it meets one.
fn secret_depth(map: &PropertyMap, path: &PropertyPath) -> Option<usize> {
    let mut value = map.get(path.root_key()?)?;
    for (depth, segment) in path.0.iter().enumerate().skip(1) {
        if value.is_secret() {
            return Some(depth);
        }
        value = segment.child_of(value)?;
    }
    None
}
