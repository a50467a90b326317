//! The cost of an `up` whose state is in a bucket some way off.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::services::{Fate, Message, Store};
use crate::{Sandbox, tools};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Traffic {
    pub requests: usize,
    /// Of every object that was written, those that the server copied too.
    pub bytes_written: usize,
    /// Of the checkpoint at the end.
    pub state_bytes: usize,
    sizes: BTreeMap<String, usize>,
}

impl Traffic {
    fn count(&mut self, request: &Message) {
        self.requests += 1;
        if request.method() == "PUT" {
            let copied =
                request.header("x-amz-copy-source").map(|source| self.sizes[&format!("/{source}")]);
            let size = copied.unwrap_or(request.body.len());
            self.bytes_written += size;
            self.sizes.insert(request.target().to_owned(), size);
            if request.target().ends_with("/stacks/demo/dev.json") {
                self.state_bytes = size;
            }
        }
    }
}

/// How long `up --yes` takes to create `size` resources, with the state on local disk.
pub fn create_locally(binary: &Path, size: usize) -> Duration {
    timed_up(&Sandbox::new(binary), size, || ())
}

/// The same on MinIO, with `delay` added to each request.
pub fn create_remotely(binary: &Path, size: usize, delay: Duration) -> (Duration, Traffic) {
    let (proxy, backend) = Store::Minio.backend().behind_proxy();
    let (mut sandbox, traffic) = (Sandbox::new(binary), Arc::<Mutex<Traffic>>::default());
    let counted = Arc::clone(&traffic);
    proxy.set_rule(move |request| {
        counted.lock().expect("no rule has panicked").count(request);
        std::thread::sleep(delay);
        Fate::Pass
    });
    let so_far = || traffic.lock().expect("no rule has panicked");
    let time = timed_up(sandbox.set_backend(&backend), size, || {
        let mut traffic = so_far();
        (traffic.requests, traffic.bytes_written) = (0, 0);
    });
    let traffic = so_far().clone();
    assert_eq!(sandbox.export().names().len(), size, "resources in the state");
    (time, traffic)
}

fn timed_up(sandbox: &Sandbox, size: usize, before: impl FnOnce()) -> Duration {
    let mut program = tools::terraform_packages(&["random"]) + "resources:\n";
    for index in 0..size {
        program += &format!(
            "  id{index}: {{type: random:Id, properties: {{byteLength: 8, prefix: p{index}}}}}\n"
        );
    }
    sandbox.program(&program);
    sandbox.ok(&["stack", "init", "dev"]);
    before();
    let (mut up, start) = (sandbox.plumb(&["up", "--yes"]).into_command(), Instant::now());
    let output = up.output().expect("run plumb");
    assert!(output.status.success(), "the run failed\n{}", String::from_utf8_lossy(&output.stderr));
    start.elapsed()
}
