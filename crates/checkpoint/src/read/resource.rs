use std::borrow::Cow;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use plumb_state::{
    Baseline, CustomTimeouts, ExtraFields, OperationKind, PendingOperation, PlumbRecord,
    ResourceState, SecretsProvider,
};
use plumb_value::{TypeToken, Urn, UrnError};

use super::json::{Fault, Parsed, Reader, Recent};
use crate::{BASELINE_VERSION, NOTE_NULL_LISTS, NOTE_PREFIX};

const NO_URN: &str = "expected a URN, found nothing";

/// Fields come in any order, so a resource starts out with this URN and no type.
static BLANK: LazyLock<ResourceState> =
    LazyLock::new(|| ResourceState::new(Urn::root_stack("", ""), "".into(), false));

impl Reader<'_> {
    pub fn resource(&mut self) -> Parsed<Arc<ResourceState>> {
        let offset = self.offset();
        let (mut urn, mut state) = (None, BLANK.clone());
        self.object(|reader, key| match &*key {
            "urn" => reader.optional_name().map(|name| urn = name),
            key => reader.resource_field(key, &mut state),
        })?;
        state.urn = urn.ok_or_else(|| Fault::new(offset, "this resource has no `urn`"))?;
        Ok(Arc::new(state))
    }

    fn resource_field(&mut self, key: &str, state: &mut ResourceState) -> Parsed<()> {
        match key {
            "type" => state.type_token = self.type_token()?,
            "custom" => state.custom = self.flag()?,
            "id" => state.id = self.optional_text()?,
            "inputs" => state.inputs = Arc::new(self.properties()?),
            "outputs" => state.outputs = Arc::new(self.properties()?),
            "parent" => state.parent = self.repeated_name(|reader| &mut reader.last_parent)?,
            "provider" => {
                state.provider = self.repeated_name(|reader| &mut reader.last_provider)?
            }
            "dependencies" => state.dependencies = self.list(Self::dependency)?,
            "propertyDependencies" => self.property_dependencies(state)?,
            "delete" => state.delete = self.flag()?,
            "pendingReplacement" => state.pending_replacement = self.flag()?,
            "external" => state.external = self.flag()?,
            "protect" => state.protect = self.flag()?,
            "taint" => state.taint = self.flag()?,
            "retainOnDelete" => state.retain_on_delete = self.flag()?,
            "refreshBeforeUpdate" => state.refresh_before_update = self.flag()?,
            "initErrors" => state.init_errors = self.strings()?,
            "additionalSecretOutputs" => state.additional_secret_outputs = self.strings()?,
            "aliases" => state.aliases = self.list(Self::name)?,
            "customTimeouts" => state.custom_timeouts = self.timeouts()?,
            "importID" => state.import_id = self.optional_text()?,
            "deletedWith" => state.deleted_with = self.optional_name()?,
            "replaceWith" => state.replace_with = self.list(Self::name)?,
            "replaceOnChanges" => state.replace_on_changes = self.strings()?,
            "replacementTrigger" => state.replacement_trigger = self.value()?,
            "ignoreChanges" => state.ignore_changes = self.strings()?,
            "hideDiff" => state.hide_diff = self.strings()?,
            "created" => state.created = self.repeated_time(|reader| &mut reader.last_created)?,
            "modified" => {
                state.modified = self.repeated_time(|reader| &mut reader.last_modified)?
            }
            "sourcePosition" => state.source_position = self.optional_text()?,
            "plumb" => state.plumb = self.plumb_record()?,
            key => self.extra_field(key, &mut state.extra)?,
        }
        Ok(())
    }

    pub fn operation(&mut self) -> Parsed<PendingOperation> {
        let offset = self.offset();
        let (mut kind, mut resource) = (None, None);
        self.object(|reader, key| match &*key {
            "resource" => reader.resource().map(|state| resource = Some(state)),
            "type" => {
                let (offset, name) = (reader.offset(), reader.string()?);
                let known = OperationKind::ALL.into_iter().find(|kind| kind.as_str() == name);
                kind = Some(known.ok_or_else(|| Fault::new(offset, "unknown type of operation"))?);
                Ok(())
            }
            _ => reader.skip(),
        })?;
        let missing = || Fault::new(offset, "a pending operation needs a `type` and a `resource`");
        Ok(PendingOperation {
            kind: kind.ok_or_else(missing)?,
            resource: resource.ok_or_else(missing)?,
        })
    }

    pub fn secrets_provider(&mut self) -> Parsed<Option<SecretsProvider>> {
        let start = self.offset();
        let (mut kind, mut state) = (None, serde_json::Value::Null);
        self.object(|reader, key| match &*key {
            "type" => reader.optional_text().map(|text| kind = text),
            "state" => {
                let offset = reader.offset();
                state = serde_json::from_str(&reader.raw()?)
                    .map_err(|_| Fault::new(offset, "malformed state of the secrets provider"))?;
                Ok(())
            }
            _ => reader.skip(),
        })?;
        if kind.is_none() && state.as_object().is_some_and(|state| !state.is_empty()) {
            return Err(Fault::new(start, "the secrets provider has a `state` but no `type`"));
        }
        Ok(kind.map(|kind| SecretsProvider { kind, state }))
    }

    pub fn optional_text(&mut self) -> Parsed<Option<String>> {
        Ok(self.optional_string()?.map(Cow::into_owned))
    }

    pub fn strings(&mut self) -> Parsed<Vec<String>> {
        self.list(|reader| reader.string().map(Cow::into_owned))
    }

    /// A URN or a provider reference.
    pub fn name<T: FromStr<Err = UrnError>>(&mut self) -> Parsed<T> {
        let offset = self.offset();
        self.optional_name()?.ok_or_else(|| Fault::new(offset, NO_URN))
    }

    fn dependency(&mut self) -> Parsed<Urn> {
        let offset = self.offset();
        let urn = self.repeated_name(|reader| &mut reader.last_dependency)?;
        urn.ok_or_else(|| Fault::new(offset, NO_URN))
    }

    fn optional_name<T: FromStr<Err = UrnError>>(&mut self) -> Parsed<Option<T>> {
        let offset = self.offset();
        self.optional_string()?.map(|text| parse_name(&text, offset)).transpose()
    }

    /// A name that is mostly the one that the entry before had, whose memory it then shares.
    fn repeated_name<T: FromStr<Err = UrnError> + Clone>(
        &mut self,
        last: fn(&mut Self) -> &mut Recent<T>,
    ) -> Parsed<Option<T>> {
        let offset = self.offset();
        let Some(text) = self.optional_string()? else { return Ok(None) };
        let last = last(self);
        if last.as_ref().is_none_or(|(known, _)| *known != *text) {
            *last = Some((text.to_string(), parse_name(&text, offset)?));
        }
        Ok(last.as_ref().map(|(_, name)| name.clone()))
    }

    fn type_token(&mut self) -> Parsed<TypeToken> {
        let text = self.optional_string()?.unwrap_or_default();
        self.last_type.take_if(|known| known.as_str() != text);
        Ok(self.last_type.get_or_insert_with(|| (*text).into()).clone())
    }

    fn repeated_time(
        &mut self,
        last: fn(&mut Self) -> &mut Option<Arc<str>>,
    ) -> Parsed<Option<Arc<str>>> {
        let Some(text) = self.time()? else { return Ok(None) };
        let last = last(self);
        last.take_if(|known| **known != *text);
        Ok(Some(last.get_or_insert_with(|| text.into()).clone()))
    }

    /// Keeps a field that we do not know.
    pub fn extra_field(&mut self, key: &str, extra: &mut ExtraFields) -> Parsed<()> {
        let escape = key.starts_with(NOTE_PREFIX).then_some(NOTE_PREFIX);
        extra.insert(escape.into_iter().chain(key.chars()).collect(), self.raw()?.into());
        Ok(())
    }

    fn property_dependencies(&mut self, state: &mut ResourceState) -> Parsed<()> {
        self.object(|reader, property| {
            if reader.peek() == Some(b'n') && !state.extra.contains_key(NOTE_NULL_LISTS) {
                state.extra.insert(NOTE_NULL_LISTS.into(), "true".into());
            }
            let mut urns: Vec<Urn> = reader.list(Self::name)?;
            // A sole dependency is mostly that of every property, and one text serves them all.
            if urns.len() == 1 && urns == state.dependencies {
                urns.clone_from(&state.dependencies);
            }
            state.property_dependencies.insert(property.into_owned(), urns);
            Ok(())
        })
    }

    fn timeouts(&mut self) -> Parsed<CustomTimeouts> {
        let mut timeouts = CustomTimeouts::default();
        self.object(|reader, key| {
            let seconds = match &*key {
                "create" => &mut timeouts.create,
                "update" => &mut timeouts.update,
                "delete" => &mut timeouts.delete,
                "read" => &mut timeouts.read,
                _ => return reader.skip(),
            };
            if !reader.null() {
                *seconds = reader.number()?.parse().unwrap_or_default();
            }
            Ok(())
        })?;
        Ok(timeouts)
    }

    /// What a later release adds here is safe to lose, like the rest of this field.
    fn plumb_record(&mut self) -> Parsed<PlumbRecord> {
        let mut record = PlumbRecord::default();
        self.object(|reader, key| match &*key {
            "automaticName" => reader.optional_text().map(|name| record.automatic_name = name),
            "baseline" => {
                reader.raw().map(|text| record.baseline = baseline(&text).unwrap_or_default())
            }
            _ => reader.skip(),
        })?;
        Ok(record)
    }
}

/// One that is damaged, or of another version, is as good as lost.
fn baseline(text: &str) -> Option<Baseline> {
    let (mut version, mut baseline) = (None, Baseline::default());
    let read = Reader::new(text).object(|reader, key| match &*key {
        "version" => reader.number().map(|number| version = number.parse::<u32>().ok()),
        "inputs" => reader.properties().map(|inputs| baseline.inputs = inputs),
        "outputs" => reader.properties().map(|outputs| baseline.outputs = Some(outputs)),
        _ => reader.skip(),
    });
    (read.is_ok() && version == Some(BASELINE_VERSION)).then_some(baseline)
}

fn parse_name<T: FromStr<Err = UrnError>>(text: &str, offset: usize) -> Parsed<T> {
    text.parse().map_err(|error: UrnError| Fault::new(offset, error.to_string()))
}
