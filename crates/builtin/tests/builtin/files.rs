use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use plumb_model::{ReadPurpose, Recovery};
use plumb_value::{PropertyMap, Value};

use crate::{Subject, assert_fails, secret};

const SHA256_OF_HI: &str = "8f434346648f6b96df89dda901c5176b10a6d83961dd3c1ac88b59b2dc327aa4";

fn mode(subject: &Subject, name: &str) -> u32 {
    fs::metadata(subject.path(name)).unwrap().permissions().mode() & 0o7777
}

fn content(subject: &Subject, name: &str) -> String {
    fs::read_to_string(subject.path(name)).unwrap()
}

#[tokio::test]
async fn bad_inputs_are_all_named() {
    let files = Subject::host("File");
    let result = files.check("path: 'a/', contnet: x, mode: '0999'").await;
    for expected in
        ["did you mean `content`?", "`content` is required", "octal digits", "name of a file"]
    {
        assert_fails(result.clone(), expected);
    }
    assert_fails(
        files.check("path: a, content: x, mode: 420").await,
        "must be a string, not a number",
    );
    files.check("path: '?', content: {secret: x}, mode: '?'").await.unwrap();
}

#[tokio::test]
async fn a_preview_knows_the_hash_and_writes_nothing() {
    let files = Subject::host("File");
    assert_eq!(
        files.preview("path: a, content: {secret: hi}").await["sha256"],
        secret(SHA256_OF_HI)
    );
    assert_eq!(files.preview("path: a, content: '?'").await["sha256"], Value::Unknown);
    assert!(!files.path("a").exists());
}

#[tokio::test]
async fn a_create_goes_through_neither_a_file_nor_a_dangling_link() {
    let files = Subject::host("File");
    fs::write(files.path("taken"), "theirs").unwrap();
    symlink("elsewhere", files.path("link")).unwrap();
    for inputs in ["path: taken, content: x", "path: link, content: x"] {
        assert_fails(files.provider.confirm_absent(files.creation(inputs)).await, "already exists");
        assert_fails(files.create(inputs).await, "already exists");
    }
    assert_eq!(
        (content(&files, "taken").as_str(), files.path("elsewhere").exists()),
        ("theirs", false)
    );
}

#[tokio::test]
async fn a_link_in_the_files_place_is_not_read_written_or_deleted() {
    let files = Subject::host("File");
    let made = files.create("path: a, content: ours").await.unwrap();
    fs::write(files.path("other"), "theirs").unwrap();
    fs::remove_file(files.path("a")).unwrap();
    symlink("other", files.path("a")).unwrap();
    assert_eq!(files.refresh(&made).await, None);
    assert_fails(files.update(&made, "path: a, content: new").await, "left alone");
    files.delete(&made).await.unwrap();
    assert_eq!(content(&files, "a"), "theirs");
}

#[tokio::test]
async fn a_parent_link_that_was_repointed_does_not_expose_another_file() {
    let files = Subject::host("File");
    ["v1", "v2"].iter().for_each(|name| fs::create_dir(files.path(name)).unwrap());
    symlink("v1", files.path("current")).unwrap();
    let made = files.create("path: current/a, content: ours").await.unwrap();
    fs::write(files.path("v2/a"), "theirs").unwrap();
    fs::remove_file(files.path("current")).unwrap();
    symlink("v2", files.path("current")).unwrap();
    assert_fails(files.update(&made, "path: current/a, content: new").await, "left alone");
    files.delete(&made).await.unwrap();
    assert_eq!(content(&files, "v2/a"), "theirs");
}

#[tokio::test]
async fn spellings_of_one_path_are_one_place_where_a_replacement_deletes_first() {
    let files = Subject::host("File");
    let made = files.create("path: d/a, content: x, mode: '644'").await.unwrap();
    symlink("d", files.path("link")).unwrap();
    let absolute = files.path("d/a").display().to_string();
    for (path, changed) in
        [("./d//a", false), ("d/../d/a", false), ("link/a", true), (&absolute, true)]
    {
        let diff = files.diff(&made, &format!("path: '{path}', content: x, mode: '0644'")).await;
        assert_eq!(
            (diff.changed, diff.replaces(), diff.delete_before_replace),
            (Some(changed), false, true),
            "{path}"
        );
    }
    for path in ["d/b", "?"] {
        let diff = files.diff(&made, &format!("path: '{path}', content: x")).await;
        assert!(diff.replaces() && !diff.delete_before_replace, "{path}");
    }
}

#[tokio::test]
async fn secret_content_is_private_and_stays_secret_when_it_drifts() {
    let files = Subject::host("File");
    let plain = files.create("path: a, content: x").await.unwrap();
    assert_eq!(files.diff(&plain, "path: a, content: {secret: x}").await.changed_keys, ["content"]);
    let made = files.update(&plain, "path: a, content: {secret: x}").await.unwrap();
    files.create("path: b, content: {secret: x}").await.unwrap();
    assert_eq!([mode(&files, "a"), mode(&files, "b")], [0o600; 2]);
    fs::write(files.path("a"), "hi").unwrap();
    let found = files.refresh(&made).await.unwrap();
    assert_eq!(
        (&found.outputs["content"], &found.outputs["sha256"]),
        (&secret("hi"), &secret(SHA256_OF_HI))
    );
    assert_eq!(found.inputs.unwrap()["content"], secret("hi"));
}

#[tokio::test]
async fn a_secret_path_is_not_the_id() {
    let made = Subject::host("File").create("path: {secret: quince}, content: x").await.unwrap();
    assert!(!format!("{made:?}").contains("quince"));
}

#[tokio::test]
async fn a_read_only_file_is_updated_and_cut_to_length() {
    let files = Subject::host("File");
    let made = files.create("path: a, content: longer, mode: '0444'").await.unwrap();
    files.update(&made, "path: a, content: new, mode: '0440'").await.unwrap();
    assert_eq!((content(&files, "a").as_str(), mode(&files, "a")), ("new", 0o440));
}

#[tokio::test]
async fn recovery_adopts_only_what_the_create_could_have_written() {
    let (files, inputs) = (Subject::host("File"), "path: a, content: whole");
    let recover = || files.provider.recover_create(files.creation(inputs));
    assert_eq!(recover().await.unwrap(), Recovery::Absent);
    fs::write(files.path("a"), "theirs").unwrap();
    assert_eq!(recover().await.unwrap(), Recovery::Absent);
    fs::write(files.path("a"), "wh").unwrap();
    let Recovery::Adopt(adopted) = recover().await.unwrap() else { panic!("not adopted") };
    assert_eq!(files.diff(&adopted, inputs).await.changed_keys, ["content"]);

    let directories = Subject::host("Directory");
    fs::create_dir(directories.path("d")).unwrap();
    let recovered = directories.provider.recover_create(directories.creation("path: d")).await;
    assert!(matches!(recovered, Ok(Recovery::Adopt(_))));
}

#[tokio::test]
async fn an_import_reads_content_and_mode() {
    let (files, nothing) = (Subject::host("File"), PropertyMap::new());
    fs::write(files.path("a"), [0xff]).unwrap();
    fs::set_permissions(files.path("a"), fs::Permissions::from_mode(0o640)).unwrap();
    let inputs =
        files.read(ReadPurpose::Import, "a", &nothing).await.unwrap().unwrap().inputs.unwrap();
    assert_eq!(
        Vec::from_iter(inputs.into_values()),
        [Value::Bytes(vec![0xff]), "0640".into(), "a".into()]
    );
    assert_eq!(files.read(ReadPurpose::Import, "b", &nothing).await.unwrap(), None);
    assert_fails(files.read(ReadPurpose::Import, ".", &nothing).await, "not a regular file");
}

#[tokio::test]
async fn only_parents_that_were_made_for_files_go_with_the_last_of_them() {
    let files = Subject::host("File");
    fs::create_dir(files.path("theirs")).unwrap();
    let first = files.create("path: theirs/x/y/a, content: ''").await.unwrap();
    let second = files.create("path: theirs/x/b, content: ''").await.unwrap();
    files.delete(&first).await.unwrap();
    assert!(!files.path("theirs/x/y").exists() && files.path("theirs/x/b").exists());
    files.delete(&second).await.unwrap();
    assert!(!files.path("theirs/x").exists() && files.path("theirs").exists());
}

#[tokio::test]
async fn a_directory_is_deleted_only_when_empty() {
    let directories = Subject::host("Directory");
    let made = directories.create("path: d, mode: '0777'").await.unwrap();
    assert_eq!(mode(&directories, "d"), 0o777);
    assert_fails(directories.create("path: d/").await, "already exists");
    fs::write(directories.path("d/theirs"), "").unwrap();
    assert_fails(directories.delete(&made).await, "deletes only what it made");
    fs::remove_file(directories.path("d/theirs")).unwrap();
    directories.delete(&made).await.unwrap();
    assert_eq!(directories.refresh(&made).await, None);
}
