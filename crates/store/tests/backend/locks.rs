use std::time::Duration;

use plumb_store::{ErrorKind, Integrity};

use crate::{CHECKPOINT, Fixture, JOURNAL, LOCKS, begin, notices, snapshot};

const PULUMIS_LOCK: &str = r#"{"pid":4194999,"username":"bob","hostname":"far","timestamp":"2020-01-02T03:04:05.6+01:00"}"#;

async fn refusal(fixture: &Fixture) -> String {
    let error = fixture.backend.lock(&fixture.stack, Duration::ZERO).await.err().unwrap();
    assert_eq!(error.kind, ErrorKind::Locked);
    error.to_string()
}

/// The content of a lock file of ours, whose holder has let go.
async fn our_lock(fixture: &Fixture) -> serde_json::Value {
    let _writer = fixture.lock().await;
    serde_json::from_slice(&fixture.read(&format!("{LOCKS}/{}", fixture.files(LOCKS)[0]))).unwrap()
}

#[tokio::test]
async fn a_live_holder_is_named_and_keeps_its_lock() {
    let fixture = Fixture::new().await;
    let holder = fixture.lock().await;
    let error = refusal(&fixture).await;
    for part in ["ada@", &format!("(pid {})", std::process::id()), "s ago", "still running"] {
        assert!(error.contains(part), "{part} in {error}");
    }
    holder.release().await.unwrap();
    assert_eq!(fixture.files(LOCKS), [""; 0]);
}

#[tokio::test]
async fn a_dead_holders_lock_is_taken_over_with_a_message() {
    let fixture = Fixture::new().await;
    fixture.write(&format!("{LOCKS}/dead.json"), our_lock(&fixture).await.to_string());
    let writer = fixture.lock().await;
    assert!(notices(&writer).contains("took over the lock"));
    assert!(!fixture.files(LOCKS).contains(&"dead.json".into()));
}

#[tokio::test]
async fn a_lock_that_cannot_be_proved_dead_waits_for_cancel() {
    let fixture = Fixture::new().await;
    let (mut other_host, mut other_boot) = (our_lock(&fixture).await, our_lock(&fixture).await);
    other_host["hostname"] = "far".into();
    other_boot["plumb"]["witness"] = "earlier".into();
    for content in [PULUMIS_LOCK, "", &other_host.to_string(), &other_boot.to_string()] {
        fixture.write(&format!("{LOCKS}/other.json"), content);
        fixture.write(&format!("{LOCKS}/other.json.attrs"), "{}");
        assert!(refusal(&fixture).await.contains("locked by 1 lock(s)"));
        assert_eq!(fixture.backend.cancel(&fixture.stack).await.unwrap().locks.len(), 1);
        assert_eq!(fixture.files(LOCKS), [""; 0]);
    }
}

#[tokio::test]
async fn a_waiter_gets_the_lock_when_it_is_released_or_gives_up() {
    let fixture = Fixture::new().await;
    let holder = fixture.lock().await;
    let error =
        fixture.backend.lock(&fixture.stack, Duration::from_millis(20)).await.err().unwrap();
    assert!(error.to_string().contains("after waiting 20ms"), "{error}");

    let release = async {
        refusal(&fixture).await;
        holder.release().await.unwrap();
    };
    let (waiter, ()) =
        tokio::join!(fixture.backend.lock(&fixture.stack, Duration::from_secs(600)), release);
    assert_eq!(notices(&waiter.unwrap()), "");
}

#[tokio::test]
async fn a_run_that_lost_its_lock_writes_nothing_more() {
    let fixture = Fixture::new().await;
    let (writer, base) = fixture.loaded().await;
    let journal = writer.journal(&base, None);
    journal.append(vec![begin("one")]).await.unwrap();
    assert!(fixture.backend.cancel(&fixture.stack).await.unwrap().journal_kept);

    let (successor, base) = fixture.loaded().await;
    successor.journal(&base, None).append(vec![begin("theirs")]).await.unwrap();
    let before = (fixture.read(CHECKPOINT), fixture.read(JOURNAL));
    assert!(
        journal.append(vec![begin("two")]).await.unwrap_err().message.contains("lost its lock")
    );
    assert_eq!(writer.save(&snapshot(&["x"]), None).await.unwrap_err().kind, ErrorKind::Locked);
    writer.release().await.unwrap();
    assert_eq!((fixture.read(CHECKPOINT), fixture.read(JOURNAL)), before);
    assert_eq!(
        (fixture.seen().await, fixture.files(LOCKS).len()),
        (vec!["one?".into(), "theirs?".into()], 1)
    );
}

#[tokio::test]
async fn a_new_holder_removes_the_drafts_of_earlier_ones() {
    let fixture = Fixture::new().await;
    fixture.write("plumb/demo/dev/tmp/about-to-be-renamed.tmp", "half");
    let _writer = fixture.lock().await;
    assert_eq!(fixture.files("plumb/demo/dev/tmp"), [""; 0]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn racing_writers_lose_no_update() {
    let fixture = Fixture::new().await;
    let racers = (0..6).map(|racer| {
        let (backend, stack) = (fixture.backend.clone(), fixture.stack.clone());
        tokio::spawn(async move {
            for round in 0..4 {
                let writer = backend.lock(&stack, Duration::from_secs(600)).await.unwrap();
                let mut state = writer.load(Integrity::Check).await.unwrap().snapshot;
                state.resources.extend(snapshot(&[&format!("{racer}-{round}")]).resources);
                writer.save(&state, None).await.unwrap();
                assert_eq!(notices(&writer), "");
            }
        })
    });
    for racer in racers.collect::<Vec<_>>() {
        racer.await.unwrap();
    }
    assert_eq!(fixture.seen().await.len(), 24);
}
