//! Picks the host for a project's runtime.

use std::sync::Arc;

use plumb_host_lang::LanguageProgram;
use plumb_host_yaml::YamlProgram;
use plumb_ports::Program;

use super::Request;
use crate::commands::plugin::code;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::ProjectFile;

pub fn load(
    context: &Context,
    request: &Request,
    project: &ProjectFile,
) -> Result<Arc<dyn Program>> {
    if project.settings.runtime.is_none() {
        return Err(Error::new("the project names no `runtime`, so there is no program to run")
            .with_hint("add `runtime: yaml`, `nodejs`, `python` or `go` to Pulumi.yaml"));
    }
    let Some(workspace) = code::of_project(context, project)? else {
        return Ok(Arc::new(YamlProgram::load(&project.settings, &project.dir)?));
    };
    context.report_all(workspace.warnings());
    Ok(Arc::new(LanguageProgram::new(workspace).with_debug(request.display.debug)))
}
