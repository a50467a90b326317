//! Deletes an object, or releases the fields of a patch.

use plumb_diag::Diagnostic;
use plumb_model::{DeleteRequest, ProviderResult};
use plumb_provider_sdk::Context;
use serde_json::{Value as Json, json};

use super::identity::{Address, Class, annotation, is_switched_on};
use super::read::UNREACHABLE_HINT;
use super::remote::{Apply, Remote};
use super::spelling;
use super::stored::Notes;
use super::wait::{Clock, Patience};
use crate::Kubernetes;
use crate::cluster::{ApiError, Cause};
use crate::tree::text_at;

pub(super) const POLICY: &str = "deletionPropagationPolicy";

pub(super) fn policy_named(name: &str) -> Option<&'static str> {
    ["Foreground", "Background", "Orphan"]
        .into_iter()
        .find(|policy| policy.eq_ignore_ascii_case(name))
}

/// An object that `is_taken` by another resource only loses this one's fields.
pub(super) async fn delete(
    provider: &Kubernetes,
    request: DeleteRequest,
    is_taken: bool,
    cx: &Context,
) -> ProviderResult<()> {
    let DeleteRequest { urn, id, inputs, outputs, timeout } = request;
    let class = Class::of(&urn, &outputs)?;
    let (address, notes) =
        (Address::from_id(class.clone(), &id)?, Notes::stored(class, &inputs, &outputs));
    let failure = |error: ApiError| error.doing(format!("delete {address}"));
    let (remote, live) = match Remote::find(provider, &address).await {
        Ok(Some(found)) => found,
        Ok(None) => return Ok(()),
        Err(error) if error.is_unreachable() && provider.settings.delete_unreachable => {
            cx.warn(format!("taken for deleted, since `deleteUnreachable` is set: {error}"));
            return Ok(());
        }
        Err(error) if error.is_unreachable() => {
            return Err(failure(error).with_hint(UNREACHABLE_HINT).into());
        }
        Err(error) => return Err(failure(error).into()),
    };
    if notes.class.is_patch || is_taken {
        return Ok(release(&remote, &notes, &live).await?);
    }
    let uid = &live["metadata"]["uid"];
    if text_at(&outputs, &["metadata", "uid"]).is_some_and(|stored| uid != stored) {
        let error = ApiError::new(
            Cause::Answer(409),
            "it is not the object in the state, but a newer one of the same name",
        );
        let hint = "if it is this resource's, `refresh` accepts it; if not, `state delete` forgets the resource";
        return Err(failure(error).with_hint(hint).into());
    }
    let options = json!({"propagationPolicy": policy(&notes), "preconditions": {"uid": uid}});
    let answer = match remote.delete(&options).await {
        Err(error) if error.is_not_found() => return Ok(()),
        answer => answer.map_err(failure)?.body,
    };
    let is_gone = answer["kind"] == "Status";
    if is_gone
        || (is_switched_on(&notes.applied, "skipAwait")
            && (runs_pods(&notes.class) || notes.class.is("", "Namespace")))
    {
        return Ok(());
    }
    let mut clock = Clock::start(Patience::limit(&notes.applied, timeout), cx);
    Ok(until_gone(&remote, uid, &mut clock).await?)
}

fn runs_pods(class: &Class) -> bool {
    matches!(class.group(), "apps" | "batch")
        || class.is("", "Pod")
        || class.is("", "ReplicationController")
}

/// A foreground delete waits for the garbage collector, which is worth it where there are dependents.
fn policy(notes: &Notes) -> &'static str {
    let usual = if runs_pods(&notes.class) || !notes.class.is_builtin() {
        "Foreground"
    } else {
        "Background"
    };
    annotation(&notes.applied, POLICY).and_then(policy_named).unwrap_or(usual)
}

async fn until_gone(
    remote: &Remote<'_>,
    uid: &Json,
    clock: &mut Clock<'_>,
) -> Result<(), Diagnostic> {
    let address = &remote.address;
    loop {
        let awaited = match remote.get().await {
            Ok(Some(live)) if live["metadata"]["uid"] == *uid => obstacle(&live),
            Ok(_) => return Ok(()),
            Err(error) if error.is_passing() => format!("the cluster: {error}"),
            Err(error) => {
                return Err(error.doing(format!("see whether {address} is deleted")).into());
            }
        };
        clock
            .pause(&awaited)
            .await
            .map_err(|why| Diagnostic::error(format!("{address} is not deleted yet: {why}")))?;
    }
}

fn obstacle(live: &Json) -> String {
    let finalizers = live["metadata"]["finalizers"].as_array().into_iter().flatten();
    match &finalizers.filter_map(Json::as_str).collect::<Vec<_>>()[..] {
        ["foregroundDeletion"] => "its dependents to be deleted".into(),
        [] if live["kind"] == "Namespace" => "the objects in it to be deleted".into(),
        [] => "it to shut down".into(),
        finalizers => format!("its finalizers: {}", finalizers.join(", ")),
    }
}

/// Applies nothing, which gives up every field. The UID keeps that from creating an object.
async fn release(remote: &Remote<'_>, notes: &Notes, live: &Json) -> Result<(), ApiError> {
    let Address { class, namespace, name } = &remote.address;
    let metadata = json!({"name": name, "namespace": namespace, "uid": live["metadata"]["uid"]});
    let nothing =
        json!({"apiVersion": remote.api_version, "kind": class.kind, "metadata": metadata});
    let how = Apply { managers: notes.managers(), is_forced: false, is_dry_run: false };
    let Err(error) = remote.apply(spelling::from_wire(&nothing), how).await else { return Ok(()) };
    let error = error.doing(format!("release its fields of {}", remote.address));
    Err(match error.cause {
        Cause::Answer(422) => error.with_hint("the object needs a field that only this patch sets: hand it to another manager, or set `retainOnDelete`"),
        _ => error,
    })
}
