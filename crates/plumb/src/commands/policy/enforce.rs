//! The policy packs of a preview or an update: the backend's, then those of the command line.

use std::path::Path;
use std::sync::Arc;

use plumb_diag::Diagnostics;
use plumb_display::policy::Finding;
use plumb_engine::Engine;
use plumb_host_policy::{Enforcer, Pack, PackConfig, Published};

use crate::error::{Error, Result};
use crate::session::Stack;

#[derive(clap::Args, Default)]
pub struct PolicyFlags {
    /// Hold the stack to the policy pack in this folder too
    #[arg(long, value_name = "FOLDER", value_delimiter = ',')]
    policy_pack: Vec<String>,
    /// The JSON configuration of each --policy-pack, in their order; "" for none
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    policy_pack_config: Vec<String>,
    /// Show what each remediation changes
    #[arg(long)]
    show_policy_remediations: bool,
}

impl PolicyFlags {
    /// Holds the engine to the stack's packs. `None` if there are none.
    pub async fn enforce(
        &self,
        stack: &Stack,
        engine: &mut Engine,
    ) -> Result<Option<Arc<Enforcer>>> {
        let (context, backend) = (&stack.session.context, &stack.session.backend);
        let local = self.local_packs()?;
        local.iter().for_each(|pack| context.report_all(pack.warnings()));
        let cache = context.home()?.join("plumb").join("policies");
        let environment = || std::env::vars_os().collect();
        let say = |line: &str| context.note(line);
        let mut packs = Published(backend).enforced(&cache, environment, &say).await?;
        packs.extend(local);
        if packs.is_empty() {
            return Ok(None);
        }
        let enforcer = Arc::new(Enforcer::new(packs, backend.tags(&stack.name).await?));
        engine.set_policy(enforcer.clone());
        Ok(Some(enforcer))
    }

    pub fn names_packs(&self) -> bool {
        !self.policy_pack.is_empty()
    }

    /// Passes on what has been found since the last call, and whether to show it in detail.
    pub fn relay(
        &self,
        enforcer: Option<&Enforcer>,
        engine: &Engine,
        mut show: impl FnMut(&Finding, bool),
    ) {
        for mut finding in enforcer.into_iter().flat_map(Enforcer::take_findings) {
            if let Finding::Violation(violation) = &mut finding {
                violation.message = engine.redact(&violation.message);
            }
            show(&finding, self.show_policy_remediations);
        }
    }

    fn local_packs(&self) -> Result<Vec<Pack>> {
        let (folders, configs) = (&self.policy_pack, &self.policy_pack_config);
        if !configs.is_empty() && configs.len() != folders.len() {
            return Err(Error::new(
                r#"the number of "--policy-pack-config" flags must match the number of "--policy-pack" flags"#,
            )
            .with_hint(r#"give `--policy-pack-config ""` for a pack that has none"#));
        }
        let (mut packs, mut faults) = (Vec::new(), Diagnostics::default());
        for (index, folder) in folders.iter().enumerate() {
            let config = configs.get(index).filter(|path| !path.is_empty());
            let config = config.map(|path| PackConfig::read(Path::new(path))).transpose();
            match (Pack::open(Path::new(folder), std::env::vars_os().collect()), config) {
                (Ok(pack), Ok(config)) => packs.push(pack.with_config(config.unwrap_or_default())),
                (pack, config) => {
                    faults.extend(pack.err().into_iter().chain(config.err()).flatten())
                }
            }
        }
        if faults.is_empty() { Ok(packs) } else { Err(faults.into()) }
    }
}
