//! The parts of resources, with the names, types and values of the REST API. A test compares them
//! with those of Databricks' Python SDK.
//!
//! The service tells `0` and `false` from unset, so such fields are `exact`, apart from those for
//! which zero is known to be the default. Lists and maps are options, so that none is sent unasked.

mod ads_connector;
mod ai_task;
mod cloud;
pub(crate) mod common;
pub(crate) mod compute;
mod file_connector;
pub(crate) mod ingestion;
pub(crate) mod job;
pub(crate) mod library;
pub(crate) mod notification;
pub(crate) mod pipeline;
pub(crate) mod pool;
pub(crate) mod spec;
mod sql_task;
pub(crate) mod task;
pub(crate) mod trigger;

pub(crate) type StringMap = std::collections::BTreeMap<String, String>;
