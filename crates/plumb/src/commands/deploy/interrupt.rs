//! Ctrl-C and SIGTERM.

use std::io;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::error::Exit;

/// From now on the first signal cancels the token, and the second ends the process, which the
/// journal makes safe. They are watched on a thread of their own, so that a busy run hears them.
pub fn watch(context: &Context) -> io::Result<CancellationToken> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let signals = {
        let _inside = runtime.enter();
        signal(SignalKind::interrupt())
            .and_then(|first| Ok((first, signal(SignalKind::terminate())?)))
    };
    let (mut interrupt, mut terminate) = match signals {
        Ok(signals) => signals,
        Err(error) => {
            runtime.shutdown_background();
            return Err(error);
        }
    };
    let token = CancellationToken::new();
    let (context, cancel) = (context.clone(), token.clone());
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        let mut wait = || {
            runtime.block_on(async {
                tokio::select! {
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                }
            });
        };
        wait();
        cancel.cancel();
        wait();
        context.note("\nStopped at once. The next run looks into whatever was under way.");
        std::process::exit(Exit::Cancelled as i32);
    })?;
    Ok(token)
}
