//! What every command stands on: the project, the backend, a stack and its key.

mod backend_url;
mod choose;
mod credentials;
mod each;
mod keys;
mod passphrase;
mod project_file;
mod remote;
mod selection;
mod stack;
mod stack_file;

use std::sync::Arc;

use plumb_store::{Backend, Compression, ErrorKind, Options, StackRef, StoreError};

pub use self::backend_url::{BackendUrl, LOCAL_URL};
pub use self::choose::{FIRST_STACK, IfMissing, StackArg};
pub use self::credentials::Credentials;
pub use self::keys::{Key, Keys};
pub use self::project_file::{EXTENSIONS, ProjectFile, source};
pub use self::remote::{environment, legacy_stacks};
pub use self::stack::Stack;
pub use self::stack_file::StackFile;
use crate::context::{Context, env_flag};
use crate::error::{Error, Exit, Result};

pub struct Session {
    pub context: Context,
    pub backend: Backend,
    pub url: BackendUrl,
    pub keys: Keys,
    project: Option<ProjectFile>,
}

impl Session {
    /// Works outside a project too, where stacks need their full names.
    pub async fn open(context: &Context) -> Result<Arc<Self>> {
        let project = ProjectFile::find(context)?;
        let url = BackendUrl::resolve(context, project.as_ref())?;
        let backend = open_backend(context, &url).await?;
        let keys = Keys::new(context, url.is_local());
        Ok(Arc::new(Session { context: context.clone(), backend, url, keys, project }))
    }

    pub fn project(&self) -> Result<&ProjectFile> {
        self.project.as_ref().ok_or_else(|| ProjectFile::missing(&self.context))
    }

    /// Frees the tree of a YAML program that has been read, unless the session is shared by now.
    pub fn fold_resources(session: &mut Arc<Self>) {
        if let Some(project) = Arc::get_mut(session).and_then(|session| session.project.as_mut()) {
            project.settings.tree = project.settings.tree.folded("resources");
        }
    }

    pub fn project_name(&self) -> Option<&str> {
        self.project.as_ref().map(ProjectFile::name)
    }

    /// Whether the stack is one of the current project's.
    pub fn owns(&self, stack: &StackRef) -> bool {
        self.project_name() == Some(stack.project())
    }

    pub fn parse_name(&self, name: &str) -> Result<StackRef> {
        Ok(StackRef::parse(name, self.project_name())?)
    }

    /// A stack's name for the user: the short one within its project.
    pub fn label(&self, stack: &StackRef) -> String {
        if self.owns(stack) && !self.context.globals.fully_qualify_stack_names {
            return stack.name().to_owned();
        }
        stack.qualified()
    }
}

pub async fn open_backend(context: &Context, url: &BackendUrl) -> Result<Backend> {
    url.refuse_cloud()?;
    tracing::info!(url = %url, "opening the backend");
    let backend = remote::open(context, url).await?;
    context.report_all(backend.warnings());
    Ok(backend)
}

fn backend_options(context: &Context, url: &BackendUrl) -> Result<Options> {
    Ok(Options {
        home: context.user_home().ok(),
        working_dir: context.cwd()?,
        create: url.is_default(),
        compression: compression()?,
        retain_checkpoints: backend_flag("RETAIN_CHECKPOINTS", "PULUMI_"),
        disable_backups: backend_flag("DISABLE_CHECKPOINT_BACKUPS", "PULUMI_"),
        username: crate::machine::user_name(),
    })
}

/// Pulumi has renamed these variables, and still reads the old names.
fn backend_flag(name: &str, old_prefix: &str) -> bool {
    ["PULUMI_DIY_BACKEND_", old_prefix].iter().any(|prefix| env_flag(&format!("{prefix}{name}")))
}

fn compression() -> Result<Compression> {
    let wanted = |codec| backend_flag(codec, "PULUMI_SELF_MANAGED_STATE_");
    match (wanted("GZIP"), wanted("ZSTD")) {
        (false, false) => Ok(Compression::None),
        (true, false) => Ok(Compression::Gzip),
        (false, true) => Ok(Compression::Zstd),
        (true, true) => {
            Err(Error::new("PULUMI_DIY_BACKEND_GZIP and PULUMI_DIY_BACKEND_ZSTD are both set")
                .with_hint("unset one of them"))
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let exit = match error.kind {
            ErrorKind::NotFound => Exit::StackNotFound,
            _ => Exit::Failure,
        };
        Error::from(error.diagnostic).with_exit(exit)
    }
}
