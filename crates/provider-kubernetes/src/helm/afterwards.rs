//! The two inputs that `helm` cannot be given, carried out once it has succeeded.

use std::io::{self, Write};

use base64::prelude::*;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use plumb_diag::Diagnostic;
use plumb_limits::Limit;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::live::{Live, Revision};
use super::spec::Spec;
use super::{Helm, during};
use crate::cluster::segment;

pub(super) async fn finish(
    helm: &Helm<'_>,
    spec: Spec<'_>,
    live: &Live,
    is_upgrade: bool,
) -> Result<(), Diagnostic> {
    if spec.get("description").is_secret() && !spec.lacks("description") {
        let described = describe(helm, &live.latest, spec.text("description")).await;
        described.map_err(|problem| during("cannot record the release's description", problem))?;
    }
    if is_upgrade && spec.is_on("recreatePods") {
        let deleted = delete_pods(helm, live).await;
        deleted.map_err(|problem| during("cannot recreate the release's pods", problem))?;
    }
    Ok(())
}

/// `helm` takes a description only as an argument, which every user of the machine can see. So a
/// secret one is written into the revision's record.
async fn describe(helm: &Helm<'_>, latest: &Revision, description: &str) -> Result<(), Diagnostic> {
    let driver = helm.provider.settings.helm().driver.unwrap_or_default();
    // A Secret's data has one more layer of base64 than a ConfigMap's.
    let (collection, layers) = match driver.as_str() {
        "" | "secret" | "secrets" => ("secrets", 2),
        "configmap" | "configmaps" => ("configmaps", 1),
        _ => {
            helm.cx
                .warn(format!("a secret `description` is not recorded with the driver `{driver}`"));
            return Ok(());
        }
    };
    let Revision { name, namespace, revision, .. } = latest;
    let (namespace, name) = (segment(namespace).to_string(), segment(name).to_string());
    let path = format!(
        "/api/v1/namespaces/{namespace}/{collection}/sh.helm.release.v1.{name}.v{revision}"
    );
    let client = helm.provider.cluster().await?;
    let holder = client.get(&path).await?;
    let record = holder["data"]["release"].as_str().unwrap_or_default();
    let record = redescribed(record, layers, description)
        .map_err(|cause| Diagnostic::error(format!("its record has an unknown format: {cause}")))?;
    let patch = json!({
        "metadata": {"resourceVersion": holder["metadata"]["resourceVersion"]},
        "data": {"release": record},
    });
    let body = ("application/merge-patch+json", &*patch.to_string());
    client.send(Method::PATCH, &path, Some(body)).await?;
    Ok(())
}

/// A record is JSON, in gzip, in base64.
fn redescribed(record: &str, layers: u8, description: &str) -> io::Result<String> {
    let packed =
        (0..layers).try_fold(record.as_bytes().to_vec(), |it, _| BASE64_STANDARD.decode(it));
    let packed = packed.map_err(io::Error::other)?;
    let unpack = |sink: &mut dyn Write| io::copy(&mut GzDecoder::new(&packed[..]), sink).map(drop);
    let mut release: Json = serde_json::from_slice(&Limit::SETTINGS.expand("the record", unpack)?)?;
    let info = release.get_mut("info").and_then(Json::as_object_mut);
    info.ok_or(io::Error::other("it has no `info`"))?
        .insert("description".into(), description.into());
    let mut packer = GzEncoder::new(Vec::new(), Compression::best());
    packer.write_all(release.to_string().as_bytes())?;
    let encoded = BASE64_STANDARD.encode(packer.finish()?);
    Ok((1..layers).fold(encoded, |it, _| BASE64_STANDARD.encode(it)))
}

/// Helm 4 has dropped `--recreate-pods`.
async fn delete_pods(helm: &Helm<'_>, live: &Live) -> Result<(), Diagnostic> {
    let client = helm.provider.cluster().await?;
    for workload in &live.objects {
        let Some(selector) = pod_selector(workload) else { continue };
        let namespace = workload["metadata"]["namespace"].as_str().filter(|it| !it.is_empty());
        let namespace = segment(namespace.unwrap_or(&live.latest.namespace)).to_string();
        let path =
            format!("/api/v1/namespaces/{namespace}/pods?labelSelector={}", segment(&selector));
        client.delete(&path).await?;
    }
    Ok(())
}

/// `None` unless all of the selector is understood and it has a term: less would match more pods.
fn pod_selector(workload: &Json) -> Option<String> {
    let selector = &workload["spec"]["selector"];
    let (labels, expressions) = match (workload["apiVersion"].as_str()?, workload["kind"].as_str()?)
    {
        ("apps/v1", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") => {
            (&selector["matchLabels"], selector["matchExpressions"].as_array())
        }
        ("v1", "ReplicationController") => (selector, None),
        _ => return None,
    };
    let labels = labels.as_object().into_iter().flatten();
    let labels = labels.map(|(key, value)| Some(format!("{key}={}", value.as_str()?)));
    let terms: Option<Vec<String>> =
        labels.chain(expressions.into_iter().flatten().map(term)).collect();
    Some(terms?.join(",")).filter(|selector| !selector.is_empty())
}

fn term(expression: &Json) -> Option<String> {
    let values = expression["values"].as_array().into_iter().flatten().map(Json::as_str);
    let (key, values) =
        (expression["key"].as_str()?, values.collect::<Option<Vec<_>>>()?.join(","));
    match expression["operator"].as_str()? {
        "In" => Some(format!("{key} in ({values})")),
        "NotIn" => Some(format!("{key} notin ({values})")),
        "Exists" => Some(key.to_owned()),
        "DoesNotExist" => Some(format!("!{key}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_is_used_whole_or_not_at_all() {
        let of = |selector: Json| {
            pod_selector(
                &json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "spec": {"selector": selector}}),
            )
        };
        let with = |operator| {
            let expression = json!({"key": "tier", "operator": operator, "values": ["a", "b"]});
            of(json!({"matchLabels": {"app": "web"}, "matchExpressions": [expression]}))
        };
        assert_eq!(with("NotIn").as_deref(), Some("app=web,tier notin (a,b)"));
        assert_eq!([with("Near"), of(json!({})), of(Json::Null)], [None, None, None]);
    }

    #[test]
    fn a_record_gets_its_description_beneath_each_layer_of_base64() {
        let record = |text: &str, layers| {
            let mut packer = GzEncoder::new(Vec::new(), Compression::best());
            packer.write_all(text.as_bytes()).unwrap();
            let encoded = BASE64_STANDARD.encode(packer.finish().unwrap());
            (1..layers).fold(encoded, |it, _| BASE64_STANDARD.encode(it))
        };
        for layers in [1, 2] {
            let described = redescribed(&record(r#"{"info":{}}"#, layers), layers, "new").unwrap();
            assert_eq!(described, record(r#"{"info":{"description":"new"}}"#, layers));
        }
        assert!(redescribed(&record("[]", 1), 1, "new").is_err());
    }
}
