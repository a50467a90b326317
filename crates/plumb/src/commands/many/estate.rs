//! The stacks of one name under the working folder, and their order.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_store::StackRef;

use super::references::{self, Reference};
use super::{Verb, order, scan};
use crate::context::{Context, env};
use crate::error::{Error, Exit, Result};
use crate::session::{FIRST_STACK, ProjectFile, Session};

/// How many requests the survey has under way at once.
const READS_AT_ONCE: usize = 8;

pub struct Estate {
    /// The name of every stack.
    pub name: String,
    pub members: Vec<Member>,
    /// The projects that have no stack of this name, with their folders.
    pub left_out: Vec<(String, String)>,
    /// Indexes of members. Each comes after all that it refers to.
    pub layers: Vec<Vec<usize>>,
}

pub struct Member {
    pub stack: StackRef,
    pub folder: PathBuf,
    /// The folder from the working one.
    pub shown: String,
    /// Its project has no stack yet, and `up` creates the first.
    pub is_first: bool,
    /// The members that it refers to, each with how that is known.
    pub upstream: BTreeMap<usize, String>,
}

/// A project, and the stacks that its backend has.
struct Found {
    session: Arc<Session>,
    stacks: Vec<StackRef>,
}

impl Estate {
    pub async fn survey(context: &Context, name: Option<&str>, verb: Verb) -> Result<Estate> {
        let root = context.cwd()?;
        let found = open_projects(context, &root).await?;
        let given = name.filter(|name| !name.is_empty()).map(String::from);
        let given = given.or_else(|| env("PULUMI_STACK"));
        let may_create = given.is_none() && matches!(verb, Verb::Up | Verb::Preview);
        let name = given.map_or_else(|| selected_name(&found), |name| short_name(&name))?;

        let mut estate =
            Estate { name, members: Vec::new(), left_out: Vec::new(), layers: Vec::new() };
        let mut included = Vec::new();
        for project in &found {
            if estate.admit(project, &root, may_create)? {
                included.push(project);
            }
        }
        if included.is_empty() {
            let backend = found[0].session.url.described();
            let message =
                format!("no stack named '{}' found in the backend {backend}", estate.name);
            let known = found.iter().flat_map(|project| &project.stacks).map(StackRef::name);
            let problem = Diagnostic::error(message)
                .with_hint("no project under this folder has one; `plumb stack init` creates it")
                .suggesting(&estate.name, known);
            return Err(Error::from(problem).with_exit(Exit::StackNotFound));
        }
        estate.refuse_twins()?;
        let projects = found.iter().filter_map(|project| project.session.project_name()).collect();
        let references = stream::iter(included.iter().zip(&estate.members))
            .map(|(project, member)| {
                let exists = project.stacks.contains(&member.stack);
                references::of(project.session.handle(member.stack.clone()), exists, &projects)
            })
            .buffered(READS_AT_ONCE);
        let references: Vec<_> = references.try_collect().await?;
        estate.arrange(&references, verb)?;
        Ok(estate)
    }

    /// A stack file with no stack makes a member all the same: its run says what is wrong.
    fn admit(&mut self, found: &Found, root: &Path, may_create: bool) -> Result<bool> {
        let project = found.session.project()?;
        let stack = StackRef::new(project.name(), &self.name)?;
        let below = project.dir.strip_prefix(root).unwrap_or(&project.dir).display().to_string();
        let shown = if below.is_empty() { ".".into() } else { below };
        let has_file = project.stack_file_path(&self.name).exists();
        let is_first = may_create && self.name == FIRST_STACK && found.stacks.is_empty();
        let belongs = is_first || has_file || found.stacks.contains(&stack);
        if belongs {
            let (folder, upstream) = (project.dir.clone(), BTreeMap::new());
            self.members.push(Member { stack, folder, shown, is_first, upstream });
        } else {
            self.left_out.push((project.name().into(), shown));
        }
        Ok(belongs)
    }

    /// Two programs on one stack would each delete the other's resources.
    fn refuse_twins(&self) -> Result {
        let mut folders = BTreeMap::new();
        for Member { stack, shown, .. } in &self.members {
            if let Some(other) = folders.insert(stack.project(), shown) {
                let name = stack.project();
                return Err(Error::new(format!(
                    "{other} and {shown} are both the project `{name}`"
                ))
                .with_hint("rename one, or run this in a folder that holds only one of them"));
            }
        }
        Ok(())
    }

    /// When a reference has just been turned round, the program and the state make a cycle between
    /// them. Then an update follows the programs, and a destroy the states.
    fn arrange(&mut self, references: &[Vec<Reference>], verb: Verb) -> Result {
        self.link(references, |_| true);
        if order::layers(&self.edges()).is_err() {
            self.link(references, |reference| reference.binds(verb));
        }
        self.layers = order::layers(&self.edges()).map_err(|cycle| self.cycle(&cycle))?;
        Ok(())
    }

    fn link(&mut self, references: &[Vec<Reference>], counts: impl Fn(&Reference) -> bool) {
        let stacks = self.members.iter().map(|member| member.stack.clone());
        let indexes: BTreeMap<_, _> = stacks.zip(0..).collect();
        for (member, references) in self.members.iter_mut().zip(references) {
            member.upstream.clear();
            for reference in references.iter().filter(|reference| counts(reference)) {
                if let Some(&index) = indexes.get(&reference.to)
                    && reference.to != member.stack
                {
                    member.upstream.entry(index).or_insert_with(|| reference.source.clone());
                }
            }
        }
    }

    pub fn edges(&self) -> Vec<Vec<usize>> {
        self.members.iter().map(|member| member.upstream.keys().copied().collect()).collect()
    }

    pub fn project(&self, index: usize) -> &str {
        self.members[index].stack.project()
    }

    fn cycle(&self, cycle: &[usize]) -> Error {
        let names: Vec<_> = cycle.iter().map(|index| self.project(*index)).collect();
        let mut message = format!("the stack references form a cycle: {}", names.join(" -> "));
        for pair in cycle.windows(2) {
            let (from, to) = (self.project(pair[0]), self.project(pair[1]));
            let source = &self.members[pair[0]].upstream[&pair[1]];
            message += &format!("\n  {from} refers to {to}: {source}");
        }
        Error::new(message).with_hint(
            "remove one of them; if one is not real, list that project's true ones under \
             `plumb.dependsOn` in its Pulumi.yaml",
        )
    }
}

/// At least one. Reports the faults of all project files at once.
async fn open_projects(context: &Context, root: &Path) -> Result<Vec<Found>> {
    let (mut projects, mut faults) = (Vec::new(), Diagnostics::default());
    for folder in scan::folders(root)? {
        match ProjectFile::in_folder(context, &folder) {
            Ok(project) => projects.extend(project),
            Err(error) => faults.extend(error.diagnostics),
        }
    }
    if projects.is_empty() && faults.is_empty() {
        let message = format!("no Pulumi.yaml project file found in or under {}", root.display());
        faults.push(Diagnostic::error(message));
    }
    if !faults.is_empty() {
        return Err(faults.into());
    }
    let found = Session::open_each(context, projects)
        .await?
        .into_iter()
        .map(async |session| Ok(Found { stacks: session.project_stacks().await?, session }));
    stream::iter(found).buffered(READS_AT_ONCE).try_collect().await
}

fn short_name(name: &str) -> Result<String> {
    if name.split('/').count() > 2 {
        return Err(Error::new(format!("`{name}` is the stack of one project, not for --all"))
            .with_hint("give the last part of the name alone"));
    }
    Ok(StackRef::parse(name, Some("any"))?.name().to_owned())
}

/// The name on which the projects' selections agree.
fn selected_name(found: &[Found]) -> Result<String> {
    let mut names = BTreeSet::new();
    for project in found {
        names.extend(project.session.selected()?.map(|stack| stack.name().to_owned()));
    }
    if names.is_empty() && found.iter().all(|project| project.stacks.is_empty()) {
        return Ok(FIRST_STACK.into());
    }
    let message = match Vec::from_iter(names).as_slice() {
        [name] => return Ok(name.clone()),
        [] => "no stack selected".into(),
        names => format!("the projects have different stacks selected: {}", names.join(", ")),
    };
    Err(Error::new(message).with_hint("name the stack with --stack"))
}
