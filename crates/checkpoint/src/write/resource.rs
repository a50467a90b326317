use plumb_diag::Diagnostic;
use plumb_state::{
    Baseline, CustomTimeouts, PendingOperation, PlumbRecord, ResourceState, SecretsProvider,
};
use plumb_value::Urn;

use super::json::{Writer, Written};
use crate::document::Feature;
use crate::{BASELINE_VERSION, NOTE_NULL_LISTS};

impl Writer<'_> {
    pub fn resource(&mut self, state: &ResourceState) -> Result<(), Diagnostic> {
        state.urn.as_str().clone_into(&mut self.owner);
        self.repeats.clear();
        self.resource_fields(state).map_err(|cause| {
            Diagnostic::error(format!("cannot store resource {}: {cause}", state.urn))
        })
    }

    /// In Pulumi's order, so that exports of the two tools can be compared as text.
    fn resource_fields(&mut self, state: &ResourceState) -> Written {
        self.raw("{").key("urn").string(state.urn.as_str());
        self.key("custom").raw(if state.custom { "true" } else { "false" });
        self.flag_field("delete", state.delete);
        self.text_field("id", state.id.as_deref());
        self.key("type").string(state.type_token.as_str());
        for (key, map) in [("inputs", &state.inputs), ("outputs", &state.outputs)] {
            if !map.is_empty() {
                self.key(key).properties(map)?;
            }
        }
        self.text_field("parent", state.parent.as_ref().map(Urn::as_str));
        self.flag_field("protect", state.protect);
        self.flag_field("taint", state.taint);
        self.flag_field("external", state.external);
        self.list_field("dependencies", &state.dependencies, Urn::as_str);
        self.list_field("initErrors", &state.init_errors, String::as_str);
        self.text_field("provider", state.provider.as_ref().map(ToString::to_string).as_deref());
        self.property_dependencies(state);
        self.flag_field("pendingReplacement", state.pending_replacement);
        self.list_field(
            "additionalSecretOutputs",
            &state.additional_secret_outputs,
            String::as_str,
        );
        self.list_field("aliases", &state.aliases, Urn::as_str);
        self.timeouts(state.custom_timeouts);
        self.text_field("importID", state.import_id.as_deref());
        self.flag_field("retainOnDelete", state.retain_on_delete);
        self.text_field("deletedWith", state.deleted_with.as_ref().map(Urn::as_str));
        self.list_field("replaceWith", &state.replace_with, Urn::as_str);
        self.text_field("created", state.created.as_deref());
        self.text_field("modified", state.modified.as_deref());
        self.text_field("sourcePosition", state.source_position.as_deref());
        self.list_field("ignoreChanges", &state.ignore_changes, String::as_str);
        self.list_field("hideDiff", &state.hide_diff, String::as_str);
        self.list_field("replaceOnChanges", &state.replace_on_changes, String::as_str);
        if !state.replacement_trigger.is_null() {
            self.key("replacementTrigger").value(&state.replacement_trigger)?;
        }
        self.flag_field("refreshBeforeUpdate", state.refresh_before_update);
        self.extra_fields(&state.extra);
        self.plumb_record(&state.plumb)?;
        self.raw("}");

        self.features.extend(state.taint.then_some(Feature::Taint));
        self.features.extend(state.refresh_before_update.then_some(Feature::RefreshBeforeUpdate));
        self.features.extend(state.replace_with.first().map(|_| Feature::ReplaceWith));
        Ok(())
    }

    pub fn operation(&mut self, operation: &PendingOperation) -> Result<(), Diagnostic> {
        self.raw("{").key("resource").resource(&operation.resource)?;
        self.key("type").string(operation.kind.as_str());
        self.raw("}");
        Ok(())
    }

    pub fn secrets_provider_field(&mut self, provider: Option<&SecretsProvider>) {
        let Some(provider) = provider else { return };
        self.key("secrets_providers").raw("{").key("type").string(&provider.kind);
        if !provider.state.is_null() {
            self.key("state").raw(&provider.state.to_string());
        }
        self.raw("}");
    }

    fn property_dependencies(&mut self, state: &ResourceState) {
        if state.property_dependencies.is_empty() {
            return;
        }
        let null_lists = state.extra.contains_key(NOTE_NULL_LISTS);
        self.key("propertyDependencies").raw("{");
        for (property, urns) in &state.property_dependencies {
            if urns.is_empty() && null_lists {
                self.key(property).raw("null");
            } else {
                self.key(property).strings(urns.iter().map(Urn::as_str));
            }
        }
        self.raw("}");
    }

    fn timeouts(&mut self, timeouts: CustomTimeouts) {
        if timeouts == CustomTimeouts::default() {
            return;
        }
        let CustomTimeouts { create, update, delete, read } = timeouts;
        self.key("customTimeouts").raw("{");
        for (key, seconds) in
            [("create", create), ("update", update), ("delete", delete), ("read", read)]
        {
            if seconds != 0.0 && seconds.is_finite() {
                self.key(key).number(seconds);
            }
        }
        self.raw("}");
    }

    fn plumb_record(&mut self, record: &PlumbRecord) -> Written {
        if *record == PlumbRecord::default() {
            return Ok(());
        }
        let PlumbRecord { automatic_name, baseline } = record;
        self.key("plumb").raw("{").text_field("automaticName", automatic_name.as_deref());
        if *baseline != Baseline::default() {
            self.key("baseline").raw("{").key("version").number(BASELINE_VERSION);
            if !baseline.inputs.is_empty() {
                self.key("inputs").properties(&baseline.inputs)?;
            }
            if let Some(outputs) = &baseline.outputs {
                self.key("outputs").properties(outputs)?;
            }
            self.raw("}");
        }
        self.raw("}");
        Ok(())
    }
}
