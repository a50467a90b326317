//! Workload rules.

use serde_json::{Value as Json, json};

use crate::Refusal;
use crate::service::{Outcome, Service, no_such_method, text};

const KEY: [&str; 4] = ["clusterId", "namespace", "kind", "name"];

impl Service {
    pub fn rules(&mut self, method: &str, request: &Json) -> Outcome {
        let id = text(request, "ruleId");
        match method {
            "UpsertManualWorkloadRule" => self.upsert(request),
            "GetWorkloadRuleByID" => Ok(json!({"rule": self.find("rule", id)?})),
            "ToggleWorkloadRuleDisabled" if self.decoder.is_current => {
                let rule = self.find("rule", id)?;
                set_disabled(rule, request["disabled"] == true);
                Ok(json!({"rule": rule}))
            }
            "DeleteWorkloadRule" => {
                self.find("rule", id)?;
                self.objects.remove(id);
                Ok(json!({}))
            }
            _ => Err(no_such_method()),
        }
    }

    fn upsert(&mut self, request: &Json) -> Outcome {
        self.find("cluster", text(request, "clusterId"))?;
        let old =
            self.all("rule").find(|rule| KEY.iter().all(|key| rule[key] == request[key])).cloned();
        let mut rule = self.decoder.message("ManualRuleFields", &request["fields"])?;
        if old.is_some() && !rule["disabled"].is_null() {
            return Err(Refusal::invalid("`disabled` can be changed only by the toggle"));
        }
        if request["autoGenerate"] == true {
            rule = json!({
                "cpuRule": {"enabled": true, "minRequest": "25", "targetPercentile": 0.95},
                "actionTriggers": ["ACTION_TRIGGER_ON_DETECTION"],
            });
        }
        fill_in(&mut rule);
        let disabled = old.as_ref().unwrap_or(&rule)["disabled"] == true;
        set_disabled(&mut rule, disabled);
        KEY.iter().for_each(|key| rule[key] = request[key].clone());
        let generation =
            old.as_ref().and_then(|old| text(old, "generation").parse().ok()).unwrap_or(0u64);
        rule["generation"] = (generation + 1).to_string().into();
        rule["currentSource"] = text(request, "source")
            .trim_start_matches("WORKLOAD_RULE_SOURCE_")
            .to_lowercase()
            .into();
        let id = old.map_or_else(|| self.new_id("rule"), |old| text(&old, "ruleId").to_owned());
        Ok(json!({"rule": self.store("ruleId", &id, rule)}))
    }
}

fn set_disabled(rule: &mut Json, disabled: bool) {
    rule["disabled"] = true.into();
    rule.as_object_mut()
        .filter(|_| !disabled)
        .into_iter()
        .for_each(|rule| drop(rule.remove("disabled")));
}

/// Adds the blocks and values that nobody sent.
fn fill_in(rule: &mut Json) {
    for block in ["cpuRule", "memoryRule"] {
        rule[block]["baseRequest"] = "100".into();
    }
    if let Some(response) = rule.get_mut("emergencyResponse").and_then(Json::as_object_mut) {
        response.entry("oomMaxReactions").or_insert(3.into());
        response.entry("oomCooldownSeconds").or_insert(10.into());
    }
    let metrics = rule.pointer_mut("/hpaRule/metrics").and_then(Json::as_array_mut);
    for metric in metrics.into_iter().flatten() {
        for key in ["serverAddress", "query"] {
            if let Some(value) = metric.get(key).or(metric["metadata"].get(key)).cloned() {
                (metric["metadata"][key], metric[key]) = (value.clone(), value);
            }
        }
    }
}
