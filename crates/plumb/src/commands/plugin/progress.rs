//! Progress bars for downloads.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use console::{Term, truncate_str};
use plumb_install::{Event, Observer, Plugin};

use crate::context::Context;

const BAR_WIDTH: u64 = 20;
const REPAINT_EVERY: Duration = Duration::from_millis(80);

/// Reports notices on standard error and, on a terminal, draws a bar for each download.
pub fn observer(context: &Context) -> Observer {
    let (context, bars) = (context.clone(), Mutex::new(Bars::default()));
    let live = context.interactive() && Term::stderr().is_term();
    Arc::new(move |event| {
        let mut bars = bars.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Notice(notice) => {
                bars.erase();
                context.report(&notice);
            }
            Event::Progress { .. } if !live => {}
            Event::Progress { plugin, received, total } => {
                bars.lines.insert(plugin.clone(), line(plugin, received, total));
                if bars.painted_at.is_some_and(|time| time.elapsed() < REPAINT_EVERY) {
                    return;
                }
            }
            Event::Downloaded(plugin) => drop(bars.lines.remove(plugin)),
        }
        bars.paint();
    })
}

#[derive(Default)]
struct Bars {
    lines: BTreeMap<Plugin, String>,
    painted: usize,
    painted_at: Option<Instant>,
}

impl Bars {
    fn erase(&mut self) {
        if self.painted > 0 {
            let _ = Term::stderr().clear_last_lines(std::mem::take(&mut self.painted));
        }
    }

    fn paint(&mut self) {
        self.erase();
        let terminal = Term::stderr();
        for line in self.lines.values() {
            // A line that wrapped could not be erased.
            let width = usize::from(terminal.size().1).saturating_sub(1);
            let _ = terminal.write_line(&truncate_str(line, width, ""));
            self.painted += 1;
            self.painted_at = Some(Instant::now());
        }
    }
}

/// Such as `aws v6.0.0 [==========          ]  50% 60 MB of 120 MB`.
pub fn line(plugin: &Plugin, received: u64, total: Option<u64>) -> String {
    let version = plugin.version.as_ref().map(|version| format!(" v{version}")).unwrap_or_default();
    let (name, so_far) = (&plugin.name, bytes(received));
    let Some(total) = total.filter(|total| *total > 0) else {
        return format!("{name}{version} {so_far}");
    };
    let percent = (received.saturating_mul(100) / total).min(100);
    let (bar, width) = ("=".repeat((percent * BAR_WIDTH / 100) as usize), BAR_WIDTH as usize);
    format!("{name}{version} [{bar:width$}] {percent:3}% {so_far} of {}", bytes(total))
}

/// Such as `1.5 kB` or `120 MB`.
pub fn bytes(count: u64) -> String {
    let (mut amount, mut unit) = (count as f64, "B");
    for larger in ["kB", "MB", "GB", "TB"] {
        if amount >= 1000.0 {
            (amount, unit) = (amount / 1000.0, larger);
        }
    }
    let decimals = usize::from(count >= 10 && amount < 9.95);
    format!("{amount:.decimals$} {unit}")
}

#[cfg(test)]
mod tests {
    use plumb_install::Kind;

    use super::*;

    #[test]
    fn a_download_has_a_bar_only_if_its_length_is_known() {
        let plugin = Plugin::new(Kind::Resource, "aws", "6.0.0".parse().ok());
        assert_eq!(
            line(&plugin, 60_000_000, Some(120_000_000)),
            "aws v6.0.0 [==========          ]  50% 60 MB of 120 MB"
        );
        assert_eq!(line(&plugin, 1_500, None), "aws v6.0.0 1.5 kB");
        assert_eq!(line(&plugin, 0, Some(0)), "aws v6.0.0 0 B");
    }
}
