//! The first stack's configuration: `--config`, and the answers to the template's questions.

use plumb_diag::SourceFile;
use plumb_project::{ConfigKey, Project, StackFile, sealed};
use plumb_state::Crypter;

use super::Args;
use super::fill::Identity;
use super::template::Question;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;
use crate::session::Stack;

pub struct Setting {
    key: ConfigKey,
    text: String,
    secret: bool,
}

/// Asks and checks everything, and writes nothing.
pub fn gather(
    context: &Context,
    args: &Args,
    questions: &[Question],
    identity: &Identity,
    project: &Project,
) -> Result<Vec<Setting>> {
    let parse = if args.config_path { ConfigKey::parse_path } else { ConfigKey::parse };
    let mut settings = Vec::new();
    for given in &args.config {
        let (key, text) = given.split_once('=').unwrap_or((given, ""));
        settings.push(Setting {
            key: parse(key, &project.name)?,
            text: text.into(),
            secret: false,
        });
    }
    let declared = project.config.iter().filter(|declared| declared.secret);
    let mut secrets: Vec<String> = declared.map(|declared| declared.key.name.clone()).collect();
    for question in questions {
        let key = ConfigKey::parse(&identity.fill_marked(&question.key), &project.name)?;
        secrets.extend(question.secret.then(|| key.name.clone()));
        if settings.iter().any(|setting| setting.key.name == key.name) {
            continue;
        }
        let default = question.default.as_deref().map(|text| identity.fill_marked(text));
        let name = key.pretty(&project.name);
        let label = match &question.description {
            Some(about) => format!("{} ({name})", identity.fill_marked(about)),
            None => name.clone(),
        };
        let label = label.replace(char::is_control, " ");
        let answer = match (args.yes, secrets.contains(&key.name)) {
            (true, _) => String::new(),
            (false, true) => prompt::secret(context, &label)?,
            (false, false) => prompt::text(context, &label, default.as_deref())?,
        };
        match Some(answer).filter(|answer| !answer.is_empty()).or(default) {
            Some(text) => settings.push(Setting { key, text, secret: false }),
            None => {
                context.warn(format!("`{name}` has no value yet: `plumb config set` gives it one"))
            }
        }
    }
    // Paths that contradict each other fail here, before there is a stack.
    let mut trial = StackFile::parse(&SourceFile::new("--config", ""), &project.name)?;
    for setting in &mut settings {
        setting.secret = secrets.contains(&setting.key.name);
        (trial.set(&setting.key, &"".into()))
            .map_err(|problem| Error::new(format!("--config: {}", problem.message)))?;
    }
    Ok(settings)
}

pub async fn save(stack: &Stack, settings: &[Setting]) -> Result {
    let mut file = stack.file()?;
    for Setting { key, text, secret } in settings {
        let value = match secret {
            true => (stack.key(&mut file).await?.manager.encrypt(text).map(sealed))
                .map_err(|cause| Error::new(format!("cannot encrypt `{key}`: {cause}")))?,
            false => key.value_for(text),
        };
        file.set(key, &value)?;
    }
    file.save()
}
