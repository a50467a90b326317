use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{Invocation, Refused, Registered, Registration, Request, Response};
use plumb_value::{PropertyMap, Urn, Value};
use tokio::sync::{mpsc, oneshot};

use crate::{HookDefinition, RunContext};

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

    /// Asks a program that is running to end soon. It is still waited for.
    fn cancel(&self) {}

    /// Whether an unknown value can make it skip code that registers resources, as `apply` does.
    /// A resource's absence from such a run does not prove that it was removed.
    fn skips_code_on_unknowns(&self) -> bool {
        false
    }
}

pub struct MonitorCall {
    pub request: Request,
    pub reply: oneshot::Sender<Result<Response, Refused>>,
}

/// What a program's host tells the engine, beside the program's requests.
#[non_exhaustive]
pub enum Control {
    DefineHook(HookDefinition),
    /// The reply goes to the second sender instead, if the provider fails.
    CatchableInvoke(MonitorCall, oneshot::Sender<Diagnostics>),
    /// The sender is dropped when the program may exit.
    Finish(oneshot::Sender<()>),
}

/// A program's line to the engine. Requests may overlap; none is ever shed or timed out.
#[derive(Clone)]
pub struct Monitor {
    calls: mpsc::UnboundedSender<MonitorCall>,
    controls: Option<mpsc::UnboundedSender<Control>>,
    shared: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
}

impl Monitor {
    pub fn channel() -> (Monitor, mpsc::UnboundedReceiver<MonitorCall>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Monitor { calls: sender, controls: None, shared: Arc::default() }, receiver)
    }

    /// The one `T` of this run, for what the hosts of its program and its components have in common.
    pub fn shared<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        shared.iter().find_map(|value| Arc::clone(value).downcast().ok()).unwrap_or_else(|| {
            let value = Arc::new(T::default());
            shared.push(value.clone());
            value
        })
    }

    /// Without this, hooks are refused and no error can be caught.
    pub fn open_controls(&mut self) -> mpsc::UnboundedReceiver<Control> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.controls = Some(sender);
        receiver
    }

    fn control(&self, control: Control) -> Result<(), Refused> {
        self.controls.as_ref().ok_or(Refused)?.send(control).map_err(|_| Refused)
    }

    /// Takes effect before any later request. A name that is taken fails the run.
    pub fn define_hook(&self, definition: HookDefinition) -> Result<(), Refused> {
        self.control(Control::DefineHook(definition))
    }

    /// Says that the program has registered everything, and waits until it may exit.
    ///
    /// That is at once, unless a resource that is to go has delete hooks. They run inside the
    /// program, so then the deletes start on this word alone, and it must be as sure as an `Ok`
    /// from [`Program::run`].
    pub async fn finish(&self) {
        let (sender, released) = oneshot::channel();
        if self.control(Control::Finish(sender)).is_ok() {
            let _ = released.await;
        }
    }

    /// Like [`invoke`](Self::invoke), but a provider's error is the program's to catch, and does
    /// not fail the run. The error is empty when the request was [`Refused`].
    pub async fn try_invoke(
        &self,
        invocation: Invocation,
    ) -> Result<Option<PropertyMap>, Diagnostics> {
        if self.controls.is_none() {
            return self.invoke(invocation).await.map_err(|Refused| Diagnostics::default());
        }
        let ((reply, response), (catcher, caught)) = (oneshot::channel(), oneshot::channel());
        let request = Request::Invoke(Box::new(Invocation { catchable: true, ..invocation }));
        let _ = self.control(Control::CatchableInvoke(MonitorCall { request, reply }, catcher));
        match response.await {
            Ok(Ok(Response::Invoked(result))) => Ok(result),
            _ => Err(caught.await.unwrap_or_default()),
        }
    }

    pub async fn request(&self, request: Request) -> Result<Response, Refused> {
        let (reply, response) = oneshot::channel();
        self.calls.send(MonitorCall { request, reply }).map_err(|_| Refused)?;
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
