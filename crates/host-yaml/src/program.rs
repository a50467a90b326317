use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_lang_yaml::{Evaluation, Linked, Surroundings, Template};
use plumb_model::{PackageSpec, Settings};
use plumb_ports::{LogMessage, Program, RunContext};
use plumb_project::Project;
use plumb_yaml::Node;
use tokio::sync::Mutex;

use crate::compiler::Compiler;
use crate::driver::drive;
use crate::{declarations, load};

/// What self-managed backends call their one organization.
const ORGANIZATION: &str = "organization";

/// A project's YAML program. One instance serves both runs of an `up`: it checks once, and gives
/// each warning once.
pub struct YamlProgram {
    origin: Origin,
    directory: PathBuf,
    surroundings: Surroundings,
    load_warnings: Diagnostics,
    checked: Mutex<Option<Arc<Linked>>>,
    warned: Mutex<BTreeSet<String>>,
}

enum Origin {
    File(Arc<Template>),
    /// With the project file's tree.
    Compiler(Compiler, Node),
}

impl YamlProgram {
    /// Reads the program of the project in the absolute folder `root`. This needs no stack, and
    /// fails for a file that cannot be read as a program; other faults wait for the check.
    pub fn load(project: &Project, root: &Path) -> Result<YamlProgram, Diagnostics> {
        let directory = load::directory(project, root)?;
        let mut load_warnings = Diagnostics::default();
        let compiler =
            project.runtime.as_ref().map(|runtime| Compiler::of(runtime, &mut load_warnings));
        let origin = match compiler.transpose()?.flatten() {
            Some(compiler) => Origin::Compiler(compiler, project.tree.clone()),
            None => {
                let main = load::main_file(project, root, &directory)?;
                Origin::File(Arc::new(Template::parse(&project.tree, main.as_ref())?))
            }
        };
        let surroundings = Surroundings {
            organization: ORGANIZATION.into(),
            directory: directory.display().to_string(),
            root_directory: root.display().to_string(),
            packages: declarations::find(project, root, &directory)?,
        };
        let (checked, warned) = Default::default();
        Ok(YamlProgram { origin, directory, surroundings, load_warnings, checked, warned })
    }

    /// The folder where the program's relative paths start.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The plugins that the program names, found without a stack, a provider or the project's
    /// `packages`. `None` if only its compiler could tell.
    pub fn required_packages(&self) -> Option<Vec<PackageSpec>> {
        Some(self.linked(Arc::default())?.packages())
    }

    /// The program as it reads under these settings, to look things up in. `None` if only its
    /// compiler could tell.
    pub fn linked(&self, settings: Arc<Settings>) -> Option<Linked> {
        let Origin::File(template) = &self.origin else { return None };
        Some(Linked::new(template.clone(), settings, &self.surroundings))
    }

    async fn checked(&self, context: &RunContext) -> Result<Arc<Linked>, Diagnostics> {
        let mut checked = self.checked.lock().await;
        if let Some(linked) = checked.as_ref().filter(|linked| linked.suits(&context.settings)) {
            return Ok(linked.clone());
        }
        let mut problems = self.load_warnings.clone();
        let template = self.template(context, &mut problems).await?;
        let mut linked = Linked::new(template, context.settings.clone(), &self.surroundings);
        let packages = linked.packages();
        let schemas =
            join_all(packages.iter().map(|package| context.schemas.schema(package))).await;
        linked.bind(packages.into_iter().zip(schemas));
        let (found, passed) =
            drive(Evaluation::check(&linked), &context.monitor, &self.directory).await;
        problems.extend(found);
        self.conclude(problems, passed, context).await?;
        Ok(checked.insert(Arc::new(linked)).clone())
    }

    async fn template(
        &self,
        context: &RunContext,
        warnings: &mut Diagnostics,
    ) -> Result<Arc<Template>, Diagnostics> {
        let (compiler, project) = match &self.origin {
            Origin::File(template) => return Ok(template.clone()),
            Origin::Compiler(compiler, project) => (compiler, project),
        };
        // The compiler gets the secrets, and may print them.
        let secrets = context.settings.config.values().filter(|value| value.contains_secrets());
        secrets.for_each(|value| context.log.send(LogMessage::Secret(value.clone())));
        let program = compiler.run(&context.settings, &self.surroundings, warnings).await?;
        program.span().file().conceal(vec![program.span().file().span(0..usize::MAX).range()]);
        Ok(Arc::new(Template::parse(project, Some(&program))?))
    }

    /// Sends the warnings that are new to the log, and fails with the errors.
    async fn conclude(
        &self,
        problems: Diagnostics,
        succeeded: bool,
        context: &RunContext,
    ) -> Result<(), Diagnostics> {
        let (errors, warnings): (Vec<_>, Vec<_>) =
            problems.into_iter().partition(Diagnostic::is_error);
        let mut warned = self.warned.lock().await;
        for warning in warnings.into_iter().filter(|warning| warned.insert(warning.to_string())) {
            context.log.report(warning);
        }
        if succeeded { Ok(()) } else { Err(Diagnostics(errors)) }
    }
}

#[async_trait]
impl Program for YamlProgram {
    async fn check(&self, context: &RunContext) -> Result<(), Diagnostics> {
        self.checked(context).await.map(drop)
    }

    async fn run(&self, context: &RunContext) -> Result<(), Diagnostics> {
        let linked = self.checked(context).await?;
        let (problems, succeeded) =
            drive(Evaluation::run(&linked), &context.monitor, &self.directory).await;
        self.conclude(problems, succeeded, context).await
    }
}
