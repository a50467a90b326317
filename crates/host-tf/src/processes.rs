//! The process behind one provider configuration.
//!
//! There is one, from the preview through the update, unless the provider defers an answer. It
//! expects to be asked again by a later run, and may hold on to what it learned of the remote
//! side, such as the kinds that a cluster knows. So a new process takes over.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, Weak};

use plumb_diag::Diagnostic;
use plumb_ports::Log;

use crate::memory::lock;
use crate::plugin::Plugin;
use crate::reattach::Running;

/// How to get a process of a provider.
pub(crate) struct Recipe {
    /// How messages name it.
    pub label: String,
    pub origin: Origin,
    pub folder: PathBuf,
    pub variables: Vec<(OsString, OsString)>,
    /// Where to send what it prints.
    pub logs: Option<Log>,
}

#[derive(Clone)]
pub(crate) enum Origin {
    Binary(PathBuf),
    Running(Running),
}

impl Recipe {
    pub(crate) async fn start(&self) -> Result<Plugin, Diagnostic> {
        let label = self.label.clone();
        match &self.origin {
            Origin::Binary(binary) => {
                let mut command =
                    Command::new(std::path::absolute(binary).unwrap_or(binary.clone()));
                command.current_dir(&self.folder).envs(self.variables.iter().cloned());
                Plugin::start(command, label, self.logs.clone()).await
            }
            Origin::Running(running) => Plugin::attach(running, label).await,
        }
    }
}

pub(crate) struct Processes {
    pub recipe: Recipe,
    current: Mutex<Arc<Plugin>>,
    /// Each ends when its last call does, or its last ephemeral resource is closed.
    earlier: Mutex<Vec<Weak<Plugin>>>,
    succession: tokio::sync::Mutex<()>,
}

impl Processes {
    pub(crate) fn new(recipe: Recipe, first: Plugin) -> Self {
        let current = Mutex::new(Arc::new(first));
        Processes { recipe, current, earlier: Mutex::default(), succession: Default::default() }
    }

    pub(crate) fn current(&self) -> Arc<Plugin> {
        Arc::clone(&lock(&self.current))
    }

    pub(crate) fn all(&self) -> Vec<Arc<Plugin>> {
        let earlier: Vec<_> = lock(&self.earlier).iter().filter_map(Weak::upgrade).collect();
        earlier.into_iter().chain([self.current()]).collect()
    }

    /// For whoever is about to start a new process, so that calls that are deferred together share it.
    pub(crate) async fn take_turn(&self) -> tokio::sync::MutexGuard<'_, ()> {
        self.succession.lock().await
    }

    pub(crate) fn hand_over_to(&self, fresh: Plugin) {
        let mut earlier = lock(&self.earlier);
        earlier.push(Arc::downgrade(&std::mem::replace(&mut lock(&self.current), Arc::new(fresh))));
    }
}
