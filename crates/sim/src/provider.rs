//! A provider for the simulated cloud. It is strict, and it drops every secret mark.

use std::collections::BTreeMap;

use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, CreateRequest, Diff, DiffRequest, ProviderError, ProviderResult, ProviderTraits,
    ReadPurpose, ReadRequest, Recovery, RemoteObject,
};
use plumb_plan::{Call, Found, ProviderCall, ProviderKey, Reply};
use plumb_value::{PropertyMap, Urn, Value};

use crate::cloud::{Cloud, Object};
use crate::program::Program;

const REPLACING_INPUTS: [&str; 5] = ["name", "zone", "peer", "home", "region"];

#[derive(Default)]
pub struct Providers {
    regions: BTreeMap<ProviderKey, Value>,
}

pub fn refuse(message: &str) -> ProviderError {
    Diagnostic::error(message).into()
}

fn plain(properties: &PropertyMap) -> PropertyMap {
    let mut properties = properties.clone();
    properties.values_mut().for_each(Value::reveal_all);
    properties
}

fn is_terse(urn: &Urn) -> bool {
    urn.type_token().ends_with("Terse")
}

impl Providers {
    pub fn answer(
        &mut self,
        call: &Call,
        cloud: &mut Cloud,
        program: &Program,
    ) -> ProviderResult<Reply> {
        match call {
            Call::HashAssets(_) => Err(refuse("no assets are simulated")),
            Call::CheckConfig(_, request) => Ok(plain(&request.inputs).into()),
            Call::DiffConfig(_, request) => Ok(diff(request).into()),
            Call::Configure(key, _, request) => {
                self.regions
                    .insert(*key, request.inputs.get("region").cloned().unwrap_or_default());
                let supports_preview = request.urn.is_default_provider();
                Ok(ProviderTraits { supports_preview, ..ProviderTraits::default() }.into())
            }
            Call::Provider(key, call) => self.answer_resource_call(*key, call, cloud, program),
        }
    }

    pub fn can_see(&self, key: ProviderKey, object: &Object) -> bool {
        object.region.is_none() || object.region.as_ref() == self.regions.get(&key)
    }

    fn answer_resource_call(
        &self,
        key: ProviderKey,
        call: &ProviderCall,
        cloud: &mut Cloud,
        program: &Program,
    ) -> ProviderResult<Reply> {
        Ok(match call {
            ProviderCall::Check(request) => check(request).into(),
            ProviderCall::Diff(request) => diff(request).into(),
            ProviderCall::Create(request) => {
                create(request, self.regions.get(&key), cloud, program)?.into()
            }
            ProviderCall::RecoverCreate(_) => Recovery::Unknown.into(),
            ProviderCall::Read(request) => Found(self.read(key, request, cloud)).into(),
            ProviderCall::Update(request) => {
                let outputs = plain(&request.change.inputs);
                if !request.preview {
                    cloud
                        .objects
                        .get_mut(&request.change.id)
                        .ok_or_else(|| refuse("not found"))?
                        .properties
                        .clone_from(&outputs);
                }
                RemoteObject { outputs, ..RemoteObject::default() }.into()
            }
            ProviderCall::Delete(request) => {
                cloud.remove(&request.id);
                Reply::Done(())
            }
            ProviderCall::ConfirmAbsent(_)
            | ProviderCall::Invoke(_)
            | ProviderCall::Construct(_) => {
                return Err(refuse("not simulated"));
            }
        })
    }

    fn read(&self, key: ProviderKey, request: &ReadRequest, cloud: &Cloud) -> Option<RemoteObject> {
        let by_name = || {
            cloud.ours_named(Some(&request.id.as_str().into())).filter(|_| !is_terse(&request.urn))
        };
        let id = by_name().map_or(request.id.trim_end_matches(",spelled"), String::as_str);
        let object = cloud.objects.get(id).filter(|object| {
            request.purpose == ReadPurpose::External || self.can_see(key, object)
        })?;
        let outputs = object.properties.clone();
        Some(RemoteObject {
            id: Some(id.to_owned()),
            inputs: Some(outputs.clone()),
            outputs,
            refresh_before_update: false,
        })
    }
}

fn check(request: &CheckRequest) -> PropertyMap {
    let mut inputs = plain(&request.inputs);
    let old_name = request.old_inputs.as_ref().and_then(|old| old.get("name")).cloned();
    let [a, b, c, d, ..] = request.random_seed;
    let random_name =
        || format!("{}{:08x}", request.urn.name(), u32::from_be_bytes([a, b, c, d])).into();
    inputs.entry("name".to_owned()).or_insert_with(|| old_name.unwrap_or_else(random_name));
    inputs
}

fn diff(request: &DiffRequest) -> Diff {
    let changed_keys: Vec<String> =
        Value::differing_keys(&request.old_outputs, &request.inputs).cloned().collect();
    let replace_keys: Vec<String> = changed_keys
        .iter()
        .filter(|key| REPLACING_INPUTS.contains(&key.as_str()))
        .cloned()
        .collect();
    if is_terse(&request.urn) && replace_keys.is_empty() {
        return Diff::default();
    }
    let delete_before_replace = request.urn.type_token().ends_with("FixedName");
    Diff {
        changed: Some(!changed_keys.is_empty()),
        changed_keys,
        replace_keys,
        delete_before_replace,
        ..Diff::default()
    }
}

fn create(
    request: &CreateRequest,
    region: Option<&Value>,
    cloud: &mut Cloud,
    program: &Program,
) -> ProviderResult<RemoteObject> {
    let outputs = plain(&request.inputs);
    if request.preview {
        return Ok(RemoteObject { outputs, ..RemoteObject::default() });
    }
    if cloud.ours_named(outputs.get("name")).is_some() {
        return Err(refuse("already exists"));
    }
    let home = outputs.get("home").and_then(Value::as_str);
    if home.is_some_and(|home| !cloud.objects.contains_key(home)) {
        return Err(refuse("its container does not exist"));
    }
    let declaration =
        program.declarations.iter().find(|declaration| *declaration.urn() == request.urn);
    let lineage = declaration.map(|declaration| declaration.lineage);
    let id = cloud.add(Object {
        properties: outputs.clone(),
        region: region.cloned(),
        lineage,
        is_ours: true,
        entry: None,
    });
    Ok(RemoteObject { id: Some(id), outputs, ..RemoteObject::default() })
}
