//! The fields whose change replaces an object. They are those of Pulumi's provider.

use plumb_value::{PropertyMap, PropertyPath, Value};

use super::identity::Class;
use crate::settings::Settings;
use crate::tree::at;

const CONTAINER: &str = "args command env image imagePullPolicy lifecycle livenessProbe name ports \
    readinessProbe resources securityContext stdin stdinOnce terminationMessagePath \
    terminationMessagePolicy tty volumeDevices volumeMounts workingDir";
const POD: &str = "affinity automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks \
    hostAliases hostIPC hostNetwork hostPID hostname imagePullSecrets nodeName nodeSelector overhead \
    preemptionPolicy priority priorityClassName readinessGates restartPolicy runtimeClassName \
    schedulerName securityContext serviceAccount serviceAccountName shareProcessNamespace subdomain \
    terminationGracePeriodSeconds volumes";
const VOLUME: &str = "awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume \
    flocker gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk portworxVolume \
    quobyte rbd scaleIO storageos vsphereVolume";

pub(super) fn paths(class: &Class, live: &PropertyMap, settings: &Settings) -> Vec<PropertyPath> {
    let is_frozen = at(live, &["immutable"]).map(Value::reveal) == Some(&Value::Bool(true));
    let own: &[(&str, &str)] = match (class.group(), class.kind.as_str()) {
        _ if class.is_patch => &[],
        ("", "ConfigMap" | "Secret") if is_frozen => {
            &[("", "binaryData data immutable stringData type")]
        }
        ("", "ConfigMap") if !settings.enable_config_map_mutable => &[("", "binaryData data")],
        ("", "Secret") if !settings.enable_secret_mutable => &[("", "data stringData type")],
        ("", "Secret") => &[("", "type")],
        ("", "PersistentVolume") => &[("spec.", VOLUME)],
        ("", "PersistentVolumeClaim") => {
            &[("spec.", "accessModes selector storageClassName volumeName")]
        }
        ("", "Pod") => &[
            ("spec.", POD),
            ("spec.containers[*].", CONTAINER),
            ("spec.initContainers[*].", CONTAINER),
        ],
        ("", "ResourceQuota") => &[("spec.", "scopes")],
        ("", "Service") => &[("spec.", "clusterIP")],
        ("apps", "DaemonSet" | "Deployment") => &[("spec.", "selector")],
        ("apps", "StatefulSet") => &[(
            "spec.",
            "podManagementPolicy revisionHistoryLimit selector serviceName volumeClaimTemplates",
        )],
        ("batch", "Job") => &[("spec.", "completions parallelism selector template")],
        ("rbac.authorization.k8s.io", "ClusterRoleBinding" | "RoleBinding") => &[("", "roleRef")],
        ("storage.k8s.io", "StorageClass") => &[("", "parameters provisioner")],
        _ => &[],
    };
    let groups = own.iter().chain(&[("metadata.", "name namespace")]);
    let texts = groups
        .flat_map(|(start, names)| names.split(' ').map(move |name| format!("{start}{name}")));
    texts.filter_map(|text| text.parse().ok()).collect()
}
