//! The `random` provider's process, and its calls for `random_id`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

// Protocol 5 has other names for these messages, and the same fields.
use plumb_proto::tfplugin6::{self as wire, DynamicValue};
use prost::Message;
use serde_json::{Value, json};
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::{Channel, Endpoint};
use tonic_prost::ProstCodec;

use crate::{Result, msgpack};

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const TYPE: &str = "random_id";

pub type Encoded = Option<DynamicValue>;

pub fn encode(value: &Value) -> Result<Encoded> {
    let mut encoded = DynamicValue::default();
    msgpack::write(value, &mut encoded.msgpack)?;
    Ok(Some(encoded))
}

pub fn decode(encoded: &Encoded) -> Result<Value> {
    msgpack::read(&mut encoded.as_ref().ok_or("the provider gave no value")?.msgpack.as_slice())
}

/// The configuration's inputs, with the outputs that the object has.
fn propose(mut object: Value, config: &Value) -> Result<Encoded> {
    for input in ["byte_length", "keepers", "prefix"] {
        *object.get_mut(input).ok_or("the object is gone")? = config[input].clone();
    }
    encode(&object)
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Provider {
    channel: Channel,
    _process: Process,
}

/// Makes a call, and fails on any diagnostic in its reply.
macro_rules! call {
    ($provider:expr, $method:literal, $messages:ident { $($fields:tt)* }) => {{
        #[allow(clippy::needless_update, reason = "some calls set every field")]
        let request = wire::$messages::Request { $($fields)*, ..Default::default() };
        let path = concat!("/tfplugin5.Provider/", $method);
        let reply: wire::$messages::Response = $provider.send(path, request).await?;
        if let Some(problem) = reply.diagnostics.first() {
            return Err(format!("{}: {}: {}", $method, problem.summary, problem.detail).into());
        }
        reply
    }};
}

impl Provider {
    /// It inherits our environment. Its schema is not asked for, since an engine can cache that.
    pub async fn start(binary: &str) -> Result<Self> {
        let mut command = Command::new(binary);
        command.env("TF_PLUGIN_MAGIC_COOKIE", COOKIE).env("PLUGIN_PROTOCOL_VERSIONS", "5");
        let mut process = Process(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
        let mut line = String::new();
        BufReader::new(process.0.stdout.as_mut().ok_or("no pipe")?).read_line(&mut line)?;
        let ["1", "5", "unix", socket, ..] = line.split('|').collect::<Vec<_>>()[..] else {
            return Err(format!("expected a handshake for protocol 5, not {line:?}").into());
        };
        let channel = Endpoint::from_shared(format!("unix://{socket}"))?.connect().await?;
        let provider = Provider { channel, _process: process };
        call!(provider, "Configure", configure_provider { config: encode(&json!({}))? });
        Ok(provider)
    }

    async fn send<Q, A>(&self, path: &'static str, request: Q) -> Result<A>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let mut grpc = Grpc::new(self.channel.clone());
        grpc.ready().await?;
        let (request, path) = (tonic::Request::new(request), PathAndQuery::from_static(path));
        Ok(grpc.unary(request, path, ProstCodec::default()).await?.into_inner())
    }

    /// Validates and plans a configuration, from `prior` or from nothing.
    pub async fn plan(&self, prior: Option<Encoded>, config: &Value) -> Result<Encoded> {
        let proposed = prior.as_ref().map(|prior| propose(decode(prior)?, config)).transpose()?;
        let config = encode(config)?;
        call!(
            self,
            "ValidateResourceTypeConfig",
            validate_resource_config { type_name: TYPE.into(), config: config.clone() }
        );
        let reply = call!(
            self,
            "PlanResourceChange",
            plan_resource_change {
                type_name: TYPE.into(),
                prior_state: prior.map_or_else(|| encode(&Value::Null), Ok)?,
                proposed_new_state: proposed.unwrap_or_else(|| config.clone()),
                config
            }
        );
        Ok(reply.planned_state)
    }

    /// The provider's schema sets `plan_destroy`, so it must be asked before each delete.
    pub async fn plan_delete(&self, prior_state: Encoded) -> Result<Encoded> {
        let null = encode(&Value::Null)?;
        let reply = call!(
            self,
            "PlanResourceChange",
            plan_resource_change {
                type_name: TYPE.into(),
                prior_state,
                proposed_new_state: null.clone(),
                config: null
            }
        );
        Ok(reply.planned_state)
    }

    pub async fn apply(&self, prior: Encoded, planned: Encoded, config: Encoded) -> Result<Value> {
        let reply = call!(
            self,
            "ApplyResourceChange",
            apply_resource_change {
                type_name: TYPE.into(),
                prior_state: prior,
                planned_state: planned,
                config
            }
        );
        decode(&reply.new_state)
    }

    pub async fn upgrade(&self, stored: &Value) -> Result<Encoded> {
        let raw_state = Some(wire::RawState { json: serde_json::to_vec(stored)? });
        let reply = call!(
            self,
            "UpgradeResourceState",
            upgrade_resource_state { type_name: TYPE.into(), raw_state }
        );
        Ok(reply.upgraded_state)
    }

    pub async fn read(&self, state: Encoded) -> Result<Encoded> {
        let reply = call!(
            self,
            "ReadResource",
            read_resource { type_name: TYPE.into(), current_state: state }
        );
        Ok(reply.new_state)
    }
}
