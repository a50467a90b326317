//! What policy packs find, as Pulumi's events.

use plumb_value::PropertyMap;
use serde_json::{Value as Json, json};

use super::values::{Blinded, Form};
use super::{EncodedEvent, EventEncoder};
use crate::policy::{Finding, Pack, Remediation, Subject, Tally, Violation};
use crate::sides::Sides;

impl EventEncoder {
    pub fn finding(&mut self, finding: &Finding, time: i64) -> EncodedEvent {
        let (key, fields) = match finding {
            Finding::Loaded(pack) => {
                let local = pack.path.as_ref().map(|path| format!("{}|local|{path}", pack.name));
                self.packs.insert(local.unwrap_or(pack.name.clone()), pack.version.clone());
                ("policyLoadEvent", json!({}))
            }
            Finding::Violation(violation) => ("policyEvent", self.violation(violation)),
            Finding::Remediation(change) => ("policyRemediationEvent", self.remediation(change)),
            Finding::Tally(tally) => summary(tally),
        };
        self.stamp(key, &fields, time)
    }

    fn violation(&self, violation: &Violation) -> Json {
        let message = console::strip_ansi_codes(&violation.message);
        let mut fields = json!({
            "resourceUrn": violation.resource.urn.as_str(),
            "message": format!("{}\n", self.options.mask(&message)),
            "color": "never",
            "policyName": violation.policy,
            "enforcementLevel": violation.level(),
        });
        if let Some(severity) = violation.severity {
            fields["severity"] = severity.into();
        }
        from_pack(&violation.pack, fields)
    }

    fn remediation(&self, Remediation { pack, policy, before, after }: &Remediation) -> Json {
        let sides = Sides::between(Some(before), Some(after), false);
        let blinded = |value: &PropertyMap| {
            json!(Blinded { value, form: Form::Event, options: &self.options })
        };
        let fields = json!({
            "resourceUrn": after.urn.as_str(),
            "color": "raw",
            "policyName": policy,
            "before": blinded(&sides.old_inputs),
            "after": blinded(&sides.new_inputs),
        });
        from_pack(pack, fields)
    }
}

fn summary(tally: &Tally) -> (&'static str, Json) {
    let (key, mut fields) = match &tally.subject {
        Subject::Remediating(urn) => {
            ("policyRemediateSummaryEvent", json!({"resourceUrn": urn.as_str()}))
        }
        Subject::Resource(urn) => {
            ("policyAnalyzeSummaryEvent", json!({"resourceUrn": urn.as_str()}))
        }
        Subject::Stack => ("policyAnalyzeStackSummaryEvent", json!({})),
    };
    for (name, policies) in [("passed", &tally.passed), ("failed", &tally.failed)] {
        if !policies.is_empty() {
            fields[name] = json!(policies);
        }
    }
    (key, from_pack(&tally.pack, fields))
}

fn from_pack(pack: &Pack, mut fields: Json) -> Json {
    fields["policyPackName"] = pack.name.as_str().into();
    fields["policyPackVersion"] = pack.version.as_str().into();
    fields["policyPackVersionTag"] = pack.version.as_str().into();
    fields
}
