//! Sends a run's events to `--event-log tcp://<address>`.

use std::io;
use std::thread::{self, JoinHandle};

use futures_util::stream;
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::events_client::EventsClient;
use tokio::sync::mpsc;

use crate::channel::connect;

/// It has a thread of its own, so that neither sending nor closing needs the engine's.
pub struct EventStream {
    events: mpsc::UnboundedSender<String>,
    sender: JoinHandle<io::Result<()>>,
}

impl EventStream {
    /// Fails at once if nothing listens at `<host>:<port>`.
    pub fn open(address: &str) -> io::Result<Self> {
        let failed = {
            let address = address.to_owned();
            move |cause: &dyn std::fmt::Display| {
                io::Error::other(format!("cannot send to --event-log tcp://{address}: {cause}"))
            }
        };
        std::net::TcpStream::connect(address).map_err(|error| failed(&error))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (events, mut queue) = mpsc::unbounded_channel();
        let requests = stream::poll_fn(move |context| {
            queue.poll_recv(context).map(|next| next.map(|event| rpc::EventRequest { event }))
        });
        let address = address.to_owned();
        let sender = thread::Builder::new().spawn(move || {
            runtime.block_on(async {
                let channel = connect(&address).map_err(|cause| failed(&cause))?;
                let sent = EventsClient::new(channel).stream_events(requests).await;
                sent.map(drop).map_err(|status| failed(&status.message()))
            })
        })?;
        Ok(EventStream { events, sender })
    }

    /// Queues one event's JSON. A failure shows when the stream is closed.
    pub fn send(&self, event: &str) {
        let _ = self.events.send(event.to_owned());
    }

    /// Waits until the receiver has taken every event.
    pub fn close(self) -> io::Result<()> {
        drop(self.events);
        self.sender.join().unwrap_or_else(|_| Err(io::Error::other("the event stream broke")))
    }
}
