//! A provider's state inside a resource's outputs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_value::{PropertyMap, Value};
use serde::{Deserialize, Serialize};

use super::{AUTO_NAMED_KEY, Definition, Marks, Origin, delta, to_cty, to_properties};
use crate::{Cty, Error, Type, json};

const META_KEY: &str = "__meta";
const DELTA_KEY: &str = "__pulumi_raw_state_delta";
const CREATOR: &str = "plumb";

pub(super) fn is_bookkeeping(key: &str) -> bool {
    [META_KEY, DELTA_KEY, AUTO_NAMED_KEY].contains(&key)
}

/// What is stored beside the attributes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meta {
    pub schema_version: i64,
    pub private: Vec<u8>,
    /// False for a resource that Pulumi's bridge deployed.
    pub created_by_plumb: bool,
}

/// The small object by which a provider recognises a remote one, in its JSON form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// Of the provider's schema for it.
    pub version: i64,
    pub json: String,
}

impl Identity {
    /// Providers work an identity out again, so one that cannot be read counts as none.
    pub fn read(outputs: &PropertyMap) -> Option<Identity> {
        serde_json::from_str::<MetaJson>(outputs.get(META_KEY)?.reveal().as_str()?).ok()?.identity
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct MetaJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
    #[serde(skip_serializing_if = "String::is_empty")]
    created_by: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    private_state: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    schema_version: String,
}

impl Meta {
    pub fn read(outputs: &PropertyMap) -> Result<Meta, Error> {
        let Some(stored) = outputs.get(META_KEY) else { return Ok(Meta::default()) };
        let read = || {
            let json: MetaJson = serde_json::from_str(stored.reveal().as_str()?).ok()?;
            let version = Some(json.schema_version).filter(|version| !version.is_empty());
            Some(Meta {
                schema_version: version.map_or(Ok(0), |version| version.parse()).ok()?,
                private: STANDARD.decode(json.private_state).ok()?,
                created_by_plumb: json.created_by == CREATOR,
            })
        };
        read().ok_or_else(|| Error::new(format!("the output `{META_KEY}` is damaged")))
    }

    fn to_text(&self, identity: Option<&Identity>) -> Option<String> {
        let json = MetaJson {
            identity: identity.cloned(),
            created_by: if self.created_by_plumb { CREATOR.into() } else { String::new() },
            private_state: STANDARD.encode(&self.private),
            schema_version: match self.schema_version {
                0 => String::new(),
                version => version.to_string(),
            },
        };
        serde_json::to_string(&json).ok().filter(|text| text != "{}")
    }
}

/// The outputs for a wholly known state.
pub fn store(ty: &Type, state: &Cty, meta: &Meta, marks: Marks) -> PropertyMap {
    store_with_identity(ty, state, meta, None, marks)
}

pub fn store_with_identity(
    ty: &Type,
    state: &Cty,
    meta: &Meta,
    identity: Option<&Identity>,
    marks: Marks,
) -> PropertyMap {
    let mut outputs = to_properties(ty, state, marks);
    let delta = delta::of_object(ty, state, Some(&outputs));
    if let Some(text) = meta.to_text(identity) {
        // Private bytes are opaque, and may hold a secret in any encoding.
        let has_secrets = || {
            marks.texts.is_some_and(|texts| texts.occur_in(&String::from_utf8_lossy(&meta.private)))
                || marks
                    .like
                    .iter()
                    .copied()
                    .chain([&outputs])
                    .flat_map(PropertyMap::values)
                    .any(Value::contains_secrets)
        };
        let quotes_secret =
            |identity: &Identity| marks.texts.is_some_and(|texts| texts.occur_in(&identity.json));
        let is_secret = identity.is_some_and(quotes_secret)
            || ((!meta.private.is_empty() || identity.is_some()) && has_secrets());
        outputs.insert(META_KEY.into(), Value::String(text).secret_if(is_secret));
    }
    outputs.insert(DELTA_KEY.into(), delta);
    outputs
}

/// The JSON state that a provider last returned, under whichever schema it then had.
pub struct RawState {
    pub meta: Meta,
    plain: Value,
}

impl RawState {
    /// Whether `outputs` came from a provider, and not from a program that describes an object.
    pub fn is_in(outputs: &PropertyMap) -> bool {
        outputs.contains_key(DELTA_KEY) || outputs.contains_key(META_KEY)
    }

    pub fn recover(definition: &Definition, outputs: &PropertyMap) -> Result<RawState, Error> {
        let meta = Meta::read(outputs)?;
        let mut plain = match outputs.get(DELTA_KEY) {
            Some(delta) => from_delta(delta, outputs)?,
            // Early versions of the bridge stored no delta, so today's schema has to do.
            None => match to_cty(&definition.ty, outputs, Origin::State) {
                Ok(state) => json::to_plain(&definition.ty, &state),
                Err(errors) => return Err(Error::new(format!("among the outputs, {errors}"))),
            },
        };
        if meta.schema_version == definition.version {
            json::drop_removed(&definition.ty, &mut plain);
        }
        Ok(RawState { meta, plain })
    }

    /// An instance's `attributes` in a Terraform state file.
    pub fn from_json(definition: &Definition, meta: Meta, text: &str) -> Result<RawState, Error> {
        let mut plain = json::parse(text.as_bytes())?;
        if plain.as_object().is_none() {
            return Err(Error::new(format!("expected an object, found {}", plain.kind())));
        }
        if meta.schema_version == definition.version {
            json::drop_removed(&definition.ty, &mut plain);
        }
        Ok(RawState { meta, plain })
    }

    /// The state as it was stored, under a schema that is not at hand. `None` without a delta.
    pub fn recover_whole(outputs: &PropertyMap) -> Result<Option<RawState>, Error> {
        let Some(delta) = outputs.get(DELTA_KEY) else { return Ok(None) };
        Ok(Some(RawState { meta: Meta::read(outputs)?, plain: from_delta(delta, outputs)? }))
    }

    /// Whether `ty` has a place for every attribute that is set.
    pub fn fits(&self, ty: &Type) -> bool {
        let mut attributes = self.plain.as_object().into_iter().flatten();
        attributes.all(|(name, value)| value.is_null() || ty.field(name).is_some())
            && self.decode(ty).is_some()
    }

    pub fn to_json(&self) -> String {
        json::write(&self.plain)
    }

    /// The state, if it fits `ty` with no upgrade.
    pub fn decode(&self, ty: &Type) -> Option<Cty> {
        json::from_plain(ty, &self.plain).ok()
    }
}

fn from_delta(delta: &Value, outputs: &PropertyMap) -> Result<Value, Error> {
    delta::recover_outputs(delta, outputs)
        .map_err(|error| Error::new(format!("the outputs do not fit `{DELTA_KEY}`: {error}")))
}
