//! Opens a stack for a deployment, and closes it however that ends.

use std::sync::Arc;

use plumb_display::Action;
use plumb_engine::Engine;
use plumb_host_pulumi::InlineProgram;
use plumb_model::{Config, Settings};
use plumb_ports::Program;
use plumb_project::{ConfigKey, StackConfig};

use super::launcher::Router;
use super::plugin_news::PluginNews;
use super::{Deployment, Mode, Request, interrupt};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::{IfMissing, Session, Stack, StackFile};

/// Runs `work` on the open stack. Then it stops the providers and releases the lock.
pub async fn with_deployment<T>(
    context: &Context,
    request: &Request,
    work: impl AsyncFnOnce(&mut Deployment) -> Result<T>,
) -> Result<T> {
    let mut deployment = open(context, request).await?;
    let result = match deployment.load().await {
        Ok(()) => work(&mut deployment).await,
        Err(error) => Err(error),
    };
    let released = deployment.close().await;
    let value = result?;
    released.map(|()| value)
}

/// Does all that needs no lock. A program that does not parse creates no stack.
async fn open<'a>(context: &'a Context, request: &'a Request) -> Result<Deployment<'a>> {
    let action = request.display.action;
    let mut session = Session::open(context).await?;
    session.keys.choose(&request.secrets_provider)?;
    let program = program_of(context, request, &session)?;
    Session::fold_resources(&mut session);
    let needs_project = action == Action::Import
        || !request.config.is_empty()
        || request.flags.config_file.is_some();
    let project = if needs_project { Some(session.project()?) } else { session.project().ok() };
    let refresh = matches!(action, Action::Update | Action::Destroy)
        && request.refresh.unwrap_or(project.is_some_and(|project| project.settings.refresh));
    let folder = project.map_or_else(|| context.cwd(), |project| Ok(project.program_folder()))?;

    let stack = choose_stack(&session, request).await?;
    let mut file =
        project.map(|_| stack.require_own_project().and_then(|()| stack.file())).transpose()?;
    let (stored_config, config) = match &mut file {
        Some(file) => {
            file.require_provider(&request.secrets_provider)?;
            let (stored, config) = configure(&stack, file, request).await?;
            (Some(stored), config)
        }
        None => Default::default(),
    };
    if project.is_none() {
        context.warn("there is no project here, so providers read relative paths from this folder");
    }
    let (config, news) = (Arc::new(config), PluginNews::default());
    let launcher = Router::new(&stack, &folder, config.clone(), &news)?;
    let mut engine = Engine::new(Arc::new(launcher), Arc::new(plumb_assets::Hasher::new(folder)));
    let enforcer = match action {
        Action::Update => request.policies.enforce(&stack, &mut engine).await?,
        _ => None,
    };
    Ok(Deployment {
        context,
        request,
        settings: Settings {
            project: stack.name.project().to_owned(),
            stack: stack.name.name().to_owned(),
            refresh,
            config,
            drift: super::drift_rules::drift_rules(project)?,
            random_seed: random_seed()?,
            ..request.settings.clone()
        },
        stack,
        snapshot: Default::default(),
        state_digest: String::new(),
        engine,
        enforcer,
        file,
        stored_config,
        program,
        packages: Default::default(),
        writer: None,
        cancel: interrupt::watch(context)?,
        news,
    })
}

fn program_of(
    context: &Context,
    request: &Request,
    session: &Session,
) -> Result<Option<Arc<dyn Program>>> {
    if !request.runs_program() {
        return Ok(None);
    }
    let project = session.project()?;
    Ok(Some(match request.client.as_deref() {
        Some(address) => Arc::new(InlineProgram::new(address, project.program_folder())?),
        None => super::program::load(context, request, project)?,
    }))
}

impl Deployment<'_> {
    async fn load(&mut self) -> Result {
        self.validate_config().await?;
        let document = if self.request.mode == Mode::PreviewOnly {
            self.stack.load().await?
        } else {
            let lock = self.stack.lock(self.request.flags.lock_timeout.unwrap_or_default());
            let writer = self.cancel.run_until_cancelled(lock).await;
            let writer = self.writer.insert(writer.ok_or_else(|| self.request.cancelled())??);
            self.stack.load_locked(writer, self.stack.integrity()).await?
        };
        self.snapshot = document.snapshot;
        self.begin_review().await?;
        self.stack.unseal(&mut self.snapshot).await
    }

    async fn close(self) -> Result {
        let mut released = Ok(());
        if let Some(writer) = &self.writer {
            self.context.report_all(&writer.take_notices());
            released = writer.release().await;
        }
        self.engine.shutdown().await;
        Ok(released?)
    }
}

async fn choose_stack(session: &Arc<Session>, request: &Request) -> Result<Stack> {
    let missing = match (request.display.action, request.mode) {
        (Action::Refresh | Action::Destroy, _) => IfMissing::Fail,
        (_, Mode::Ask | Mode::PreviewOnly) => IfMissing::Offer,
        (_, Mode::Approved | Mode::SkipPreview) => IfMissing::Create,
    };
    session.stack_with_file(&request.flags.stack, request.flags.config_file.clone(), missing).await
}

/// Saves what `--config` gives, and returns the configuration as stored and decrypted.
async fn configure(
    stack: &Stack,
    file: &mut StackFile,
    request: &Request,
) -> Result<(StackConfig, Config)> {
    let parse = if request.config_paths { ConfigKey::parse_path } else { ConfigKey::parse };
    for setting in &request.config {
        let (key, text) = setting.split_once('=').unwrap_or((setting, ""));
        let key = parse(key, stack.name.project())?;
        file.set(&key, &key.value_for(text))?;
    }
    if !request.config.is_empty() {
        file.save()?;
    }
    stack.config(file).await
}

fn random_seed() -> Result<[u8; 32]> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|_| Error::new("the system gave no random bytes"))?;
    Ok(seed)
}
