//! The wire format of Qdrant Cloud's gRPC API, for its provider and its stand-in.
//!
//! Messages are protobuf on the socket and protobuf's JSON form in memory. The `.proto` files hold
//! the calls that the provider makes, compiled into `proto/descriptors.binpb`.

use std::sync::LazyLock;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, MethodDescriptor};
use serde_json::Value as Json;
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

const DESCRIPTORS: &[u8] = include_bytes!("../proto/descriptors.binpb");

static POOL: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(DESCRIPTORS).expect("the descriptors are valid"));

/// One call of the API.
pub struct Method(MethodDescriptor);

impl Method {
    /// The method at a gRPC path, `/<service>/<method>`.
    pub fn at(path: &str) -> Option<Self> {
        let (service, name) = path.strip_prefix('/')?.split_once('/')?;
        POOL.get_service_by_name(service)?.methods().find(|method| method.name() == name).map(Self)
    }

    /// Fails if `request` is not a request of this method, which the codec could only report as a
    /// broken stream.
    pub fn check_request(&self, request: &Json) -> Result<(), Status> {
        Form(self.0.input()).message(request).map(drop)
    }

    /// Writes requests and reads responses.
    pub fn client_codec(&self) -> JsonCodec {
        JsonCodec { written: self.0.input(), read: self.0.output() }
    }

    /// Reads requests and writes responses.
    pub fn server_codec(&self) -> JsonCodec {
        JsonCodec { written: self.0.output(), read: self.0.input() }
    }
}

/// Converts between JSON and the protobuf messages of one method.
pub struct JsonCodec {
    written: MessageDescriptor,
    read: MessageDescriptor,
}

impl Codec for JsonCodec {
    type Encode = Json;
    type Decode = Json;
    type Encoder = Form;
    type Decoder = Form;

    fn encoder(&mut self) -> Form {
        Form(self.written.clone())
    }

    fn decoder(&mut self) -> Form {
        Form(self.read.clone())
    }
}

/// Encodes and decodes one type of message. A key that the message lacks is an error.
pub struct Form(MessageDescriptor);

impl Form {
    fn message(&self, json: &Json) -> Result<DynamicMessage, Status> {
        DynamicMessage::deserialize(self.0.clone(), json).map_err(|error| self.malformed(error))
    }

    fn malformed(&self, error: impl std::fmt::Display) -> Status {
        Status::internal(format!("malformed {}: {error}", self.0.name()))
    }
}

impl Encoder for Form {
    type Item = Json;
    type Error = Status;

    fn encode(&mut self, json: Json, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        self.message(&json)?.encode(buffer).map_err(|error| self.malformed(error))
    }
}

impl Decoder for Form {
    type Item = Json;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Json>, Status> {
        let message = DynamicMessage::decode(self.0.clone(), buffer)
            .map_err(|error| self.malformed(error))?;
        serde_json::to_value(message).map(Some).map_err(|error| self.malformed(error))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    use super::*;

    #[test]
    fn the_descriptors_match_the_proto_files() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("proto");
        let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> =
            files.filter(|path| path.extension().is_some_and(|end| end == "proto")).collect();
        files.sort();
        let mut compiled = protox::compile(files, [&folder]).unwrap();
        for file in &mut compiled.file {
            file.source_code_info = None;
        }
        if compiled.encode_to_vec() != DESCRIPTORS {
            assert!(
                env::var_os("PLUMB_REGENERATE").is_some(),
                "stale: rerun with PLUMB_REGENERATE=1"
            );
            fs::write(folder.join("descriptors.binpb"), compiled.encode_to_vec()).unwrap();
        }
    }
}
