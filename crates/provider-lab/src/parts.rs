//! Resources of any type token, which keep their inputs as they come, and a component made of them.

use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, CreateRequest, DeleteRequest, Diff, DiffRequest, ProviderResult, ReadRequest,
    RemoteObject, UpdateRequest,
};
use plumb_provider_sdk::{Child, Component, Context, Data, Parent, RawResource};
use plumb_value::{PropertyMap, Value, json::to_revealed_text};
use serde_json::{Value as Json, json};

use crate::Lab;

pub struct Parts;

/// A YAML program can name only the types that the schema lists.
pub fn list_fans(schema: &mut Json) {
    let properties = json!({"name": {"type": "string"}, "speed": {"type": "integer"}});
    schema["resources"]["lab:parts/v1:Fan"] =
        json!({"inputProperties": properties, "properties": properties});
}

fn request(token: &str, inputs: &PropertyMap) -> Json {
    json!({"type": token, "inputs": to_revealed_text(&inputs.clone().into())})
}

fn echo(id: Option<String>, inputs: Arc<PropertyMap>) -> RemoteObject {
    RemoteObject { id, outputs: Arc::unwrap_or_clone(inputs), ..RemoteObject::default() }
}

#[async_trait]
impl RawResource<Lab> for Parts {
    /// A part keeps its name, or else gets a random one.
    async fn prepare(&self, _: &Lab, it: CheckRequest, _: &Context) -> ProviderResult<PropertyMap> {
        let old = it.old_inputs.and_then(|old| old.get("name").cloned());
        let [a, b, ..] = it.random_seed;
        let name = old.unwrap_or_else(|| format!("{}-{a:02x}{b:02x}", it.urn.name()).into());
        let mut inputs = Arc::unwrap_or_clone(it.inputs);
        inputs.entry("name".into()).or_insert(name);
        Ok(inputs)
    }

    async fn diff(&self, _: &Lab, _: DiffRequest, _: &Context) -> ProviderResult<Diff> {
        Ok(Diff::default())
    }

    async fn create(
        &self,
        lab: &Lab,
        it: CreateRequest,
        cx: &Context,
    ) -> ProviderResult<RemoteObject> {
        let name = it.inputs.get("name").and_then(Value::as_str).filter(|_| !it.preview);
        if let Some(name) = name {
            cx.status("fitting the part");
            lab.0.create(name, request(it.urn.type_token(), &it.inputs))?;
        }
        Ok(echo(name.map(str::to_owned), it.inputs))
    }

    async fn read(
        &self,
        lab: &Lab,
        it: ReadRequest,
        _: &Context,
    ) -> ProviderResult<Option<RemoteObject>> {
        match lab.0.get(&it.id) {
            Err(error) if error.is_not_found() => Ok(None),
            found => Ok(found.map(|_| Some(echo(Some(it.id), it.outputs)))?),
        }
    }

    async fn update(
        &self,
        lab: &Lab,
        it: UpdateRequest,
        _: &Context,
    ) -> ProviderResult<RemoteObject> {
        let DiffRequest { urn, id, inputs, .. } = it.change;
        if !it.preview {
            lab.0.put(&id, request(urn.type_token(), &inputs))?;
        }
        Ok(echo(None, inputs))
    }

    async fn delete(&self, lab: &Lab, it: DeleteRequest, _: &Context) -> ProviderResult<()> {
        Ok(lab.0.delete(&it.id)?)
    }
}

/// One part of each kind, fitted in that order.
#[derive(Data)]
pub struct Rack {
    #[field(min = 1)]
    kinds: Vec<String>,
    label: Option<String>,
    #[field(output)]
    names: Vec<String>,
}

#[async_trait]
impl Component<Lab> for Parts {
    async fn construct(
        &self,
        _: &Lab,
        mut inputs: PropertyMap,
        parent: &Parent,
        _: &Context,
    ) -> ProviderResult<PropertyMap> {
        let kinds = inputs.remove("kinds").unwrap_or_default();
        let (mut names, mut earlier) = (Vec::new(), None);
        for kind in kinds.as_array().unwrap_or_default() {
            let kind = kind.as_str().ok_or_else(|| Diagnostic::error("a kind must be known"))?;
            let (token, name) =
                (format!("lab:parts/v1:{kind}"), format!("{}-{kind}", parent.name()));
            let child = Child::new(token, name, inputs.clone()).depends_on(earlier);
            let mut part = parent.register(child).await?;
            names.push(part.outputs.remove("name").unwrap_or(Value::Unknown));
            earlier = Some(part.urn);
        }
        Ok(PropertyMap::from([("names".to_owned(), names.into())]))
    }
}
