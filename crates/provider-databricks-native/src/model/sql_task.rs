//! Tasks that run on a SQL warehouse or through dbt.

use plumb_provider_sdk::{Choice, Data, Id};

use super::StringMap;
use super::common::{Source, SqlFile};

#[derive(Data)]
pub(crate) struct SqlTask {
    warehouse_id: String,
    alert: Option<SqlTaskAlert>,
    dashboard: Option<SqlTaskDashboard>,
    file: Option<SqlFile>,
    parameters: Option<StringMap>,
    query: Option<SqlTaskQuery>,
}

#[derive(Data)]
pub(crate) struct SqlTaskAlert {
    alert_id: String,
    pause_subscriptions: Option<bool>,
    subscriptions: Option<Vec<Subscriber>>,
}

#[derive(Data)]
pub(crate) struct Subscriber {
    destination_id: Option<String>,
    user_name: Option<String>,
}

#[derive(Data)]
pub(crate) struct SqlTaskDashboard {
    dashboard_id: String,
    custom_subject: Option<String>,
    pause_subscriptions: Option<bool>,
    subscriptions: Option<Vec<Subscriber>>,
}

#[derive(Data)]
pub(crate) struct SqlTaskQuery {
    query_id: String,
}

#[derive(Data)]
pub(crate) struct AlertTask {
    alert_id: Option<String>,
    parameters: Option<StringMap>,
    subscribers: Option<Vec<Subscriber>>,
    warehouse_id: Option<String>,
    workspace_path: Option<String>,
}

#[derive(Data)]
pub(crate) struct DashboardTask {
    dashboard_id: Option<String>,
    filters: Option<StringMap>,
    subscription: Option<Subscription>,
    warehouse_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct Subscription {
    attachment: Option<SubscriptionAttachment>,
    custom_subject: Option<String>,
    paused: Option<bool>,
    subscribers: Option<Vec<Subscriber>>,
}

#[derive(Data)]
pub(crate) struct SubscriptionAttachment {
    data_attachment: Option<DataAttachment>,
    page_attachment: Option<PageAttachment>,
}

#[derive(Data)]
pub(crate) struct DataAttachment {
    #[field(required)]
    widgets: Vec<DashboardWidget>,
    file_format: AttachmentFormat,
    #[field(exact)]
    include_applied_filters: Option<bool>,
}

#[derive(Data)]
pub(crate) struct DashboardWidget {
    page_id: String,
    widget_id: String,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "FILE_FORMAT_")]
pub(crate) enum AttachmentFormat {
    Csv,
    Excel,
    Tsv,
}

#[derive(Data)]
pub(crate) struct PageAttachment {
    page_ids: Option<Vec<String>>,
    page_selection: Option<PageSelection>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "PAGE_SELECTION_")]
pub(crate) enum PageSelection {
    All,
    Subset,
}

#[derive(Data)]
pub(crate) struct PowerBiTask {
    connection_resource_name: Option<String>,
    power_bi_model: Option<PowerBiModel>,
    #[field(exact)]
    refresh_after_update: Option<bool>,
    tables: Option<Vec<PowerBiTable>>,
    warehouse_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct PowerBiModel {
    authentication_method: Option<AuthenticationMethod>,
    model_name: Option<String>,
    #[field(exact)]
    overwrite_existing: Option<bool>,
    storage_mode: Option<StorageMode>,
    workspace_name: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum AuthenticationMethod {
    Oauth,
    Pat,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum StorageMode {
    DirectQuery,
    Dual,
    Import,
}

#[derive(Data)]
pub(crate) struct PowerBiTable {
    catalog: Option<String>,
    name: Option<String>,
    schema: Option<String>,
    storage_mode: Option<StorageMode>,
}

#[derive(Data)]
pub(crate) struct DbtTask {
    #[field(required)]
    commands: Vec<String>,
    catalog: Option<String>,
    profiles_directory: Option<String>,
    project_directory: Option<String>,
    schema: Option<String>,
    source: Option<Source>,
    warehouse_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct DbtCloudTask {
    connection_resource_name: Option<String>,
    dbt_cloud_job_id: Option<Id>,
}

#[derive(Data)]
pub(crate) struct DbtPlatformTask {
    connection_resource_name: Option<String>,
    dbt_platform_job_id: Option<String>,
}
