//! What the plugins and their installer are doing, held until the screen is next drawn.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use plumb_diag::Diagnostic;
use plumb_install::{Event, Observer, Plugin};

use super::calls::OpenCalls;
use crate::commands::plugin::progress;

#[derive(Clone, Default)]
pub struct PluginNews {
    held: Arc<Mutex<Held>>,
    pub calls: OpenCalls,
}

#[derive(Default)]
struct Held {
    notices: Vec<Diagnostic>,
    /// Bytes received and expected.
    downloads: BTreeMap<Plugin, (u64, Option<u64>)>,
}

impl PluginNews {
    pub fn observer(&self) -> Observer {
        let news = self.clone();
        Arc::new(move |event| match event {
            Event::Notice(notice) => news.held().notices.push(notice),
            Event::Progress { plugin, received, total } => {
                news.held().downloads.insert(plugin.clone(), (received, total));
            }
            Event::Downloaded(plugin) => drop(news.held().downloads.remove(plugin)),
        })
    }

    pub fn take_notices(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.held().notices)
    }

    /// A bar for each download in progress.
    pub fn downloads(&self, width: usize) -> Vec<String> {
        let bar = |(plugin, &(received, total))| {
            let line = format!("    downloading {}", progress::line(plugin, received, total));
            console::truncate_str(&line, width, "").into_owned()
        };
        self.held().downloads.iter().map(bar).collect()
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
