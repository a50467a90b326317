//! Holders that are gone, and their requests that are still on the way.

use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use plumb_store::{Backend, ErrorKind};
use plumb_store_remote::Settings;
use plumb_testkit::services::{Fate, Proxy, Store};

use crate::fixture::*;

// They differ in what a condition means once its object is gone.
on_each!(
    [minio: Store::Minio, moto: Store::Moto, azurite: Store::Azurite, gcs: Store::Gcs],
    a_late_checkpoint_does_not_replace_a_successors,
    a_late_append_starts_no_step_and_spoils_no_journal,
    a_late_end_of_a_journal_spares_the_next,
);

/// Holds the next write to a key with this part, runs `meanwhile`, and then lets the write arrive.
async fn delaying<T>(
    proxy: &Proxy,
    part: &'static str,
    late: impl Future<Output = T>,
    meanwhile: impl Future<Output = ()>,
) -> T {
    let gate = Arc::new(Barrier::new(2));
    let once = Mutex::new(Some(Arc::clone(&gate)));
    proxy.set_rule(move |request| {
        let target = request.target();
        let is_meant = matches!(request.method(), "PUT" | "POST")
            && target.contains(part)
            && !target.contains(".bak");
        let gate = once.lock().unwrap().take_if(|_| is_meant);
        gate.into_iter().for_each(|gate| _ = (gate.wait(), gate.wait()));
        Fate::Pass
    });
    let meet = || {
        let gate = Arc::clone(&gate);
        tokio::task::spawn_blocking(move || gate.wait())
    };
    let overtake = async {
        meet().await.unwrap();
        meanwhile.await;
        meet().await.unwrap();
    };
    tokio::join!(late, overtake).0
}

/// A stack, as a successor reaches it, and as a run does that goes through the proxy.
async fn two_machines(store: Store) -> (Backend, Proxy, Backend) {
    let ((place, successor), mut settings) = (Place::with_stack(store).await, Settings::default());
    let (proxy, remote) = place.remote().behind_proxy();
    settings.timeout = Duration::from_secs(600);
    (successor, proxy, open(&remote, settings).await)
}

async fn a_late_checkpoint_does_not_replace_a_successors(store: Store) {
    let (successor, proxy, slow) = two_machines(store).await;
    let (writer, _) = loaded(&slow).await;
    let overtake = async {
        successor.cancel(&dev()).await.unwrap();
        save(&successor, &["theirs"]).await;
    };
    let saved =
        delaying(&proxy, "dev.json", writer.save(&snapshot(&["late"]), None), overtake).await;
    assert_eq!(saved.unwrap_err().kind, ErrorKind::Locked);
    assert_eq!(seen(&successor).await, "theirs");
}

/// Takes the stack by force, and leaves a journal of its own.
async fn begin_another_run(successor: &Backend) {
    successor.cancel(&dev()).await.unwrap();
    let (writer, base) = loaded(successor).await;
    writer.journal(&base, None).append(vec![begin("theirs")]).await.unwrap();
}

async fn a_late_append_starts_no_step_and_spoils_no_journal(store: Store) {
    let (successor, proxy, slow) = two_machines(store).await;
    let (_writer, journal) = run_halfway(&slow).await;
    let appended = delaying(
        &proxy,
        "journal.pieces",
        journal.append(vec![begin("late")]),
        begin_another_run(&successor),
    )
    .await;
    assert_says(appended.unwrap_err(), &["lost its lock"]);
    assert_eq!(seen(&successor).await, "one two? theirs?");
}

async fn a_late_end_of_a_journal_spares_the_next(store: Store) {
    let (successor, proxy, slow) = two_machines(store).await;
    let ((writer, _journal), state) = (run_halfway(&slow).await, snapshot(&["one", "two"]));
    let saved =
        delaying(&proxy, "journal.head", writer.save(&state, None), begin_another_run(&successor))
            .await;
    assert_eq!(saved.unwrap_err().kind, ErrorKind::Locked);
    assert_eq!(seen(&successor).await, "one two theirs?");
}

#[tokio::test]
async fn a_checkpoint_that_changed_under_the_lock_is_not_overwritten() {
    for store in Store::ALL {
        let (place, backend) = Place::with_stack(store).await;
        let empty = place.read(CHECKPOINT).await.unwrap();
        save(&backend, &["one"]).await;
        let (writer, _) = loaded(&backend).await;
        place.write(CHECKPOINT, &empty).await;
        assert_says(
            writer.save(&snapshot(&["two"]), None).await.unwrap_err(),
            &["something else has changed it"],
        );
        assert_eq!(place.read(CHECKPOINT).await.unwrap(), empty, "{store}");
    }
}

#[tokio::test]
async fn only_postgres_proves_the_end_of_a_holder_on_another_machine() {
    for (store, can_prove) in [(Store::Postgres, true), (Store::Minio, false)] {
        let (place, backend) = Place::with_stack(store).await;
        let run = run_halfway(&backend).await;
        place.move_holder_away().await;
        drop(run);
        let taken = place.open().await.lock(&dev(), Duration::ZERO).await;
        match can_prove {
            true => assert_says(notices(&taken.unwrap()), &["took over the lock", "ada@far"]),
            false => assert_says(taken.err().unwrap(), &["ada@far", "plumb cancel"]),
        }
    }
}

#[tokio::test]
async fn a_dropped_writer_gives_up_its_lock_and_a_damaged_head_is_refused() {
    let (place, backend) = Place::with_stack(Store::Gcs).await;
    drop(loaded(&backend).await);
    backend.lock(&dev(), Duration::from_secs(600)).await.unwrap().release().await.unwrap();
    for (head, complaint) in [(r#"{"version":2}"#, "has version 2"), ("{", "is damaged")] {
        place.write("plumb/demo/dev/journal.head", head).await;
        assert_says(backend.summary(&dev()).await.unwrap_err(), &["journal.head", complaint]);
    }
}
