//! Keeps the output of stacks that run at once apart. The one that started first is shown as it
//! goes, and each of the others when those before it have ended.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use plumb_process::Stream;

use crate::context::Context;

#[derive(Clone)]
pub struct Floor {
    context: Context,
    queue: Arc<Mutex<Queue>>,
}

#[derive(Default)]
struct Queue {
    /// How many speakers have left it.
    gone: usize,
    speakers: VecDeque<Speaker>,
}

#[derive(Default)]
struct Speaker {
    held: Vec<(Stream, String)>,
    has_ended: bool,
}

/// One stack's place in the queue.
#[derive(Clone)]
pub struct Voice {
    floor: Floor,
    number: usize,
}

impl Floor {
    pub fn new(context: &Context) -> Self {
        Floor { context: context.clone(), queue: Arc::default() }
    }

    pub fn join(&self) -> Voice {
        let mut queue = self.queue();
        queue.speakers.push_back(Speaker::default());
        Voice { floor: self.clone(), number: queue.gone + queue.speakers.len() - 1 }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Voice {
    pub fn say(&self, stream: Stream, line: &str) {
        self.update(|speaker| speaker.held.push((stream, line.to_owned())));
    }

    pub fn end(&self) {
        self.update(|speaker| speaker.has_ended = true);
    }

    fn update(&self, change: impl FnOnce(&mut Speaker)) {
        let mut queue = self.floor.queue();
        let place = self.number.checked_sub(queue.gone);
        place.and_then(|place| queue.speakers.get_mut(place)).map(change);
        while let Some(first) = queue.speakers.front_mut() {
            for (stream, line) in first.held.drain(..) {
                match stream {
                    Stream::Stdout => self.floor.context.outln(line),
                    Stream::Stderr => self.floor.context.note(line),
                }
            }
            if !first.has_ended {
                break;
            }
            queue.speakers.pop_front();
            queue.gone += 1;
        }
    }
}
