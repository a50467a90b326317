//! `plumb stack migrate`.

use std::path::PathBuf;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_host_policy::Published;
use plumb_store::{Backend, Integrity, StackFilter, StackRef, StackWriter};

use super::change_secrets_provider;
use crate::commands::deploy::interrupt;
use crate::error::{Error, Exit, Result};
use crate::files::{self, Readers};
use crate::prompt;
use crate::session::{BackendUrl, Session, StackArg, open_backend};

#[derive(clap::Args)]
pub struct Args {
    /// The backend that has the stack. The copy goes to the current backend
    url: String,
    /// The stack to copy
    name: Option<String>,
    /// The name of the copy [default: the same]
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// What encrypts the copy's secrets [default: the key that the stack has]
    #[arg(long, value_name = "PROVIDER")]
    secrets_provider: Option<String>,
    /// Copy without asking
    #[arg(short, long)]
    yes: bool,
    /// Copy even a state that breaks the integrity rules
    #[arg(short, long)]
    force: bool,
}

struct Migration<'a> {
    session: &'a Arc<Session>,
    from: BackendUrl,
    source: Backend,
    old: StackRef,
    new: StackRef,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let context = &session.context;
    let provider = args.secrets_provider.filter(|name| !matches!(name.as_str(), "" | "default"));
    provider.as_deref().map(plumb_secrets::check_provider_name).transpose()?;
    let name = flag.or_argument(args.name)?;
    let migration = Migration::open(session, args.url, name.name(), args.target.as_deref()).await?;
    let Migration { from, old, new, .. } = &migration;
    if provider.is_some() {
        // The new key goes into the stack's file.
        session.handle(new.clone()).require_own_project()?;
    }
    let file = migration.file_to_copy()?;
    let question = format!("Copy {old} from {from} to {}?", session.url);
    if !args.yes && !prompt::confirm(context, &question)? {
        return Err(Error::new("confirmation declined, so nothing was copied"));
    }

    let integrity = if args.force { Integrity::Skip } else { Integrity::Check };
    let writer = migration.source.lock(old, Default::default()).await?;
    let copied = migration.copy(&writer, file, integrity).await;
    context.report_all(&writer.take_notices());
    let released = writer.release().await;
    let has_passphrase = copied?;
    released?;
    if session.owns(new) {
        session.select(new)?;
    }
    migration.advise().await;
    match provider.filter(|name| !(has_passphrase && name == "passphrase")) {
        Some(provider) => migration.change_key(provider).await,
        None => Ok(()),
    }
}

impl<'a> Migration<'a> {
    async fn open(
        session: &'a Arc<Session>,
        url: String,
        name: Option<&str>,
        target: Option<&str>,
    ) -> Result<Self> {
        let from = BackendUrl::given(url);
        if from.as_str() == session.url.as_str() {
            return Err(Error::new(format!("source and target backends are the same ({from})"))
                .with_hint("`plumb login` to the backend that is to get the copy"));
        }
        let source = open_backend(&session.context, &from).await?;
        let old = match name {
            Some(name) => session.parse_name(name)?,
            None => choose(session, &source).await?,
        };
        if !source.exists(&old).await? {
            let message = format!("no stack named '{old}' found in the backend {from}");
            let project = Some(old.project().to_owned());
            let known = source
                .list(&StackFilter { project, ..Default::default() })
                .await
                .unwrap_or_default();
            let problem =
                Diagnostic::error(message).suggesting(old.name(), known.iter().map(StackRef::name));
            return Err(Error::from(problem).with_exit(Exit::StackNotFound));
        }
        let new = StackRef::parse(target.unwrap_or(old.name()), Some(old.project()))?;
        if session.backend.exists(&new).await? {
            return Err(Error::new(format!("stack '{new}' already exists in {}", session.url))
                .with_hint("choose another name with --target; a stack is never overwritten"));
        }
        Ok(Migration { session, from, source, old, new })
    }

    /// The file of a stack that changes its name: where it goes, and its bytes.
    fn file_to_copy(&self) -> Result<Option<(PathBuf, Vec<u8>)>> {
        if !self.session.owns(&self.old) || self.old.name() == self.new.name() {
            return Ok(None);
        }
        let project = self.session.project()?;
        let [from, to] = [&self.old, &self.new].map(|stack| project.stack_file_path(stack.name()));
        let (content, present) = (files::read_if_present(&from)?, files::read_if_present(&to)?);
        if present.is_some() && present != content {
            return Err(Error::new(format!(
                "{} already exists",
                self.session.context.relative(&to)
            ))
            .with_hint("it differs from the stack's own file; move or delete it first"));
        }
        Ok(content.map(|content| (to, content)))
    }

    /// Returns whether the stack's key is a passphrase.
    async fn copy(
        &self,
        writer: &StackWriter,
        file: Option<(PathBuf, Vec<u8>)>,
        integrity: Integrity,
    ) -> Result<bool> {
        let Migration { session, from, old, new, .. } = self;
        // Locked, the copy is of no half-done run. Signals wait for it, so that no lock is left.
        let _heard = interrupt::watch(&session.context)?;
        let document = writer.load(integrity).await?;
        let provider = document.snapshot.secrets_provider.as_ref();
        let has_passphrase = provider.is_some_and(|provider| provider.kind == "passphrase");
        let resources = document.snapshot.resources.len();
        if let Some((path, content)) = file {
            files::replace(&path, &content, Readers::Anyone)?;
        }
        let updates = writer.copy_to(&session.backend, new, document, integrity).await?;
        session.context.outln(format!(
            "Migrated {old} from {from} to {new} in {}: {resources} resource(s), {updates} update(s).",
            session.url
        ));
        Ok(has_passphrase)
    }

    async fn advise(&self) {
        let Migration { session, from, old, new, .. } = self;
        session.context.note(format!(
            "The original is still in {from}, and stands for the same resources: update only one \
             of the two.\n`plumb stack rm --force --preserve-config {old}` there forgets it."
        ));
        // The copy is made, so an index that cannot be read is no reason to fail now.
        let packs = Published(&self.source).list().await.unwrap_or_default();
        for pack in packs.iter().filter(|pack| pack.enabled.is_some()) {
            let name = &pack.name;
            session.context.warn(format!("the policy pack `{name}` of {from} was not copied"));
        }
        if old.project() != new.project() {
            let (old, new) = (old.project(), new.project());
            session.context.warn(format!("rename the configuration keys `{old}:*` to `{new}:*`"));
        }
    }

    /// The original still needs the file as it is, so that is kept beside it.
    async fn change_key(&self, provider: String) -> Result {
        let path = self.session.handle(self.new.clone()).file_path()?;
        if self.old == self.new
            && let Some(content) = files::read_if_present(&path)?
        {
            let mut backup = path.into_os_string();
            backup.push(format!(".bak.{}", jiff::Timestamp::now().as_millisecond()));
            files::replace(backup.as_ref(), &content, Readers::Anyone)?;
            let backup = self.session.context.relative(backup.as_ref());
            self.session.context.note(format!("The original's file is kept as {backup}"));
        }
        let stack = StackArg { stack: Some(self.new.qualified()) };
        let args = change_secrets_provider::Args { provider };
        change_secrets_provider::run(self.session, &stack, args).await.map_err(|mut error| {
            let unfinished = Diagnostic::error("the copy is whole, but has no new key")
                .with_hint("run `plumb stack change-secrets-provider`");
            error.diagnostics.push(unfinished);
            error
        })
    }
}

async fn choose(session: &Session, source: &Backend) -> Result<StackRef> {
    let project = session.project_name().map(String::from);
    let mut stacks = source.list(&StackFilter { project, ..Default::default() }).await?;
    let labels: Vec<_> = stacks.iter().map(|stack| session.label(stack)).collect();
    if stacks.is_empty() || !session.context.interactive() {
        let known = if stacks.is_empty() { "none".into() } else { labels.join(", ") };
        return Err(Error::new("missing stack name")
            .with_hint(format!("give it after the URL; that backend has {known}")));
    }
    Ok(stacks.swap_remove(prompt::select(&session.context, "Which stack?", &labels, 0)?))
}
