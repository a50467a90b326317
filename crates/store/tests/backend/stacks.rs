use std::os::unix::fs::PermissionsExt;

use plumb_state::{ResourceState, Snapshot};
use plumb_store::{
    Backend, Compression, ErrorKind, Integrity, LegacyStack, Options, Page, Removal, StackFilter,
    StackRef, Tags, UpdateRecord,
};
use plumb_value::{ROOT_STACK_TYPE, ResourceReference, Urn};

use crate::{CHECKPOINT, Fixture, options, resource, url};

fn tags(pairs: &[(&str, &str)]) -> Tags {
    pairs.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect()
}

async fn listed(fixture: &Fixture, filter: StackFilter) -> Vec<String> {
    let stacks = fixture.backend.list(&filter).await.unwrap();
    stacks.iter().map(|stack| format!("{}/{}", stack.project(), stack.name())).collect()
}

async fn record(fixture: &Fixture, message: &str) {
    fixture
        .lock()
        .await
        .record(&UpdateRecord { message: message.into(), ..UpdateRecord::default() })
        .await
        .unwrap();
}

async fn messages(fixture: &Fixture, stack: &StackRef, page: Page) -> Vec<String> {
    fixture
        .backend
        .history(stack, page)
        .await
        .unwrap()
        .into_iter()
        .map(|record| record.message)
        .collect()
}

#[tokio::test]
async fn a_new_stack_has_pulumis_files_and_cannot_be_created_twice() {
    let fixture = Fixture::new().await;
    assert_eq!(
        (fixture.read("meta.yaml"), fixture.files("stacks/demo")),
        ("version: 1\n".into(), vec!["dev.json".into()])
    );
    assert_eq!(fixture.backend.summary(&fixture.stack).await.unwrap(), Default::default());
    assert_eq!(
        fixture.backend.create(&fixture.stack, None).await.unwrap_err().kind,
        ErrorKind::AlreadyExists
    );
}

#[tokio::test]
async fn a_missing_stack_is_not_found_and_the_backend_is_named() {
    let fixture = Fixture::new().await;
    let other = StackRef::new("other", "dev").unwrap();
    let error = fixture.backend.load(&other, Integrity::Check).await.unwrap_err();
    assert!(error.kind == ErrorKind::NotFound && error.to_string().contains(fixture.backend.url()));
    assert_eq!(
        fixture.backend.lock(&other, Default::default()).await.err().unwrap().kind,
        ErrorKind::NotFound
    );
}

#[tokio::test]
async fn a_save_keeps_a_copy_and_the_permissions_and_drops_a_stale_sidecar() {
    let fixture = Fixture::new().await;
    let before = fixture.read(CHECKPOINT);
    fixture.write("stacks/demo/dev.json.attrs", "{}");
    std::fs::set_permissions(fixture.path(CHECKPOINT), PermissionsExt::from_mode(0o600)).unwrap();
    fixture.save(&["a"]).await;
    assert_eq!(fixture.files("stacks/demo"), ["dev.json", "dev.json.bak"]);
    assert_eq!(fixture.read("stacks/demo/dev.json.bak"), before);
    for file in [CHECKPOINT, "stacks/demo/dev.json.bak"] {
        assert_eq!(fixture.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert_eq!(fixture.backend.summary(&fixture.stack).await.unwrap().resource_count, Some(1));
}

#[tokio::test]
async fn stacks_are_filtered_by_project_and_by_tag_where_empty_is_a_value() {
    let fixture = Fixture::new().await;
    let other = StackRef::new("other", "v1.2").unwrap();
    fixture.backend.create(&other, None).await.unwrap();
    fixture.save(&[]).await;
    fixture.lock().await.set_tags(&tags(&[("a", "")])).await.unwrap();
    fixture
        .backend
        .lock(&other, Default::default())
        .await
        .unwrap()
        .set_tags(&tags(&[("a", "x")]))
        .await
        .unwrap();

    let by_tag = |name: &str, value: Option<&str>| StackFilter {
        project: None,
        tag: Some((name.into(), value.map(Into::into))),
    };
    assert_eq!(listed(&fixture, by_tag("a", None)).await, ["demo/dev", "other/v1.2"]);
    assert_eq!(listed(&fixture, by_tag("a", Some(""))).await, ["demo/dev"]);
    assert_eq!(listed(&fixture, by_tag("b", None)).await, [""; 0]);
    assert_eq!(
        listed(&fixture, StackFilter { project: Some("other".into()), tag: None }).await,
        ["other/v1.2"]
    );

    fixture.lock().await.set_tags(&Tags::new()).await.unwrap();
    assert!(!fixture.path("stacks/demo/dev.pulumi-tags").exists());
}

#[tokio::test]
async fn history_is_paged_from_the_newest_with_a_checkpoint_and_a_backup_each() {
    let fixture = Fixture::new().await;
    for message in ["1", "2", "3"] {
        record(&fixture, message).await;
    }
    assert_eq!(messages(&fixture, &fixture.stack, Page::default()).await, ["3", "2", "1"]);
    assert_eq!(messages(&fixture, &fixture.stack, Page { size: 2, number: 2 }).await, ["1"]);
    assert_eq!(
        (fixture.files("history/demo/dev").len(), fixture.files("backups/demo/dev").len()),
        (6, 3)
    );

    let fixture = fixture
        .with_options(Options { disable_backups: true, retain_checkpoints: true, ..options() })
        .await;
    fixture.save(&[]).await;
    record(&fixture, "4").await;
    assert_eq!(
        (fixture.files("stacks/demo").len(), fixture.files("backups/demo/dev").len()),
        (3, 3)
    );
}

#[tokio::test]
async fn a_change_of_codec_leaves_one_checkpoint_and_readable_history() {
    let mut fixture = Fixture::new().await;
    for (compression, name) in [
        (Compression::Gzip, "dev.json.gz"),
        (Compression::Zstd, "dev.json.zst"),
        (Compression::None, "dev.json"),
    ] {
        fixture = fixture.with_options(Options { compression, ..options() }).await;
        fixture.save(&[name]).await;
        record(&fixture, name).await;
        let mut files = fixture.files("stacks/demo");
        files.retain(|file| !file.ends_with(".bak"));
        assert_eq!((files, fixture.seen().await), (vec![name.into()], vec![name.into()]));
        assert_eq!(
            fixture.read(&format!("stacks/demo/{name}"))[0] == b'{',
            compression == Compression::None
        );
    }
    assert_eq!(messages(&fixture, &fixture.stack, Page::default()).await.len(), 3);
}

#[tokio::test]
async fn a_stack_that_was_never_updated_can_be_renamed() {
    let fixture = Fixture::new().await;
    fixture.lock().await.rename(&StackRef::new("demo", "prod").unwrap()).await.unwrap();
    assert_eq!(listed(&fixture, StackFilter::default()).await, ["demo/prod"]);
}

#[tokio::test]
async fn a_rename_takes_urns_tags_and_history_along_and_overwrites_nothing() {
    let fixture = Fixture::new().await;
    let root = ResourceState::new(Urn::root_stack("dev", "demo"), ROOT_STACK_TYPE.into(), false);
    let reference = ResourceReference { urn: root.urn.clone(), id: None, package_version: None };
    let child = ResourceState {
        parent: Some(root.urn.clone()),
        replacement_trigger: reference.into(),
        ..resource("a")
    };
    record(&fixture, "first").await;
    let (writer, _) = fixture.loaded().await;
    writer
        .save(&Snapshot { resources: vec![root.into(), child.into()], ..Snapshot::default() }, None)
        .await
        .unwrap();
    writer.set_tags(&tags(&[("a", "b")])).await.unwrap();

    let (taken, new) =
        (StackRef::new("demo", "taken").unwrap(), StackRef::new("shop", "prod").unwrap());
    fixture.backend.create(&taken, None).await.unwrap();
    assert_eq!(writer.rename(&taken).await.unwrap_err().kind, ErrorKind::AlreadyExists);
    writer.rename(&new).await.unwrap();

    let text = String::from_utf8(fixture.read("stacks/shop/prod.json")).unwrap();
    assert_eq!(
        text.matches("urn:pulumi:prod::shop::pulumi:pulumi:Stack::shop-prod").count(),
        3,
        "{text}"
    );
    assert!(!text.contains("demo"), "{text}");
    assert_eq!(fixture.backend.tags(&new).await.unwrap(), tags(&[("a", "b")]));
    assert_eq!(messages(&fixture, &new, Page::default()).await, ["first"]);
    assert_eq!(fixture.files("stacks/demo"), ["dev.json.bak", "taken.json"]);
}

#[tokio::test]
async fn a_removal_needs_force_for_resources_and_leaves_a_copy_unless_told() {
    let fixture = Fixture::new().await;
    for (backups, left) in [(false, 1), (true, 0)] {
        fixture.save(&["a"]).await;
        record(&fixture, "first").await;
        fixture.lock().await.remove(Removal { force: false, backups }).await.unwrap_err();
        fixture.lock().await.remove(Removal { force: true, backups }).await.unwrap();
        let counts = ["stacks/demo", "backups/demo/dev", "history/demo/dev"]
            .map(|folder| fixture.files(folder).len());
        assert_eq!(counts, [left, left, 0]);
        fixture.backend.create(&fixture.stack, None).await.unwrap();
    }
}

#[tokio::test]
async fn the_legacy_layout_is_refused_until_it_is_upgraded() {
    let fixture = Fixture::new().await;
    let url = url(fixture.folder.path());
    fixture.save(&["a"]).await;
    std::fs::rename(fixture.path(CHECKPOINT), fixture.path("stacks/dev.json")).unwrap();
    fixture.write("history/dev/dev-1.history.json", r#"{"message":"old","config":null}"#);
    assert_eq!(Backend::open(&url, options()).await.unwrap().warnings().len(), 1);
    std::fs::remove_file(fixture.path("meta.yaml")).unwrap();
    assert!(
        Backend::open(&url, options()).await.err().unwrap().to_string().contains("state upgrade")
    );

    for stack in LegacyStack::list(&url, options()).await.unwrap() {
        stack.upgrade(&stack.project().await.unwrap().unwrap()).await.unwrap();
    }
    assert_eq!(Backend::open(&url, options()).await.unwrap().warnings(), []);
    assert_eq!(fixture.seen().await, ["a"]);
    assert_eq!(messages(&fixture, &fixture.stack, Page::default()).await, ["old"]);
}

#[tokio::test]
async fn a_later_layout_and_a_missing_folder_are_refused() {
    let fixture = Fixture::new().await;
    fixture.write("meta.yaml", "version: 2\n");
    for (folder, cause) in
        [(fixture.folder.path(), "version 2"), (&fixture.path("typo"), "does not exist")]
    {
        assert!(
            Backend::open(&url(folder), options()).await.err().unwrap().to_string().contains(cause)
        );
    }
}

#[test]
fn a_file_to_push_is_refused_by_its_length() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((2 << 30) + 1).unwrap();
    let error = plumb_store::Unsent::read(file.path()).err().unwrap().to_string();
    assert!(error.contains("larger than 2 GiB, the limit for a state"), "{error}");
}
