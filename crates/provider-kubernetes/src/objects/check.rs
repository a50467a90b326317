//! Turns a program's inputs into the manifest that will be applied.

use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{CheckRequest, ProviderResult};
use plumb_provider_sdk::Context;
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use super::identity::{AUTONAMED, Class, NAME, NAMESPACE, annotation, is_segment, is_switched_on};
use super::wait::Patience;
use super::{builtin, compare, delete, spelling};
use crate::Kubernetes;
use crate::settings::variable;
use crate::tree::{self, at, is_unknown, is_unknown_at, path_of, text_at};

const MANAGED_BY: &[&str] = &["metadata", "labels", "app.kubernetes.io/managed-by"];

pub(super) async fn manifest(
    provider: &Kubernetes,
    request: CheckRequest,
    cx: &Context,
) -> ProviderResult<PropertyMap> {
    let CheckRequest { urn, old_inputs, inputs, random_seed } = request;
    if let Some(old) = &old_inputs
        && provider.settings.skip_update_unreachable
        && let Some(error) = provider.cluster().await.err().filter(|error| error.is_unreachable())
    {
        cx.warn(format!("left as it is, since `skipUpdateUnreachable` is set: {error}"));
        return Ok(PropertyMap::clone(old));
    }
    let (class, mut inputs) = (Class::of(&urn, &inputs)?, Arc::unwrap_or_clone(inputs));
    let problems = problems(&class, &inputs);
    if !problems.is_empty() {
        return Err(problems.into());
    }
    warn_of_idle_fields(&class, &inputs, cx);
    spelling::normalize(&class, &mut inputs);
    inputs.insert("apiVersion".into(), class.api_version.as_str().into());
    inputs.insert("kind".into(), class.kind.as_str().into());
    let old = old_inputs.unwrap_or_default();
    if text_at(&inputs, NAME).is_none() && !is_unknown_at(&inputs, NAME) {
        let [a, b, c, d, ..] = random_seed;
        let fresh = || format!("{}-{}", urn.name(), hex::encode([a, b, c, d]));
        let kept = text_at(&old, NAME).filter(|_| is_switched_on(&old, "autonamed"));
        tree::set(&mut inputs, NAME, kept.map_or_else(fresh, String::from));
        tree::set(&mut inputs, AUTONAMED, "true");
    }
    keep_client_side_label(&old, &mut inputs);
    if text_at(&inputs, NAMESPACE).is_none() && !is_unknown_at(&inputs, NAMESPACE) {
        tree::remove(&mut inputs, NAMESPACE);
        if provider.is_namespaced(&class.api_version, &class.kind).await? != Some(false) {
            // A kubeconfig that cannot be read must not move the object.
            let stored = || text_at(&old, NAMESPACE).unwrap_or("default").to_owned();
            tree::set(&mut inputs, NAMESPACE, provider.known_namespace().unwrap_or_else(stored));
        }
    }
    provider.definitions.declare(&inputs);
    Ok(inputs)
}

/// Pulumi's provider put it on whatever it applied client-side, and keeps it there.
fn keep_client_side_label(old: &PropertyMap, inputs: &mut PropertyMap) {
    let Some(label) = text_at(old, MANAGED_BY).filter(|_| at(inputs, MANAGED_BY).is_none()) else {
        return;
    };
    if label == variable("PULUMI_KUBERNETES_MANAGED_BY_LABEL").as_deref().unwrap_or("pulumi") {
        tree::set(inputs, MANAGED_BY, label);
    }
}

fn warn_of_idle_fields(class: &Class, inputs: &PropertyMap, cx: &Context) {
    let says_something = |value: &Value| {
        !value.is_secret() && value.as_object().is_none() && !compare::is_zero(value)
    };
    if class.is_builtin()
        && at(inputs, &["status"]).is_some_and(|it| it.find(&says_something).is_some())
    {
        cx.warn("`status` is left out, since only the cluster writes it");
    }
    if is_switched_on(inputs, "replaceUnready") && !class.is("batch", "Job") {
        cx.warn("`pulumi.com/replaceUnready` has no effect here: it is for Jobs");
    }
}

fn problems(class: &Class, inputs: &PropertyMap) -> Diagnostics {
    let mut problems = Diagnostics::default();
    for (key, value) in inputs {
        refuse_assets(value, &mut PropertyPath::key(key), &mut problems);
    }
    problems.extend(type_problem(class));
    let mut refuse = |keys: &[&str], message: String| {
        problems.push(
            Diagnostic::error(format!("`{}` {message}", path_of(keys))).for_path(path_of(keys)),
        );
    };
    for (key, wanted) in [("apiVersion", &class.api_version), ("kind", &class.kind)] {
        let given = text_at(inputs, &[key]).map(|given| given.trim_start_matches("core/"));
        if given.is_some_and(|given| given != wanted) {
            refuse(&[key], format!("must be `{wanted}`, as in the resource's type"));
        }
    }
    let known =
        |keys: &[&str]| at(inputs, keys).filter(|value| !is_unknown(value)).map(Value::reveal);
    for keys in [&["metadata"][..], &["metadata", "labels"], &["metadata", "annotations"]] {
        if let Some(value) = known(keys).filter(|value| value.as_object().is_none()) {
            refuse(keys, format!("must be an object, not {}", value.kind()));
        }
    }
    for keys in [NAME, NAMESPACE] {
        match known(keys) {
            Some(Value::String(text)) if text.is_empty() || is_segment(text) => {}
            Some(Value::String(_)) => {
                refuse(keys, "cannot be `.` or `..`, or hold `/` or `%`".into())
            }
            Some(other) => refuse(keys, format!("must be a string, not {}", other.kind())),
            None => {}
        }
    }
    if text_at(inputs, NAME).is_none() && !is_unknown_at(inputs, NAME) {
        if class.is_patch {
            refuse(NAME, "is needed, to say which object to patch".into());
        } else if at(inputs, &["metadata", "generateName"]).is_some() {
            let message =
                "cannot be applied server-side; without it, the object gets an automatic name";
            refuse(&["metadata", "generateName"], message.into());
        }
    }
    problems.extend(annotation_problems(inputs));
    problems
}

fn annotation_problems(inputs: &PropertyMap) -> Vec<Diagnostic> {
    let on = |name: &str, message: String| {
        let path = path_of(&["metadata", "annotations", &format!("pulumi.com/{name}")]);
        Diagnostic::error(format!("the annotation `pulumi.com/{name}` {message}")).for_path(path)
    };
    let mut problems =
        Vec::from_iter(Patience::of(inputs, 0.0).err().map(|(name, why)| on(name, why)));
    if annotation(inputs, delete::POLICY)
        .is_some_and(|policy| delete::policy_named(policy).is_none())
    {
        problems.push(on(delete::POLICY, "must be `foreground`, `background` or `orphan`".into()));
    }
    problems
}

fn type_problem(Class { api_version, kind, .. }: &Class) -> Option<Diagnostic> {
    builtin::is_namespaced(api_version, kind.strip_suffix("List")?)?;
    Some(
        Diagnostic::error(format!("a {kind} is not an object"))
            .with_hint("declare each of its items"),
    )
}

fn refuse_assets(value: &Value, path: &mut PropertyPath, problems: &mut Diagnostics) {
    let mut visit = |segment, item| {
        path.0.push(segment);
        refuse_assets(item, path, problems);
        path.0.pop();
    };
    match value {
        Value::Object(map) => {
            map.iter().for_each(|(key, item)| visit(Segment::Key(key.clone()), item));
        }
        Value::Array(items) => {
            (0..).zip(items).for_each(|(index, item)| visit(Segment::Index(index), item));
        }
        // The keys inside a secret are secret too, so the path ends here.
        _ => {
            let found = value.find(&|part| misfit(part).is_some());
            let Some((what, hint)) = found.and_then(misfit) else { return };
            let verb = if misfit(value).is_some() { "is" } else { "contains" };
            let message = format!("`{path}` {verb} {what}, which a Kubernetes object cannot hold");
            problems.push(Diagnostic::error(message).for_path(path.clone()).with_hint(hint));
        }
    }
}

/// What the value is and what to do about it, if JSON cannot hold it.
fn misfit(value: &Value) -> Option<(&'static str, &'static str)> {
    Some(match value.reveal() {
        Value::Asset(_) | Value::Archive(_) => {
            (value.reveal().kind(), "read the file in the program, and pass its text")
        }
        Value::Bytes(_) => {
            ("a string that is not UTF-8", "encode it as base64, for a field that takes that")
        }
        Value::Number(number) if !number.is_finite() => {
            ("a number that is not finite", "quote it, if it is text")
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_no_key_inside_a_secret() {
        let data = Value::Object([("hidden".to_owned(), Value::Bytes(vec![0xff]))].into());
        let refusal = |value: Value| {
            let mut problems = Diagnostics::default();
            refuse_assets(&value, &mut PropertyPath::key("data"), &mut problems);
            problems.to_string()
        };
        assert!(refusal(data.clone()).contains("`data.hidden` is a string that is not UTF-8"));
        let said = refusal(data.into_secret());
        assert!(said.contains("`data` contains a string") && !said.contains("hidden"), "{said}");
    }
}
