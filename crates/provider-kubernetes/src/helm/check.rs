//! Turns a program's inputs into those that are stored and compared.

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::CheckRequest;
use plumb_value::{PropertyMap, PropertyPath, Value};

use super::binary::require_helm;
use super::chart::COORDINATES;
use super::spec::{DEFAULT_TIMEOUT, Spec};
use super::{Helm, during, values};

const LONGEST_NAME: usize = 53;

pub(super) async fn check(
    helm: &Helm<'_>,
    request: &CheckRequest,
) -> Result<PropertyMap, Diagnostics> {
    let given = Spec(&request.inputs);
    let mut inputs = given.shaped();
    inputs.extend(
        defaults(helm, request).await.into_iter().map(|(key, value)| (key.to_owned(), value)),
    );
    warn_of_idle_inputs(helm, given);

    let mut problems: Diagnostics = misnamed(Spec(&inputs), given.lacks("name")).collect();
    if helm.provider.settings.helm().driver.as_deref() == Some("memory") {
        let problem = Diagnostic::error("Helm's `memory` driver would forget the release at once");
        problems.extend([problem.with_hint("use `secret`, `configmap` or `sql`")]);
    }
    match values::merged(given).await {
        Ok(values) => _ = inputs.insert("values".into(), values),
        Err(errors) => problems.extend(errors),
    }
    match exact_version(helm, Spec(&inputs), !problems.has_errors()).await {
        Ok(version) => _ = inputs.insert("version".into(), version),
        Err(problem) => problems.extend([problem.for_path(PropertyPath::key("chart"))]),
    }
    if problems.has_errors() { Err(problems) } else { Ok(inputs) }
}

async fn defaults(helm: &Helm<'_>, request: &CheckRequest) -> Vec<(&'static str, Value)> {
    let (given, mut filled) = (Spec(&request.inputs), Vec::new());
    if given.lacks("name") {
        let old = request.old_inputs.as_deref().map(Spec).filter(|old| !old.lacks("name"));
        let fresh = || format!("{}-{}", request.urn.name(), hex::encode(&request.random_seed[..4]));
        filled.push(("name", old.map_or_else(|| fresh().into(), |old| old.get("name").clone())));
    }
    if given.lacks("namespace") {
        let (usual, old) = (helm.provider.namespace(), request.old_inputs.as_deref().map(Spec));
        // A kubeconfig that cannot be read names no namespace, which must not move the release.
        let moved = old.filter(|old| !old.lacks("namespace") && old.text("namespace") != usual);
        let is_guess = moved.is_some()
            && helm.provider.settings.namespace.is_none()
            && helm.provider.cluster().await.is_err();
        let kept = moved.filter(|_| is_guess).map(|old| old.get("namespace").clone());
        filled.push(("namespace", kept.unwrap_or(usual.into())));
    }
    if given.lacks("timeout") && !given.is_on("skipAwait") {
        filled.push(("timeout", DEFAULT_TIMEOUT.into()));
    }
    if given.is_on("verify") && given.lacks("keyring") {
        let home = std::env::var("HOME").unwrap_or_default();
        filled.push(("keyring", format!("{home}/.gnupg/pubring.gpg").into()));
    }
    filled
}

fn warn_of_idle_inputs(helm: &Helm, given: Spec) {
    if given.is_on("allowNullValues") {
        helm.cx.warn("`allowNullValues` no longer matters: nulls in `values` are always kept");
    }
    for key in ["manifest", "resourceNames"] {
        if !given.within(key).0.is_empty() {
            helm.cx.warn(format!("setting `{key}` has no effect"));
        }
    }
}

fn is_label(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    !text.is_empty() && text.bytes().all(is_allowed) && text.trim_matches('-') == text
}

fn misnamed(spec: Spec, is_automatic: bool) -> impl Iterator<Item = Diagnostic> {
    let (name, namespace) = (spec.text("name"), spec.text("namespace"));
    let rules = [
        (
            "name",
            name.split('.').all(is_label),
            LONGEST_NAME,
            "lower-case letters, digits, `-` and `.`",
        ),
        ("namespace", is_label(namespace), 63, "lower-case letters, digits and `-`"),
    ];
    rules.into_iter().filter_map(move |(key, is_well_spelt, longest, alphabet)| {
        let text = spec.text(key);
        if !spec.knows(&[key]) || (is_well_spelt && text.len() <= longest) {
            return None;
        }
        let mut problem = Diagnostic::error(format!(
            "the {key} `{text}` must be at most {longest} {alphabet}, with a letter or digit at each end"
        ));
        if key == "name" && is_automatic {
            problem = problem.with_hint("it was made from the resource's name; set `name`");
        }
        Some(problem.for_path(PropertyPath::key(key)))
    })
}

/// It depends on the chart's coordinates alone, so an unknown elsewhere does not move it.
async fn exact_version(
    helm: &Helm<'_>,
    spec: Spec<'_>,
    may_lint: bool,
) -> Result<Value, Diagnostic> {
    let asked = spec.get("version");
    let is_exact = semver::Version::parse(spec.text("version").trim_start_matches('v')).is_ok();
    require_helm(helm.cx).await?;
    if !spec.knows(&COORDINATES) {
        return Ok(if is_exact {
            asked.clone()
        } else {
            Value::Unknown.secret_if(asked.is_secret())
        });
    }
    let chart = helm.charts.load(helm, spec).await.map_err(|problem| {
        during(&format!("cannot load the chart `{}`", spec.text("chart")), problem)
    })?;
    let (wanted, found) = (spec.text("version"), &chart.version);
    if chart.is_local()
        && is_exact
        && wanted.trim_start_matches('v') != found.trim_start_matches('v')
    {
        helm.cx
            .warn(format!("`version` is {wanted}, but the local chart is {found}, which is used"));
    }
    // Dependencies are fetched only for a write, which then lints.
    let is_complete =
        spec.knows(&["values", "dependencyUpdate"]) && !spec.is_on("dependencyUpdate");
    if spec.is_on("lint") && may_lint && is_complete {
        chart.lint(helm, spec).await?;
    }
    Ok(Value::from(found.as_str()).secret_if(asked.is_secret()))
}
