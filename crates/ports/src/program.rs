use async_trait::async_trait;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{Invocation, Refused, Registered, Registration, Request, Response};
use plumb_value::{PropertyMap, Urn, Value};
use tokio::sync::{mpsc, oneshot};

use crate::RunContext;

#[async_trait]
pub trait Program: Send + Sync {
    /// Finds what faults it can without the monitor. A run changes nothing unless this passes.
    async fn check(&self, _context: &RunContext) -> Result<(), Diagnostics> {
        Ok(())
    }

    /// Runs the program once; `up` does so for its preview and again for its update.
    ///
    /// `Ok` promises that every resource of the program was registered, and lets the engine delete
    /// the rest. The error is empty when all that went wrong was a [`Refused`] request.
    async fn run(&self, context: &RunContext) -> Result<(), Diagnostics>;
}

pub struct MonitorCall {
    pub request: Request,
    pub reply: oneshot::Sender<Result<Response, Refused>>,
}

/// A program's line to the engine. Requests may overlap; none is ever shed or timed out.
#[derive(Clone)]
pub struct Monitor(mpsc::UnboundedSender<MonitorCall>);

impl Monitor {
    pub fn channel() -> (Monitor, mpsc::UnboundedReceiver<MonitorCall>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Monitor(sender), receiver)
    }

    pub async fn request(&self, request: Request) -> Result<Response, Refused> {
        let (reply, response) = oneshot::channel();
        self.0.send(MonitorCall { request, reply }).map_err(|_| Refused)?;
        response.await.map_err(|_| Refused)?
    }

    pub async fn register(&self, registration: Registration) -> Result<Registered, Refused> {
        match self.request(Request::Register(Box::new(registration))).await? {
            Response::Resource(registered) => Ok(registered),
            _ => Err(Refused),
        }
    }

    pub async fn register_outputs(&self, urn: Urn, outputs: PropertyMap) -> Result<(), Refused> {
        self.request(Request::RegisterOutputs { urn, outputs }).await.map(drop)
    }

    /// `None` is an unknown result.
    pub async fn invoke(&self, invocation: Invocation) -> Result<Option<PropertyMap>, Refused> {
        match self.request(Request::Invoke(Box::new(invocation))).await? {
            Response::Invoked(result) => Ok(result),
            _ => Err(Refused),
        }
    }
}

pub enum LogMessage {
    Diagnostic(Diagnostic),
    Status {
        urn: Urn,
        message: String,
    },
    /// A value whose secret parts are to be masked in all later text.
    Secret(Value),
}

/// Where programs and providers send warnings and progress. The engine masks secrets in them.
#[derive(Clone)]
pub struct Log(mpsc::UnboundedSender<LogMessage>);

impl Log {
    pub fn channel() -> (Log, mpsc::UnboundedReceiver<LogMessage>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Log(sender), receiver)
    }

    pub fn send(&self, message: LogMessage) {
        // With the engine gone, nobody is left to show it.
        let _ = self.0.send(message);
    }

    pub fn report(&self, diagnostic: Diagnostic) {
        self.send(LogMessage::Diagnostic(diagnostic));
    }
}
