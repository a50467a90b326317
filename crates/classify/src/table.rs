//! The truth table, for one value that is not taken apart any further.

use plumb_drift::{Action, Reason, Rule, RuleKind, Source};

use crate::Guide;
use crate::finding::Verdict;
use crate::values::{Sides, given, identical, is_void, same};

type Ruling<'a> = Option<(Source, &'a Rule)>;

/// What a value takes over from the places above it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope<'a> {
    pub under_ignore_changes: bool,
    pub remote_changes: Ruling<'a>,
    pub remote_additions: Ruling<'a>,
    pub defaults: Ruling<'a>,
    /// The program changed the gate above, or removed the object.
    pub is_released: bool,
    /// The depth of a field that the schema lets the server choose, and the program leaves out.
    pub defaulted_at: Option<usize>,
    pub is_write_only: bool,
    /// Values here may be paired with the wrong remote ones, so that being equal proves nothing.
    pub is_ambiguous: bool,
    /// How much of the path the provider would spell the same, if not all of it.
    pub shared_depth: Option<usize>,
    pub in_text: bool,
}

impl Scope<'_> {
    /// Whether this is a value for the server to choose, and a flag on it is about it alone.
    fn names_default(&self) -> bool {
        self.defaulted_at
            .is_some_and(|depth| self.shared_depth.is_none_or(|shared| depth <= shared))
    }
}

/// How the values of one field relate.
pub(crate) struct Facts {
    pub edited: bool,
    pub is_set: bool,
    pub has_remote: bool,
    pub had_remote: bool,
    pub remote_is_program: bool,
    /// `None` without a baseline.
    pub remote_is_baseline: Option<bool>,
    pub flagged: Action,
}

pub(crate) struct Row {
    pub verdict: Verdict,
    pub reason: Reason,
    pub source: Source,
    pub note: Option<String>,
    pub is_protected: bool,
    pub is_silent: bool,
}

impl Facts {
    /// `presence_counts` is for a block, which may switch something on even when it is empty.
    pub fn new(sides: Sides, has_baseline: bool, presence_counts: bool, flagged: Action) -> Self {
        let [applied, program, remote, baseline, _] = sides;
        let equal = if presence_counts { identical } else { same };
        let has = |value| if presence_counts { given(value).is_some() } else { !is_void(value) };
        Facts {
            edited: !identical(applied, program),
            is_set: has(program),
            has_remote: has(remote),
            had_remote: has(baseline),
            remote_is_program: equal(remote, program),
            remote_is_baseline: has_baseline.then(|| equal(remote, baseline)),
            flagged,
        }
    }
}

impl Row {
    fn new(verdict: Verdict, reason: Reason) -> Self {
        Row {
            verdict,
            reason,
            source: Source::Observed,
            note: None,
            is_protected: false,
            is_silent: false,
        }
    }

    pub fn skip(reason: Reason) -> Self {
        Row::new(Verdict::Settled, reason)
    }

    pub fn open(if_flagged: Reason, if_not: Reason) -> Self {
        Row::new(Verdict::Open(if_flagged, if_not), if_not)
    }

    pub fn resting_on(self, source: Source) -> Self {
        Row { source, ..self }
    }

    pub fn noting(self, note: &str) -> Self {
        Row { note: Some(note.to_owned()), ..self }
    }

    fn by(self, ruling: Ruling) -> Self {
        let Some((source, rule)) = ruling else { return self };
        Row { source, note: rule.note.clone(), ..self }
    }

    fn protected(self) -> Self {
        Row { is_protected: true, ..self }
    }
}

/// The first row that matches, or `None` where nothing differs.
pub(crate) fn look_up(sides: Sides, facts: &Facts, scope: &Scope, guide: &Guide) -> Option<Row> {
    let [_, program, remote, ..] = sides;
    if facts.edited {
        return Some(edited(sides, facts, scope, guide));
    }
    if facts.remote_is_program {
        // An empty value that is the provider's to choose is flagged when it plans to fill it.
        let is_reconfigured =
            guide.reconfigured && !guide.exact_state && scope.shared_depth.is_none();
        if given(program).is_none() && (scope.names_default() || is_reconfigured) {
            return None;
        }
        let reason =
            if given(program).is_some() { Reason::Normalized } else { Reason::BackendDefault };
        let row = Row { is_silent: facts.flagged == Action::Skip, ..Row::skip(reason) };
        return (!identical(program, remote)).then(|| row.noting("empty is the same as absent"));
    }
    Some(if scope.under_ignore_changes {
        Row::skip(Reason::Ignored).resting_on(Source::Option).protected()
    } else if facts.is_set {
        declared(sides, facts, scope, guide)
    } else {
        undeclared(sides, facts, scope, guide)
    })
}

fn edited(sides: Sides, facts: &Facts, scope: &Scope, guide: &Guide) -> Row {
    let program = sides[1];
    let is_there = facts.remote_is_program && (facts.has_remote || facts.had_remote);
    let is_there = is_there && !scope.is_ambiguous && !guide.unfinished;
    if program.is_some_and(|value| value.contains_unknowns()) {
        Row::open(Reason::Unknown, Reason::Unknown)
    } else if scope.under_ignore_changes && is_there {
        Row::skip(Reason::Ignored).resting_on(Source::Option)
    } else if is_there {
        Row::skip(Reason::RemoteAlreadySet)
    } else if !facts.has_remote && !facts.is_set && !is_void(sides[0]) {
        // The provider cannot see that a value which it never returned is to go.
        Row::open(Reason::ConfigChanged, Reason::ConfigChanged)
    } else {
        Row::open(Reason::ConfigChanged, Reason::Normalized)
    }
}

/// Whether the last apply shows that the server does this by itself. If that apply was not seen,
/// the provider's silence has to do.
fn is_learned(facts: &Facts, guide: &Guide) -> bool {
    guide.learn && facts.remote_is_baseline.unwrap_or(facts.flagged == Action::Skip)
}

fn declared(sides: Sides, facts: &Facts, scope: &Scope, guide: &Guide) -> Row {
    let [_, program, remote, ..] = sides;
    let explained = |row: Row| match guide.likeness.keeps(remote, program) {
        true => row.noting("the same value in another form"),
        false => row,
    };
    if !facts.has_remote && scope.is_write_only {
        Row::skip(Reason::NotReturned).resting_on(Source::ProviderRule)
    } else if !facts.has_remote && is_learned(facts, guide) {
        explained(Row::skip(Reason::NotReturned)).by(scope.remote_changes)
    } else if scope.remote_changes.is_some() {
        Row::skip(Reason::Ignored).by(scope.remote_changes).protected()
    } else if is_learned(facts, guide) {
        explained(Row::skip(Reason::Normalized))
    } else {
        Row::open(Reason::RemoteChanged, Reason::RemoteChanged)
    }
}

fn undeclared(sides: Sides, facts: &Facts, scope: &Scope, guide: &Guide) -> Row {
    let is_default = |(_, rule): &(Source, &Rule)| match &rule.kind {
        RuleKind::BackendDefault { values } if !values.is_empty() => {
            values.iter().any(|default| same(Some(&default.value), sides[2]))
        }
        _ => true,
    };
    let default = scope.defaults.filter(is_default);
    // A flag on a whole set says nothing of one field in it.
    let may_be_new_default =
        guide.reconfigured && facts.flagged == Action::Update && scope.shared_depth.is_none();
    let is_old = facts.remote_is_baseline == Some(true);
    if scope.remote_changes.is_some() {
        Row::skip(Reason::Ignored).by(scope.remote_changes).protected()
    } else if default.is_some() {
        Row::skip(Reason::BackendDefault).by(default)
    } else if scope.is_released {
        Row::new(Verdict::Released, Reason::RemoteAddition)
    } else if scope.defaulted_at.is_some() {
        // Left alone, a provider keeps such a value. If it plans another, it has a reason.
        let reason = if is_old { Reason::ProviderRequested } else { Reason::RemoteChanged };
        match (scope.names_default(), scope.remote_additions) {
            (true, Some(_)) if facts.flagged != Action::Skip => addition(scope),
            (true, _) => Row::open(reason, Reason::BackendDefault).resting_on(Source::ProviderRule),
            (false, _) => Row::skip(Reason::BackendDefault).resting_on(Source::ProviderRule),
        }
    } else if scope.remote_additions.is_some() {
        addition(scope)
    } else if is_learned(facts, guide) && may_be_new_default {
        Row::open(Reason::ProviderRequested, Reason::BackendDefault)
            .noting("the provider's configuration changed")
    } else if is_learned(facts, guide) {
        Row::skip(Reason::BackendDefault)
    } else if facts.flagged == Action::Skip {
        Row::skip(Reason::RemoteAddition)
    } else {
        Row::open(Reason::RemoteChanged, Reason::RemoteAddition)
    }
}

fn addition(scope: &Scope) -> Row {
    Row::skip(Reason::RemoteAddition).by(scope.remote_additions).protected()
}
