//! Which stack a command works on, and the creation of new ones.

use std::path::PathBuf;
use std::sync::Arc;

use plumb_store::{StackFilter, StackRef};

use crate::context::env;
use crate::error::{Error, Exit, Result};
use crate::prompt;
use crate::session::backend_url::without_password;
use crate::session::selection::Selection;
use crate::session::{Key, Session, Stack, StackFile};

/// The stack that a project gets without asking for one.
pub const FIRST_STACK: &str = "dev";

const ELSEWHERE: &str = "if it lives in another backend, `plumb login` to that; `plumb stack init` \
                         creates an empty stack here";

#[derive(clap::Args, Clone, Default)]
pub struct StackArg {
    /// The stack to use, in place of the selected one
    #[arg(short, long, global = true, value_name = "NAME")]
    pub stack: Option<String>,
}

impl StackArg {
    pub fn name(&self) -> Option<&str> {
        self.stack.as_deref().filter(|name| !name.is_empty())
    }

    /// For a command that takes the stack's name either as an argument or with `--stack`.
    pub fn or_argument(&self, argument: Option<String>) -> Result<StackArg> {
        match (argument, self.name()) {
            (Some(_), Some(_)) => Err(Error::new(
                "only one of --stack or argument stack name may be specified, not both",
            )),
            // An unset shell variable must not come to mean the selected stack.
            (Some(name), None) if name.is_empty() => {
                Err(Error::new("stack name must not be empty"))
            }
            (Some(name), None) => Ok(StackArg { stack: Some(name) }),
            (None, _) => Ok(self.clone()),
        }
    }
}

/// What to do in a project that has no stack at all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    Fail,
    /// Ask whether to create the first one.
    Offer,
    Create,
}

impl Session {
    /// The stack that `--stack`, `PULUMI_STACK` or the last `stack select` names.
    pub async fn stack(self: &Arc<Self>, arg: &StackArg, missing: IfMissing) -> Result<Stack> {
        self.stack_with_file(arg, None, missing).await
    }

    /// The same, for a command that takes `--config-file`.
    pub async fn stack_with_file(
        self: &Arc<Self>,
        arg: &StackArg,
        config_file: Option<PathBuf>,
        missing: IfMissing,
    ) -> Result<Stack> {
        if let Some(name) = arg.name().map(String::from).or_else(|| env("PULUMI_STACK")) {
            return Ok(Stack { config_file, ..self.existing_stack(&name).await? });
        }
        let selected = self.selection()?.on(self.url.as_str()).map(String::from);
        let name = match selected.as_deref().map(|name| self.parse_name(name)) {
            Some(Ok(name)) if self.backend.exists(&name).await? => name,
            _ => return self.unselected(selected, config_file, missing).await,
        };
        Ok(Stack { config_file, ..self.handle(name) })
    }

    /// Never creates one: a stack that this backend lacks may well live in another.
    pub async fn existing_stack(self: &Arc<Self>, name: &str) -> Result<Stack> {
        let parsed = self.parse_name(name)?;
        if !self.backend.exists(&parsed).await? {
            let error = self.not_found(name, None);
            return Err(match self.nearest_stack(&parsed).await {
                Some(near) => error.with_hint(format!("did you mean `{near}`?\n{ELSEWHERE}")),
                None => error,
            });
        }
        Ok(self.handle(parsed))
    }

    async fn nearest_stack(&self, missing: &StackRef) -> Option<String> {
        let filter =
            StackFilter { project: Some(missing.project().to_owned()), ..Default::default() };
        let stacks = self.backend.list(&filter).await.ok()?;
        let near = plumb_diag::nearest(missing.name(), stacks.iter().map(StackRef::name))?;
        stacks.iter().find(|stack| stack.name() == near).map(|stack| self.label(stack))
    }

    /// A stack that may not exist yet.
    pub fn handle(self: &Arc<Self>, name: StackRef) -> Stack {
        Stack { session: Arc::clone(self), name, config_file: None }
    }

    /// The current stack's name, whether or not it exists.
    pub fn selected(&self) -> Result<Option<StackRef>> {
        let mut name = env("PULUMI_STACK");
        if name.is_none() && self.project.is_some() {
            name = self.selection()?.on(self.url.as_str()).map(String::from);
        }
        Ok(name.and_then(|name| self.parse_name(&name).ok()))
    }

    pub fn select(&self, stack: &StackRef) -> Result {
        self.selection()?.set(self.url.as_str(), stack.qualified())
    }

    /// Returns whether a stack was selected.
    pub fn unselect(&self) -> Result<bool> {
        let selection = self.selection()?;
        if selection.on(self.url.as_str()).is_none() {
            return Ok(false);
        }
        selection.clear(self.url.as_str()).map(|()| true)
    }

    /// Clears the selection if it is this stack, which is gone.
    pub(super) fn forget(&self, stack: &StackRef) -> Result {
        if self.project.is_none() {
            return Ok(());
        }
        let selected = self.selection()?.on(self.url.as_str()).map(|name| self.parse_name(name));
        if selected.is_some_and(|name| name.is_ok_and(|name| name == *stack)) {
            self.unselect()?;
        }
        Ok(())
    }

    fn selection(&self) -> Result<Selection> {
        Selection::read(&self.context, self.project()?)
    }

    pub async fn project_stacks(&self) -> Result<Vec<StackRef>> {
        let project = Some(self.project()?.name().to_owned());
        Ok(self.backend.list(&StackFilter { project, ..Default::default() }).await?)
    }

    async fn unselected(
        self: &Arc<Self>,
        selected: Option<String>,
        config_file: Option<PathBuf>,
        missing: IfMissing,
    ) -> Result<Stack> {
        let stacks = self.project_stacks().await?;
        if stacks.is_empty() {
            let stack = Stack { config_file, ..self.handle(self.parse_name(FIRST_STACK)?) };
            self.refuse_twin(&stack, selected.as_deref())?;
            return self.create_first(stack, missing).await;
        }
        if !self.context.interactive() {
            return Err(selected.map_or_else(none_selected, |name| self.not_found(&name, None)));
        }
        let labels: Vec<_> = stacks.iter().map(|stack| self.label(stack)).collect();
        let chosen = prompt::select(&self.context, "Which stack?", &labels, 0)?;
        Ok(Stack { config_file, ..self.handle(stacks[chosen].clone()) })
    }

    /// Fails on any sign that the project has a stack in some other backend.
    fn refuse_twin(&self, first: &Stack, selected: Option<&str>) -> Result {
        let given_file = first.config_file.clone().filter(|path| path.exists());
        let given_file = given_file.map(|path| (FIRST_STACK.to_owned(), path));
        if let Some((name, path)) =
            self.project()?.stack_files()?.into_iter().chain(given_file).next()
        {
            let sign = format!("{} is there", self.context.relative(&path));
            return Err(self.not_found(&name, Some(sign)));
        }
        // The first stack is selected before it is created, so that alone is no sign.
        if let Some(name) = selected.filter(|name| *name != first.name.qualified()) {
            return Err(self.not_found(name, Some("it is the selected stack".into())));
        }
        match self.selection()?.elsewhere(self.url.as_str()) {
            Some((name, url)) if self.url.is_default() => {
                let sign = format!("it is selected on {}", without_password(url));
                Err(self.not_found(name, Some(sign)))
            }
            _ => Ok(()),
        }
    }

    async fn create_first(&self, stack: Stack, missing: IfMissing) -> Result<Stack> {
        let question =
            format!("This project has no stack in {}. Create `{FIRST_STACK}`?", self.url);
        let accepted = match missing {
            IfMissing::Create => true,
            IfMissing::Offer if self.context.interactive() => {
                prompt::select(&self.context, &question, &["yes", "no"], 0)? == 0
            }
            _ => false,
        };
        if !accepted {
            return Err(none_selected().with_hint(format!(
                "this project has no stack in {}; `plumb stack init` or `plumb up --yes` creates one",
                self.url.described()
            )));
        }
        let mut file = stack.file()?;
        let key = stack.first_key(Some(&file)).await?;
        // Selected first, so that the run after a kill finds what this one made.
        self.select(&stack.name)?;
        stack.create(&key, Some(&mut file)).await?;
        Ok(stack)
    }

    fn not_found(&self, name: &str, sign: Option<String>) -> Error {
        let though = sign.map(|sign| format!(", though {sign}")).unwrap_or_default();
        let backend = self.url.described();
        Error::new(format!("no stack named '{name}' found in the backend {backend}{though}"))
            .with_hint(ELSEWHERE)
            .with_exit(Exit::StackNotFound)
    }
}

impl Stack {
    /// The key for a stack that is about to be created: that of its file, or a new one.
    pub async fn first_key(&self, file: Option<&StackFile>) -> Result<Key> {
        let keys = &self.session.keys;
        match (file, file.map(StackFile::provider).transpose()?.flatten()) {
            (_, Some(provider)) => keys.open(&provider).await,
            (Some(file), None) if file.is_encrypted() => Err(self.lost_salt(file)),
            (_, None) => keys.create_for(file).await,
        }
    }

    /// The state comes before the file, since a file with no state is the sign of a stack that
    /// lives elsewhere. Whatever a kill leaves undone, the next update does.
    pub async fn create(&self, key: &Key, file: Option<&mut StackFile>) -> Result {
        self.session.context.report_all(
            &self.session.backend.create(&self.name, Some(key.manager.provider())).await?,
        );
        if let Some(file) = file {
            if file.provider()?.is_none() {
                file.set_key(key)?;
            }
            file.save()?;
        }
        self.session.context.note(format!("Created stack '{}'", self.label()));
        Ok(())
    }
}

fn none_selected() -> Error {
    Error::new("no stack selected")
        .with_hint("choose one with `plumb stack select`, or name one with --stack")
}
