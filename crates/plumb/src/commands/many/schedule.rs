//! Starts each stack as soon as those that it waits for have succeeded.

use std::collections::VecDeque;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use plumb_process::Stream;
use tokio_util::sync::CancellationToken;

use super::child::{Ending, Template};
use super::estate::Member;
use super::floor::Floor;
use super::{Estate, Verb, order};
use crate::context::Context;
use crate::error::Exit;

#[derive(Clone, Copy)]
pub enum Manner {
    /// One stack at a time has the terminal.
    Asking,
    Unattended {
        limit: usize,
    },
}

pub enum Outcome {
    Succeeded(Ending),
    /// It found drift, or changes that were not expected, and changed nothing.
    Differs(Ending),
    Failed(Ending),
    Cancelled(Ending),
    /// Because this member failed.
    Skipped(usize),
    NotStarted,
}

/// Returns an outcome for each member.
pub async fn run(
    context: &Context,
    estate: &Estate,
    template: &Template,
    manner: Manner,
    cancel: &CancellationToken,
) -> Vec<Outcome> {
    let (mut awaited, mut followers) = (estate.edges(), order::reversed(&estate.edges()));
    if template.verb == Verb::Destroy {
        std::mem::swap(&mut awaited, &mut followers);
    }
    let mut waiting: Vec<_> = awaited.iter().map(Vec::len).collect();
    let mut outcomes: Vec<_> = waiting.iter().map(|_| Outcome::NotStarted).collect();
    let mut ready: VecDeque<_> = (0..waiting.len()).filter(|index| waiting[*index] == 0).collect();
    let limit = if let Manner::Unattended { limit } = manner { limit } else { 1 };
    let (floor, mut running) = (&Floor::new(context), FuturesUnordered::new());
    loop {
        while running.len() < limit
            && !cancel.is_cancelled()
            && let Some(index) = ready.pop_front()
        {
            let member = &estate.members[index];
            running.push(async move {
                (index, run_one(context, member, template, manner, floor, cancel).await)
            });
        }
        let Some((index, ending)) = running.next().await else { return outcomes };
        outcomes[index] = judge(ending, template.verb, cancel.is_cancelled());
        match outcomes[index] {
            Outcome::Failed(_) => skip_followers(index, &followers, &mut outcomes),
            Outcome::Cancelled(_) => {}
            _ => {
                for follower in &followers[index] {
                    waiting[*follower] -= 1;
                    ready.extend((waiting[*follower] == 0).then_some(*follower));
                }
            }
        }
    }
}

async fn run_one(
    context: &Context,
    member: &Member,
    template: &Template,
    manner: Manner,
    floor: &Floor,
    cancel: &CancellationToken,
) -> Ending {
    let voice = floor.join();
    let heading =
        format!("\n==> {}/{} ({})", member.stack.project(), member.stack.name(), member.shown);
    voice.say(if template.json { Stream::Stderr } else { Stream::Stdout }, &heading);
    let ending = match manner {
        Manner::Asking => template.run_asking(context, member).await,
        Manner::Unattended { .. } => template.run(member, voice.clone(), cancel).await,
    };
    voice.end();
    ending
}

fn judge(ending: Ending, verb: Verb, is_cancelled: bool) -> Outcome {
    match ending.code {
        Some(0) => Outcome::Succeeded(ending),
        Some(code) if code == Exit::UnexpectedChanges as i32 && !verb.changes_resources() => {
            Outcome::Differs(ending)
        }
        code if is_cancelled && code.is_none_or(|code| code == Exit::Cancelled as i32) => {
            Outcome::Cancelled(ending)
        }
        _ => Outcome::Failed(ending),
    }
}

/// They never become ready, since each still waits for the one that failed or for one of these.
fn skip_followers(failed: usize, followers: &[Vec<usize>], outcomes: &mut [Outcome]) {
    let mut pending = followers[failed].clone();
    while let Some(index) = pending.pop() {
        if matches!(outcomes[index], Outcome::NotStarted) {
            outcomes[index] = Outcome::Skipped(failed);
            pending.extend(&followers[index]);
        }
    }
}
