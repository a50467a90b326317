//! Leases, identities, deferrals and old states, against a provider that answers from a script.
//! No provider that can be installed does all of these on request.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use plumb_cty::Step;
use plumb_host_tf::StateInstance;
use plumb_model::{EPHEMERAL_KEY, PackageDeclaration, ReadPurpose};
use plumb_ports::{Launcher, Log};
use plumb_proto::tfplugin6::*;
use plumb_testkit::{Json, json, tools, wait_until};
use prost::Message;
use tokio_stream::wrappers::{TcpListenerStream, UnixListenerStream};
use tonic::body::Body;
use tonic::codegen::http;
use tonic::{Request, Response, Status};

use crate::harness::{Harness, launcher, properties, resolve, sandbox};

/// What the provider has been asked, each with what mattered about the request.
type Seen = Arc<Mutex<Vec<String>>>;

async fn start() -> (Harness, Seen) {
    let (sandbox, seen) = (sandbox(), Seen::default());
    let socket = sandbox.root().join("socket");
    let incoming = UnixListenerStream::new(tokio::net::UnixListener::bind(&socket).unwrap());
    let shared = seen.clone();
    let service = tower::service_fn(move |request| route(shared.clone(), request));
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(service, incoming));
    let announce = format!("echo '1|6|unix|{}|grpc|'", socket.display());
    sandbox.write_script(
        "terraform-provider-new",
        &format!("#!/bin/sh\necho >> starts\n{announce}\nexec sleep 600\n"),
    );
    let harness = Harness::launch(sandbox, "./terraform-provider-new").await;
    harness.configure(json!({})).await.unwrap();
    (harness, seen)
}

fn take(seen: &Seen) -> Vec<String> {
    std::mem::take(&mut seen.lock().unwrap())
}

fn value(json: Json) -> Option<DynamicValue> {
    Some(DynamicValue { msgpack: Vec::new(), json: json.to_string().into_bytes() })
}

/// Whether a value in msgpack holds `text`.
fn holds(value: &Option<DynamicValue>, text: &str) -> bool {
    value.as_ref().is_some_and(|value| String::from_utf8_lossy(&value.msgpack).contains(text))
}

fn offerings() -> Offerings {
    let attribute = |name: &str| schema::Attribute {
        name: name.into(),
        r#type: b"\"string\"".into(),
        optional: name != "id",
        computed: name == "id",
        ..Default::default()
    };
    let block = Some(schema::Block {
        attributes: ["id", "note"].map(attribute).into(),
        ..Default::default()
    });
    let one = || {
        [("new_box".to_owned(), Schema { version: 0, block: block.clone() }.encode_to_vec())].into()
    };
    Offerings {
        resource_schemas: one(),
        data_source_schemas: one(),
        ephemeral_resource_schemas: one(),
        ..Default::default()
    }
}

fn identities() -> get_resource_identity_schemas::Response {
    let label = resource_identity_schema::Attribute {
        name: "box_label".into(),
        r#type: b"\"string\"".into(),
        required_for_import: true,
    };
    let schema = ResourceIdentitySchema { version: 2, identity_attributes: vec![label] };
    let identity_schemas = [("new_box".into(), schema.encode_to_vec())].into();
    get_resource_identity_schemas::Response { identity_schemas, diagnostics: Vec::new() }
}

fn identity(label: &str) -> Option<ResourceIdentityData> {
    Some(ResourceIdentityData { identity_data: value(json!({"box_label": label})) })
}

/// A note of "later" is deferred.
fn deferral(config: &Option<DynamicValue>) -> Option<Deferred> {
    holds(config, "later").then(|| Deferred { reason: deferred::Reason::AbsentPrereq.into() })
}

async fn route(
    seen: Seen,
    request: http::Request<Body>,
) -> Result<http::Response<Body>, Infallible> {
    let note = |text: String| seen.lock().unwrap().push(text);
    let text = |bytes: Option<Vec<u8>>| String::from_utf8(bytes.unwrap_or_default()).unwrap();
    let the_box = || value(json!({"id": "box-1", "note": "quince"}));
    let method = request.uri().path().trim_start_matches("/tfplugin6.Provider/").to_owned();
    Ok(match method.as_str() {
        "GetProviderSchema" => answer(request, |(): ()| offerings()).await,
        "GetResourceIdentitySchemas" => answer(request, |(): ()| identities()).await,
        "UpgradeResourceState" => {
            let upgrade = |asked: UpgradeFlatState| {
                let flat = asked.raw_state.unwrap().flatmap;
                let upgraded_state = if flat.is_empty() { the_box() } else { value(json!(flat)) };
                upgrade_resource_state::Response { upgraded_state, diagnostics: Vec::new() }
            };
            answer(request, upgrade).await
        }
        "UpgradeResourceIdentity" => {
            let upgrade = |asked: upgrade_resource_identity::Request| {
                note(format!(
                    "upgrade {} {}",
                    asked.version,
                    text(asked.raw_identity.map(|raw| raw.json))
                ));
                upgrade_resource_identity::Response {
                    upgraded_identity: identity("upgraded"),
                    diagnostics: Vec::new(),
                }
            };
            answer(request, upgrade).await
        }
        "ReadResource" => {
            let read = |asked: read_resource::Request| read_resource::Response {
                new_state: the_box(),
                new_identity: asked.current_identity,
                ..Default::default()
            };
            answer(request, read).await
        }
        "PlanResourceChange" => {
            let plan = |asked: plan_resource_change::Request| plan_resource_change::Response {
                deferred: deferral(&asked.config),
                planned_state: asked.proposed_new_state,
                ..Default::default()
            };
            answer(request, plan).await
        }
        "ReadDataSource" => {
            let read = |asked: read_data_source::Request| read_data_source::Response {
                deferred: deferral(&asked.config),
                ..Default::default()
            };
            answer(request, read).await
        }
        "OpenEphemeralResource" => {
            let open = |(): ()| open_ephemeral_resource::Response {
                result: value(json!({"id": "lease-token", "note": "mine"})),
                private: Some("first".into()),
                renew_at: Some(Timestamp::default()),
                ..Default::default()
            };
            answer(request, open).await
        }
        "RenewEphemeralResource" => {
            let renew = |asked: renew_ephemeral_resource::Request| {
                note(format!("renew {}", text(asked.private)));
                renew_ephemeral_resource::Response {
                    private: Some("second".into()),
                    ..Default::default()
                }
            };
            answer(request, renew).await
        }
        "CloseEphemeralResource" => {
            answer(request, |asked: close_ephemeral_resource::Request| {
                note(format!("close {}", text(asked.private)))
            })
            .await
        }
        other if other.starts_with('/') => Status::unimplemented("").into_http(),
        _ => answer(request, |(): ()| ()).await,
    })
}

async fn answer<Q: Message + Default + 'static, A: Message + 'static>(
    request: http::Request<Body>,
    reply: impl Fn(Q) -> A,
) -> http::Response<Body> {
    let service = tower::service_fn(|request: Request<Q>| {
        std::future::ready(Ok::<_, Status>(Response::new(reply(request.into_inner()))))
    });
    tonic::server::Grpc::new(tonic_prost::ProstCodec::default()).unary(service, request).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lease_is_renewed_when_due_and_closed_with_its_newest_private_bytes() {
    let (provider, seen) = start().await;
    let opened = provider.invoke("openBox", json!({"note": "mine"})).await.unwrap();
    let expected = json!({"id": {"secret": "lease-token"}, "note": "mine", EPHEMERAL_KEY: {"secret": ["lease-token"]}});
    assert_eq!(opened, properties(expected));
    wait_until("the lease is renewed", || !seen.lock().unwrap().is_empty());
    provider.provider.shutdown().await;
    assert_eq!(take(&seen), ["renew first", "close second"]);
}

#[tokio::test]
async fn a_preview_waits_for_what_is_deferred_and_an_update_asks_a_new_process() {
    let (mut provider, _) = start().await;
    let starts = |provider: &Harness| provider.sandbox.read("starts").lines().count();
    assert!(provider.preview("Box", json!({"note": "later"})).await.unwrap().is_empty());
    assert!(provider.warnings()[0].message.contains("defers `new_box` to the update"));
    assert_eq!(starts(&provider), 1);

    let created = provider.create("Box", json!({"note": "later"})).await.unwrap_err();
    let read = provider.invoke("getBox", json!({"note": "later"})).await.unwrap_err();
    for error in [created, read] {
        assert!(error.diagnostics.to_string().contains("still defers `new_box`"), "{error:?}");
    }
    assert_eq!(starts(&provider), 3);
}

#[tokio::test]
async fn an_instance_of_a_terraform_state_is_adopted_with_its_identity_and_secrets() {
    let (provider, seen) = start().await;
    let spec = resolve(&provider.sandbox, &["./terraform-provider-new"]).await.unwrap();
    let adopter = launcher(&provider.sandbox).adopter(&spec, &Log::channel().0).await.unwrap();
    assert_eq!(adopter.resource_token("new_box"), Some("new:index/box:Box"));
    let new = provider.check("Box", json!({})).await.unwrap();

    let mut instance = StateInstance::default();
    instance.attributes = json!({"id": "box-1", "note": "quince"}).to_string();
    instance.sensitive_paths = vec![vec![Step::Name("note".into())]];
    (instance.identity, instance.identity_schema_version) = (Some(r#"{"label":"old"}"#.into()), 1);
    let adopted = new.with(adopter.adopt(&new.urn, &instance).await.unwrap());
    assert_eq!(take(&seen), [r#"upgrade 1 {"label":"old"}"#]);
    assert_eq!(
        (adopted.id.as_str(), &adopted.inputs),
        ("box-1", &properties(json!({"note": {"secret": "quince"}})))
    );
    assert!(adopted.outputs["note"].is_secret());

    let refreshed = provider.read(&adopted, ReadPurpose::Refresh).await.unwrap().unwrap();
    assert!(refreshed.text("__meta").contains("upgraded"), "the identity went there and back");
    assert!(take(&seen).is_empty(), "it is upgraded once");

    let mut flat = StateInstance::default();
    flat.flat_attributes = [("id".into(), "box-2".into())].into();
    assert_eq!(adopter.adopt(&new.urn, &flat).await.unwrap().id.unwrap(), "box-2");
    flat.schema_version = 1;
    assert!(
        adopter.adopt(&new.urn, &flat).await.unwrap_err().to_string().contains("newer provider")
    );
}

#[tokio::test]
async fn a_running_provider_may_listen_on_tcp() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = json!({"Network": "tcp", "String": listener.local_addr().unwrap().to_string()});
    let service = tower::service_fn(|request| route(Seen::default(), request));
    tokio::spawn(
        tonic::transport::Server::builder()
            .serve_with_incoming(service, TcpListenerStream::new(listener)),
    );
    let running = json!({"acme/new": {"ProtocolVersion": 6, "Addr": address}}).to_string();
    let (sandbox, log) = (sandbox(), Log::channel().0);
    let launcher = launcher(&sandbox).with_running_providers(&running).unwrap();
    let declaration = PackageDeclaration {
        parameters: vec!["acme/new".into(), "1.2.3".into()],
        ..Default::default()
    };
    let provider =
        launcher.launch(&launcher.resolve(&declaration, &log).await.unwrap(), &log).await.unwrap();
    let schema = provider.schema().await.unwrap();
    assert_eq!(
        (schema.version(), schema.resource_tokens()),
        (Some("1.2.3"), vec!["new:index/box:Box".into()])
    );
}

#[tokio::test]
async fn the_providers_method_gives_its_configuration_under_terraforms_names() {
    let helm = Harness::launch(sandbox(), &tools::terraform_source("helm")).await;
    helm.configure(json!({"burstLimit": 50})).await.unwrap();
    let reply = helm.call("pulumi:providers:helm/terraformConfig".into(), json!({})).await.unwrap();
    let settings = reply["result"].as_object().unwrap();
    assert_eq!(settings["burst_limit"], properties(json!({"it": {"secret": 50}}))["it"]);
}
