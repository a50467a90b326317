//! Installs, upgrades and uninstalls.

use std::path::Path;

use plumb_diag::Diagnostic;
use plumb_model::{DeleteRequest, ProviderError, ProviderResult, RemoteObject};
use plumb_value::PropertyMap;

use super::binary::{Call, no_scratch, require_helm};
use super::live::{self, Live, Revision};
use super::spec::{DEFAULT_TIMEOUT, Spec};
use super::{Helm, afterwards, chart, during, read, state, values};
use crate::replies::unfinished;

const INSTALL: &str = "install";
const UPGRADE: &str = "upgrade";

/// Inputs that are one flag each.
const SWITCHES: [(&str, &str); 4] = [
    ("atomic", "--rollback-on-failure"),
    ("disableOpenapiValidation", "--disable-openapi-validation"),
    ("renderSubchartNotes", "--render-subchart-notes"),
    ("skipCrds", "--skip-crds"),
];
const INSTALL_SWITCHES: [(&str, &str); 3] = [
    ("createNamespace", "--create-namespace"),
    ("disableWebhooks", "--no-hooks"),
    ("replace", "--replace"),
];
const UPGRADE_SWITCHES: [(&str, &str); 3] = [
    ("cleanupOnFail", "--cleanup-on-fail"),
    ("disableCRDHooks", "--no-hooks"),
    ("forceUpdate", "--force-replace"),
];

/// Helm 4 runs only plugins as post-renderers. This one runs the program that a variable names.
const POST_RENDERER: &str = r#"{"apiVersion": "v1", "type": "postrenderer/v1", "name": "postrender",
  "version": "1.0.0", "runtime": "subprocess",
  "runtimeConfig": {"platformCommand": [{"command": "${PLUMB_POSTRENDER}"}]}}"#;

pub(super) struct Write<'a> {
    pub helm: &'a Helm<'a>,
    pub spec: Spec<'a>,
    /// The stored outputs, for an upgrade.
    pub old: Option<Spec<'a>>,
    /// Seconds, from `customTimeouts`; zero leaves it to the release's `timeout`.
    pub timeout: f64,
}

impl Write<'_> {
    pub async fn run(&self) -> ProviderResult<RemoteObject> {
        let failed = |verb: &str, problem| {
            during(&format!("cannot {verb} the release `{}`", self.spec.id()), problem)
        };
        let planned = if self.old.is_some() { UPGRADE } else { INSTALL };
        let before = self.admitted().await.map_err(|problem| failed(planned, problem))?;
        let is_installed = before.as_ref().is_some_and(|it| !it.is_uninstalled());
        let verb = if is_installed { planned } else { INSTALL };
        if verb != planned {
            self.helm.cx.warn("the release is gone, so it is installed instead of upgraded");
        }
        let failed = |problem| failed(verb, problem);
        let scratch = chart::scratch()?;
        let call = self.call(verb, scratch.path()).await.map_err(failed)?;
        self.helm.cx.status(format!("running helm {verb}"));
        let mut printed = String::new();
        let mut outcome = call.follow(self.helm.cx, |line| printed += &line).await.map_err(failed);

        let found = match outcome.as_ref().ok().and_then(|()| Live::printed(&printed)) {
            Some(live) => Ok(Some(live)),
            None => self.left_behind(before.as_ref(), &outcome).await,
        };
        let live = match (found, &outcome) {
            (Ok(Some(live)), _) => live,
            (Ok(None), Err(problem)) => return Err(problem.clone().into()),
            (Ok(None), Ok(())) => {
                return Err(failed(Diagnostic::error("helm recorded no revision")).into());
            }
            // The release may well exist, so the state must keep it.
            (Err(problem), _) => {
                let unread = during("cannot read the release back", problem);
                return Err(
                    self.partial(state::declared(self.spec.0), outcome.err().unwrap_or(unread))
                );
            }
        };
        if outcome.is_ok() {
            outcome = afterwards::finish(self.helm, self.spec, &live, verb == UPGRADE).await;
        }
        let may_have_old_values = outcome.is_err() || self.spec.reuses_values();
        let earlier = self.old.filter(|_| may_have_old_values).unwrap_or(self.spec);
        let mut outputs = state::observed(state::declared(self.spec.0), &live, earlier);
        outputs.extend(chart::digest(self.spec).await.map(|it| (state::DIGEST.into(), it.into())));
        match outcome {
            Ok(()) => Ok(self.object(outputs)),
            Err(problem) => Err(self.partial(outputs, problem)),
        }
    }

    /// The revision before the write. Knowing it keeps a failed install from claiming a release
    /// that is someone else's.
    async fn admitted(&self) -> Result<Option<Revision>, Diagnostic> {
        require_helm(self.helm.cx).await?;
        let before = live::latest(self.helm, self.spec).await?;
        if let Some(obstacle) = before.as_ref().and_then(Revision::obstacle) {
            return Err(obstacle);
        }
        let Some(found) = before.as_ref().filter(|_| self.old.is_none()) else { return Ok(before) };
        let (cause, hint) = if !found.is_uninstalled() && found.status != "failed" {
            ("it already exists", "import it, or choose another `name`")
        } else if !self.spec.is_on("replace") {
            (
                "a failed or uninstalled release has that name",
                "set `replace`, or run `helm uninstall`",
            )
        } else {
            return Ok(before);
        };
        Err(Diagnostic::error(cause).with_hint(hint))
    }

    async fn call(&self, verb: &str, scratch: &Path) -> Result<Call, Diagnostic> {
        let Write { helm, spec, .. } = *self;
        let chart = helm.charts.checked(helm, spec).await?;
        chart.fetch_dependencies(helm, spec).await?;
        if spec.is_on("lint") && spec.is_on("dependencyUpdate") {
            chart.lint(helm, spec).await?;
        }
        // Server-side apply would fail on a hand edit, which the official provider reverts.
        let mut call = waiting(
            helm.on_release(&[verb, "--server-side=false", "--output=json"], spec).await?,
            spec,
            self.timeout,
        )
        .switch("--wait-for-jobs", spec.is_on("waitForJobs") && !spec.is_on("skipAwait"))
        .values(values::for_helm(spec.get("values")))
        .operand(chart.path(scratch)?)
        .consuming(scratch);
        let own = if verb == UPGRADE { UPGRADE_SWITCHES } else { INSTALL_SWITCHES };
        for (input, flag) in SWITCHES.into_iter().chain(own) {
            call = call.switch(flag, spec.is_on(input));
        }
        if verb == UPGRADE {
            // With neither flag, an upgrade with no values would keep the old ones.
            call = call.switch(
                if spec.reuses_values() { "--reuse-values" } else { "--reset-values" },
                true,
            );
            call = call.option("--history-max", &spec.number("maxHistory").to_string());
        } else {
            // In an update, the history of that name is this resource's own.
            call = call.switch("--replace", self.old.is_some());
        }
        if !spec.get("description").is_secret() {
            call = call.option("--description", spec.text("description"));
        }
        post_rendering(call, spec.text("postrender"), scratch).map_err(no_scratch)
    }

    /// The release, if this write added a revision to it.
    async fn left_behind(
        &self,
        before: Option<&Revision>,
        outcome: &Result<(), Diagnostic>,
    ) -> Result<Option<Live>, Diagnostic> {
        let lost_a_race = |problem: &Diagnostic| {
            ["cannot reuse a name", "release: already exists"]
                .iter()
                .any(|it| problem.message.contains(it))
        };
        if outcome.as_ref().is_err_and(lost_a_race) {
            return Ok(None);
        }
        match live::latest(self.helm, self.spec).await? {
            Some(after) if before.is_none_or(|before| before.revision != after.revision) => {
                after.load(self.helm, self.spec).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    fn object(&self, outputs: PropertyMap) -> RemoteObject {
        RemoteObject { id: Some(self.spec.id()), outputs, ..RemoteObject::default() }
    }

    fn partial(&self, outputs: PropertyMap, problem: Diagnostic) -> ProviderError {
        let object = RemoteObject { inputs: Some(self.spec.0.clone()), ..self.object(outputs) };
        unfinished(object, problem)
    }
}

fn waiting(call: Call, spec: Spec, custom: f64) -> Call {
    let seconds = match spec.number("timeout") {
        _ if custom > 0.0 => custom.ceil() as i64,
        0 => DEFAULT_TIMEOUT,
        seconds => seconds,
    };
    // Helm 3's rules for what is ready, which are those of the official provider.
    call.switch("--wait=legacy", spec.waits()).option("--timeout", &format!("{seconds}s"))
}

fn post_rendering(call: Call, program: &str, scratch: &Path) -> std::io::Result<Call> {
    if program.is_empty() {
        return Ok(call);
    }
    let plugins = scratch.join("plugins");
    fs_err::create_dir_all(plugins.join("postrender"))?;
    fs_err::write(plugins.join("postrender/plugin.yaml"), POST_RENDERER)?;
    let call = call.variable("HELM_PLUGINS", plugins).variable("PLUMB_POSTRENDER", program);
    Ok(call.option("--post-renderer", "postrender"))
}

pub(super) async fn uninstall(helm: &Helm<'_>, request: &DeleteRequest) -> Result<(), Diagnostic> {
    require_helm(helm.cx).await?;
    let address = read::address(helm, &request.id)?;
    let call = helm.on_release(&["uninstall"], Spec(&address)).await?;
    let mut printed = Vec::new();
    helm.cx.status("running helm uninstall");
    // `--ignore-not-found` would also ignore a refusal to list the releases.
    let call = waiting(call, Spec(&request.outputs), request.timeout);
    match call.follow(helm.cx, |line| printed.push(line)).await {
        Err(problem) if problem.message.ends_with(": release: not found") => return Ok(()),
        outcome => outcome?,
    }
    let kept: Vec<String> = printed.into_iter().filter(|line| line.starts_with('[')).collect();
    if !kept.is_empty() {
        helm.cx.warn(format!("helm kept these objects, as their policy asks: {}", kept.join(", ")));
    }
    Ok(())
}
