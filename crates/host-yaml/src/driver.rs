//! Carries out the effects of an evaluation.

use std::path::{Path, PathBuf};

use futures_util::future::Either;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use plumb_diag::Diagnostics;
use plumb_lang_yaml::{Effect, Evaluation, Reply, Ticket};
use plumb_ports::Monitor;

/// Gives the diagnostics, and whether the evaluation succeeded.
pub(crate) async fn drive(
    mut evaluation: Evaluation<'_>,
    monitor: &Monitor,
    directory: &Path,
) -> (Diagnostics, bool) {
    let mut in_flight = FuturesUnordered::new();
    loop {
        let mut reads = Vec::new();
        for effect in evaluation.advance() {
            match effect {
                Effect::Request(ticket, request) => {
                    // Under tokio's budget, each turn would poll every answered request to take a few.
                    let reply = tokio::task::unconstrained(monitor.request(request));
                    in_flight.push(Either::Left(
                        reply.map(|reply| vec![(ticket, Reply::Engine(reply))]),
                    ));
                }
                Effect::ReadFile(ticket, path) => reads.push((ticket, directory.join(path))),
            }
        }
        if !reads.is_empty() {
            in_flight.push(Either::Right(read_files(reads)));
        }
        let Some(mut replies) = in_flight.next().await else { return evaluation.finish() };
        // Taking all that are in lets the resources that they free go out in declaration order.
        while let Some(Some(more)) = in_flight.next().now_or_never() {
            replies.extend(more);
        }
        replies.into_iter().for_each(|(ticket, reply)| evaluation.answer(ticket, reply));
    }
}

/// Reads one after the other, so that many reads take one thread and one descriptor.
async fn read_files(reads: Vec<(Ticket, PathBuf)>) -> Vec<(Ticket, Reply)> {
    let (tickets, paths): (Vec<_>, Vec<_>) = reads.into_iter().unzip();
    // Not `fs_err`, whose errors name the path: it may be a secret.
    let read = |path: PathBuf| {
        std::fs::File::open(path)
            .and_then(|file| plumb_limits::Limit::PROGRAM_INPUT.read_open("it", file))
            .map_err(|cause| cause.to_string())
    };
    let contents = tokio::task::spawn_blocking(move || paths.into_iter().map(read).collect()).await;
    let contents: Vec<_> =
        contents.unwrap_or_else(|cause| vec![Err(cause.to_string()); tickets.len()]);
    tickets.into_iter().zip(contents.into_iter().map(Reply::File)).collect()
}
