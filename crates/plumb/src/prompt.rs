//! Questions for the user. Each fails, and never waits, when there is no terminal.

use std::fmt;

use dialoguer::theme::Theme;
use dialoguer::{Input, Password, Select};

use crate::context::{Context, env_flag};
use crate::error::{Error, Exit, Result};

/// Puts no colon after a question mark.
struct Plain;

impl Theme for Plain {
    fn format_prompt(&self, out: &mut dyn fmt::Write, prompt: &str) -> fmt::Result {
        write!(out, "{prompt}{}", if prompt.ends_with('?') { "" } else { ":" })
    }

    fn format_input_prompt_selection(
        &self,
        out: &mut dyn fmt::Write,
        prompt: &str,
        chosen: &str,
    ) -> fmt::Result {
        self.format_prompt(out, prompt)?;
        write!(out, " {chosen}")
    }
}

/// Whether `--yes`, or the variable that stands for it, has answered in advance.
pub fn is_approved(yes: bool) -> bool {
    yes || env_flag("PULUMI_SKIP_CONFIRMATIONS")
}

/// Asks yes or no. The answer that Enter gives is no.
pub fn confirm(context: &Context, question: &str) -> Result<bool> {
    require_confirmation(context)?;
    Ok(select(context, question, &["yes", "no"], 1)? == 0)
}

/// Has the user type `expected` before something that cannot be undone.
pub fn confirm_by_typing(context: &Context, warning: &str, expected: &str) -> Result {
    // Pulumi keeps its code for a bad invocation to deployments.
    require_confirmation(context).map_err(|error| error.with_exit(Exit::Failure))?;
    context.note(warning);
    if text(context, &format!("Type `{expected}` to confirm"), None)? == expected {
        return Ok(());
    }
    Err(Error::new("confirmation declined"))
}

/// Fails as Pulumi does when a command needs a confirmation that nobody can give.
pub fn require_confirmation(context: &Context) -> Result {
    if context.interactive() {
        return Ok(());
    }
    Err(Error::new("non-interactive mode requires --yes flag").with_exit(Exit::Invocation))
}

/// Returns the index of the chosen item.
pub fn select(
    context: &Context,
    question: &str,
    items: &[impl AsRef<str>],
    default: usize,
) -> Result<usize> {
    let items = items.iter().map(AsRef::as_ref);
    let menu = Select::with_theme(&Plain).with_prompt(question).items(items).default(default);
    ask(context, question, || menu.interact_opt())?.ok_or_else(cancelled)
}

pub fn text(context: &Context, question: &str, default: Option<&str>) -> Result<String> {
    let mut input = Input::<String>::new().with_prompt(question).allow_empty(true);
    if let Some(default) = default {
        input = input.default(default.to_owned());
    }
    ask(context, question, || input.interact_text())
}

/// Reads a line without showing it.
pub fn secret(context: &Context, question: &str) -> Result<String> {
    let input = Password::new().with_prompt(question).allow_empty_password(true);
    ask(context, question, || input.interact())
}

fn ask<T>(
    context: &Context,
    question: &str,
    read: impl FnOnce() -> dialoguer::Result<T>,
) -> Result<T> {
    if !context.interactive() {
        let message = format!("cannot ask \"{question}\" in non-interactive mode");
        return Err(Error::new(message).with_exit(Exit::Invocation));
    }
    read().map_err(|dialoguer::Error::IO(error)| {
        // A menu hides the cursor while it is open.
        let _ = console::Term::stderr().show_cursor();
        match error.kind() {
            std::io::ErrorKind::Interrupted => cancelled(),
            _ => Error::new(format!("cannot ask \"{question}\": {error}")),
        }
    })
}

fn cancelled() -> Error {
    Error::new("cancelled").with_exit(Exit::Cancelled)
}
