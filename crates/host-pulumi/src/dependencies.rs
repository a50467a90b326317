//! The resources that a value came from, which output values name.

use std::collections::{BTreeMap, BTreeSet};

use plumb_proto::pulumirpc as rpc;
use plumb_value::{OutputValue, PropertyMap, Urn, Value};

/// The dependencies of every output value inside `value`.
pub(crate) fn output_dependencies(value: &Value) -> Vec<Urn> {
    match value {
        Value::Array(items) => items.iter().flat_map(output_dependencies).collect(),
        Value::Object(map) => map.values().flat_map(output_dependencies).collect(),
        Value::Secret(secret) => output_dependencies(secret.reveal()),
        Value::Output(output) => {
            [output.dependencies.clone(), output_dependencies(&output.value)].concat()
        }
        _ => Vec::new(),
    }
}

/// `value`, wrapped if it does not yet say that it depends on all of `urns`.
pub(crate) fn with_dependencies(value: Value, mut urns: Vec<Urn>) -> Value {
    let known = BTreeSet::from_iter(output_dependencies(&value));
    urns.retain(|urn| !known.contains(urn));
    match value {
        _ if urns.is_empty() => value,
        Value::Output(mut output) => {
            output.dependencies.extend(urns);
            Value::Output(output)
        }
        value => Value::Output(Box::new(OutputValue { value, dependencies: urns })),
    }
}

/// What each of `properties` depends on, for a caller that gets them without output values.
pub(crate) fn dependency_lists(properties: &PropertyMap) -> BTreeMap<String, rpc::Urns> {
    let list = |value| output_dependencies(value).iter().map(Urn::to_string).collect();
    properties.iter().map(|(name, value)| (name.clone(), rpc::Urns { urns: list(value) })).collect()
}
