//! A whole run: starts the provider, builds the cases in order, and removes them in reverse.

use std::path::PathBuf;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::PackageSpec;
use plumb_ports::{Launcher, Provider};
use plumb_schema::ResourceSchema;
use plumb_value::{PropertyMap, TypeToken, Urn, Value};
use tokio_util::sync::CancellationToken;

use crate::client::{Client, Setup, Subject};
use crate::secrets::{self, Secrets};
use crate::template::Bindings;
use crate::trial::{Bench, Trial};
use crate::{Examples, Report, types};

/// Tests one provider. It creates real objects, and deletes them again.
pub struct Harness<'a> {
    launcher: &'a dyn Launcher,
    package: &'a PackageSpec,
    folder: PathBuf,
    cancel: CancellationToken,
    abandon: CancellationToken,
    progress: Box<dyn Fn(&str) + Send + Sync + 'a>,
    secret_observer: Box<dyn Fn(&Value) + Send + Sync + 'a>,
}

impl<'a> Harness<'a> {
    /// The package is launched twice, and again after a crash or a cancellation.
    pub fn new(launcher: &'a dyn Launcher, package: &'a PackageSpec) -> Self {
        Harness {
            launcher,
            package,
            folder: PathBuf::from("."),
            cancel: CancellationToken::new(),
            abandon: CancellationToken::new(),
            progress: Box::new(|_| {}),
            secret_observer: Box::new(|_| {}),
        }
    }

    /// Where the file's commands run.
    #[must_use]
    pub fn in_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = folder.into();
        self
    }

    /// `cancel` ends the checks and cleans up. `abandon` ends the run at once, with a report of
    /// what is left. Use these in place of dropping the run, which does neither.
    #[must_use]
    pub fn stopped_by(mut self, cancel: CancellationToken, abandon: CancellationToken) -> Self {
        (self.cancel, self.abandon) = (cancel, abandon);
        self
    }

    /// Gets a line, with secrets masked, for each step. Those of creates and deletes have the ID.
    #[must_use]
    pub fn with_progress(mut self, progress: impl Fn(&str) + Send + Sync + 'a) -> Self {
        self.progress = Box::new(progress);
        self
    }

    /// Gets each value that holds a secret, for a caller with logs of its own to mask.
    #[must_use]
    pub fn with_secret_observer(mut self, observer: impl Fn(&Value) + Send + Sync + 'a) -> Self {
        self.secret_observer = Box::new(observer);
        self
    }

    /// Fails if the provider does not start or the examples do not fit it. Nothing has been
    /// created then; all later trouble is in the report.
    pub async fn run(&self, examples: &Examples) -> Result<Report, Diagnostics> {
        let secrets = Secrets::new(&*self.secret_observer);
        let result = self.start_and_test(examples, &secrets).await;
        result
            .map_err(|faults| faults.into_iter().map(|one| secrets.mask_diagnostic(one)).collect())
    }

    async fn start_and_test(
        &self,
        examples: &Examples,
        secrets: &Secrets<'_>,
    ) -> Result<Report, Diagnostics> {
        examples.secrets.iter().for_each(|secret| secrets.learn_value(secret));
        let run = hex::encode(&random()?[..4]);
        let first =
            self.unless_cancelled(self.launcher.launch(self.package, &secrets.log)).await??;
        let prepared = self.unless_cancelled(self.prepare(&*first, examples, secrets, &run)).await;
        let (setup, subjects) = match prepared.and_then(|prepared| prepared) {
            Ok(prepared) => prepared,
            Err(faults) => {
                first.shutdown().await;
                return Err(faults);
            }
        };
        let bench = Bench {
            examples,
            provider: Client::new(&setup),
            stranger: Client::new(&setup),
            secrets,
            run: &run,
            folder: &self.folder,
            cancel: &self.cancel,
            progress: &*self.progress,
        };
        let result = match self.unless_cancelled(bench.provider.adopt(first)).await {
            Ok(Ok(_)) => Ok(self.test(&bench, subjects).await),
            Ok(Err(error)) => Err(locate_settings(error.diagnostics, examples)),
            Err(cancelled) => Err(cancelled),
        };
        let shutdown = async { tokio::join!(bench.provider.shutdown(), bench.stranger.shutdown()) };
        self.abandon.run_until_cancelled(shutdown).await;
        result
    }

    async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T, Diagnostics> {
        let done = self.cancel.run_until_cancelled(work).await;
        done.ok_or_else(|| Diagnostic::error("interrupted before anything was created").into())
    }

    async fn prepare<'s>(
        &'s self,
        provider: &dyn Provider,
        examples: &Examples,
        secrets: &'s Secrets<'s>,
        run: &str,
    ) -> Result<(Setup<'s>, Vec<Subject>), Diagnostics> {
        let schema = provider.schema().await?;
        let own = schema.provider().map_err(Diagnostic::error)?;
        let types = types::bind(examples, &*schema, &own)?;
        let mut config = PropertyMap::new();
        for field in &examples.config {
            let value = field.value.evaluate(&Bindings { run, output: &|_| None })?;
            config.insert(field.name.clone(), value);
        }
        secrets::mark(&mut config, &own.inputs, &*schema);
        secrets.learn(&config);
        if let Some(version) = self.package.package_version() {
            config.entry("version".to_owned()).or_insert(version.to_string().into());
        }
        let urn = |token: &str, name: &str| Urn::new(run, "conformance", None, token, name);
        let subject = |(schema, name): (Arc<ResourceSchema>, &String)| {
            Ok(Subject { urn: urn(&schema.token, name), seed: random()?, schema })
        };
        let names = examples.cases.iter().map(|case| &case.name);
        let subjects = types.into_iter().zip(names).map(subject).collect::<Result<_, Diagnostic>>();
        let setup = Setup {
            launcher: self.launcher,
            package: self.package,
            urn: urn(TypeToken::provider_of(schema.name()).as_str(), "tested"),
            config: Arc::new(config),
            schema,
            secrets,
        };
        Ok((setup, subjects?))
    }

    async fn test(&self, bench: &Bench<'_>, subjects: Vec<Subject>) -> Report {
        let cases = bench.examples.cases.iter().zip(subjects);
        let mut trials: Vec<_> =
            cases.map(|(case, subject)| Trial::new(bench, case, subject)).collect();
        let pass_on_cancellation = async {
            self.cancel.cancelled().await;
            tokio::join!(bench.provider.cancel(), bench.stranger.cancel());
            std::future::pending::<()>().await;
        };
        tokio::select! {
            biased;
            () = self.abandon.cancelled() => {}
            () = pass_on_cancellation => {}
            () = self.build_and_remove(&mut trials) => {}
        }
        Report::new(
            trials.iter().map(Trial::report).collect(),
            trials.iter().rev().flat_map(Trial::leftovers).collect(),
            bench.secrets.messages(),
            self.cancel.is_cancelled() || self.abandon.is_cancelled(),
        )
    }

    async fn build_and_remove(&self, trials: &mut [Trial<'_>]) {
        for index in (0..trials.len()).take_while(|_| !self.cancel.is_cancelled()) {
            let (earlier, rest) = trials.split_at_mut(index);
            rest[0].build(earlier).await;
        }
        for trial in trials.iter_mut().rev() {
            if !self.cancel.is_cancelled() {
                trial.remove().await;
            }
            trial.clean_up().await;
        }
    }
}

/// Points a provider's complaints about its configuration at the file.
fn locate_settings(faults: Diagnostics, examples: &Examples) -> Diagnostics {
    let locate = |fault: Diagnostic| {
        let name = fault.path.as_ref().and_then(|path| path.root_key());
        match examples.config.iter().find(|field| Some(field.name.as_str()) == name) {
            Some(field) => fault.at(field.span.clone()),
            None => fault,
        }
    };
    faults.into_iter().map(locate).collect()
}

fn random() -> Result<[u8; 32], Diagnostic> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|_| Diagnostic::error("the system gave no random bytes"))?;
    Ok(bytes)
}
