//! The host of Terraform providers, as the environment sets it up.

use std::path::Path;

use plumb_host_tf::{Options, TerraformLauncher};

use crate::commands::plugin::{progress, setup};
use crate::context::{Context, env};
use crate::error::Result;

/// Providers run in `project_dir`.
pub fn launcher(context: &Context, project_dir: &Path) -> Result<TerraformLauncher> {
    let log_level = ["TF_LOG_PROVIDER", "TF_LOG"].into_iter().find_map(env);
    let options = Options {
        mirrors: Vec::new(),
        project_dir: project_dir.to_owned(),
        provider_logs: context.globals.logflow
            || log_level.is_some_and(|level| !level.eq_ignore_ascii_case("off")),
    };
    let schemas = context.home()?.join("plumb").join("terraform-schemas");
    let installer = setup::terraform(context, None, progress::observer(context))?;
    let launcher =
        TerraformLauncher::new(options).with_installer(installer).with_schema_cache(schemas);
    Ok(match env("TF_REATTACH_PROVIDERS") {
        Some(running) => launcher.with_running_providers(&running)?,
        None => launcher,
    })
}
