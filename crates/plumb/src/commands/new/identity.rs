//! The new project's name and description.

use std::path::Path;

use super::Args;
use super::fill::Identity;
use super::template::Manifest;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;

const MAX_NAME: usize = 100;
const MAX_DESCRIPTION: usize = 256;

pub fn choose(
    context: &Context,
    args: &Args,
    manifest: &Manifest,
    root: &Path,
) -> Result<Identity> {
    let answer = |given: Option<&str>, question, default: String, check: fn(&str) -> Result| {
        if given.is_some() || args.yes {
            let text = given.map_or(default, String::from);
            return check(&text).map(|()| text);
        }
        loop {
            let text =
                prompt::text(context, question, Some(&*default).filter(|it| !it.is_empty()))?;
            match check(&text) {
                Ok(()) => return Ok(text),
                Err(error) => context.report_all(&error.diagnostics),
            }
        }
    };
    let name = manifest.project_name.clone().unwrap_or_else(|| name_after(root));
    let name = answer(given_name(args)?, "Project name", name, check_name)?;
    let unnamed = Identity { name, description: String::new() };
    let about = manifest.project_description.as_ref().or(manifest.description.as_ref());
    let about = unnamed.fill_marked(about.map_or("", String::as_str));
    let about = about.split_whitespace().collect::<Vec<_>>().join(" ");
    let about = about.chars().take(MAX_DESCRIPTION).collect();
    let description = answer(args.description.as_deref(), "Description", about, check_description)?;
    Ok(Identity { description, ..unnamed })
}

/// `--stack organization/PROJECT/STACK` names the project too.
fn given_name(args: &Args) -> Result<Option<&str>> {
    let parts: Vec<_> = args.stack.iter().flat_map(|stack| stack.split('/')).collect();
    match (args.name.as_deref(), &parts[..]) {
        (Some(name), [_, project, _]) if name != *project => Err(Error::new(format!(
            "--name is `{name}`, but --stack is of the project `{project}`"
        ))),
        (_, [_, project, _]) => Ok(Some(*project)),
        (name, _) => Ok(name),
    }
}

fn is_allowed(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}

fn name_after(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(|character| is_allowed(*character)).collect();
    if check_name(&name).is_ok() { name } else { "project".into() }
}

fn check_name(name: &str) -> Result {
    if name.len() <= MAX_NAME && name.chars().all(is_allowed) && !matches!(name, "" | "." | "..") {
        // The namespace `pulumi` holds the engine's own configuration.
        if name.eq_ignore_ascii_case("pulumi") {
            return Err(Error::new("`pulumi` is reserved").with_hint("choose another with --name"));
        }
        return Ok(());
    }
    Err(Error::new(format!("{name:?} cannot be the name of a project")).with_hint(format!(
        "use 1 to {MAX_NAME} ASCII letters, digits, hyphens, underscores and periods; \
         the description takes any text"
    )))
}

fn check_description(text: &str) -> Result {
    let ends_a_line = |it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{2029}');
    if text.chars().count() > MAX_DESCRIPTION || text.contains(ends_a_line) {
        let message = format!("a description is one line of at most {MAX_DESCRIPTION} characters");
        return Err(Error::new(message).with_hint("put longer text in a README"));
    }
    Ok(())
}
