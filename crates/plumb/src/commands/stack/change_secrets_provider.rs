//! `plumb stack change-secrets-provider`.

use std::sync::Arc;

use plumb_state::Crypter;

use crate::error::Result;
use crate::session::{IfMissing, Session, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// A key service's URL, or `passphrase`. Without a terminal, a new passphrase is read from
    /// standard input
    pub provider: String,
}

/// The state and the stack file each name the key of their own secrets, and each is replaced in one
/// step. So a run that is cut short between the two leaves both readable, and another finishes it.
pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    plumb_secrets::check_provider_name(&args.provider)?;
    let stack = session.stack(flag, IfMissing::Fail).await?;
    let mut file = stack.file()?;
    let is_wrapped = file.provider()?.as_ref().and_then(plumb_secrets::key_service_url).is_some();
    let old = if file.is_encrypted() { stack.existing_key(&file).await? } else { None };
    stack
        .locked(async |writer| {
            let mut snapshot = stack.load_locked(writer, stack.integrity()).await?.snapshot;
            let new = session.keys.create_replacement(&args.provider, is_wrapped).await?;
            stack.unseal(&mut snapshot).await?;
            if let Some(old) = &old {
                // The file must say how to read its own values before the state stops saying so.
                stack.key(&mut file).await?;
                file.reencrypt(|ciphertext| {
                    new.manager.encrypt(&old.manager.decrypt(ciphertext)?)
                })?;
            }
            file.set_key(&new)?;
            session.context.outln("Migrating old configuration and state to new secrets provider");
            snapshot.secrets_provider = Some(new.manager.provider());
            writer.save(&snapshot, Some(new.sealer)).await?;
            file.save().map_err(|error| {
                error.with_hint("the state has the new key already; run this again to finish")
            })
        })
        .await
}
