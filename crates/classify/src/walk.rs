//! Takes the sides apart together, down to the values that the table judges.

use std::collections::BTreeSet;
use std::rc::Rc;

use plumb_drift::{Action, Entry, FieldPath, Part, Reason, Role, RuleKind, Shape};
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use crate::finding::{Finding, Verdict};
use crate::outcome::{self, Outcome};
use crate::table::{self, Facts, Row, Scope};
use crate::tree::{Kind, Node};
use crate::values::{DEFAULTS_KEY, Side, Sides, given, identical, is_void, same};
use crate::{Flags, Guide, Subject, Written, document};

pub(crate) struct Walk<'g> {
    pub guide: &'g Guide<'g>,
    flags: &'g Flags,
    has_baseline: bool,
    pub written: Option<Written<'g>>,
    pub path: PropertyPath,
    pub shown: FieldPath,
    pub findings: Vec<Finding>,
    /// Keyed lists that had to be paired by index.
    pub unkeyed: Vec<FieldPath>,
    /// The provider's word on the last anchor, which all the elements of a set share.
    last_flag: Option<(PropertyPath, Action)>,
}

pub(crate) type Fields<'a> = Vec<(&'a str, Node<'a>)>;

/// Providers keep their own notes in such properties.
pub(crate) fn is_internal(key: &str) -> bool {
    key.starts_with("__")
}

impl<'g> Walk<'g> {
    pub fn run<'a>(
        subject: &Subject<'a>,
        guide: &'g Guide,
        flags: &'g Flags,
        written: Option<Written<'a>>,
    ) -> (Self, Fields<'a>)
    where
        'a: 'g,
    {
        let mut walk = Walk {
            guide,
            flags,
            has_baseline: subject.baseline.is_some(),
            written,
            path: PropertyPath::default(),
            shown: FieldPath::default(),
            findings: Vec::new(),
            unkeyed: Vec::new(),
            last_flag: None,
        };
        let Subject { applied, program, remote, baseline } = *subject;
        let maps = [
            Some(applied),
            Some(program),
            Some(remote),
            baseline,
            written.map(|written| written.remote),
        ];
        let scope = walk.enter(Scope::default(), Some(applied), Some(program));
        let fields = walk.fields(maps, guide.shape, scope);
        (walk, fields)
    }

    /// Adds the rules and options that start at the current path.
    fn enter(
        &self,
        mut scope: Scope<'g>,
        applied: Option<&PropertyMap>,
        program: Option<&PropertyMap>,
    ) -> Scope<'g> {
        if scope.in_text {
            return scope;
        }
        scope.under_ignore_changes |=
            self.guide.ignore_changes.iter().any(|path| path.contains(&self.path));
        for ruling in self.guide.rules_at(&self.path) {
            match &ruling.1.kind {
                RuleKind::IgnoreRemoteChanges => _ = scope.remote_changes.get_or_insert(ruling),
                RuleKind::IgnoreRemoteAdditions { when_set: None } => {
                    _ = scope.remote_additions.get_or_insert(ruling)
                }
                RuleKind::IgnoreRemoteAdditions { when_set: Some(gate) } => {
                    let [was, is] = [applied, program].map(|object| gate.value.get(object?));
                    let is_unknown = is.as_ref().is_some_and(Value::contains_unknowns);
                    if !is_unknown
                        && is_gate_set(was.as_ref())
                        && !identical(was.as_ref(), is.as_ref())
                    {
                        scope.is_released = true;
                    } else if is_gate_set(is.as_ref()) {
                        scope.remote_additions.get_or_insert(ruling);
                    }
                }
                RuleKind::BackendDefault { .. } => scope.defaults = scope.defaults.or(Some(ruling)),
                _ => {}
            }
        }
        scope
    }

    pub fn within<T>(
        &mut self,
        segment: Segment,
        part: Part,
        visit: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.path.0.push(segment);
        self.shown.0.push(part);
        let result = visit(self);
        self.path.0.pop();
        self.shown.0.pop();
        result
    }

    fn is_settled_already(&self, sides: Sides) -> bool {
        let [applied, program, remote, _, after] = sides;
        identical(program, remote)
            && identical(program, applied)
            && (self.written.is_none() || identical(program, after))
    }

    fn fields<'a>(
        &mut self,
        maps: [Option<&'a PropertyMap>; 5],
        shape: &Shape,
        scope: Scope<'g>,
    ) -> Fields<'a> {
        let keys: BTreeSet<&'a String> = maps.iter().flatten().flat_map(|map| map.keys()).collect();
        let mut fields = Vec::new();
        for key in keys {
            let sides = maps.map(|map| map?.get(key));
            let is_note = key == DEFAULTS_KEY || (self.path.0.is_empty() && is_internal(key));
            if is_note || self.is_settled_already(sides) {
                continue;
            }
            let ((role, shape), mut scope) = (shape.field(key), scope);
            scope.is_write_only |= role == Role::WriteOnly;
            if role == Role::Defaulted && given(sides[Side::Program as usize]).is_none() {
                scope.defaulted_at.get_or_insert(self.path.0.len() + 1);
            }
            let visit = |walk: &mut Self| walk.node(sides, shape, scope);
            fields.push((
                key.as_str(),
                self.within(Segment::Key(key.clone()), Part::Key(key.clone()), visit),
            ));
        }
        fields
    }

    pub fn node<'a>(&mut self, sides: Sides<'a>, shape: &Shape, scope: Scope<'g>) -> Node<'a> {
        self.visit(sides, shape, scope, true)
    }

    /// Without `may_split`, the sides are one value each.
    pub fn visit<'a>(
        &mut self,
        sides: Sides<'a>,
        shape: &Shape,
        scope: Scope<'g>,
        may_split: bool,
    ) -> Node<'a> {
        if self.is_settled_already(sides) {
            return Node { sides, kind: Kind::Same };
        }
        let maps = sides.map(|side| given(side)?.as_object());
        let mut scope =
            self.enter(scope, maps[Side::Applied as usize], maps[Side::Program as usize]);
        let all = |test: fn(&Value) -> bool| {
            may_split && sides.iter().filter_map(|side| given(*side)).all(test)
        };
        let start = self.findings.len();
        let split = if all(|value| value.as_object().is_some()) {
            scope.is_released |=
                maps[Side::Applied as usize].is_some() && maps[Side::Program as usize].is_none();
            Some(Kind::Object(self.fields(maps, shape, scope)))
        } else if all(|value| value.as_array().is_some()) {
            self.list(sides, shape, scope)
        } else if all(|value| value.as_str().is_some()) && !scope.in_text {
            self.text(sides, shape, scope)
        } else {
            None
        };
        // An empty object is not an absent one, though none of its fields tells them apart.
        let kind = match split {
            Some(kind) if self.findings.len() > start => kind,
            _ => self.leaf(sides, shape, scope),
        };
        self.veil(sides, start);
        Node { sides, kind }
    }

    /// Compares strings by the documents that they hold. Whichever is sent, it is sent whole.
    fn text<'a>(&mut self, sides: Sides<'a>, shape: &Shape, scope: Scope<'g>) -> Option<Kind<'a>> {
        let texts = sides.map(|side| given(side)?.as_str());
        let [applied, program, remote, baseline, _] = texts;
        let is_plain = program == remote || (program == applied && remote == baseline);
        if self.written.is_some()
            || is_plain
            || applied.is_none()
            || program.is_none()
            || (remote.is_none() && baseline.is_some())
        {
            return None;
        }
        let mut documents = [const { None }; 5];
        for (document, text) in documents.iter_mut().zip(texts) {
            *document = text.map(document::parse).map_or(Some(None), |parsed| parsed.map(Some))?;
        }
        // Only a server that lays the document out anew shows that its layout does not count.
        let is_laid_out = *shape != Shape::Verbatim && baseline.is_some() && baseline != applied;
        let shared_depth = scope.shared_depth.or(Some(self.path.0.len()));
        let inner = Scope {
            in_text: true,
            shared_depth,
            is_ambiguous: scope.is_ambiguous || !is_laid_out,
            ..scope
        };
        let start = self.findings.len();
        self.shown.0.push(Part::Text);
        self.node(documents.each_ref().map(Option::as_ref), &Shape::Any, inner);
        self.shown.0.pop();

        let found = &mut self.findings[start..];
        let open = found
            .iter()
            .position(|finding| !finding.is_settled() && (finding.is_edit || applied == program));
        found.iter_mut().for_each(|finding| finding.is_withheld = false);
        if let Some(open) = open {
            found.iter_mut().for_each(|finding| finding.is_patchable = false);
            return Some(Kind::Leaf(start + open));
        }
        let model = if applied == program {
            remote.zip(baseline.or(program))
        } else {
            applied.zip(program)
        };
        let only_layout = *shape != Shape::Verbatim
            && (applied == program || is_laid_out)
            && found.iter().all(Finding::is_settled)
            && model.is_some_and(|(a, b)| document::has_same_annotations(a, b));
        if !only_layout {
            self.findings.truncate(start);
            return None;
        }
        if let Some(held) =
            found.iter().position(|finding| finding.is_protected && finding.is_drift)
        {
            return Some(Kind::Leaf(start + held));
        }
        let facts = self.facts(sides, shape, &scope);
        let row = Row::skip(Reason::Normalized).noting("the same document in another layout");
        Some(Kind::Leaf(self.record(sides, &facts, row, &scope)))
    }

    /// Whether anything from `start` on is a change that the provider is to make.
    pub fn has_open(&self, start: usize) -> bool {
        self.findings[start..].iter().any(|finding| matches!(finding.verdict, Verdict::Open(..)))
    }

    fn anchor(&self, scope: &Scope) -> &[Segment] {
        &self.path.0[..scope.shared_depth.unwrap_or(self.path.0.len())]
    }

    pub fn facts(&mut self, sides: Sides, shape: &Shape, scope: &Scope) -> Facts {
        let anchor = self.anchor(scope);
        let flagged = match &self.last_flag {
            _ if self.flags.is_empty() => Action::Skip,
            Some((last, flagged)) if last.0 == anchor => *flagged,
            _ => self.last_flag.insert((PropertyPath(anchor.to_vec()), self.flags.at(anchor))).1,
        };
        Facts::new(sides, self.has_baseline, matches!(shape, Shape::Object(_)), flagged)
    }

    fn leaf<'a>(&mut self, sides: Sides<'a>, shape: &Shape, scope: Scope<'g>) -> Kind<'a> {
        let facts = self.facts(sides, shape, &scope);
        let row = table::look_up(sides, &facts, &scope, self.guide);
        let Some(written) = self.written else {
            return row
                .map_or(Kind::Same, |row| Kind::Leaf(self.record(sides, &facts, row, &scope)));
        };
        let echo = written.reply.and_then(|reply| self.path.get(reply));
        let echoed = echo.is_some() && same(echo.as_ref(), sides[Side::Program as usize]);
        let outcome =
            outcome::assess(sides, &facts, row.as_ref(), &scope, self.guide.likeness, echoed);
        let number =
            self.record(sides, &facts, row.unwrap_or(Row::skip(Reason::Normalized)), &scope);
        self.findings[number].outcome = outcome;
        Kind::Leaf(number)
    }

    pub fn record(&mut self, sides: Sides, facts: &Facts, row: Row, scope: &Scope) -> usize {
        let [applied, program, remote, baseline, _] = sides;
        // A value that is secret on one side is so on all.
        let is_secret = sides.iter().flatten().any(|side| side.contains_secrets());
        let copy = |side: Option<&Value>| {
            let side = side.filter(|side| !side.is_null())?;
            Some(side.clone().secret_if(is_secret && !side.contains_secrets()))
        };
        let mut entry = Entry::new(self.shown.clone(), Action::Skip, row.reason);
        (entry.old, entry.new, entry.remote) = (copy(applied), copy(program), copy(remote));
        (entry.source, entry.note) = (row.source, row.note);
        let is_drift = facts.remote_is_baseline != Some(true);
        let was_withheld =
            facts.remote_is_baseline == Some(true) && self.guide.learn && facts.edited;
        let mut finding = Finding {
            entry,
            verdict: row.verdict,
            anchor: PropertyPath(self.anchor(scope).to_vec()),
            is_exact: scope.shared_depth.is_none(),
            flagged: facts.flagged,
            is_edit: facts.edited,
            is_declared: facts.edited || facts.is_set,
            is_drift,
            is_withheld: !facts.has_remote
                && !is_void(applied)
                && (row.reason == Reason::NotReturned
                    || was_withheld
                    || (scope.under_ignore_changes && !is_drift)),
            is_protected: row.is_protected,
            is_patchable: true,
            is_silent: row.is_silent,
            baseline: copy(baseline.filter(|_| is_drift)),
            veil: None,
            outcome: Outcome::default(),
        };
        finding.judge(facts.flagged);
        self.findings.push(finding);
        self.findings.len() - 1
    }

    /// A secret's keys are secret too, so what was found inside one is shown as the secret itself.
    /// Providers often make a whole list secret for one field's sake; the program's own keys stay.
    fn veil(&mut self, sides: Sides, start: usize) {
        let is_secret = |side: Side| sides[side as usize].is_some_and(Value::is_secret);
        let by_program = is_secret(Side::Applied) || is_secret(Side::Program);
        if !sides.iter().flatten().any(|side| side.is_secret()) {
            return;
        }
        for path in self.unkeyed.iter_mut().filter(|path| path.0.starts_with(&self.shown.0)) {
            path.clone_from(&self.shown);
        }
        let hide = |value: Option<Value>| value.map(Value::into_secret);
        let whole = Rc::new([0, 1, 2].map(|side| hide(sides[side].cloned())));
        for finding in &mut self.findings[start..] {
            let entry = &mut finding.entry;
            if entry.path == self.shown {
                continue;
            }
            (entry.remote, finding.baseline) =
                (hide(entry.remote.take()), hide(finding.baseline.take()));
            if by_program || !finding.is_declared {
                entry.path.clone_from(&self.shown);
                finding.veil = Some(Rc::clone(&whole));
                finding.is_exact = false;
            }
        }
    }
}

fn is_gate_set(value: Option<&Value>) -> bool {
    !is_void(value) && given(value).and_then(Value::as_str) != Some("")
}
