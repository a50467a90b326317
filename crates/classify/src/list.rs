//! Lists: by index, by key, or as sets.

use plumb_drift::{Action, Part, Reason, RuleKind, Shape, Source};
use plumb_value::{Segment, Value, json};

use crate::align::{self, Slot};
use crate::outcome;
use crate::table::{Row, Scope};
use crate::tree::Kind;
use crate::values::{Side, Sides, agree, given, identical};
use crate::walk::Walk;

impl<'g> Walk<'g> {
    /// `None` where the list is one value.
    pub fn list<'a>(
        &mut self,
        sides: Sides<'a>,
        shape: &Shape,
        scope: Scope<'g>,
    ) -> Option<Kind<'a>> {
        let lists = sides.map(|side| given(side).and_then(Value::as_array).unwrap_or_default());
        let rule = self.guide.rules_at(&self.path).find_map(|(source, rule)| match &rule.kind {
            RuleKind::KeyedList { key } if !scope.in_text => {
                Some((source, key.as_ref().map(|key| key.value.as_str())))
            }
            _ => None,
        });
        let by_schema = matches!(shape, Shape::Set(_)).then_some((Source::ProviderRule, None));
        if let Some((source, Some(key))) = rule {
            if let Some(slots) = align::by_key(&lists, key) {
                return Some(self.unordered(
                    sides,
                    slots,
                    (source, Some(key)),
                    shape.item(),
                    scope,
                ));
            }
            if !sides[Side::Program as usize].is_some_and(Value::contains_unknowns) {
                self.unkeyed.push(self.shown.clone());
            }
        }
        if let Some(rule) = rule.filter(|(_, key)| key.is_none()).or(by_schema) {
            return Some(self.unordered(
                sides,
                align::by_content(&lists),
                rule,
                shape.item(),
                scope,
            ));
        }
        let [applied, program, _, baseline, after] = sides;
        let was_rewritten = !agree(baseline, applied);
        let is_rewritten = after.is_some() && !outcome::stays_in_place(sides, self.guide.likeness);
        if was_rewritten || is_rewritten {
            let slots = align::by_content(&lists);
            let moves = |from: Side, to: Side| {
                let is_whole = lists[from as usize].len() == lists[to as usize].len();
                is_whole && slots.iter().any(|slot| slot[from as usize] != slot[to as usize])
            };
            // A server that kept the order of this very list before is not the one that changed it.
            let is_untried = baseline.is_none() || !identical(applied, program);
            let is_sorted = (was_rewritten && moves(Side::Applied, Side::Baseline))
                || (is_rewritten && is_untried && moves(Side::Program, Side::After));
            // Nothing says that this list takes additions, so one changes the declared value.
            let length = |side: Side| lists[side as usize].len();
            let has_grown = (baseline.is_some() && length(Side::Remote) > length(Side::Baseline))
                || length(Side::After) > length(Side::Program);
            if is_sorted && self.guide.learn && !has_grown {
                // The server keeps an order of its own, so an index would pair strangers.
                return Some(self.unordered(
                    sides,
                    slots,
                    (Source::Observed, None),
                    shape.item(),
                    scope,
                ));
            }
            // Only its other fields could show that a rewritten element is still in its place.
            let has_fields =
                lists.iter().copied().flatten().all(|item| item.reveal().as_object().is_some());
            if is_sorted || is_rewritten || !has_fields {
                return None;
            }
        }
        self.ordered(sides, &lists, shape.item(), scope)
    }

    fn ordered<'a>(
        &mut self,
        sides: Sides<'a>,
        lists: &[&'a [Value]; 5],
        shape: &Shape,
        scope: Scope<'g>,
    ) -> Option<Kind<'a>> {
        let [applied, program, remote, baseline, after] = sides;
        let length = lists[Side::Program as usize].len();
        let fits = |side: Side| lists[side as usize].len() == length;
        let is_withheld = given(remote).is_none() && given(baseline).is_none();
        let pairs = match self.written {
            Some(_) => {
                let is_new = given(applied).is_none() && is_withheld;
                let has_history = fits(Side::Applied)
                    && fits(Side::Remote)
                    && (baseline.is_none() || fits(Side::Baseline));
                given(after).is_some() && fits(Side::After) && (is_new || has_history)
            }
            None if is_withheld => fits(Side::Applied) && !identical(applied, program),
            None => {
                fits(Side::Applied)
                    && fits(Side::Remote)
                    && (given(baseline).is_none() || fits(Side::Baseline))
            }
        };
        if !pairs {
            return None;
        }
        let element = |(index, slot): (usize, Slot)| {
            let visit = |walk: &mut Self| walk.node(pick(lists, slot), shape, scope);
            (slot, self.within(Segment::Index(index), Part::Index(index), visit))
        };
        let elements = align::by_index(lists).into_iter().enumerate().map(element).collect();
        Some(Kind::List(elements, None))
    }

    fn unordered<'a>(
        &mut self,
        sides: Sides<'a>,
        slots: Vec<Slot>,
        (source, key): (Source, Option<&str>),
        shape: &Shape,
        mut scope: Scope<'g>,
    ) -> Kind<'a> {
        let lists = sides.map(|side| given(side).and_then(Value::as_array).unwrap_or_default());
        let start = self.findings.len();
        let order = self.order(sides, &slots, source, &scope);
        if let Some(order) =
            order.filter(|_| self.guide.exact_state && source == Source::ProviderRule)
        {
            // Such a provider knows its own sets.
            self.findings[order].is_silent = true;
        }
        let is_in_place = |slot: &Slot| slot[..3].iter().all(|index| *index == slot[0]);
        if key.is_none() || !slots.iter().all(is_in_place) {
            scope.shared_depth.get_or_insert(self.path.0.len());
        }
        let element = |slot: Slot| {
            let sides = pick(&lists, slot);
            let [applied, program, remote, baseline, after] = sides;
            let index = [1, 0, 2, 3, 4].into_iter().find_map(|side| slot[side]).unwrap_or_default();
            let part = Part::Element { index, key: key.and_then(|key| label(sides, key)) };
            let is_ambiguous = scope.is_ambiguous || (key.is_none() && !agree(remote, program));
            // An element that comes or goes is one line.
            let stays = remote.is_some()
                || after.is_some()
                || (applied.is_some() && baseline.is_none() && !identical(applied, program));
            let visit = |walk: &mut Self| {
                walk.visit(
                    sides,
                    shape,
                    Scope { is_ambiguous, ..scope },
                    program.is_some() && stays,
                )
            };
            (slot, self.within(Segment::Index(index), part, visit))
        };
        let elements = slots.into_iter().map(element).collect();
        if key.is_none() && self.has_open(start) {
            // The pairing is a guess, and a wrong one would mix two elements.
            self.findings[start..].iter_mut().for_each(|finding| finding.is_patchable = false);
        }
        Kind::List(elements, order)
    }

    /// A finding for an order that differs, since the provider may think that it counts.
    fn order(
        &mut self,
        sides: Sides,
        slots: &[Slot],
        source: Source,
        scope: &Scope,
    ) -> Option<usize> {
        let declared = || slots.iter().filter(|slot| slot[Side::Program as usize].is_some());
        let is_kept = |side: Side| declared().filter_map(|slot| slot[side as usize]).is_sorted();
        let has_strangers = slots.iter().any(|slot| slot[..2] == [None, None] && slot[2].is_some());
        let is_same = is_kept(Side::Remote) && is_kept(Side::Applied);
        if is_same && !has_strangers {
            return None;
        }
        let facts = self.facts(sides, &Shape::Any, scope);
        let row =
            Row::skip(Reason::Normalized).resting_on(source).noting("the order does not count");
        let row = Row { is_silent: is_same || facts.flagged == Action::Skip, ..row };
        let number = self.record([None; 5], &facts, row, scope);
        let finding = &mut self.findings[number];
        (finding.is_exact, finding.is_edit, finding.is_drift) = (false, false, false);
        Some(number)
    }
}

fn pick<'a>(lists: &[&'a [Value]; 5], slot: Slot) -> Sides<'a> {
    std::array::from_fn(|side| lists[side].get(slot[side]?))
}

/// An element with a secret key goes by its index.
fn label(sides: Sides, key: &str) -> Option<(String, String)> {
    let values = || sides.iter().flatten().filter_map(|item| align::key_of(item, key));
    let is_secret = values().any(Value::contains_secrets)
        || sides[..2].iter().flatten().any(|item| item.is_secret());
    Some((key.to_owned(), json::to_revealed_text(values().next().filter(|_| !is_secret)?)))
}
