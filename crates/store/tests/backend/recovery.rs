use std::sync::Arc;

use plumb_checkpoint::{Document, Sealer};
use plumb_secrets::SecretsManager;
use plumb_state::{Change, EntryId, JournalEntry, ResourceState, SecretsProvider, Snapshot};
use plumb_store::{ErrorKind, Integrity, Removal};
use plumb_value::Value;

use crate::{CHECKPOINT, Fixture, JOURNAL, LOCKS, begin, created, notices, resource, snapshot};

fn own_files(fixture: &Fixture) -> Vec<String> {
    fixture.files("plumb/demo/dev")
}

fn damage_line(fixture: &Fixture, line: &str) {
    let text = String::from_utf8(fixture.read(JOURNAL)).unwrap();
    assert!(text.contains(line));
    fixture.write(JOURNAL, text.replacen(line, "damage", 1));
}

#[tokio::test]
async fn a_run_that_changes_nothing_leaves_no_journal_and_no_lock() {
    let fixture = Fixture::new().await;
    let (writer, base) = fixture.loaded().await;
    writer.journal(&base, None).append(Vec::new()).await.unwrap();
    drop(writer);
    assert_eq!((own_files(&fixture), fixture.files(LOCKS)), (vec![], vec![]));
}

#[tokio::test]
async fn readers_replay_a_journal_and_the_next_writer_folds_it() {
    let fixture = Fixture::new().await;
    fixture.save(&["old"]).await;
    let checkpoint = fixture.read(CHECKPOINT);
    fixture.interrupted_run().await;
    assert_eq!(fixture.seen().await, ["old", "one", "two?"]);
    assert_eq!(fixture.read(CHECKPOINT), checkpoint);
    assert_eq!(
        fixture.files(LOCKS).len(),
        1,
        "the lock must keep Pulumi from the stale checkpoint"
    );

    let (writer, _) = fixture.loaded().await;
    assert!(notices(&writer).contains("recovered 3 journal entries"));
    drop(writer);
    assert_eq!((own_files(&fixture), fixture.files(LOCKS)), (vec![], vec![]));
    assert_eq!(fixture.seen().await, ["old", "one", "two?"]);
}

#[tokio::test]
async fn a_second_interrupted_run_continues_the_folded_first() {
    let fixture = Fixture::new().await;
    fixture.interrupted_run().await;
    let (writer, base) = fixture.loaded().await;
    writer.journal(&base, None).append(vec![created(0, resource("two"))]).await.unwrap();
    drop(writer);
    assert_eq!(fixture.seen().await, ["one", "two"]);
}

#[tokio::test]
async fn a_kill_between_the_checkpoint_and_the_journals_removal_is_silent() {
    let fixture = Fixture::new().await;
    fixture.interrupted_run().await;
    let journal = fixture.read(JOURNAL);
    fixture.loaded().await;
    fixture.write(JOURNAL, journal);

    assert_eq!(fixture.backend.load(&fixture.stack, Integrity::Check).await.unwrap().notices, []);
    assert_eq!(fixture.seen().await, ["one", "two?"]);
    assert_eq!(notices(&fixture.loaded().await.0), "");
    assert_eq!(own_files(&fixture), [""; 0]);
}

#[tokio::test]
async fn a_journal_is_not_replayed_onto_a_changed_checkpoint() {
    let fixture = Fixture::new().await;
    fixture.save(&["theirs"]).await;
    let theirs = fixture.read(CHECKPOINT);
    fixture.save(&[]).await;
    fixture.interrupted_run().await;
    let journal = fixture.read(JOURNAL);
    fixture.write(CHECKPOINT, theirs);

    assert_eq!(
        fixture.backend.load(&fixture.stack, Integrity::Check).await.unwrap().notices.len(),
        1
    );
    let report = notices(&fixture.loaded().await.0);
    assert!(report.contains("::one (ID one-id)\n") && report.contains("::two\n"), "{report}");
    assert_eq!(fixture.seen().await, ["theirs"]);
    let [aside] = &own_files(&fixture)[..] else { panic!("one journal should be kept") };
    assert!(report.contains(aside) && fixture.read(&format!("plumb/demo/dev/{aside}")) == journal);
}

#[tokio::test]
async fn a_damaged_journal_stops_everything_but_a_repair() {
    let fixture = Fixture::new().await;
    fixture.interrupted_run().await;
    damage_line(&fixture, "one-id");
    let error =
        fixture.backend.load(&fixture.stack, Integrity::Skip).await.unwrap_err().to_string();
    assert!(error.contains("journal:3:1") && error.contains("state repair"), "{error}");

    let writer = fixture.lock().await;
    writer.load(Integrity::Check).await.unwrap_err();
    let (document, damage) = writer.salvage().await.unwrap();
    assert!(damage.is_some());
    writer.save(&document.snapshot, None).await.unwrap();
    assert_eq!(fixture.seen().await, ["one?"]);
    assert!(own_files(&fixture)[0].ends_with(".unmerged"));
}

#[tokio::test]
async fn an_entry_that_does_not_fit_is_damage_and_none_of_it_is_applied() {
    let fixture = Fixture::new().await;
    let (writer, base) = fixture.loaded().await;
    let misfit =
        JournalEntry(vec![Change::Add(Arc::new(resource("half"))), Change::Remove(EntryId(9))]);
    writer.journal(&base, None).append(vec![begin("one"), misfit]).await.unwrap();
    let (document, damage) = writer.salvage().await.unwrap();
    assert!(damage.unwrap().message.contains("line 3"));
    assert_eq!(
        (document.snapshot.resources.len(), document.snapshot.pending_operations.len()),
        (0, 1)
    );
}

#[tokio::test]
async fn a_batch_that_could_not_be_written_goes_out_with_the_next() {
    let fixture = Fixture::new().await;
    let (writer, base) = fixture.loaded().await;
    let journal = writer.journal(&base, None);
    journal.append(vec![begin("one")]).await.unwrap();
    let written = fixture.read(JOURNAL);
    std::fs::remove_file(fixture.path(JOURNAL)).unwrap();
    journal.append(vec![created(0, resource("one"))]).await.unwrap_err();

    fixture.write(JOURNAL, [&written[..], &[b'x'; 5000]].concat());
    journal.append(vec![begin("two")]).await.unwrap();
    assert_eq!(fixture.seen().await, ["one", "two?"]);
    assert!(fixture.read(JOURNAL).ends_with(b"\n"));
}

#[tokio::test]
async fn an_invalid_snapshot_goes_beside_the_good_one_and_the_journal_stays() {
    let fixture = Fixture::new().await;
    let checkpoint = fixture.read(CHECKPOINT);
    let (writer, base) = fixture.loaded().await;
    writer.journal(&base, None).append(vec![begin("one")]).await.unwrap();
    let error = writer.save(&snapshot(&["twin", "twin"]), None).await.unwrap_err();
    assert!(
        error.kind == ErrorKind::Integrity && error.to_string().contains("dev.json.invalid"),
        "{error}"
    );
    assert_eq!(fixture.files("stacks/demo"), ["dev.json", "dev.json.invalid"]);
    assert_eq!((fixture.read(CHECKPOINT), fixture.seen().await), (checkpoint, vec!["one?".into()]));
}

#[tokio::test]
async fn only_a_forced_import_stores_an_invalid_snapshot_and_loads_refuse_it() {
    let fixture = Fixture::new().await;
    let document = Document { snapshot: snapshot(&["twin", "twin"]), ..Document::default() };
    let writer = fixture.lock().await;
    assert_eq!(
        writer.import(document.clone(), None, Integrity::Check).await.unwrap_err().kind,
        ErrorKind::Integrity
    );
    writer.import(document, None, Integrity::Skip).await.unwrap();
    assert_eq!(writer.load(Integrity::Check).await.unwrap_err().kind, ErrorKind::Integrity);
    fixture.backend.load(&fixture.stack, Integrity::Skip).await.unwrap();
}

#[tokio::test]
async fn an_import_replaces_a_damaged_checkpoint_and_keeps_its_journal_aside() {
    let fixture = Fixture::new().await;
    fixture.interrupted_run().await;
    fixture.write(CHECKPOINT, "{\"version\":3,");
    let document = Document { snapshot: snapshot(&["restored"]), ..Document::default() };
    fixture.lock().await.import(document, None, Integrity::Check).await.unwrap();
    assert_eq!(fixture.seen().await, ["restored"]);
    assert!(own_files(&fixture)[0].ends_with(".unmerged"));
}

#[tokio::test]
async fn an_interrupted_create_keeps_a_stack_from_being_removed() {
    let fixture = Fixture::new().await;
    let (writer, base) = fixture.loaded().await;
    writer.journal(&base, None).append(vec![begin("one")]).await.unwrap();
    drop(writer);
    let error = fixture.lock().await.remove(Removal::default()).await.unwrap_err();
    assert!(error.to_string().contains("still has resources"));
}

#[tokio::test]
async fn a_journal_left_by_a_removed_stack_does_not_continue_its_namesake() {
    let fixture = Fixture::new().await;
    fixture.interrupted_run().await;
    std::fs::remove_file(fixture.path(CHECKPOINT)).unwrap();
    fixture.backend.create(&fixture.stack, None).await.unwrap();
    assert_eq!(fixture.seen().await, [""; 0]);
    assert!(own_files(&fixture)[0].ends_with(".unmerged"));
}

#[tokio::test]
async fn a_run_from_a_reordered_base_saves_that_base_first() {
    let fixture = Fixture::new().await;
    fixture.save(&["a", "b"]).await;
    let (writer, _) = fixture.loaded().await;
    let journal = writer.journal(&snapshot(&["b", "a"]), None);
    journal.append(vec![JournalEntry(vec![Change::Remove(EntryId(0))])]).await.unwrap();
    assert_eq!(fixture.seen().await, ["a"]);
}

#[tokio::test]
async fn a_run_under_a_new_key_is_recovered_without_mixing_keys() {
    let with_secret = |name| ResourceState {
        replacement_trigger: Value::from("quince").into_secret(),
        ..resource(name)
    };
    let base64 = SecretsProvider { kind: "b64".into(), state: serde_json::Value::Null };
    let old = SecretsManager::open(&base64, || unreachable!()).unwrap();
    let new = SecretsManager::create("pear".into()).unwrap();
    let sealer = Arc::new(Sealer::new(new.clone()));

    let fixture = Fixture::new().await;
    let (writer, _) = fixture.loaded().await;
    let mut base = Snapshot {
        resources: vec![with_secret("a").into()],
        secrets_provider: Some(base64),
        ..Snapshot::default()
    };
    writer.save(&base, Some(Sealer::new(old).into())).await.unwrap();
    base.secrets_provider = Some(new.provider());
    let journal = writer.journal(&base, Some(sealer.clone()));
    journal.append(vec![begin("b"), created(0, with_secret("b"))]).await.unwrap();
    assert!(!String::from_utf8_lossy(&fixture.read(JOURNAL)).contains("quince"));
    drop((journal, writer));

    let (_, mut recovered) = fixture.loaded().await;
    sealer.unseal(&mut recovered).unwrap();
    assert_eq!(recovered.resources, [with_secret("a").into(), with_secret("b").into()]);
    assert_eq!(recovered.secrets_provider, Some(new.provider()));
}
