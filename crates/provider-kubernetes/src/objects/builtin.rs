//! The kinds that Kubernetes itself has. Their scope is known without a cluster, and the schema
//! lists them for YAML programs. Any other kind works through discovery.

use serde_json::{Map, Value as Json, json};

const SPEC: &str = "spec";
const NAMESPACED: bool = true;
const GLOBAL: bool = false;

/// An API version, whether the kinds are namespaced, the kinds, and their inputs beside `metadata`.
#[rustfmt::skip]
const KINDS: &[(&str, bool, &str, &str)] = &[
    ("v1", NAMESPACED, "ConfigMap", "binaryData data immutable"),
    ("v1", NAMESPACED, "Endpoints", "subsets"),
    ("v1", NAMESPACED, "LimitRange PersistentVolumeClaim Pod ReplicationController ResourceQuota Service", SPEC),
    ("v1", NAMESPACED, "PodTemplate", "template"),
    ("v1", NAMESPACED, "Secret", "data immutable stringData type"),
    ("v1", NAMESPACED, "ServiceAccount", "automountServiceAccountToken imagePullSecrets secrets"),
    ("v1", GLOBAL, "Namespace Node PersistentVolume", SPEC),
    ("admissionregistration.k8s.io/v1", GLOBAL, "MutatingWebhookConfiguration ValidatingWebhookConfiguration", "webhooks"),
    ("admissionregistration.k8s.io/v1", GLOBAL, "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding", SPEC),
    ("admissionregistration.k8s.io/v1", GLOBAL, "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding", SPEC),
    ("apiextensions.k8s.io/v1", GLOBAL, "CustomResourceDefinition", SPEC),
    ("apiregistration.k8s.io/v1", GLOBAL, "APIService", SPEC),
    ("apps/v1", NAMESPACED, "ControllerRevision", "data revision"),
    ("apps/v1", NAMESPACED, "DaemonSet Deployment ReplicaSet StatefulSet", SPEC),
    ("autoscaling/v1", NAMESPACED, "HorizontalPodAutoscaler", SPEC),
    ("autoscaling/v2", NAMESPACED, "HorizontalPodAutoscaler", SPEC),
    ("batch/v1", NAMESPACED, "CronJob Job", SPEC),
    ("certificates.k8s.io/v1", GLOBAL, "CertificateSigningRequest", SPEC),
    ("coordination.k8s.io/v1", NAMESPACED, "Lease", SPEC),
    ("discovery.k8s.io/v1", NAMESPACED, "EndpointSlice", "addressType endpoints ports"),
    ("flowcontrol.apiserver.k8s.io/v1", GLOBAL, "FlowSchema PriorityLevelConfiguration", SPEC),
    ("networking.k8s.io/v1", NAMESPACED, "Ingress NetworkPolicy", SPEC),
    ("networking.k8s.io/v1", GLOBAL, "IngressClass IPAddress ServiceCIDR", SPEC),
    ("node.k8s.io/v1", GLOBAL, "RuntimeClass", "handler overhead scheduling"),
    ("policy/v1", NAMESPACED, "PodDisruptionBudget", SPEC),
    ("rbac.authorization.k8s.io/v1", NAMESPACED, "Role", "rules"),
    ("rbac.authorization.k8s.io/v1", NAMESPACED, "RoleBinding", "roleRef subjects"),
    ("rbac.authorization.k8s.io/v1", GLOBAL, "ClusterRole", "aggregationRule rules"),
    ("rbac.authorization.k8s.io/v1", GLOBAL, "ClusterRoleBinding", "roleRef subjects"),
    ("resource.k8s.io/v1", NAMESPACED, "ResourceClaim ResourceClaimTemplate", SPEC),
    ("resource.k8s.io/v1", GLOBAL, "DeviceClass ResourceSlice", SPEC),
    ("scheduling.k8s.io/v1", GLOBAL, "PriorityClass", "description globalDefault preemptionPolicy value"),
    ("storage.k8s.io/v1", NAMESPACED, "CSIStorageCapacity", "capacity maximumVolumeSize nodeTopology storageClassName"),
    ("storage.k8s.io/v1", GLOBAL, "CSIDriver CSINode VolumeAttachment", SPEC),
    ("storage.k8s.io/v1", GLOBAL, "StorageClass",
     "allowVolumeExpansion allowedTopologies mountOptions parameters provisioner reclaimPolicy volumeBindingMode"),
    ("storage.k8s.io/v1", GLOBAL, "VolumeAttributesClass", "driverName parameters"),
];

pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// `None` if Kubernetes has no such kind, in any version.
pub(crate) fn is_namespaced(api_version: &str, kind: &str) -> Option<bool> {
    let mut of_group = KINDS.iter().filter(|row| group_of(row.0) == group_of(api_version));
    of_group.find(|row| row.2.split(' ').any(|it| it == kind)).map(|row| row.1)
}

pub(crate) fn token_of(api_version: &str, kind: &str) -> String {
    let core = if api_version.contains('/') { "" } else { "core/" };
    format!("kubernetes:{core}{api_version}:{kind}")
}

/// Adds each kind and its patch. What lies inside a property is for the server to check.
pub(crate) fn add_to_schema(schema: &mut Json) {
    let mut custom = resource("spec data");
    custom["description"] =
        "Stands for each kubernetes:<group>/<version>:<Kind> that a CRD brings.".into();
    schema["resources"]["kubernetes:index:CustomKind"] = custom;
    for (api_version, _, kinds, fields) in KINDS {
        for kind in kinds.split(' ') {
            let (token, mut resource) = (token_of(api_version, kind), resource(fields));
            resource["description"] = format!("A {kind} of {api_version}.").into();
            schema["resources"][&token] = resource.clone();
            resource["description"] = format!("Some fields of an existing {kind}.").into();
            schema["resources"][format!("{token}Patch")] = resource;
        }
    }
}

fn resource(fields: &str) -> Json {
    let text = |name: &str| (name.to_owned(), json!({"type": "string"}));
    let any = |name: &str| (name.to_owned(), json!({"$ref": "pulumi.json#/Any"}));
    let mut inputs: Map<_, _> = ["apiVersion", "kind"].map(text).into_iter().collect();
    inputs.extend(fields.split(' ').chain(["metadata"]).map(any));
    let mut outputs = inputs.clone();
    outputs.extend(fields.starts_with(SPEC).then(|| any("status")));
    json!({"inputProperties": inputs, "properties": outputs})
}
