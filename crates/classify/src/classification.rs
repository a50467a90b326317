//! The verdicts on one resource, and what the provider must be sent for them to hold.

use std::collections::BTreeSet;

use plumb_drift::{Action, Entry, FieldPath, Reason, Source};
use plumb_value::{PropertyMap, PropertyPath, Value};

use crate::finding::{Finding, Verdict};
use crate::tree::Mix;
use crate::values::{Side, identical};
use crate::walk::{Fields, Walk};
use crate::{Flags, Guide, Subject};

pub struct Classification<'a> {
    pub(crate) subject: Subject<'a>,
    pub(crate) fields: Fields<'a>,
    pub(crate) findings: Vec<Finding>,
    unkeyed: Vec<FieldPath>,
    exact_state: bool,
    /// The provider's last word.
    flags: Flags,
}

/// A request with the skipped differences taken out of it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Revision {
    /// In place of the program's inputs.
    pub inputs: PropertyMap,
    /// Top-level properties to put in the old inputs and outputs; `None` removes one.
    pub old: Vec<(String, Option<Value>)>,
    /// To add to `ignoreChanges`.
    pub ignore_changes: Vec<PropertyPath>,
    /// Where `inputs` has remote values. Unlike `ignore_changes` these paths need not mean the same
    /// in the old state, so they reach into lists whose elements have moved.
    pub held: Vec<PropertyPath>,
}

/// A path of `ignoreChanges` that starts with this key goes on with one of [`Revision::held`]. No
/// resource has such a property, so a provider that does not know the key ignores nothing for it.
pub const HELD_KEY: &str = "__plumbHeld";

/// `flags` is the provider's diff of the program's inputs.
pub fn classify<'a>(subject: Subject<'a>, guide: &Guide, flags: &Flags) -> Classification<'a> {
    let (Walk { findings, unkeyed, .. }, fields) = Walk::run(&subject, guide, flags, None);
    Classification {
        subject,
        fields,
        findings,
        unkeyed,
        exact_state: guide.exact_state,
        flags: flags.clone(),
    }
}

impl Classification<'_> {
    /// Keyed lists in which a key is missing or comes twice.
    pub fn unkeyed_lists(&self) -> &[FieldPath] {
        &self.unkeyed
    }

    /// Changes to declared values that the provider did not flag, perhaps because it compared with
    /// inputs that know nothing of a remote edit, or with outputs that lack a withheld value.
    pub fn overlooked(&self) -> impl Iterator<Item = &FieldPath> {
        self.findings
            .iter()
            .filter(|finding| self.is_overlooked(finding))
            .map(|finding| &finding.entry.path)
    }

    fn is_overlooked(&self, finding: &Finding) -> bool {
        let is_hidden = match finding.is_edit {
            true => finding.is_withheld,
            false => finding.is_declared && finding.is_drift && self.subject.baseline.is_some(),
        };
        is_hidden && !finding.is_settled() && finding.flagged == Action::Skip && !self.exact_state
    }

    /// The diff to ask for next, if the first flagged a skipped path or, with `probe`, overlooked one.
    pub fn second_diff(&self, probe: bool) -> Option<Revision> {
        let needs = |finding: &Finding| {
            (finding.yields() && finding.flagged != Action::Skip)
                || (probe && self.is_overlooked(finding))
        };
        self.revise(&needs, &Finding::yields)
    }

    /// What to send with an update, if not the program's inputs as they are.
    pub fn update(&self) -> Option<Revision> {
        let needs = |finding: &Finding| {
            finding.is_held() || (self.is_overlooked(finding) && !finding.entry.is_skip())
        };
        self.revise(&needs, &Finding::is_held)
    }

    /// The remote values that rules and options ask to keep, which a replacement cannot.
    pub fn protected(&self) -> impl Iterator<Item = &FieldPath> {
        let is_protected = |finding: &&Finding| finding.is_protected && finding.is_drift;
        self.findings.iter().filter(is_protected).map(|finding| &finding.entry.path)
    }

    /// The paths among `entries` that change although a rule says to skip them.
    pub fn dishonoured<'e>(&self, entries: &'e [Entry]) -> Vec<&'e FieldPath> {
        let is_forced = |entry: &&Entry| {
            entry.reason == Reason::ProviderRequested
                && matches!(entry.source, Source::ProjectRule | Source::ProviderRule)
        };
        let forced: Vec<&FieldPath> =
            entries.iter().filter(is_forced).map(|entry| &entry.path).collect();
        let settled =
            self.findings.iter().filter(|finding| finding.is_settled() && !forced.is_empty());
        let settled: BTreeSet<&FieldPath> = settled.map(|finding| &finding.entry.path).collect();
        forced.into_iter().filter(|path| settled.contains(path)).collect()
    }

    /// Stops putting remote values in the requests, since the provider refused one. It starts with
    /// the top-level properties that are `blamed`, and then those that rules protect. False if
    /// there is nothing left to give up.
    pub fn forfeit(&mut self, blamed: &[&str]) -> bool {
        let is_blamed =
            |finding: &Finding| finding.anchor.root_key().is_some_and(|key| blamed.contains(&key));
        let tests: [&dyn Fn(&Finding) -> bool; 3] =
            [&is_blamed, &|finding| finding.is_protected, &|_| true];
        tests.into_iter().any(|test| {
            let chosen =
                self.findings.iter_mut().filter(|finding| finding.yields() && test(finding));
            chosen.map(|finding| finding.is_patchable = false).count() > 0
        })
    }

    /// Rebuilds each top-level property in which some finding `needs` it.
    fn revise(
        &self,
        needs: &dyn Fn(&Finding) -> bool,
        yields: &dyn Fn(&Finding) -> bool,
    ) -> Option<Revision> {
        let needy = || self.findings.iter().filter(|finding| needs(finding));
        let keys: BTreeSet<&str> =
            needy().filter_map(|finding| finding.anchor.root_key()).collect();
        if keys.is_empty() {
            return None;
        }
        let fields = || self.fields.iter().filter(|(key, _)| keys.contains(key));
        // A withheld value goes to the old side, where that can be written.
        let gives_way =
            |finding: &Finding| yields(finding) && (self.exact_state || !finding.is_withheld);
        let choose =
            |finding: &Finding| if gives_way(finding) { Side::Remote } else { Side::Program };
        let mut inputs = self.subject.program.clone();
        let sent = Mix { findings: &self.findings, base: Side::Program, choose: &choose };
        sent.patch(&mut inputs, fields());
        let mut held = Vec::new();
        for (key, node) in fields() {
            sent.find_borrowed(node, &mut PropertyPath::key(*key), &mut held);
        }

        let choose =
            |finding: &Finding| if finding.is_withheld { Side::Applied } else { Side::Remote };
        let believed = Mix { findings: &self.findings, base: Side::Remote, choose: &choose };
        let old = fields()
            .filter(|_| !self.exact_state)
            .map(|(key, node)| ((*key).to_owned(), believed.value(node)));
        let ignored = needy().filter(|finding| finding.is_exact && gives_way(finding));
        Some(Revision {
            inputs,
            held,
            old: old.collect(),
            ignore_changes: ignored.map(|finding| finding.anchor.clone()).collect(),
        })
    }

    /// Takes the provider's answer to [`second_diff`](Self::second_diff). Returns the changes to
    /// declared values that only its first diff flagged: those stand, since no skip may hide them.
    pub fn review(&mut self, second: Flags) -> Flags {
        let mut standing = Flags::default();
        let mut last: Option<(PropertyPath, Action)> = None;
        for finding in self.findings.iter_mut().filter(|finding| !finding.is_settled()) {
            let mut action = match &last {
                Some((anchor, action)) if *anchor == finding.anchor => *action,
                _ => last.insert((finding.anchor.clone(), second.at(&finding.anchor.0))).1,
            };
            if action == Action::Skip && finding.is_declared && finding.flagged != Action::Skip {
                action = finding.flagged;
                standing.insert(finding.anchor.clone(), action);
            }
            finding.judge(action);
        }
        self.flags = second;
        self.flags.extend(standing.iter());
        standing
    }

    /// The plan's entries, by the provider's last word.
    pub fn entries(&self) -> Vec<Entry> {
        let gravest = self.flags.at(&[]);
        let is_change =
            |finding: &&Finding| !finding.entry.is_skip() || finding.verdict == Verdict::Released;
        let changes: Flags = self
            .findings
            .iter()
            .filter(is_change)
            .map(|finding| (finding.anchor.clone(), Action::Update))
            .collect();
        let unexplained: Flags =
            self.flags.iter().filter(|(path, _)| changes.at(&path.0) == Action::Skip).collect();
        let mut stubborn = Flags::default();
        let mut entries = Entries::default();
        for finding in self.findings.iter().filter(|finding| !finding.is_silent) {
            let mut entry = finding.entry.clone();
            // A flag on the whole resource says nothing about any one field.
            let insists =
                unexplained.beneath(&finding.anchor.0[..1]).min(unexplained.at(&finding.anchor.0));
            if finding.verdict == Verdict::Released && gravest != Action::Skip {
                (entry.action, entry.reason) = (Action::Update, Reason::ConfigChanged);
            } else if finding.is_settled() && insists != Action::Skip {
                (entry.action, entry.reason) = (insists, Reason::ProviderRequested);
                stubborn.insert(finding.anchor.clone(), insists);
            } else {
                entry.held = gravest == Action::Update && finding.is_held();
            }
            entries.push(entry, finding);
        }
        let rest = unexplained.iter().filter(|(path, _)| stubborn.at(&path.0) == Action::Skip);
        entries.list.extend(rest.map(|(path, action)| self.requested(path, action)));
        entries.list.dedup();
        entries.list
    }

    /// The entry for a flag that no finding explains.
    fn requested(&self, mut path: PropertyPath, action: Action) -> Entry {
        let Subject { applied, program, remote, .. } = self.subject;
        let key = path.root_key().unwrap_or_default().to_owned();
        let [was_secret, is_secret, remote_is_secret] = [applied, program, remote]
            .map(|side| side.get(&key).is_some_and(Value::contains_secrets));
        let hides = was_secret || is_secret || remote_is_secret;
        path.0.truncate(if hides { 1 } else { path.0.len() });
        let [old, new, remote] =
            [applied, program, remote].map(|side| Some(path.get(side)?.secret_if(hides)));
        let is_edit = was_secret != is_secret || !identical(old.as_ref(), new.as_ref());
        let reason = if is_edit { Reason::ConfigChanged } else { Reason::ProviderRequested };
        let mut entry = Entry::new(FieldPath::from(&path), action, reason);
        (entry.old, entry.new, entry.remote) = (old, new, remote);
        entry.note = (was_secret != is_secret)
            .then(|| if is_secret { "now secret" } else { "no longer secret" }.to_owned());
        entry
    }

    /// What changed on the object since the last apply, whether or not a plan would skip it. `old`
    /// is the value that the apply returned. The subject's program must be the one last applied.
    pub fn drift(&self) -> Vec<Entry> {
        let mut entries = Entries::default();
        for finding in self.findings.iter().filter(|finding| finding.is_drift && !finding.is_silent)
        {
            let mut entry = finding.entry.clone();
            match entry.reason {
                Reason::Normalized | Reason::NotReturned => continue,
                Reason::BackendDefault if entry.source == Source::Observed => continue,
                Reason::BackendDefault => entry.reason = Reason::RemoteAddition,
                _ if self.is_overlooked(finding) => entry.action = Action::Update,
                _ => {}
            }
            entry.old.clone_from(&finding.baseline);
            entries.push(entry, finding);
        }
        entries.list
    }
}

/// All that was found in one secret makes one entry for each action and reason.
#[derive(Default)]
struct Entries {
    list: Vec<Entry>,
    veiled: BTreeSet<(FieldPath, Action, Reason)>,
}

impl Entries {
    fn push(&mut self, mut entry: Entry, finding: &Finding) {
        if let Some(whole) = &finding.veil {
            if !self.veiled.insert((entry.path.clone(), entry.action, entry.reason)) {
                return;
            }
            [entry.old, entry.new, entry.remote] = (**whole).clone();
        }
        self.list.push(entry);
    }
}
