//! Counts the monitor's calls that are never answered.
//!
//! Node drops a call that is cancelled, along with everything that waits for it, and exits with 0.
//! The count is kept beneath gRPC, so that it includes calls that never reach a handler.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll};

use plumb_diag::Diagnostic;
use tonic::codegen::{BoxFuture, Service, http};
use tonic::server::NamedService;

use super::Services;
use super::session::Session;

#[derive(Default)]
pub(super) struct Attendance {
    open: AtomicUsize,
    lost: AtomicUsize,
}

impl Attendance {
    pub(super) fn all_answered(&self) -> bool {
        self.open.load(Ordering::SeqCst) == 0 && self.lost.load(Ordering::SeqCst) == 0
    }

    pub(super) fn lost_calls(&self, caller: &str) -> Option<Diagnostic> {
        (self.lost.load(Ordering::SeqCst) > 0).then(|| unanswered(caller))
    }
}

pub(super) fn unanswered(caller: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "{caller} gave up on a request before it was answered, so some of its resources may be missing"
    ))
}

/// One call, which counts as lost if it is dropped before its answer.
struct Ticket {
    session: Arc<Session>,
    answered: bool,
}

impl Ticket {
    fn new(session: Arc<Session>) -> Self {
        session.attendance.open.fetch_add(1, Ordering::SeqCst);
        Ticket { session, answered: false }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let attendance = &self.session.attendance;
        attendance.lost.fetch_add(usize::from(!self.answered), Ordering::SeqCst);
        attendance.open.fetch_sub(1, Ordering::SeqCst);
    }
}

#[derive(Clone)]
pub(super) struct Attended<S> {
    monitor: S,
    services: Arc<Services>,
}

impl<S> Attended<S> {
    pub(super) fn new(monitor: S, services: Arc<Services>) -> Self {
        Attended { monitor, services }
    }
}

impl<S: NamedService> NamedService for Attended<S> {
    const NAME: &'static str = S::NAME;
}

impl<S, In, Out> Service<http::Request<In>> for Attended<S>
where
    S: Service<http::Request<In>, Response = http::Response<Out>, Future: Send + 'static>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = BoxFuture<S::Response, S::Error>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.monitor.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<In>) -> Self::Future {
        let method = request.uri().path().rsplit('/').next().unwrap_or_default();
        let declares = matches!(method, "RegisterResource" | "ReadResource");
        let session = self.services.sessions.current();
        let mut ticket = session.filter(|_| method != "SignalAndWaitForShutdown").map(Ticket::new);
        let answer = self.monitor.call(request);
        Box::pin(async move {
            let response = answer.await?;
            if let Some(ticket) = &mut ticket {
                // Only an error has its status among the headers. The handlers record their own
                // refusals, which leaves those of gRPC, such as of a message that is too large.
                let failed = response.headers().contains_key("grpc-status");
                ticket.answered = !(declares && failed) || ticket.session.has_turned_away();
            }
            Ok(response)
        })
    }
}
