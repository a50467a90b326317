//! `plumb stack change-secrets-provider`.

use std::sync::Arc;

use plumb_state::Crypter;

use crate::error::Result;
use crate::session::{IfMissing, Session, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// `passphrase`. Without a terminal, the new one is read from standard input
    pub provider: String,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    plumb_secrets::check_provider_name(&args.provider)?;
    let stack = session.stack(flag, IfMissing::Fail).await?;
    let mut file = stack.file()?;
    let old = if file.is_encrypted() { stack.existing_key(&file).await? } else { None };
    stack
        .locked(async |writer| {
            let mut snapshot = stack.load_locked(writer, stack.integrity()).await?.snapshot;
            stack.unseal(&mut snapshot).await?;
            // The file must say how to read its own values before the state stops saying so.
            if old.is_some() {
                stack.key(&mut file).await?;
            }
            let new = session.keys.create_replacement().await?;
            if let Some(old) = &old {
                file.reencrypt(|ciphertext| {
                    new.manager.encrypt(&old.manager.decrypt(ciphertext)?)
                })?;
            }
            file.set_key(&new)?;
            session.context.outln("Migrating old configuration and state to new secrets provider");
            snapshot.secrets_provider = Some(new.manager.provider());
            writer.save(&snapshot, Some(new.sealer)).await?;
            file.save().map_err(|error| {
                error.with_hint(
                    "the state has the new passphrase, and the stack file still has the old one",
                )
            })
        })
        .await
}
