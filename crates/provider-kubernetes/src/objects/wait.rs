//! Waits for an object, and says what for.

use std::time::Duration;

use plumb_diag::Diagnostic;
use plumb_provider_sdk::Context;
use plumb_value::PropertyMap;
use serde_json::Value as Json;
use tokio::time::Instant;

use super::identity::{annotation, is_switched_on};
use super::remote::Remote;
use crate::cluster::ApiError;
use crate::readiness::{self, Goal, Progress};
use crate::settings::variable;

const USUAL_LIMIT: Duration = Duration::from_secs(600);
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// The cause of a delay is looked for after this long, and again as often.
const EXPLAIN_EVERY: Duration = Duration::from_secs(3);

pub(super) struct Clock<'a> {
    cx: &'a Context,
    started: Instant,
    limit: Duration,
    shown: String,
}

impl<'a> Clock<'a> {
    pub fn start(limit: Duration, cx: &'a Context) -> Self {
        Clock { cx, started: Instant::now(), limit, shown: String::new() }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Fails, with the reason, once the time is up or the run is cancelled.
    pub async fn pause(&mut self, awaited: &str) -> Result<(), String> {
        let left = self.limit.saturating_sub(self.elapsed());
        if left.is_zero() {
            return Err(format!(
                "timed out after {}s waiting for {awaited}",
                self.limit.as_secs_f64()
            ));
        }
        if self.shown != awaited {
            self.cx.status(format!("waiting for {awaited}"));
            awaited.clone_into(&mut self.shown);
        }
        let pause = (self.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE).min(left);
        tokio::select! {
            () = tokio::time::sleep(pause) => Ok(()),
            () = self.cx.cancelled() => Err(format!("the run was cancelled while waiting for {awaited}")),
        }
    }
}

/// What a manifest's annotations say about waiting.
pub(super) struct Patience {
    pub limit: Duration,
    is_skipped: bool,
    /// In place of the kind's own readiness.
    goals: Vec<Goal>,
}

impl Patience {
    /// `timeout` is the resource's option, which wins unless it is zero.
    pub fn limit(manifest: &PropertyMap, timeout: f64) -> Duration {
        let asked = Duration::try_from_secs_f64(timeout).ok().filter(|limit| !limit.is_zero());
        let annotated =
            || annotation(manifest, "timeoutSeconds")?.parse().ok().map(Duration::from_secs);
        asked.or_else(annotated).unwrap_or(USUAL_LIMIT)
    }

    /// A failure names the annotation, and says what is wrong with it.
    pub fn of(manifest: &PropertyMap, timeout: f64) -> Result<Self, (&'static str, String)> {
        if annotation(manifest, "timeoutSeconds").is_some_and(|text| text.parse::<u64>().is_err()) {
            return Err(("timeoutSeconds", "must be a whole number of seconds".into()));
        }
        let goals = annotation(manifest, "waitFor").map(Goal::parse_all).transpose();
        Ok(Patience {
            limit: Patience::limit(manifest, timeout),
            is_skipped: is_switched_on(manifest, "skipAwait"),
            goals: goals.map_err(|why| ("waitFor", why))?.unwrap_or_default(),
        })
    }

    /// However it ends, `live` is the last that was seen of the object.
    pub async fn until_ready(
        &self,
        remote: &Remote<'_>,
        live: &mut Json,
        clock: &mut Clock<'_>,
    ) -> Result<(), Diagnostic> {
        let address = &remote.address;
        let failed = |why: String| {
            Diagnostic::error(format!("{address} was applied, but is not ready: {why}"))
        };
        let (mut cause, mut explained) = (None, clock.elapsed());
        loop {
            let mut awaited = match self.progress(remote, live).await {
                Progress::Ready => return Ok(()),
                Progress::Waiting(awaited) => awaited,
                Progress::Failed(why) => {
                    let cause = readiness::cause_of_delay(remote.client, live).await;
                    return Err(failed(
                        why + &cause.map(|it| format!(" ({it})")).unwrap_or_default(),
                    ));
                }
            };
            if clock.elapsed() >= (explained + EXPLAIN_EVERY).min(clock.limit) {
                (cause, explained) =
                    (readiness::cause_of_delay(remote.client, live).await, clock.elapsed());
            }
            awaited.extend(cause.iter().map(|cause| format!(" ({cause})")));
            let hint = "the next `up` waits again; `pulumi.com/timeoutSeconds` and `pulumi.com/skipAwait` change the wait";
            clock.pause(&awaited).await.map_err(|why| failed(why).with_hint(hint))?;
            match remote.get().await {
                Ok(Some(now)) => *live = now,
                // It may have finished and been cleaned up, but nothing shows that it succeeded.
                Ok(None) => return Err(failed("it was deleted meanwhile".into())),
                Err(error) if error.is_passing() => cause = Some(error.message),
                Err(error) => {
                    return Err(ApiError {
                        message: failed(error.message).message.clone(),
                        ..error
                    }
                    .into());
                }
            }
        }
    }

    async fn progress(&self, remote: &Remote<'_>, live: &Json) -> Progress {
        if self.is_skipped {
            return Progress::Ready;
        } else if !self.goals.is_empty() {
            return self
                .goals
                .iter()
                .find_map(|goal| goal.unmet(live))
                .map_or(Progress::Ready, Progress::Waiting);
        }
        match readiness::progress(live) {
            Progress::Waiting(_) if readiness::awaits_consumer(remote.client, live).await => {
                Progress::Ready
            }
            Progress::Ready if variable("PULUMI_K8S_AWAIT_ALL").is_some_and(|it| it == "true") => {
                readiness::by_convention(live)
            }
            progress => progress,
        }
    }
}
