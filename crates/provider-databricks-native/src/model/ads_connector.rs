//! Ingestion from advertising and marketing services.

use plumb_provider_sdk::{Choice, Data};

#[derive(Data)]
pub(crate) struct AdobeAnalyticsOptions {
    aggregation_window: AdobeWindow,
    sync_start_date: String,
    custom_report_options: AdobeReport,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum AdobeWindow {
    Day,
    Hour,
    Month,
    Quarter,
    Week,
    Year,
}

#[derive(Data)]
pub(crate) struct AdobeReport {
    #[field(exact)]
    include_all_report_suites: bool,
    calculated_metrics: Option<Vec<String>>,
    dimensions: Option<Vec<String>>,
    include_specific_report_suites: Option<Vec<String>>,
    metrics: Option<Vec<String>>,
    segments: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct GoogleAdsOptions {
    manager_account_id: String,
    custom_report_options: Option<GoogleAdsReport>,
    #[field(exact)]
    lookback_window_days: Option<i64>,
    sync_start_date: Option<String>,
}

#[derive(Data)]
pub(crate) struct GoogleAdsReport {
    resource: String,
    metrics: Option<Vec<String>>,
    resource_fields: Option<Vec<String>>,
    segments: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct LinkedInAdsOptions {
    custom_report_options: Option<LinkedInReport>,
    #[field(exact)]
    lookback_window_days: Option<i64>,
    sync_start_date: Option<String>,
}

#[derive(Data)]
pub(crate) struct LinkedInReport {
    finder: LinkedInFinder,
    entity_granularity: Option<Vec<LinkedInEntity>>,
    metrics: Option<Vec<String>>,
    time_granularity: Option<LinkedInPeriod>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum LinkedInFinder {
    Analytics,
    AttributedRevenueMetrics,
    Statistics,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum LinkedInEntity {
    Campaign,
    CampaignGroup,
    Creative,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum LinkedInPeriod {
    All,
    Daily,
    Monthly,
    Yearly,
}

#[derive(Data)]
pub(crate) struct MarketoOptions {
    sync_start_date: Option<String>,
}

#[derive(Data)]
pub(crate) struct MetaMarketingOptions {
    action_attribution_windows: Option<Vec<String>>,
    action_breakdowns: Option<Vec<String>>,
    action_report_time: Option<String>,
    breakdowns: Option<Vec<String>>,
    #[field(exact)]
    custom_insights_lookback_window: Option<i64>,
    custom_report_options: Option<MetaReport>,
    level: Option<String>,
    start_date: Option<String>,
    time_increment: Option<String>,
}

#[derive(Data)]
pub(crate) struct MetaReport {
    action_attribution_windows: Option<Vec<String>>,
    action_breakdowns: Option<Vec<String>>,
    action_report_time: Option<String>,
    breakdowns: Option<Vec<String>>,
    level: Option<String>,
    time_increment: Option<String>,
}

#[derive(Data)]
pub(crate) struct RedditAdsOptions {
    custom_report_options: Option<RedditReport>,
    #[field(exact)]
    lookback_window_days: Option<i64>,
    sync_start_date: Option<String>,
}

#[derive(Data)]
pub(crate) struct RedditReport {
    breakdowns: Option<Vec<String>>,
    fields: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct TikTokAdsOptions {
    custom_report_options: Option<TikTokReport>,
    data_level: Option<TikTokDataLevel>,
    dimensions: Option<Vec<String>>,
    #[field(exact)]
    lookback_window_days: Option<i64>,
    metrics: Option<Vec<String>>,
    #[field(exact)]
    query_lifetime: Option<bool>,
    report_type: Option<TikTokReportType>,
    sync_start_date: Option<String>,
}

#[derive(Data)]
pub(crate) struct TikTokReport {
    data_level: Option<TikTokDataLevel>,
    dimensions: Option<Vec<String>>,
    metrics: Option<Vec<String>>,
    #[field(exact)]
    query_lifetime: Option<bool>,
    report_type: Option<TikTokReportType>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "AUCTION_")]
pub(crate) enum TikTokDataLevel {
    Ad,
    Adgroup,
    Advertiser,
    Campaign,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum TikTokReportType {
    Audience,
    Basic,
    BusinessCenter,
    Dsa,
    GmvMax,
    PlayableAd,
}
