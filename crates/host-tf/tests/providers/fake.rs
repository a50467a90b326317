//! A protocol 6 provider inside the test, for what no real provider does on request. Its binary is
//! a script that only announces the test's socket.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use plumb_cty::{Cty, Field, Form, Type, msgpack};
use plumb_proto::tfplugin6::{self as wire, *};
use plumb_testkit::{Json, json};
use prost::Message;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::body::Body;
use tonic::codegen::http;
use tonic::{Request, Response, Status};

use crate::harness::{Harness, sandbox};

const STRINGS: [&str; 7] = ["id", "key_wo", "name", "name_prefix", "note", "shade", "size"];

/// How the provider behaves, and what it has seen. It has one object, a `fake_box`.
#[derive(Default)]
pub struct Script {
    pub is_legacy: bool,
    /// Overrides attributes in plans, or in the results of applies.
    pub plan_with: Json,
    pub apply_with: Json,
    pub fail_apply: bool,
    /// Sent in place of the applied state.
    pub raw_result: Option<Vec<u8>>,
    pub remote: Json,
    pub calls: Vec<String>,
    pub last_apply: Option<apply_resource_change::Request>,
}

pub async fn start() -> (Harness, Arc<Mutex<Script>>) {
    let (sandbox, script) = (sandbox(), Arc::<Mutex<Script>>::default());
    let socket = sandbox.root().join("socket");
    let incoming = UnixListenerStream::new(tokio::net::UnixListener::bind(&socket).unwrap());
    let shared = script.clone();
    let service = tower::service_fn(move |request| route(shared.clone(), request));
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(service, incoming));
    let text = format!("#!/bin/sh\necho '1|6|unix|{}|grpc|'\nexec sleep 600\n", socket.display());
    sandbox.write_script("terraform-provider-fake", &text);
    let harness = Harness::launch(sandbox, "./terraform-provider-fake").await;
    harness.configure(json!({})).await.unwrap();
    script.lock().unwrap().calls.clear();
    (harness, script)
}

fn box_type() -> Type {
    let limits =
        Type::object(["create", "delete"].map(|name| Field::new(name, Type::String)).into());
    let timeouts = Field {
        form: Form::Block { min_items: 0, max_items: 0 },
        ..Field::new("timeouts", limits)
    };
    Type::object(
        STRINGS.iter().map(|name| Field::new(*name, Type::String)).chain([timeouts]).collect(),
    )
}

fn schema() -> get_provider_schema::Response {
    let block = |names: &[&str]| {
        let attribute = |name: &&str| schema::Attribute {
            name: (*name).into(),
            r#type: b"\"string\"".into(),
            optional: *name != "id",
            computed: ["id", "shade"].contains(name),
            write_only: *name == "key_wo",
            ..Default::default()
        };
        schema::Block { attributes: names.iter().map(attribute).collect(), ..Default::default() }
    };
    let timeouts = schema::NestedBlock {
        type_name: "timeouts".into(),
        block: Some(block(&["create", "delete"])),
        nesting: schema::NestingMode::Single.into(),
        ..Default::default()
    };
    let block = Some(schema::Block { block_types: vec![timeouts], ..block(&STRINGS) });
    let resource_schemas = [("fake_box".to_owned(), Schema { version: 0, block })].into();
    get_provider_schema::Response { resource_schemas, ..Default::default() }
}

pub fn read(value: &Option<DynamicValue>) -> Json {
    let value = msgpack::decode(&box_type(), &value.as_ref().unwrap().msgpack).unwrap();
    serde_json::from_str(&plumb_cty::json::encode(&box_type(), &value)).unwrap()
}

/// `"?"` is an unknown.
fn write(state: &Json) -> Option<DynamicValue> {
    let mut value = plumb_cty::json::decode(&box_type(), state.to_string().as_bytes()).unwrap();
    for (index, _) in STRINGS.iter().enumerate().filter(|(_, name)| state[name] == "?") {
        value.set_field(index, Cty::Unknown);
    }
    Some(DynamicValue { msgpack: msgpack::encode(&box_type(), &value), json: Vec::new() })
}

fn overridden(mut state: Json, overrides: &Json) -> Json {
    if let (Some(state), Some(overrides)) = (state.as_object_mut(), overrides.as_object()) {
        state.extend(overrides.clone());
    }
    state
}

fn path(name: &str) -> AttributePath {
    let selector = Some(attribute_path::step::Selector::AttributeName(name.into()));
    AttributePath { steps: vec![attribute_path::Step { selector }] }
}

fn error(summary: &str, detail: &str, attribute: Option<AttributePath>) -> wire::Diagnostic {
    wire::Diagnostic {
        severity: diagnostic::Severity::Error.into(),
        summary: summary.into(),
        detail: detail.into(),
        attribute,
    }
}

impl Script {
    fn validate(
        &mut self,
        request: validate_resource_config::Request,
    ) -> validate_resource_config::Response {
        let config = read(&request.config);
        let conflicts = !config["name"].is_null() && !config["name_prefix"].is_null();
        let conflict = error(
            "Conflicting configuration arguments",
            "conflicts with name",
            Some(path("name_prefix")),
        );
        validate_resource_config::Response {
            diagnostics: Vec::from_iter(conflicts.then_some(conflict)),
        }
    }

    fn plan(&mut self, request: plan_resource_change::Request) -> plan_resource_change::Response {
        let mut planned = overridden(read(&request.proposed_new_state), &json!({"key_wo": null}));
        if planned["id"].is_null() {
            planned["id"] = "?".into();
        }
        plan_resource_change::Response {
            planned_state: write(&overridden(planned, &self.plan_with)),
            requires_replace: vec![path("id"), path("size")],
            planned_private: [&request.prior_private[..], b"p"].concat(),
            legacy_type_system: self.is_legacy,
            ..Default::default()
        }
    }

    fn apply(
        &mut self,
        request: apply_resource_change::Request,
    ) -> apply_resource_change::Response {
        let planned = overridden(read(&request.planned_state), &json!({"id": "box-1"}));
        self.remote = match planned {
            Json::Null if self.fail_apply => read(&request.prior_state),
            planned => overridden(planned, &self.apply_with),
        };
        let raw = self.raw_result.clone().map(|msgpack| DynamicValue { msgpack, json: Vec::new() });
        let private = [&request.planned_private[..], b"a"].concat();
        self.last_apply = Some(request);
        apply_resource_change::Response {
            new_state: raw.or(write(&self.remote)),
            private,
            diagnostics: Vec::from_iter(self.fail_apply.then(|| error("Quota exceeded", "", None))),
            legacy_type_system: self.is_legacy,
            new_identity: None,
        }
    }

    fn upgrade(
        &mut self,
        request: upgrade_resource_state::Request,
    ) -> upgrade_resource_state::Response {
        let upgraded_state =
            Some(DynamicValue { msgpack: Vec::new(), json: request.raw_state.unwrap().json });
        upgrade_resource_state::Response { upgraded_state, diagnostics: Vec::new() }
    }

    fn read(&mut self, request: read_resource::Request) -> read_resource::Response {
        read_resource::Response {
            new_state: write(&self.remote),
            private: request.private,
            ..Default::default()
        }
    }

    fn import(
        &mut self,
        request: import_resource_state::Request,
    ) -> import_resource_state::Response {
        let state = write(&json!({"id": request.id}));
        let stub = import_resource_state::ImportedResource {
            type_name: request.type_name,
            state,
            ..Default::default()
        };
        import_resource_state::Response { imported_resources: vec![stub], ..Default::default() }
    }
}

async fn route(
    script: Arc<Mutex<Script>>,
    request: http::Request<Body>,
) -> Result<http::Response<Body>, Infallible> {
    let Some(method) = request.uri().path().strip_prefix("/tfplugin6.Provider/").map(str::to_owned)
    else {
        return Ok(Status::unimplemented("").into_http());
    };
    script.lock().unwrap().calls.push(method.clone());
    Ok(match method.as_str() {
        "GetProviderSchema" => answer(script, request, |_, (): ()| schema()).await,
        "ValidateResourceConfig" => answer(script, request, Script::validate).await,
        "PlanResourceChange" => answer(script, request, Script::plan).await,
        "ApplyResourceChange" => answer(script, request, Script::apply).await,
        "UpgradeResourceState" => answer(script, request, Script::upgrade).await,
        "ReadResource" => answer(script, request, Script::read).await,
        "ImportResourceState" => answer(script, request, Script::import).await,
        _ => answer(script, request, |_, (): ()| ()).await,
    })
}

async fn answer<Q: Message + Default + 'static, A: Message + 'static>(
    script: Arc<Mutex<Script>>,
    request: http::Request<Body>,
    reply: fn(&mut Script, Q) -> A,
) -> http::Response<Body> {
    let service = tower::service_fn(|request: Request<Q>| {
        std::future::ready(Ok::<_, Status>(Response::new(reply(
            &mut script.lock().unwrap(),
            request.into_inner(),
        ))))
    });
    tonic::server::Grpc::new(tonic_prost::ProstCodec::default()).unary(service, request).await
}
