//! `state edit`: the export in the user's editor, with its secrets sealed and the stack locked.

use std::path::Path;
use std::sync::Arc;

use plumb_checkpoint::{Document, Sealer, Secrets, encode_export};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_limits::Limit;
use plumb_state::Snapshot;
use plumb_store::{Integrity, StackWriter};

use super::EditArgs;
use crate::context::{Context, env};
use crate::error::{Error, Exit, Result};
use crate::export_file::decode;
use crate::prompt;
use crate::session::Stack;

/// An edited state that may be saved.
struct Draft {
    snapshot: Snapshot,
    sealer: Option<Arc<Sealer>>,
    /// As it would be exported, so without any secret that the user typed.
    text: String,
}

pub async fn run(context: &Context, args: EditArgs) -> Result {
    if !args.yes && !context.interactive() {
        return Err(Error::new("plumb state edit must be run in interactive mode")
            .with_hint("with --yes, what EDITOR leaves is saved without a question")
            .with_exit(Exit::Invocation));
    }
    let editor = env("EDITOR").ok_or_else(|| Error::new("no EDITOR environment variable set"))?;
    let stack = args.stack(context).await?;
    stack.locked(async |writer| edit(&stack, writer, &editor, args.yes).await).await
}

async fn edit(stack: &Stack, writer: &StackWriter, editor: &str, approved: bool) -> Result {
    let context = &stack.session.context;
    let stored = stack.load_locked(writer, Integrity::Skip).await?;
    let sealer = super::sealer(stack, &stored.snapshot).await?;
    let original = encode_export(&stored, Secrets::from(sealer.as_deref()))?;
    let folder =
        tempfile::Builder::new().prefix("plumb-state-").permissions(private()).tempdir()?;
    let path = folder.path().join("state.json");
    fs_err::write(&path, &original)?;
    loop {
        open_in(editor, &path).await?;
        let draft = match read_draft(stack, &path, &stored).await {
            Ok(draft) if draft.text == original => {
                context.warn("provided state was not changed");
                return Ok(());
            }
            Ok(draft) => {
                context.out(
                    similar::TextDiff::from_lines(&original, &draft.text)
                        .unified_diff()
                        .to_string(),
                );
                Some(draft)
            }
            Err(error) if approved => return Err(error),
            Err(error) => {
                context.report_all(&error.diagnostics);
                None
            }
        };
        let choices = &["accept", "edit", "reset", "cancel"][usize::from(draft.is_none())..];
        let choice = if approved {
            0
        } else {
            prompt::select(context, "What would you like to do?", choices, choices.len() - 3)?
        };
        match (choices[choice], draft) {
            ("accept", Some(draft)) => {
                return Ok(writer.save(&draft.snapshot, draft.sealer).await?);
            }
            ("edit", _) => {}
            ("reset", _) => fs_err::write(&path, &original)?,
            _ => {
                return Err(Error::new(
                    "confirmation cancelled, not proceeding with the state edit",
                ));
            }
        }
    }
}

fn private() -> std::fs::Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o700)
}

/// `EDITOR` is a shell command, as it is for git. The path goes in as an argument, never as code.
async fn open_in(editor: &str, path: &Path) -> Result {
    let mut command = tokio::process::Command::new("/bin/sh");
    let status =
        command.arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(path).status().await?;
    if status.success() {
        return Ok(());
    }
    Err(Error::new(format!("the editor `{editor}` failed ({status}); the state is unchanged")))
}

async fn read_draft(stack: &Stack, path: &Path, stored: &Document) -> Result<Draft> {
    let snapshot = decode(&path.display().to_string(), Limit::STATE.read(path)?)?.snapshot;
    let broken = plumb_state::verify(&snapshot).err().unwrap_or_default();
    let invalid = |error| Diagnostic::error(format!("provided state is not valid: {error}"));
    if !broken.is_empty() {
        return Err(broken.iter().map(invalid).collect::<Diagnostics>().into());
    }
    if snapshot.secrets_provider != stored.snapshot.secrets_provider {
        // The secrets must still open under what is named now.
        stack.unseal(&mut snapshot.clone()).await?;
    }
    let sealer = super::sealer(stack, &snapshot).await?;
    let document = Document { snapshot, manifest: stored.manifest.clone(), folded_journal: None };
    let text = encode_export(&document, Secrets::from(sealer.as_deref()))?;
    Ok(Draft { snapshot: document.snapshot, sealer, text })
}
