//! The package for each provider that a state names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use plumb_diag::{Diagnostic, Diagnostics, SourceFile};
use plumb_host_tf::TerraformLauncher;
use plumb_limits::Limit;
use plumb_model::{PackageDeclaration, PackageSpec, TERRAFORM_PLUGIN};
use plumb_ports::{Launcher, Log};
use plumb_tf_registry::{Address, BINARY_PREFIX, locked_by_terraform};
use plumb_tf_state::State;
use plumb_value::Segment;
use plumb_yaml::{Data, Document};

use crate::commands::plugin::is_path;
use crate::error::Result;
use crate::files::{self, Readers};
use crate::session::ProjectFile;
use crate::undo::Undo;

pub struct Packages {
    /// By the provider's address in the state.
    pub specs: BTreeMap<String, PackageSpec>,
    /// Those that the project does not have yet.
    added: Vec<PackageDeclaration>,
}

impl Packages {
    /// A state has no versions. They are the project's, or else those of the Terraform lock file
    /// beside the state or in the working folder, or else the newest.
    pub async fn resolve(
        launcher: &TerraformLauncher,
        log: &Log,
        project: &ProjectFile,
        state: &State,
        file: &Path,
    ) -> Result<Packages> {
        let locked = match locked_by_terraform(&file.with_file_name(""))? {
            None => locked_by_terraform(Path::new(""))?.unwrap_or_default(),
            Some(locked) => locked,
        };
        let mut packages = Packages { specs: BTreeMap::new(), added: Vec::new() };
        let mut problems = Diagnostics::default();
        for source in state.providers.iter().map(|it| &it.source).collect::<BTreeSet<_>>() {
            let version = locked.get(source);
            match packages.resolve_one(launcher, log, project, source, version).await {
                Ok(spec) => drop(packages.specs.insert(source.clone(), spec)),
                Err(problem) => problems.push(problem),
            }
        }
        if problems.is_empty() { Ok(packages) } else { Err(problems.into()) }
    }

    async fn resolve_one(
        &mut self,
        launcher: &TerraformLauncher,
        log: &Log,
        project: &ProjectFile,
        source: &str,
        version: Option<&String>,
    ) -> std::result::Result<PackageSpec, Diagnostic> {
        let address = Address::parse(source)?;
        let mut known = project.settings.packages.iter().chain(&self.added);
        if let Some(declared) = known.clone().find(|declared| provides(declared, &address)) {
            return launcher.resolve(declared, log).await;
        }
        let is_taken =
            ["host", "pulumi"].contains(&&*address.name) || known.any(|it| it.name == address.name);
        let name = if is_taken {
            format!("{}-{}", address.namespace, address.name)
        } else {
            address.name.clone()
        };
        let declare = |version: Option<String>| {
            let renaming =
                ["--provider-name".to_owned(), name.clone()].into_iter().filter(|_| is_taken);
            let parameters =
                [address.shortest()].into_iter().chain(version).chain(renaming).collect();
            let (name, source) = (name.clone(), TERRAFORM_PLUGIN.into());
            PackageDeclaration { name, source, parameters, ..PackageDeclaration::default() }
        };
        let spec = launcher.resolve(&declare(version.cloned()), log).await.map_err(|mut problem| {
            if version.is_some() {
                problem.message += "\n.terraform.lock.hcl names this version; one in the project's `packages` would win";
            }
            problem
        })?;
        self.added.push(declare(spec.package_version().map(ToString::to_string)));
        Ok(spec)
    }

    /// Adds to the project's `packages`, and leaves the rest of its file as it is.
    pub fn declare(&self, project: &ProjectFile, undo: &mut Undo<'_>) -> Result {
        if self.added.is_empty() {
            return Ok(());
        }
        let name = project.path.display().to_string();
        let decoded = plumb_diag::decode(&name, Limit::SETTINGS.read(&project.path)?)?;
        let mut document = Document::parse(&SourceFile::new(name, decoded.text))?;
        for PackageDeclaration { name, source, parameters, .. } in &self.added {
            let parameters = Data::List(parameters.iter().cloned().map(Data::String).collect());
            let entry = Data::map([("source", source.as_str().into()), ("parameters", parameters)]);
            document.set(&[Segment::Key("packages".into()), Segment::Key(name.clone())], &entry)?;
        }
        undo.watch(&project.path)?;
        files::replace(
            &project.path,
            &decoded.encoding.encode(document.file().text()),
            Readers::Anyone,
        )
    }
}

/// The two public registries count as one, since a state may have been with either tool.
fn provides(declared: &PackageDeclaration, address: &Address) -> bool {
    let names_it = |parameter: &String| {
        let binary = parameter.rsplit('/').next().and_then(|file| file.strip_prefix(BINARY_PREFIX));
        match binary.filter(|_| is_path(parameter)) {
            Some(binary) => binary.split(['_', '.']).next() == Some(&address.name),
            None => Address::parse(parameter).is_ok_and(|other| other.is_same_provider(address)),
        }
    };
    declared.source == TERRAFORM_PLUGIN && declared.parameters.first().is_some_and(names_it)
}
