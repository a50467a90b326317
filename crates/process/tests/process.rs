//! Real children, real signals.
#![allow(clippy::unwrap_used, reason = "test code")]

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use plumb_process::{HandshakeError, Launch, Stream};

const PATIENCE: Duration = Duration::from_secs(60);

fn shell(script: &str) -> Launch {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    Launch::new(command)
}

fn ps(field: &str, id: &str) -> String {
    let output = Command::new("ps").args(["-o", &format!("{field}="), "-p", id]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn is_running(id: &str) -> bool {
    let state = ps("stat", id);
    !state.is_empty() && !state.starts_with('Z')
}

#[track_caller]
fn eventually(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[tokio::test]
async fn the_first_line_is_the_handshake_and_the_rest_reach_the_callback() {
    let lines = Arc::new(Mutex::new(Vec::new()));
    let seen = lines.clone();
    let plugin = shell(r"printf '1234\r\nmore\n'; printf 'bad \377' >&2; exit 3")
        .on_line(move |stream, line| seen.lock().unwrap().push((stream, line.to_owned())))
        .spawn()
        .await
        .unwrap();
    assert_eq!(plugin.handshake(PATIENCE).await.unwrap(), "1234");
    assert_eq!(plugin.wait().await.to_string(), "exited with code 3");
    let mut lines = lines.lock().unwrap().clone();
    lines.sort_by_key(|(stream, _)| *stream == Stream::Stderr);
    assert_eq!(lines, [(Stream::Stdout, "more".into()), (Stream::Stderr, "bad \u{fffd}".into())]);
}

#[tokio::test]
async fn an_exit_before_the_handshake_is_reported_with_stderr() {
    let plugin = shell("sleep 600 & echo 'no socket' >&2").spawn().await.unwrap();
    let error = plugin.handshake(PATIENCE).await.unwrap_err();
    assert!(matches!(error, HandshakeError::Exited(exit) if exit.success()), "{error}");
    assert_eq!(plugin.stderr_tail(), "no socket");
}

#[tokio::test]
async fn a_silent_plugin_times_out() {
    let plugin = shell("sleep 600").spawn().await.unwrap();
    let limit = Duration::from_millis(20);
    assert_eq!(plugin.handshake(limit).await, Err(HandshakeError::TimedOut(limit)));
    assert_eq!(plugin.exit(), None);
}

#[tokio::test]
async fn a_flood_of_output_never_blocks_and_leaves_a_short_tail() {
    let plugin = shell("seq 100000; seq 100000 >&2").spawn().await.unwrap();
    assert!(plugin.wait().await.success());
    let tail = plugin.stderr_tail();
    assert!(tail.ends_with("99999\n100000") && tail.len() < 20_000, "{} bytes", tail.len());
}

#[tokio::test]
async fn a_missing_program_is_named() {
    let error = Launch::new(Command::new("/no/such/program")).spawn().await.err().unwrap();
    assert_eq!(error.source.kind(), std::io::ErrorKind::NotFound);
    assert!(error.to_string().contains("/no/such/program"), "{error}");
}

#[tokio::test]
async fn a_child_is_outside_our_process_group() {
    let plugin = shell("sleep 600").spawn().await.unwrap();
    let group = ps("pgid", &plugin.id().to_string());
    assert!(!group.is_empty());
    assert_ne!(group, ps("pgid", &std::process::id().to_string()));
}

#[tokio::test]
async fn stop_lets_a_plugin_end_by_itself_and_kills_one_that_will_not() {
    let script = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.01; done";
    let polite = shell(script).spawn().await.unwrap();
    polite.handshake(PATIENCE).await.unwrap();
    polite.terminate();
    assert_eq!(polite.stop(PATIENCE).await.code(), Some(7));

    let stubborn = shell("trap '' TERM; echo ready; sleep 600").spawn().await.unwrap();
    stubborn.handshake(PATIENCE).await.unwrap();
    stubborn.terminate();
    assert_eq!(stubborn.stop(Duration::from_millis(20)).await.signal(), Some(9));
}

#[tokio::test]
async fn dropping_a_plugin_ends_its_descendants_and_removes_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let launch = shell("sleep 600 & echo $!; wait").remove_on_exit(folder.path());
    let plugin = launch.spawn().await.unwrap();
    let grandchild = plugin.handshake(PATIENCE).await.unwrap();
    assert!(is_running(&grandchild));
    drop(plugin);
    assert!(!folder.path().exists());
    eventually("the grandchild ends", || !is_running(&grandchild));
}

#[tokio::test]
async fn output_is_exact_and_does_not_wait_for_background_jobs() {
    let output = shell(r"sleep 600 & printf $! >&2; printf 'a\r\n\nb'; exit 2").output().await;
    let output = output.unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b"a\r\n\nb"[..]));
    let job = String::from_utf8(output.stderr).unwrap();
    eventually("the background job ends", || !is_running(&job));
}

#[tokio::test]
async fn a_child_outlives_the_thread_that_asked_for_it() {
    let runtime = tokio::runtime::Handle::current();
    let folder = tempfile::tempdir().unwrap();
    let go = folder.path().join("go");
    let launch = shell(&format!("until [ -e '{}' ]; do sleep 0.01; done", go.display()));
    let thread = std::thread::spawn(move || runtime.block_on(launch.spawn()).unwrap());
    let plugin = tokio::task::spawn_blocking(|| thread.join().unwrap()).await.unwrap();
    std::fs::write(go, "").unwrap();
    assert!(plugin.wait().await.success());
}

/// Not a test: the parent that the tests below start and kill.
#[tokio::test]
#[ignore = "run by other tests"]
async fn doomed_parent() {
    let script = std::env::var("DOOMED_SCRIPT").expect("only other tests run this");
    let mut plugins = Vec::new();
    for index in 0..100 {
        let plugin = shell(&script).remove_on_exit(format!("socket {index}")).spawn().await;
        plugins.push(plugin.unwrap());
    }
    tokio::time::sleep(PATIENCE).await;
}

/// Kills a parent while it starts children, once `count` process ids are in the file `ids`.
fn kill_parent_after(folder: &Path, script: &str, count: usize) {
    let mut parent = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "doomed_parent"])
        .env("DOOMED_SCRIPT", script)
        .current_dir(folder)
        .stdout(Stdio::null())
        .process_group(0)
        .spawn()
        .unwrap();
    let ids = || std::fs::read_to_string(folder.join("ids")).unwrap_or_default();
    eventually("children have started", || ids().lines().count() >= count);
    parent.kill().unwrap();
    parent.wait().unwrap();
    eventually("all descendants end", || !ids().lines().any(is_running));
}

#[test]
fn nothing_outlives_a_parent_that_is_killed_while_it_starts_children() {
    for count in [2, 4, 8, 16] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("socket 0/inside")).unwrap();
        let script = "trap '' TERM HUP; sleep 600 & echo $! >>ids; echo $$ >>ids; wait";
        kill_parent_after(folder.path(), script, count);
        eventually("the socket folder is removed", || !folder.path().join("socket 0").exists());
    }
}

#[test]
fn the_watchdog_survives_a_child_that_signals_its_own_group() {
    let folder = tempfile::tempdir().unwrap();
    kill_parent_after(folder.path(), "trap '' TERM; kill 0; sleep 600 & echo $! >>ids; wait", 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_that_leaves_its_group_still_dies_with_the_parent() {
    let folder = tempfile::tempdir().unwrap();
    kill_parent_after(folder.path(), "exec setsid sh -c 'echo $$ >>ids; exec sleep 600'", 2);
}

#[tokio::test]
async fn a_child_without_a_handshake_reads_large_input_and_loses_no_line() {
    let lines = Arc::new(Mutex::new(Vec::new()));
    let seen = lines.clone();
    let launch = shell("wc -c | tr -d ' '; echo second").input(vec![b'x'; 1 << 20]);
    let launch = launch.on_line(move |_, line| seen.lock().unwrap().push(line.to_owned()));
    assert!(launch.without_handshake().spawn().await.unwrap().wait().await.success());
    assert_eq!(*lines.lock().unwrap(), ["1048576", "second"]);
}
