//! `plumb stack init`.

use std::sync::Arc;

use plumb_project::{map_secrets, sealed};
use plumb_state::Crypter;

use crate::error::{Error, Result};
use crate::prompt;
use crate::session::{FIRST_STACK, Key, Session, Stack, StackArg, StackFile};

#[derive(clap::Args, Default)]
pub struct Args {
    /// `STACK` or `organization/PROJECT/STACK`
    name: Option<String>,
    /// What encrypts the stack's secrets: `passphrase`, or the URL of a key at a key service
    #[arg(long, value_name = "PROVIDER")]
    secrets_provider: Option<String>,
    /// Start with the configuration of this stack
    #[arg(long, value_name = "STACK")]
    copy_config_from: Option<String>,
    /// Leave the selected stack as it is
    #[arg(long)]
    no_select: bool,
    /// Do not ask for a missing name
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let context = &session.context;
    let name = match flag.or_argument(args.name)?.name() {
        Some(name) => name.to_owned(),
        None if context.interactive() && !args.yes => {
            prompt::text(context, "Stack name", Some(FIRST_STACK))?
        }
        None => {
            return Err(Error::new("missing stack name").with_hint("try `plumb stack init dev`"));
        }
    };
    let (provider, source) = (args.secrets_provider.as_deref(), args.copy_config_from.as_deref());
    let stack = create(session, &name, provider, source).await?;
    if args.no_select || session.project_name().is_none() {
        return Ok(());
    }
    session.select(&stack.name)
}

/// Everything that can be refused is settled before the stack comes to exist.
pub async fn create(
    session: &Arc<Session>,
    name: &str,
    secrets_provider: Option<&str>,
    config_source: Option<&str>,
) -> Result<Stack> {
    let secrets_provider = secrets_provider.unwrap_or_default();
    session.keys.choose(secrets_provider)?;
    let stack = session.handle(session.parse_name(name)?);
    if session.backend.exists(&stack.name).await? {
        return Err(Error::new(format!("stack '{}' already exists", stack.name.qualified())));
    }
    let source = match config_source {
        Some(name) => Some(session.existing_stack(name).await?),
        None => None,
    };
    let mut file = (stack.has_file() || source.is_some()).then(|| stack.file()).transpose()?;
    file.iter().try_for_each(|file| file.require_provider(secrets_provider))?;
    let key = stack.first_key(file.as_ref()).await?;
    if let (Some(source), Some(file)) = (&source, &mut file) {
        copy_config(source, file, &key).await?;
    }
    stack.create(&key, file.as_mut()).await?;
    Ok(stack)
}

async fn copy_config(source: &Stack, file: &mut StackFile, key: &Key) -> Result {
    let source_file = source.file()?;
    let mut copied = source_file.config();
    if source_file.is_encrypted()
        && let Some(old) = source.existing_key(&source_file).await?
    {
        for (name, value) in &mut copied {
            map_secrets(value, &mut |text| {
                key.manager.encrypt(&old.manager.decrypt(text)?).map(sealed)
            })
            .map_err(|cause| Error::new(format!("cannot copy the secret `{name}`: {cause}")))?;
        }
    }
    let mut config = file.config();
    config.extend(copied);
    Ok(file.replace_config(&config)?)
}
