//! What the stack's history says of an update.

use jiff::Timestamp;
use plumb_display::Action;
use plumb_engine::{Outcome, Status};
use plumb_store::UpdateRecord;
use plumb_value::{MASK, Value};

use super::Deployment;
use crate::commands::stack::history::WRITER;

pub fn record(deployment: &Deployment, started: Timestamp, outcome: &Outcome) -> UpdateRecord {
    let flags = &deployment.request.flags;
    let environment = [
        ("exec.kind", Some(flags.exec_kind.as_deref().unwrap_or("cli"))),
        ("exec.agent", flags.exec_agent.as_deref()),
        (WRITER, Some(env!("CARGO_PKG_VERSION"))),
    ];
    let as_json = |key: &String, stored: &Value| {
        // A value that is declared secret may still be written in the clear in the project's files.
        let is_secret = deployment.settings.config.get(key).is_some_and(Value::contains_secrets);
        if is_secret && !stored.contains_secrets() {
            return MASK.into();
        }
        serde_json::from_str(&plumb_project::to_json(stored)).unwrap_or_default()
    };
    UpdateRecord {
        kind: match deployment.request.display.action {
            Action::Import => "resource-import",
            action => action.noun(),
        }
        .into(),
        start_time: started.as_second(),
        end_time: Timestamp::now().as_second(),
        message: flags.message.clone().unwrap_or_default(),
        environment: (environment.into_iter())
            .filter_map(|(key, value)| Some((key.to_owned(), value?.to_owned())))
            .collect(),
        config: (deployment.stored_config.iter().flat_map(|stored| &stored.values))
            .map(|(key, value)| (key.clone(), as_json(key, value)))
            .collect(),
        result: if outcome.status == Status::Succeeded { "succeeded" } else { "failed" }.into(),
        resource_changes: (outcome.changes.0.iter())
            .map(|(op, count)| (op.as_str().to_owned(), *count as u64))
            .collect(),
        ..UpdateRecord::default()
    }
}
