//! Lets an import name a type as a YAML program would, such as `host:File`.

use std::collections::BTreeMap;

use plumb_diag::Diagnostics;
use plumb_lang_yaml::full_resource_token;
use plumb_model::PackageSpec;

use super::list::List;
use super::specs;
use crate::commands::deploy::Deployment;

/// Puts full tokens in place of short ones. Where there is no schema to ask, or the entry is at
/// fault in some other way, it stays as it is for the later checks to speak of.
pub async fn expand(list: &mut List, deployment: &Deployment<'_>) -> Result<(), Diagnostics> {
    let (declared, schemas) = (deployment.packages().await?, deployment.engine.schemas());
    let mut found = BTreeMap::new();
    for entry in list.resources.iter_mut().filter(|entry| !entry.component) {
        let token = entry.type_token.clone();
        let Some((name, _)) = token.split_once(':').filter(|_| !token.contains('/')) else {
            continue;
        };
        let Ok(requested) = specs::package(entry, name) else { continue };
        let package = requested.or_else(|| declared.get(name).cloned());
        let key = (package.unwrap_or_else(|| PackageSpec::named(name)), token.clone());
        if !found.contains_key(&key) && name != "pulumi" {
            let schema = schemas.schema(&key.0).await.ok();
            found.insert(key.clone(), schema.map(|schema| full_resource_token(schema, &token)));
        }
        if let Some(Some(Ok(full))) = found.get(&key) {
            entry.type_token.clone_from(full);
        }
    }
    let unknown: Diagnostics = found.into_values().filter_map(|result| result?.err()).collect();
    if unknown.is_empty() { Ok(()) } else { Err(unknown) }
}
