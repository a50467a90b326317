//! All text passes here on its way out, and loses the secrets that it quotes.

use std::cell::RefCell;

use plumb_diag::Diagnostics;
use plumb_model::Event;
use plumb_ports::LogMessage;
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, Redactor};
use tokio::sync::mpsc::UnboundedReceiver;

pub(crate) struct Outlet<'a> {
    redactor: &'a RefCell<Redactor>,
    on_event: &'a mut dyn FnMut(Event),
}

impl<'a> Outlet<'a> {
    pub fn new(redactor: &'a RefCell<Redactor>, on_event: &'a mut dyn FnMut(Event)) -> Self {
        Outlet { redactor, on_event }
    }

    pub fn emit(&mut self, mut event: Event) {
        let redact = |text: &mut String| *text = self.redactor.borrow().redact(text);
        match &mut event {
            Event::Diagnostic(diagnostic) => {
                redact(&mut diagnostic.message);
                diagnostic.hint.iter_mut().for_each(redact);
            }
            Event::Status { message, .. } => redact(message),
            Event::StepFinished(step) => step.new.iter().for_each(|state| self.learn_state(state)),
            _ => {}
        }
        (self.on_event)(event);
    }

    pub fn report_all(&mut self, diagnostics: Diagnostics) {
        diagnostics.into_iter().for_each(|diagnostic| self.emit(Event::Diagnostic(diagnostic)));
    }

    /// Returns whether it was an error.
    pub fn log(&mut self, message: LogMessage) -> bool {
        let is_error =
            matches!(&message, LogMessage::Diagnostic(diagnostic) if diagnostic.is_error());
        match message {
            LogMessage::Diagnostic(diagnostic) => self.emit(Event::Diagnostic(diagnostic)),
            LogMessage::Status { urn, message } => self.emit(Event::Status { urn, message }),
            LogMessage::Secret(value) => self.redactor.borrow_mut().learn(&value),
        }
        is_error
    }

    /// Logs all that is waiting, and returns whether any of it was an error.
    pub fn drain(&mut self, logs: &mut UnboundedReceiver<LogMessage>) -> bool {
        let mut any_error = false;
        while let Ok(message) = logs.try_recv() {
            any_error |= self.log(message);
        }
        any_error
    }

    pub fn learn_state(&self, state: &ResourceState) {
        self.learn(&state.inputs);
        self.learn(&state.outputs);
    }

    pub fn learn(&self, properties: &PropertyMap) {
        self.redactor.borrow_mut().learn_properties(properties);
    }
}
