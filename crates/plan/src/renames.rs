//! Finds the creates and deletes of a plan that look like one resource under two names.

use std::collections::{BTreeMap, BTreeSet};

use plumb_model::{Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::{Urn, Value, json};

/// A feature that more deleted resources share tells them apart too little to be worth following,
/// and following it would take quadratic time.
const MAX_SHARERS: usize = 16;

/// A resource that is created while its look-alike is deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rename {
    pub from: Urn,
    pub to: Urn,
}

/// The pairs in which each is the other's one best match, without those that an alias on their
/// parent would settle.
pub fn likely_renames<'a>(steps: impl Iterator<Item = &'a Step> + Clone) -> Vec<Rename> {
    let deleted: Vec<Profile> = (steps.clone().filter(|step| step.op == StepOp::Delete))
        .filter_map(|step| Profile::of(step.old.as_deref()?))
        .collect();
    if deleted.is_empty() {
        return Vec::new();
    }
    // One that is made again after it was lost has had its name all along.
    let known: BTreeSet<&Urn> =
        steps.clone().filter(|step| step.op == StepOp::Refresh).map(|step| &step.urn).collect();
    let is_new = |step: &&Step| {
        step.op == StepOp::Create && step.cause.is_none() && !known.contains(&step.urn)
    };
    let created: Vec<Profile> =
        steps.filter(is_new).filter_map(|step| Profile::of(step.new.as_deref()?)).collect();
    let pairs = best_pairs(&deleted, &created);
    let renamed: BTreeSet<(&Urn, &Urn)> =
        pairs.iter().map(|(old, new)| (&old.urn, &new.urn)).collect();
    let follows_parent = |old: &ResourceState, new: &ResourceState| {
        let Some((from, to)) = old.parent.as_ref().zip(new.parent.as_ref()) else { return false };
        let inherited = match new.urn.name().strip_prefix(to.name()) {
            Some(suffix) => format!("{}{suffix}", from.name()),
            None => new.urn.name().to_owned(),
        };
        renamed.contains(&(from, to)) && inherited == old.urn.name()
    };
    (pairs.iter().filter(|(old, new)| !follows_parent(old, new)))
        .map(|(old, new)| Rename { from: old.urn.clone(), to: new.urn.clone() })
        .collect()
}

/// What a resource is recognised by.
struct Profile<'a> {
    state: &'a ResourceState,
    /// The text of each input. `None` is unknown, and speaks neither for a match nor against it.
    inputs: BTreeMap<&'a str, Option<String>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Feature<'a> {
    Type,
    Name(&'a str),
    Input(&'a str, &'a str),
}

impl<'a> Profile<'a> {
    fn of(state: &'a ResourceState) -> Option<Self> {
        let inputs = (state.inputs.iter())
            .filter(|(key, value)| !key.starts_with("__") && !value.is_null())
            .filter(|(_, value)| !is_automatic_name(value, state.urn.name()))
            .map(|(key, value)| (key.as_str(), text_of(value)));
        let is_declared = !state.urn.is_default_provider() && !state.urn.is_root_stack();
        is_declared.then(|| Profile { state, inputs: inputs.collect() })
    }

    fn features(&self) -> impl Iterator<Item = (&str, Feature<'_>)> {
        let inputs =
            self.inputs.iter().filter_map(|(key, text)| Some(Feature::Input(key, text.as_ref()?)));
        let features = inputs.chain([Feature::Type, Feature::Name(self.state.urn.name())]);
        features.map(|feature| (self.state.type_token.as_str(), feature))
    }

    /// How alike the two are, if at least half of their inputs agree. A shared name breaks a tie.
    fn likeness(&self, new: &Profile) -> Option<(usize, bool)> {
        let keys: BTreeSet<&str> = self.inputs.keys().chain(new.inputs.keys()).copied().collect();
        let known = || keys.iter().filter(|key| new.inputs.get(*key) != Some(&None));
        let equal = known().filter(|key| self.inputs.get(*key) == new.inputs.get(*key)).count();
        let percent = (equal * 100).checked_div(known().count()).unwrap_or(100);
        (percent >= 50).then_some((percent, self.state.urn.name() == new.state.urn.name()))
    }
}

/// The best match so far, which is none while two are equally good.
#[derive(Clone, Copy, Default)]
struct Best(Option<(usize, bool)>, Option<usize>);

impl Best {
    fn offer(&mut self, likeness: (usize, bool), candidate: usize) {
        if Some(likeness) >= self.0 {
            *self = Best(Some(likeness), (Some(likeness) > self.0).then_some(candidate));
        }
    }
}

fn best_pairs<'a>(
    deleted: &[Profile<'a>],
    created: &[Profile<'a>],
) -> Vec<(&'a ResourceState, &'a ResourceState)> {
    let mut sharers = BTreeMap::<_, Vec<usize>>::new();
    for (old, profile) in deleted.iter().enumerate() {
        profile.features().for_each(|feature| sharers.entry(feature).or_default().push(old));
    }
    sharers.retain(|_, sharers| sharers.len() <= MAX_SHARERS);
    let mut for_old = vec![Best::default(); deleted.len()];
    let mut for_new = vec![Best::default(); created.len()];
    for (new, profile) in created.iter().enumerate() {
        let candidates: BTreeSet<usize> = profile
            .features()
            .filter_map(|feature| sharers.get(&feature))
            .flatten()
            .copied()
            .collect();
        for old in candidates {
            if let Some(likeness) = deleted[old].likeness(profile) {
                for_old[old].offer(likeness, new);
                for_new[new].offer(likeness, old);
            }
        }
    }
    let mutual = |(new, best): (usize, &Best)| {
        let old = best.1.filter(|old| for_old[*old].1 == Some(new))?;
        Some((deleted[old].state, created[new].state))
    };
    for_new.iter().enumerate().filter_map(mutual).collect()
}

/// The resource's name with a random suffix, which changes along with it.
fn is_automatic_name(value: &Value, name: &str) -> bool {
    let suffix = value.as_str().and_then(|text| text.strip_prefix(name));
    suffix.map(|suffix| suffix.trim_start_matches(['-', '_'])).is_some_and(|suffix| {
        (7..=8).contains(&suffix.len()) && suffix.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

fn text_of(value: &Value) -> Option<String> {
    match value.reveal() {
        _ if value.contains_unknowns() => None,
        Value::Asset(asset) => asset.hash.clone(),
        Value::Archive(archive) => archive.hash.clone(),
        other => Some(json::to_revealed_text(other)),
    }
}
