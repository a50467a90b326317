//! Refresh and import.

use plumb_model::{ProviderResult, ReadRequest, RemoteObject};
use plumb_provider_sdk::Context;
use plumb_value::PropertyMap;

use super::compare::{Change, overlay};
use super::diff::is_known_spelling;
use super::identity::{AUTONAMED, Address, Class};
use super::remote::Remote;
use super::spelling;
use super::stored::{APPLIED, Notes};
use crate::Kubernetes;
use crate::tree::path_of;

pub(super) const UNREACHABLE_HINT: &str = "if the cluster is gone for good, set PULUMI_K8S_DELETE_UNREACHABLE=true to drop its objects from the state";

pub(super) async fn read(
    provider: &Kubernetes,
    request: ReadRequest,
    cx: &Context,
) -> ProviderResult<Option<RemoteObject>> {
    let ReadRequest { urn, id, inputs, outputs, .. } = request;
    let is_stored = outputs.contains_key(APPLIED) || inputs.contains_key("kind");
    let class = Class::of(&urn, if outputs.contains_key("kind") { &outputs } else { &inputs })?;
    let address = Address::from_id(class.clone(), &id)?;
    let (remote, live) = match Remote::find(provider, &address).await {
        Ok(Some(found)) => found,
        Ok(None) => return Ok(None),
        Err(error) if error.is_unreachable() && is_stored => {
            let settings = &provider.settings;
            if settings.delete_unreachable {
                cx.warn(format!("taken for deleted, since `deleteUnreachable` is set: {error}"));
                return Ok(None);
            } else if settings.skip_update_unreachable {
                cx.warn(format!("not read, since `skipUpdateUnreachable` is set: {error}"));
                let (outputs, inputs) =
                    (PropertyMap::clone(&outputs), Some(PropertyMap::clone(&inputs)));
                return Ok(Some(RemoteObject {
                    id: Some(id),
                    outputs,
                    inputs,
                    ..RemoteObject::default()
                }));
            }
            return Err(error.doing(format!("read {address}")).with_hint(UNREACHABLE_HINT).into());
        }
        Err(error) => return Err(error.doing(format!("read {address}")).into()),
    };
    let mut live = spelling::from_wire(&live);
    let (id, notes, inputs) = if is_stored {
        let notes = Notes::stored(class, &inputs, &outputs);
        notes.settle(&mut live, &[&inputs, &outputs]);
        let inputs = refreshed(&notes, &inputs, &live);
        (id, notes, inputs)
    } else {
        Notes::new(class.clone(), &PropertyMap::new()).seal(&mut live, &[]);
        let notes = Notes::imported(class, &live);
        (remote.address.id(), notes.clone(), notes.applied)
    };
    Ok(Some(RemoteObject {
        id: Some(id),
        outputs: notes.outputs(live),
        inputs: Some(inputs),
        ..RemoteObject::default()
    }))
}

/// The stored inputs, with the live value wherever the object has departed from them.
fn refreshed(notes: &Notes, stored: &PropertyMap, live: &PropertyMap) -> PropertyMap {
    let mut inputs = stored.clone();
    spelling::normalize(&notes.class, &mut inputs);
    // Without that annotation, the next plan would make up another name.
    let autonamed = path_of(AUTONAMED);
    let mut changes = notes.changes(&inputs, live);
    changes.retain(|change: &Change| {
        change.kind != plumb_model::DiffKind::Delete
            && change.path != autonamed
            && !is_known_spelling(change, notes, &inputs, &inputs, live)
    });
    if changes.is_empty() {
        return stored.clone();
    }
    overlay(&mut inputs, changes);
    inputs
}
