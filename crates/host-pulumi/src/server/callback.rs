//! Calls a function that a program or plugin has handed over.

use std::collections::BTreeMap;
use std::sync::Mutex;

use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::callbacks_client::CallbacksClient;
use prost::Message;
use tonic::transport::Channel;

use super::lock;
use crate::channel::connect;
use crate::status;
use crate::wire::{Accepts, Encoding, MAX_MESSAGE_BYTES};

/// One connection for each address. A program may serve its callbacks at several.
#[derive(Default)]
pub(super) struct Channels(Mutex<BTreeMap<String, Channel>>);

#[derive(Clone)]
pub(super) struct Callback {
    channel: Channel,
    token: String,
    accepts_byte_strings: bool,
    /// Node cannot tell an unset option from `false`.
    pub in_node: bool,
}

impl Channels {
    pub(super) fn open(&self, given: &rpc::Callback, in_node: bool) -> Result<Callback, String> {
        let mut channels = lock(&self.0);
        let channel = match channels.get(&given.target) {
            Some(channel) => channel.clone(),
            None => {
                let channel = connect(&given.target)?;
                channels.entry(given.target.clone()).or_insert(channel).clone()
            }
        };
        let (token, accepts_byte_strings) = (given.token.clone(), given.accepts_byte_string);
        Ok(Callback { channel, token, accepts_byte_strings, in_node })
    }
}

impl Callback {
    pub(super) fn encoding(&self) -> Encoding {
        let byte_strings = self.accepts_byte_strings;
        Encoding::new(Accepts { secrets: true, resources: true, outputs: true, byte_strings })
    }

    pub(super) async fn call<R: Message + Default>(
        &self,
        request: &impl Message,
    ) -> Result<R, String> {
        let request = rpc::CallbackInvokeRequest {
            token: self.token.clone(),
            request: request.encode_to_vec().into(),
        };
        let mut client =
            CallbacksClient::new(self.channel.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
        let reply = client.invoke(request).await.map_err(|failure| {
            if std::error::Error::source(&failure).is_some() {
                return "the process that defined it is no longer running".to_owned();
            }
            status::diagnostics(&failure).to_string()
        })?;
        R::decode(reply.into_inner().response).map_err(|_| "its answer is malformed".to_owned())
    }
}
