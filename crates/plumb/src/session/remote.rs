//! What a backend in a bucket or a database takes from this machine.

use std::sync::Arc;
use std::time::Duration;

use plumb_credentials::Environment;
use plumb_store::{Backend, BlobStore, LegacyStack};
use plumb_store_remote::Settings;

use super::{BackendUrl, backend_options};
use crate::context::{Context, env, text_variables};
use crate::error::{Error, Result};

/// This process's variables, for finding credentials.
pub fn environment() -> Environment {
    text_variables().collect()
}

pub(super) async fn open(context: &Context, url: &BackendUrl) -> Result<Backend> {
    let options = backend_options(context, url)?;
    let opened = match store(context, url).await? {
        None => Backend::open(url.as_str(), options).await,
        Some(store) => {
            let home = context.home().unwrap_or_else(|_| options.working_dir.clone());
            let backend = Backend::over(store, &url.to_string(), options).await;
            backend.map(|backend| backend.keeping_unsent_in(&home.join("plumb/unsent")))
        }
    };
    opened.map_err(|error| url.explain(error))
}

/// Those of a backend that may be too old to open.
pub async fn legacy_stacks(context: &Context, url: &BackendUrl) -> Result<Vec<LegacyStack>> {
    let options = backend_options(context, url)?;
    Ok(match store(context, url).await? {
        None => LegacyStack::list(url.as_str(), options).await?,
        Some(store) => LegacyStack::list_over(store, &url.to_string(), options).await?,
    })
}

async fn store(context: &Context, url: &BackendUrl) -> Result<Option<Arc<dyn BlobStore>>> {
    if !plumb_store_remote::handles(url.as_str()) {
        return Ok(None);
    }
    let (mut settings, context) = (Settings::default(), context.clone());
    settings.timeout = duration("PLUMB_BACKEND_TIMEOUT")?.unwrap_or(settings.timeout);
    settings.retry_for = duration("PLUMB_BACKEND_RETRY_FOR")?.unwrap_or(settings.retry_for);
    settings.warn = Arc::new(move |warning| context.report(&warning));
    let store = plumb_store_remote::open(url.as_str(), &environment(), settings).await;
    store.map(Some).map_err(|error| url.explain(error.into()))
}

fn duration(variable: &str) -> Result<Option<Duration>> {
    let Some(text) = env(variable) else { return Ok(None) };
    let seconds =
        plumb_model::parse_duration(&text).ok().filter(|seconds| (1e-3..1e9).contains(seconds));
    let wrong = || {
        Error::new(format!("{variable} is `{text}`, not a duration above zero"))
            .with_hint("write it like 30s or 5m")
    };
    seconds.map(|seconds| Some(Duration::from_secs_f64(seconds))).ok_or_else(wrong)
}
