//! What a provider's gRPC error says.

use std::error::Error;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_proto::google::rpc::Status as Details;
use plumb_proto::pulumirpc as rpc;
use prost::Message;
use tonic::{Code, Status};

use crate::diff::path_or_key;

/// Whether the status comes from gRPC itself on either side, so that the provider's own answer is
/// lost. Both sides report a message that they could not encode or decode as `Internal`.
pub(crate) fn is_lost_answer(status: &Status) -> bool {
    let says = |text| status.message().contains(text);
    status.source().is_some()
        || says("grpc-status")
        || match status.code() {
            Code::Internal | Code::DataLoss => partial_failure(status).is_none(),
            Code::ResourceExhausted => says("larger than max"),
            Code::OutOfRange => says("message length too large"),
            _ => false,
        }
}

/// Whether a provider lacks `CheckConfig` or `DiffConfig`. Old releases of two had their own way
/// to say so, and Kubernetes once failed to compare a `kubeconfig` that names a file.
pub(crate) fn lacks_config_call(package: &str, status: &Status) -> bool {
    let says = |text| status.message().contains(text);
    status.code() == Code::Unimplemented
        || (package == "pulumi-nodejs" && status.code() == Code::Internal)
        || (package == "kubernetes"
            && (says("Unimplemented")
                || says("cannot unmarshal string into Go value of type struct")))
}

/// The state of an object that exists although the call failed.
pub(crate) fn partial_failure(status: &Status) -> Option<rpc::ErrorResourceInitFailed> {
    details(status, "ErrorResourceInitFailed").next()
}

/// The provider's complaints, at least one.
pub(crate) fn diagnostics(status: &Status) -> Diagnostics {
    let missing: Diagnostics =
        details::<rpc::ConfigureErrorMissingKeys>(status, "ConfigureErrorMissingKeys")
            .flat_map(|detail| detail.missing_keys)
            .map(|key| {
                Diagnostic::error(format!(
                    "missing required configuration key \"{}\": {}",
                    key.name, key.description
                ))
                .with_hint(format!("run `plumb config set {} <value>`", key.name))
            })
            .collect();
    if !missing.is_empty() {
        return missing;
    }

    let mut message = match status.message().trim() {
        "" => format!("the provider failed and gave no reason ({:?})", status.code()),
        message => message.to_owned(),
    };
    for cause in details::<rpc::ErrorCause>(status, "ErrorCause") {
        if !message.contains(&cause.message) {
            message = format!("{message}: {}", cause.message);
        }
    }
    let properties = details::<rpc::InputPropertiesError>(status, "InputPropertiesError")
        .flat_map(|detail| detail.errors)
        .map(|error| property_failure(&error.property_path, &error.reason));
    [Diagnostic::error(message)].into_iter().chain(properties).collect()
}

pub(crate) fn check_failures(failures: &[rpc::CheckFailure]) -> Result<(), Diagnostics> {
    if failures.is_empty() {
        return Ok(());
    }
    Err(failures
        .iter()
        .map(|failure| property_failure(&failure.property, &failure.reason))
        .collect())
}

fn property_failure(path: &str, reason: &str) -> Diagnostic {
    match path {
        "" => Diagnostic::error(reason),
        _ => Diagnostic::error(format!("property `{path}` has a problem: {reason}"))
            .for_path(path_or_key(path)),
    }
}

fn details<M: Message + Default>(status: &Status, name: &str) -> impl Iterator<Item = M> {
    let attached = Details::decode(status.details()).unwrap_or_default().details;
    let suffix = format!("/pulumirpc.{name}");
    (attached.into_iter().filter(move |detail| detail.type_url.ends_with(&suffix)))
        .filter_map(|detail| M::decode(detail.value.as_slice()).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordinary_error_is_an_answer_and_a_fault_of_the_transport_is_not() {
        for code in [Code::Unknown, Code::Unavailable, Code::Cancelled, Code::ResourceExhausted] {
            assert!(!is_lost_answer(&Status::new(code, "the quota is used up")));
        }
        assert!(is_lost_answer(&Status::from_error(std::io::Error::other("broken pipe").into())));
        assert!(is_lost_answer(&Status::internal("grpc: error while marshaling")));
        assert!(is_lost_answer(&Status::resource_exhausted(
            "trying to send message larger than max"
        )));
    }

    #[test]
    fn old_ways_to_lack_a_config_call_count_only_for_their_own_packages() {
        let wrapped = Status::unknown("rpc error: code = Unimplemented");
        assert!(lacks_config_call("kubernetes", &wrapped) && !lacks_config_call("aws", &wrapped));
        let empty = Status::internal("");
        assert!(lacks_config_call("pulumi-nodejs", &empty) && !lacks_config_call("aws", &empty));
    }
}
