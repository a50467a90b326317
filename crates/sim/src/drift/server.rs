//! A server with habits, and a provider for it that knows of none.

use fastrand::Rng;
use plumb_model::{Diff, DiffKind, DiffRequest, PropertyDiff, RemoteObject};
use plumb_value::{PropertyMap, PropertyPath, Segment, Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffStyle {
    /// Every leaf in which the outputs differ from the new inputs.
    Leaves,
    TopLevelKeys,
    /// It compares the old inputs, which a read only echoes.
    Inputs,
}

#[derive(Clone, Copy, Debug)]
pub struct Habits {
    pub adds: bool,
    pub rewrites: bool,
    pub reorders: bool,
    pub withholds: bool,
    /// An update sends only the top-level properties that changed.
    pub patches: bool,
    pub diff: DiffStyle,
}

impl Habits {
    pub fn generate(rng: &mut Rng) -> Self {
        let diff = [DiffStyle::Leaves, DiffStyle::TopLevelKeys, DiffStyle::Inputs][rng.usize(..3)];
        let [adds, rewrites, reorders, withholds, patches] = [(); 5].map(|()| rng.bool());
        Habits { adds, rewrites, reorders, withholds, patches, diff }
    }

    /// The object that these inputs make.
    pub fn store(self, inputs: &PropertyMap) -> PropertyMap {
        let mut object = inputs.clone();
        object.values_mut().for_each(Value::reveal_all);
        if self.adds {
            object.entry("tier".into()).or_insert("basic".into());
            object.entry("zone".into()).or_insert("z0".into());
            for task in items(&mut object, "tasks") {
                if let Value::Object(task) = task {
                    task.entry("mode".into()).or_insert("m0".into());
                }
            }
        }
        if self.rewrites {
            if let Some(Value::String(owner)) = object.get_mut("owner") {
                *owner = owner.to_lowercase();
            }
            if let Some(Value::String(policy)) = object.get_mut("policy") {
                *policy = policy.replace(' ', "");
            }
        }
        if self.reorders {
            for key in ["tasks", "labels"] {
                items(&mut object, key).sort_by_key(json::to_revealed_text);
            }
        }
        object
    }

    pub fn show(self, object: &PropertyMap) -> RemoteObject {
        let mut outputs = object.clone();
        outputs.retain(|key, _| !self.withholds || key != "password");
        RemoteObject { outputs, ..RemoteObject::default() }
    }

    pub fn update(self, object: &PropertyMap, change: &DiffRequest) -> PropertyMap {
        if !self.patches {
            return self.store(&change.inputs);
        }
        let mut patched = object.clone();
        for key in Value::differing_keys(self.old(change), &change.inputs) {
            match change.inputs.get(key) {
                Some(value) => patched.insert(key.clone(), value.clone()),
                None => patched.remove(key),
            };
        }
        self.store(&patched)
    }

    fn old(self, change: &DiffRequest) -> &PropertyMap {
        if self.diff == DiffStyle::Inputs { &change.old_inputs } else { &change.old_outputs }
    }

    /// It pays no heed to `ignoreChanges`. Another zone means a replacement.
    pub fn diff(self, change: &DiffRequest) -> Diff {
        let (old, new) = (self.old(change), &*change.inputs);
        let changed_keys: Vec<String> = Value::differing_keys(old, new).cloned().collect();
        let mut leaves = Vec::new();
        for key in &changed_keys {
            differing_leaves(PropertyPath::key(key), old.get(key), new.get(key), &mut leaves);
        }
        let property = |path: PropertyPath| {
            let replace = path.root_key() == Some("zone");
            (path, PropertyDiff { kind: DiffKind::Update, replace, input_diff: false })
        };
        Diff {
            changed: Some(!changed_keys.is_empty()),
            replace_keys: changed_keys.iter().filter(|key| *key == "zone").cloned().collect(),
            detailed: (self.diff == DiffStyle::Leaves)
                .then(|| leaves.into_iter().map(property).collect()),
            changed_keys,
            ..Diff::default()
        }
    }
}

pub fn items<'a>(object: &'a mut PropertyMap, key: &str) -> &'a mut [Value] {
    match object.get_mut(key) {
        Some(Value::Array(items)) => items,
        _ => &mut [],
    }
}

fn differing_leaves(
    path: PropertyPath,
    old: Option<&Value>,
    new: Option<&Value>,
    leaves: &mut Vec<PropertyPath>,
) {
    let segments: Vec<Segment> = match (old.map(Value::reveal), new.map(Value::reveal)) {
        (Some(old), Some(new)) if old.equivalent(new) => return,
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            Value::differing_keys(old, new).cloned().map(Segment::Key).collect()
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            (0..old.len().max(new.len())).map(Segment::Index).collect()
        }
        _ => return leaves.push(path),
    };
    for segment in segments {
        let [old, new] = [old, new].map(|side| segment.child_of(side?));
        differing_leaves(path.join(segment), old, new, leaves);
    }
}
