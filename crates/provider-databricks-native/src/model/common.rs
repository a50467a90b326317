//! What jobs and pipelines have in common.

use plumb_provider_sdk::{Choice, Data};

#[derive(Data)]
pub(crate) struct RunAs {
    group_name: Option<String>,
    service_principal_name: Option<String>,
    user_name: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum DayOfWeek {
    Friday,
    Monday,
    Saturday,
    Sunday,
    Thursday,
    Tuesday,
    Wednesday,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Source {
    Git,
    Workspace,
}

#[derive(Data)]
pub(crate) struct SqlFile {
    path: String,
    source: Option<Source>,
}
