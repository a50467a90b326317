//! Hybrid cloud environments.

use serde_json::{Value as Json, json};

use crate::world::{Answer, Kind, World, fill, now, reorder, unimplemented};

impl World {
    pub fn hybrid(&mut self, method: &str, request: Json) -> Answer {
        let id = &request["hybridCloudEnvironmentId"];
        let environment = match method {
            "CreateHybridCloudEnvironment" => {
                let mut environment = admit(request);
                environment["createdByEmail"] = "owner@example.com".into();
                self.add(Kind::Environment, environment)
            }
            "GetHybridCloudEnvironment" => self.find(Kind::Environment, id)?.clone(),
            "UpdateHybridCloudEnvironment" => {
                let kept = ["status", "createdByEmail", "bootstrapCommandsGenerated"];
                self.replace(Kind::Environment, admit(request), &kept)?
            }
            "DeleteHybridCloudEnvironment" => return self.remove(Kind::Environment, id),
            "GenerateBootstrapCommands" => return self.bootstrap(id),
            _ => return unimplemented(method),
        };
        Ok(json!({ "hybridCloudEnvironment": environment }))
    }

    /// Mints credentials, and acts as if the commands had been run.
    fn bootstrap(&mut self, id: &Json) -> Answer {
        let key = format!("access-{}", self.token(24));
        let environment = self.find(Kind::Environment, id)?;
        let namespace =
            environment["configuration"]["namespace"].as_str().unwrap_or_default().to_owned();
        environment["bootstrapCommandsGenerated"] = true.into();
        environment["status"] = connected(&namespace);
        let commands = [
            format!("kubectl create namespace {namespace}"),
            format!("kubectl -n {namespace} create secret generic agent --from-literal=key={key}"),
        ];
        Ok(json!({ "commands": commands, "accessKey": key }))
    }
}

fn admit(mut environment: Json) -> Json {
    environment["lastModifiedAt"] = now();
    let configuration = &mut environment["configuration"];
    configuration["lastModifiedAt"] = now();
    let defaults = json!({
        "containerRegistryUrl": "registry.qdrant.example",
        "chartRepositoryUrl": "oci://registry.qdrant.example/charts",
        "registrySecretName": "qdrant-registry-creds",
        "logLevel": "HYBRID_CLOUD_ENVIRONMENT_CONFIGURATION_LOG_LEVEL_INFO",
    });
    fill(configuration, defaults);
    reorder(
        configuration,
        &["noProxyConfigs", "tolerations", "nodeSelector", "controlPlaneLabels"],
    );
    environment
}

fn connected(namespace: &str) -> Json {
    json!({
        "lastModifiedAt": now(),
        "phase": "HYBRID_CLOUD_ENVIRONMENT_STATUS_PHASE_READY",
        "kubernetesVersion": "v1.33.0",
        "kubernetesDistribution": "KUBERNETES_DISTRIBUTION_K3S",
        "numberOfNodes": 3,
        "clusterCreationReadiness": "QDRANT_CLUSTER_CREATION_STATUS_READY",
        "capabilities": { "volumeSnapshot": true, "volumeExpansion": true },
        "componentStatuses": [{
            "name": "operator",
            "namespace": namespace,
            "phase": "HYBRID_CLOUD_ENVIRONMENT_COMPONENT_STATUS_PHASE_READY",
        }],
        "storageClasses": [{
            "name": "standard",
            "default": true,
            "provisioner": "csi.example",
            "parameters": [{ "key": "type", "value": "ssd" }],
        }],
        "volumeSnapshotClasses": [{ "name": "snapshots", "driver": "csi.example" }],
    })
}
