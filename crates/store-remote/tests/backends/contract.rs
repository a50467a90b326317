//! What every backend does alike, local files included.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use plumb_store::{
    Compression, ErrorKind, Integrity, Options, Page, Removal, StackFilter, StackRef, Tags,
    UpdateRecord,
};
use plumb_testkit::services::Store;

use crate::fixture::*;

on_each!(
    [local: None::<Store>, minio: Some(Store::Minio), moto: Some(Store::Moto), azurite: Some(Store::Azurite),
     gcs: Some(Store::Gcs), postgres: Some(Store::Postgres)],
    what_is_missing_is_not_found,
    a_stack_lives_in_pulumis_layout_until_it_is_renamed_and_removed,
    saving_needs_no_readable_checkpoint_and_never_leaves_none,
    any_codec_is_read_and_a_new_one_replaces_the_old,
    the_legacy_layout_is_refused_until_it_is_upgraded,
    a_lock_names_its_holder_and_can_be_waited_for,
    another_machine_recovers_a_journal_after_cancel,
    a_run_that_lost_its_lock_writes_nothing_more,
    a_journal_is_not_replayed_onto_a_changed_checkpoint,
    racing_writers_lose_no_update,
);

// Azure's pages are longer, and have a test of their own.
on_each!(
    [local: None::<Store>, minio: Some(Store::Minio), gcs: Some(Store::Gcs), postgres: Some(Store::Postgres)],
    a_listing_goes_past_a_thousand_keys,
);

const PULUMIS_LOCK: &str =
    r#"{"pid":77,"username":"bob","hostname":"far","timestamp":"2020-01-02T03:04:05.6+01:00"}"#;

async fn what_is_missing_is_not_found(store: Option<Store>) {
    let place = Place::new(store).await;
    let backend = place.open().await;
    assert_eq!(backend.list(&StackFilter::default()).await.unwrap(), []);
    assert_eq!(place.read("meta.yaml").await, None);
    // A neighbour whose name starts the same is another stack.
    backend.create(&StackRef::new("demo", "dev2").unwrap(), None).await.unwrap();
    assert!(!backend.exists(&dev()).await.unwrap());
    assert_eq!(backend.load(&dev(), Integrity::Check).await.unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(backend.lock(&dev(), Duration::ZERO).await.err().unwrap().kind, ErrorKind::NotFound);
    assert_eq!(backend.tags(&dev()).await.unwrap(), Tags::new());
    assert_eq!(backend.history(&dev(), Page::default()).await.unwrap(), []);
    assert!(backend.cancel(&dev()).await.unwrap().locks.is_empty());
    assert_eq!(place.files(LOCKS).await, [""; 0]);
}

async fn a_stack_lives_in_pulumis_layout_until_it_is_renamed_and_removed(store: Option<Store>) {
    let (place, backend) = Place::with_stack(store).await;
    assert_eq!(backend.create(&dev(), None).await.unwrap_err().kind, ErrorKind::AlreadyExists);
    let (writer, _) = loaded(&backend).await;
    let (tags, record) = (
        Tags::from([("team".into(), "blue".into())]),
        UpdateRecord { kind: "update".into(), ..Default::default() },
    );
    writer.save(&snapshot(&["one"]), None).await.unwrap();
    writer.set_tags(&tags).await.unwrap();
    writer.record(&record).await.unwrap();
    assert_eq!(place.read("meta.yaml").await.unwrap(), b"version: 1\n");
    assert_eq!(place.files("stacks/demo").await, ["dev.json", "dev.json.bak", "dev.pulumi-tags"]);
    let [history, backups] =
        [place.files("history/demo/dev").await, place.files("backups/demo/dev").await];
    assert_eq!(
        place.read(&format!("history/demo/dev/{}", history[0])).await,
        place.read(CHECKPOINT).await
    );
    assert_eq!((history.len(), backups.len()), (2, 1));

    let prod = StackRef::new("other", "prod").unwrap();
    writer.rename(&prod).await.unwrap();
    writer.release().await.unwrap();
    let blue = StackFilter { project: None, tag: Some(("team".into(), Some("blue".into()))) };
    assert_eq!(backend.list(&blue).await.unwrap(), std::slice::from_ref(&prod));
    assert_eq!(backend.history(&prod, Page::default()).await.unwrap(), [record]);
    assert_eq!(backend.summary(&prod).await.unwrap().resource_count, Some(1));

    let writer = backend.lock(&prod, Duration::ZERO).await.unwrap();
    assert_says(writer.remove(Removal::default()).await.unwrap_err(), &["still has resources"]);
    writer.remove(Removal { force: true, backups: true }).await.unwrap();
    writer.release().await.unwrap();
    assert_eq!(backend.list(&StackFilter::default()).await.unwrap(), []);
    for folder in [
        "stacks/other",
        "history/other/prod",
        "plumb/other/prod",
        "locks/organization/other/prod",
        LOCKS,
    ] {
        assert_eq!(place.files(folder).await, [""; 0], "{folder}");
    }
}

async fn saving_needs_no_readable_checkpoint_and_never_leaves_none(store: Option<Store>) {
    let (place, backend) = Place::with_stack(store).await;
    let mut document = backend.load(&dev(), Integrity::Check).await.unwrap().document;
    document.snapshot = snapshot(&["one"]);
    place.write(CHECKPOINT, "{ garbled").await;
    let writer = backend.lock(&dev(), Duration::ZERO).await.unwrap();
    writer.import(document, None, Integrity::Check).await.unwrap();
    assert_eq!(place.read("stacks/demo/dev.json.bak").await.unwrap(), b"{ garbled");

    let is_done = AtomicBool::new(false);
    let save = async {
        for _ in 0..4 {
            writer.save(&snapshot(&["one"]), None).await.unwrap();
        }
        is_done.store(true, Ordering::SeqCst);
    };
    let watch = async {
        while !is_done.load(Ordering::SeqCst) {
            serde_json::from_slice::<serde_json::Value>(&place.read(CHECKPOINT).await.unwrap())
                .unwrap();
            tokio::task::yield_now().await;
        }
    };
    tokio::join!(save, watch);
}

async fn any_codec_is_read_and_a_new_one_replaces_the_old(store: Option<Store>) {
    let (place, plain) = Place::with_stack(store).await;
    for (compression, name, first_byte) in [
        (Compression::Gzip, "dev.json.gz", 0x1f),
        (Compression::Zstd, "dev.json.zst", 0x28),
        (Compression::None, "dev.json", b'{'),
    ] {
        save(&place.open_with(Options { compression, ..options() }).await.unwrap(), &[name]).await;
        let mut files = place.files("stacks/demo").await;
        files.retain(|file| !file.ends_with(".bak"));
        assert_eq!(files, [name]);
        assert_eq!(place.read(&format!("stacks/demo/{name}")).await.unwrap()[0], first_byte);
        assert_eq!(seen(&plain).await, name);
    }
}

async fn the_legacy_layout_is_refused_until_it_is_upgraded(store: Option<Store>) {
    let place = Place::new(store).await;
    let resources = r#"[{"urn":"urn:pulumi:dev::demo::a:b:C::old","type":"a:b:C","custom":false}]"#;
    place.write("stacks/dev.json", format!(r#"{{"version":3,"checkpoint":{{"stack":"dev","latest":{{"resources":{resources}}}}}}}"#)).await;
    assert_says(
        place.open_with(options()).await.err().unwrap(),
        &["legacy layout", "state upgrade"],
    );
    let [stack] = &place.legacy_stacks().await[..] else { panic!("expected one legacy stack") };
    stack.upgrade(&stack.project().await.unwrap().unwrap()).await.unwrap();
    assert_eq!(seen(&place.open().await).await, "old");
    assert_eq!(place.files("stacks").await, ["dev.json.bak"]);
}

async fn a_lock_names_its_holder_and_can_be_waited_for(store: Option<Store>) {
    let (place, backend) = Place::with_stack(store).await;
    let (rival, stack) = (place.open().await, dev());
    let refusal = async |wait| {
        let error = rival.lock(&stack, Duration::from_millis(wait)).await.err().unwrap();
        assert_eq!(error.kind, ErrorKind::Locked);
        error
    };
    let holder = backend.lock(&stack, Duration::ZERO).await.unwrap();
    assert_says(
        refusal(20).await,
        &["ada@", &format!("(pid {})", std::process::id()), "s ago", "after waiting 20ms"],
    );
    let release = async {
        refusal(0).await;
        holder.release().await.unwrap();
    };
    let (waiter, ()) = tokio::join!(rival.lock(&stack, Duration::from_secs(600)), release);
    waiter.unwrap().release().await.unwrap();

    place.write(&format!("{LOCKS}/theirs.json"), PULUMIS_LOCK).await;
    assert_says(
        refusal(0).await,
        &["bob@far (pid 77) at 2020-01-02T02:04:05Z", "ago", "plumb cancel"],
    );
    assert_eq!(place.files(LOCKS).await, ["theirs.json"]);
}

async fn another_machine_recovers_a_journal_after_cancel(store: Option<Store>) {
    let (place, backend) = Place::with_stack(store).await;
    let before = place.read(CHECKPOINT).await;
    let _suspended = run_halfway(&backend).await;
    place.move_holder_away().await;
    let other = place.open().await;
    assert_eq!((seen(&other).await.as_str(), place.read(CHECKPOINT).await), ("one two?", before));
    assert_says(other.lock(&dev(), Duration::ZERO).await.err().unwrap(), &["ada@far"]);

    assert!(other.cancel(&dev()).await.unwrap().journal_kept);
    let (writer, _) = loaded(&other).await;
    assert_says(notices(&writer), &["recovered 3 journal entries"]);
    writer.release().await.unwrap();
    assert!(!other.cancel(&dev()).await.unwrap().journal_kept);
    assert_eq!(seen(&other).await, "one two?");
    assert_eq!(place.files("plumb/demo/dev/journal.pieces").await, [""; 0]);
}

async fn a_run_that_lost_its_lock_writes_nothing_more(store: Option<Store>) {
    let (place, backend) = Place::with_stack(store).await;
    let (writer, journal) = run_halfway(&backend).await;
    let other = place.open().await;
    other.cancel(&dev()).await.unwrap();
    assert_says(journal.append(vec![created(1, "two")]).await.unwrap_err(), &["lost its lock"]);
    assert_eq!(seen(&other).await, "one two?");

    let (successor, base) = loaded(&other).await;
    successor.journal(&base, None).append(vec![begin("theirs")]).await.unwrap();
    assert_eq!(writer.save(&snapshot(&["x"]), None).await.unwrap_err().kind, ErrorKind::Locked);
    assert_eq!(
        writer.set_tags(&Tags::from([("a".into(), "b".into())])).await.unwrap_err().kind,
        ErrorKind::Locked
    );
    assert!(writer.remove(Removal { force: true, backups: true }).await.is_err());
    writer.release().await.unwrap();
    assert_eq!(
        (seen(&other).await.as_str(), place.files(LOCKS).await.len()),
        ("one two? theirs?", 1)
    );
    assert_eq!(other.tags(&dev()).await.unwrap(), Tags::new());
}

async fn a_journal_is_not_replayed_onto_a_changed_checkpoint(store: Option<Store>) {
    let (place, backend) = Place::with_stack(store).await;
    save(&backend, &["theirs"]).await;
    let theirs = place.read(CHECKPOINT).await.unwrap();
    save(&backend, &[]).await;
    let _killed = run_halfway(&backend).await;
    backend.cancel(&dev()).await.unwrap();
    place.write(CHECKPOINT, theirs).await;

    let other = place.open().await;
    let (writer, _) = loaded(&other).await;
    assert_says(notices(&writer), &["was not replayed", "::one (ID one-id)", "::two", ".unmerged"]);
    assert_eq!(seen(&other).await, "theirs");
    let kept =
        place.files("plumb/demo/dev").await.into_iter().find(|name| name.ends_with(".unmerged"));
    let kept = place.read(&format!("plumb/demo/dev/{}", kept.unwrap())).await.unwrap();
    assert_eq!(String::from_utf8(kept).unwrap().lines().count(), 4);
}

async fn racing_writers_lose_no_update(store: Option<Store>) {
    let (place, backend) = Place::with_stack(store).await;
    let race = async |racer: usize| {
        let backend = place.open().await;
        for round in 0..2 {
            let writer = backend.lock(&dev(), Duration::from_secs(600)).await.unwrap();
            let mut state = writer.load(Integrity::Check).await.unwrap().snapshot;
            state.resources.extend(snapshot(&[&format!("{racer}-{round}")]).resources);
            writer.save(&state, None).await.unwrap();
            assert_eq!(notices(&writer), "");
            writer.release().await.unwrap();
        }
    };
    futures_util::future::join_all((0..4).map(race)).await;
    assert_eq!(seen(&backend).await.split(' ').count(), 8);
}

async fn a_listing_goes_past_a_thousand_keys(store: Option<Store>) {
    let (place, backend) = Place::with_stack(store).await;
    place
        .write_all((0..1005).map(|index| format!("stacks/demo/a{index}.json")).collect(), b"{}")
        .await;
    assert_eq!(backend.list(&StackFilter::default()).await.unwrap().len(), 1006);
    // It sorts last, so it is on the second page.
    save(&backend, &["one"]).await;
    assert_eq!(seen(&backend).await, "one");
}
