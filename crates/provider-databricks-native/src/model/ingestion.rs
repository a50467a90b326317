//! Pipelines that copy from another system.

use plumb_provider_sdk::{Choice, Data};

use super::StringMap;
use super::ads_connector::{
    AdobeAnalyticsOptions, GoogleAdsOptions, LinkedInAdsOptions, MarketoOptions,
    MetaMarketingOptions, RedditAdsOptions, TikTokAdsOptions,
};
use super::common::DayOfWeek;
use super::file_connector::{
    GoogleDriveOptions, KafkaOptions, OneDriveOptions, SharepointOptions, Transformer,
};

#[derive(Data)]
pub(crate) struct IngestionDefinition {
    #[field(replace)]
    connection_name: Option<String>,
    connector_type: Option<ConnectorType>,
    data_staging_options: Option<DataStagingOptions>,
    full_refresh_window: Option<TimeWindow>,
    #[field(replace)]
    ingest_from_uc_foreign_catalog: Option<bool>,
    #[field(replace)]
    ingestion_gateway_id: Option<String>,
    netsuite_jar_path: Option<String>,
    objects: Option<Vec<IngestionConfig>>,
    source_configurations: Option<Vec<SourceConfig>>,
    #[field(output, stable)]
    source_type: Option<String>,
    table_configuration: Option<Box<TableSpecificConfig>>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ConnectorType {
    Cdc,
    QueryBased,
}

#[derive(Data)]
pub(crate) struct DataStagingOptions {
    catalog_name: String,
    schema_name: String,
    volume_name: Option<String>,
}

#[derive(Data)]
pub(crate) struct TimeWindow {
    #[field(exact)]
    start_hour: i64,
    days_of_week: Option<Vec<DayOfWeek>>,
    time_zone_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct IngestionConfig {
    report: Option<ReportSpec>,
    schema: Option<SchemaSpec>,
    table: Option<TableSpec>,
}

#[derive(Data)]
pub(crate) struct ReportSpec {
    source_url: String,
    destination_catalog: String,
    destination_schema: String,
    destination_table: Option<String>,
    table_configuration: Option<Box<TableSpecificConfig>>,
}

#[derive(Data)]
pub(crate) struct TableSpecificConfig {
    auto_full_refresh_policy: Option<AutoFullRefreshPolicy>,
    clustering_columns: Option<Vec<String>>,
    #[field(exact)]
    enable_auto_clustering: Option<bool>,
    exclude_columns: Option<Vec<String>>,
    include_columns: Option<Vec<String>>,
    primary_keys: Option<Vec<String>>,
    query_based_connector_config: Option<QueryConnectorConfig>,
    row_filter: Option<String>,
    #[field(exact)]
    salesforce_include_formula_fields: Option<bool>,
    scd_type: Option<ScdType>,
    sequence_by: Option<Vec<String>>,
    source_metadata_column: Option<String>,
    table_properties: Option<StringMap>,
    workday_report_parameters: Option<WorkdayReportParameters>,
}

#[derive(Data)]
pub(crate) struct AutoFullRefreshPolicy {
    #[field(exact)]
    enabled: bool,
    #[field(exact)]
    min_interval_hours: Option<i64>,
}

#[derive(Data)]
pub(crate) struct QueryConnectorConfig {
    cursor_columns: Option<Vec<String>>,
    deletion_condition: Option<String>,
    #[field(exact)]
    hard_deletion_sync_min_interval_in_seconds: Option<i64>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ScdType {
    AppendOnly,
    #[choice(name = "SCD_TYPE_1")]
    ScdType1,
    #[choice(name = "SCD_TYPE_2")]
    ScdType2,
}

#[derive(Data)]
pub(crate) struct WorkdayReportParameters {
    #[field(exact)]
    incremental: Option<bool>,
    parameters: Option<StringMap>,
    report_parameters: Option<Vec<WorkdayParameter>>,
}

#[derive(Data)]
pub(crate) struct WorkdayParameter {
    key: Option<String>,
    value: Option<String>,
}

#[derive(Data)]
pub(crate) struct SchemaSpec {
    destination_catalog: String,
    destination_schema: String,
    connector_options: Option<Box<ConnectorOptions>>,
    fanout_options: Option<FanoutOptions>,
    source_catalog: Option<String>,
    source_schema: Option<String>,
    table_configuration: Option<Box<TableSpecificConfig>>,
}

#[derive(Data)]
pub(crate) struct ConnectorOptions {
    adobe_analytics_options: Option<AdobeAnalyticsOptions>,
    api_source_connector_options: Option<ApiSourceConnectorOptions>,
    confluence_options: Option<ConfluenceConnectorOptions>,
    gdrive_options: Option<GoogleDriveOptions>,
    google_ads_options: Option<GoogleAdsOptions>,
    jira_options: Option<JiraConnectorOptions>,
    kafka_options: Option<KafkaOptions>,
    linkedin_ads_options: Option<LinkedInAdsOptions>,
    marketo_options: Option<MarketoOptions>,
    meta_ads_options: Option<MetaMarketingOptions>,
    onedrive_options: Option<OneDriveOptions>,
    outlook_options: Option<OutlookOptions>,
    rabbitmq_options: Option<RabbitmqOptions>,
    reddit_ads_options: Option<RedditAdsOptions>,
    sharepoint_options: Option<SharepointOptions>,
    smartsheet_options: Option<SmartsheetOptions>,
    tiktok_ads_options: Option<TikTokAdsOptions>,
    zendesk_support_options: Option<ZendeskSupportOptions>,
}

#[derive(Data)]
pub(crate) struct ApiSourceConnectorOptions {
    options: Option<StringMap>,
}

#[derive(Data)]
pub(crate) struct ConfluenceConnectorOptions {
    include_confluence_spaces: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct JiraConnectorOptions {
    include_jira_spaces: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct OutlookOptions {
    attachment_mode: Option<OutlookAttachmentMode>,
    body_format: Option<OutlookBodyFormat>,
    folder_filter: Option<Vec<String>>,
    include_folders: Option<Vec<String>>,
    include_mailboxes: Option<Vec<String>>,
    include_senders: Option<Vec<String>>,
    include_subjects: Option<Vec<String>>,
    sender_filter: Option<Vec<String>>,
    start_date: Option<String>,
    subject_filter: Option<Vec<String>>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum OutlookAttachmentMode {
    All,
    InlineOnly,
    None,
    NonInlineOnly,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "TEXT_")]
pub(crate) enum OutlookBodyFormat {
    Html,
    Plain,
}

#[derive(Data)]
pub(crate) struct RabbitmqOptions {
    queue: String,
}

#[derive(Data)]
pub(crate) struct SmartsheetOptions {
    #[field(exact)]
    enforce_schema: Option<bool>,
}

#[derive(Data)]
pub(crate) struct ZendeskSupportOptions {
    start_date: Option<String>,
}

#[derive(Data)]
pub(crate) struct FanoutOptions {
    fanout_by: Option<String>,
    transforms: Option<Vec<Transformer>>,
}

#[derive(Data)]
pub(crate) struct TableSpec {
    destination_catalog: String,
    destination_schema: String,
    connector_options: Option<Box<ConnectorOptions>>,
    destination_table: Option<String>,
    source_catalog: Option<String>,
    source_schema: Option<String>,
    source_table: Option<String>,
    table_configuration: Option<Box<TableSpecificConfig>>,
}

#[derive(Data)]
pub(crate) struct SourceConfig {
    api_source_connector_config: Option<ApiSourceConnectorConfig>,
    catalog: Option<SourceCatalogConfig>,
    google_ads_config: Option<GoogleAdsConfig>,
}

#[derive(Data)]
pub(crate) struct ApiSourceConnectorConfig {
    configs: Option<StringMap>,
}

#[derive(Data)]
pub(crate) struct SourceCatalogConfig {
    postgres: Option<PostgresCatalogConfig>,
    source_catalog: Option<String>,
}

#[derive(Data)]
pub(crate) struct PostgresCatalogConfig {
    slot_config: Option<PostgresSlotConfig>,
}

#[derive(Data)]
pub(crate) struct PostgresSlotConfig {
    publication_name: Option<String>,
    slot_name: Option<String>,
}

#[derive(Data)]
pub(crate) struct GoogleAdsConfig {
    manager_account_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct GatewayDefinition {
    #[field(replace)]
    connection_name: String,
    gateway_storage_catalog: String,
    gateway_storage_schema: String,
    #[field(replace)]
    connection_id: Option<String>,
    connection_parameters: Option<ConnectionParameters>,
    gateway_storage_name: Option<String>,
}

#[derive(Data)]
pub(crate) struct ConnectionParameters {
    source_catalog: Option<String>,
}
