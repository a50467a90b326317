//! The `compiler` runtime option: a command that prints the program.

use std::path::Path;
use std::process::Stdio;

use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_lang_yaml::Surroundings;
use plumb_model::Settings;
use plumb_project::Runtime;
use plumb_value::{PropertyMap, Value};
use plumb_yaml::Node;
use tokio::process::Command;

use crate::load;

pub(crate) struct Compiler {
    program: String,
    arguments: Vec<String>,
    span: Span,
}

impl Compiler {
    pub fn of(
        runtime: &Runtime,
        warnings: &mut Diagnostics,
    ) -> Result<Option<Compiler>, Diagnostic> {
        let span = runtime.span.clone();
        for key in runtime.options.keys().filter(|key| *key != "compiler") {
            let problem = Diagnostic::warning(format!("the YAML runtime has no option `{key}`"));
            warnings.push(problem.at(span.clone()).suggesting(key, ["compiler"]));
        }
        let command = match runtime.options.get("compiler") {
            None | Some(Value::Null) => return Ok(None),
            Some(value) => value.as_str().and_then(|command| shell_words::split(command).ok()),
        };
        let Some(mut words) = command.map(Vec::into_iter) else {
            return Err(Diagnostic::error("`compiler` must be a command, with its quotes closed")
                .at(span)
                .with_hint("write one such as `compiler: cue export`"));
        };
        Ok(words.next().map(|program| Compiler { program, arguments: words.collect(), span }))
    }

    /// Runs the command, with no shell. What it writes to standard error becomes a warning.
    pub async fn run(
        &self,
        settings: &Settings,
        around: &Surroundings,
        warnings: &mut Diagnostics,
    ) -> Result<Node, Diagnostics> {
        let name = &self.program;
        let directory = Path::new(&around.directory);
        let program = if name.contains('/') { directory.join(name) } else { name.into() };
        let output = Command::new(program)
            .args(&self.arguments)
            .current_dir(directory)
            .env("PULUMI_STACK", &settings.stack)
            .env("PULUMI_PROJECT", &settings.project)
            .env("PULUMI_ORGANIZATION", &around.organization)
            .env("PULUMI_ROOT_DIRECTORY", &around.root_directory)
            .env("PULUMI_CONFIG", config_variable(settings))
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output()
            .await;
        let error = |message: String| Diagnostic::error(message).at(self.span.clone());
        let output = output.map_err(|cause| {
            error(format!("cannot run the compiler `{name}`: {cause}"))
                .with_hint("install it, or correct `runtime.options.compiler`")
        })?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            let message = format!("the compiler `{name}` failed ({})\n{stderr}", output.status);
            return Err(error(message.trim_end().to_owned()).into());
        }
        if !stderr.trim().is_empty() {
            warnings.push(Diagnostic::warning(format!(
                "the compiler `{name}` says: {}",
                stderr.trim()
            )));
        }
        load::parse(&format!("<output of {name}>"), output.stdout)
    }
}

/// Each value as text, with secrets in the clear, as programs get them from Pulumi.
fn config_variable(settings: &Settings) -> String {
    let text = |value: &Value| match value.reveal() {
        Value::String(text) => text.clone(),
        other => plumb_project::to_json(other),
    };
    let texts = settings.config.iter().map(|(key, value)| (key.clone(), text(value).into()));
    plumb_project::to_json(&texts.collect::<PropertyMap>().into())
}
