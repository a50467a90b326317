//! The baseline that the next plan starts from.

use std::collections::BTreeSet;

use plumb_drift::{Action, FieldPath, Reason};
use plumb_value::PropertyMap;

use crate::finding::Finding;
use crate::tree::Mix;
use crate::values::Side;
use crate::walk::{Fields, Walk};
use crate::{Classification, Flags, Guide, Shortfall, Subject};

/// What a create or an update returned, in the shape of inputs.
#[derive(Clone, Copy, Debug)]
pub struct Written<'a> {
    pub remote: &'a PropertyMap,
    /// The provider's answer to the write, if `remote` was read back after it.
    pub reply: Option<&'a PropertyMap>,
}

/// The next subject's `applied` and `baseline`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Advance {
    pub applied: PropertyMap,
    pub baseline: PropertyMap,
    pub shortfalls: BTreeSet<(Shortfall, FieldPath)>,
}

/// After a write. For a create, all of the subject but its program is empty. `flags` holds all that
/// the provider flagged on the way.
pub fn advance(subject: Subject, guide: &Guide, flags: &Flags, written: Written) -> Advance {
    let (Walk { findings, .. }, fields) = Walk::run(&subject, guide, flags, Some(written));
    let earlier = if subject.baseline.is_some() { Side::Baseline } else { Side::Applied };
    let applied = |finding: &Finding| {
        if finding.outcome.stays_pending { Side::Applied } else { Side::Program }
    };
    let baseline =
        |finding: &Finding| if finding.outcome.stays_drift { earlier } else { Side::After };
    let shortfall =
        |finding: &Finding| Some((finding.outcome.shortfall?, finding.entry.path.clone()));
    Advance {
        applied: mixed(
            subject.program,
            &fields,
            Mix { findings: &findings, base: Side::Program, choose: &applied },
        ),
        baseline: mixed(
            written.remote,
            &fields,
            Mix { findings: &findings, base: Side::After, choose: &baseline },
        ),
        shortfalls: findings.iter().filter_map(shortfall).collect(),
    }
}

impl Classification<'_> {
    /// After a step that wrote nothing: the program's edits count as applied, and the object as
    /// what they gave. `is_pending` names the top-level properties that hold an ignored write.
    pub fn advance_in_place(&self, is_pending: impl Fn(&str) -> bool) -> Advance {
        let waits = |finding: &Finding| {
            finding.is_edit
                && !finding.is_settled()
                && finding.entry.remote.is_some()
                && finding.anchor.root_key().is_some_and(&is_pending)
        };
        let applied =
            |finding: &Finding| if waits(finding) { Side::Applied } else { Side::Program };
        let baseline = |finding: &Finding| {
            if finding.is_edit && !waits(finding) { Side::Remote } else { Side::Baseline }
        };
        let stayed = |finding: &&Finding| {
            let entry = &finding.entry;
            finding.is_edit
                && !waits(finding)
                && entry.reason == Reason::Normalized
                && entry.action == Action::Skip
                && entry.new.is_none()
                && entry.remote.is_some()
                && entry.remote == entry.old
        };
        let findings = &self.findings;
        let known = self.subject.baseline.unwrap_or(self.subject.remote);
        let base = if self.subject.baseline.is_some() { Side::Baseline } else { Side::Remote };
        Advance {
            applied: mixed(
                self.subject.program,
                &self.fields,
                Mix { findings, base: Side::Program, choose: &applied },
            ),
            baseline: mixed(known, &self.fields, Mix { findings, base, choose: &baseline }),
            shortfalls: findings
                .iter()
                .filter(stayed)
                .map(|finding| (Shortfall::NotRemoved, finding.entry.path.clone()))
                .collect(),
        }
    }
}

/// Rebuilds only the properties in which something comes from another side.
fn mixed(base: &PropertyMap, fields: &Fields, mix: Mix) -> PropertyMap {
    let others = mix.findings.iter().filter(|finding| (mix.choose)(finding) != mix.base);
    let keys: BTreeSet<&str> = others.filter_map(|finding| finding.anchor.root_key()).collect();
    let mut map = base.clone();
    mix.patch(&mut map, fields.iter().filter(|(key, _)| keys.contains(key)));
    map
}
