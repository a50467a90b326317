//! A file is written in place. A temporary one beside it would be left behind by a kill.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

use aws_lc_rs::digest;
use plumb_diag::Diagnostic;
use plumb_model::{
    Aftermath, Partial, ProviderError, ProviderResult, ReadPurpose, ReadRequest, Recovery,
    RemoteObject,
};
use plumb_provider_sdk::Data;
use plumb_value::{PropertyMap, Value};
use rustix::fs::OFlags;

use super::disk::{self, Disk, Expected, MADE_PARENTS, Place};
use crate::change::{is_secret, text};
use crate::schema::invalid;

/// The output that says where links led the path when the file was written.
const LINK_TARGET: &str = "__linkTarget";
const OWNER_ONLY: u32 = 0o600;

/// A file on this machine.
#[derive(Data)]
pub(super) struct Fields {
    /// Absolute, or relative to the project's folder.
    path: String,
    /// What the file holds.
    content: String,
    /// Permissions in octal, such as "0644".
    mode: Option<String>,
    /// The content's SHA-256, in hex.
    #[field(output)]
    sha256: String,
}

pub(super) fn check(inputs: &PropertyMap) -> Vec<Diagnostic> {
    let last_part = text(inputs, "path")
        .filter(|path| !path.is_empty())
        .and_then(|path| path.rsplit('/').next());
    let mut problems = disk::check(inputs);
    if matches!(last_part, Some("" | "." | "..")) {
        problems.push(invalid("path", "must end in the name of a file"));
    }
    problems
}

pub(super) fn outputs(inputs: &PropertyMap) -> PropertyMap {
    let mut outputs = inputs.clone();
    add_hash(&mut outputs);
    outputs
}

fn add_hash(outputs: &mut PropertyMap) {
    let hash = content(outputs)
        .map_or(Value::Unknown, |bytes| hex::encode(digest::digest(&digest::SHA256, bytes)).into());
    outputs.insert("sha256".into(), hash.secret_if(is_secret(outputs, "content")));
}

fn content(properties: &PropertyMap) -> Option<&[u8]> {
    match properties.get("content")?.reveal() {
        Value::String(text) => Some(text.as_bytes()),
        Value::Bytes(bytes) => Some(bytes),
        _ => None,
    }
}

fn required_content(inputs: &PropertyMap) -> Result<&[u8], Diagnostic> {
    content(inputs).ok_or_else(|| invalid("content", "is required"))
}

pub(super) fn create(disk: &Disk, inputs: &PropertyMap) -> Result<RemoteObject, Diagnostic> {
    let (place, bytes, mode) = (disk.place(inputs)?, required_content(inputs)?, disk::mode(inputs));
    let id = Some(place.id()?);
    // Nobody else may open it before it has its own mode.
    let first_mode =
        if mode.is_some() || is_secret(inputs, "content") { OWNER_ONLY } else { 0o666 };
    let open =
        || OpenOptions::new().write(true).create_new(true).mode(first_mode).open(&place.real);
    let (file, mut recorded) =
        disk.with_parents(&place, open).map_err(|error| place.failure("create", &error))?;
    if let Err(error) = fill(file, bytes, mode) {
        // It was made a moment ago, so it is ours to remove.
        _ = fs::remove_file(&place.real);
        disk.release_parents(&place, &recorded);
        return Err(place.failure("write", &error));
    }
    recorded.extend(outputs(inputs));
    recorded.extend(disk.link_target(&place).map(|target| (LINK_TARGET.into(), target)));
    Ok(RemoteObject { id, outputs: recorded, ..RemoteObject::default() })
}

/// Writes over the old content before cutting it, which a full disk is likelier to allow.
fn fill(mut file: File, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    mode.map_or(Ok(()), |mode| file.set_permissions(Permissions::from_mode(mode)))
}

/// The path was seen empty just before the create, so what the create would have written is ours.
pub(super) fn recover(disk: &Disk, inputs: &PropertyMap) -> Result<Recovery, Diagnostic> {
    let place = disk.place(inputs)?;
    let Some(metadata) = place.inspect()? else { return Ok(Recovery::Absent) };
    let found = metadata.is_file().then(|| read_bytes(&place)).transpose()?;
    Ok(
        match found.filter(|found| content(inputs).is_some_and(|wanted| wanted.starts_with(found)))
        {
            Some(found) => Recovery::Adopt(
                observed(disk, &place, Expected::of_create(inputs), found)
                    .finish(place.id()?, &metadata),
            ),
            // Someone else's. The create is safe to repeat, and will say that the path is taken.
            None => Recovery::Absent,
        },
    )
}

pub(super) fn read(disk: &Disk, request: &ReadRequest) -> Result<Option<RemoteObject>, Diagnostic> {
    let expected = Expected::of_read(request, &["content", "mode"]);
    let recorded = expected.outputs.clone();
    let place = disk.place(&recorded)?;
    let Some(metadata) = place.inspect()? else { return Ok(None) };
    match request.purpose {
        ReadPurpose::Refresh if !is_ours(disk, &place, &metadata, &recorded)? => return Ok(None),
        _ if !metadata.is_file() => return Err(place.problem("is not a regular file")),
        _ => {}
    }
    Ok(Some(
        observed(disk, &place, expected, read_bytes(&place)?).finish(request.id.clone(), &metadata),
    ))
}

fn observed(disk: &Disk, place: &Place<'_>, mut expected: Expected, found: Vec<u8>) -> Expected {
    if content(&expected.outputs) != Some(&found) {
        let found = String::from_utf8(found)
            .map_or_else(|error| Value::Bytes(error.into_bytes()), Value::String);
        expected.correct("content", found);
    }
    add_hash(&mut expected.outputs);
    expected.outputs.remove(LINK_TARGET);
    expected.outputs.extend(disk.link_target(place).map(|target| (LINK_TARGET.into(), target)));
    expected
}

/// Once a link on the way leads somewhere else, only the content can say that it is the same file.
fn is_ours(
    disk: &Disk,
    place: &Place<'_>,
    metadata: &Metadata,
    recorded: &PropertyMap,
) -> Result<bool, Diagnostic> {
    let target = disk.link_target(place).unwrap_or_default();
    let same_route = target.equivalent(recorded.get(LINK_TARGET).unwrap_or(&Value::Null));
    Ok(metadata.is_file() && (same_route || content(recorded) == Some(&read_bytes(place)?)))
}

pub(super) fn update(
    disk: &Disk,
    old: &PropertyMap,
    inputs: &PropertyMap,
) -> ProviderResult<PropertyMap> {
    let (place, bytes) = (disk.place(inputs)?, required_content(inputs)?);
    let Some(metadata) = place.inspect()? else { return Ok(create(disk, inputs)?.outputs) };
    let old_place = disk.place(old)?;
    if old_place.real != place.real || !is_ours(disk, &old_place, &metadata, old)? {
        return Err(place.usurped("file").with_hint("move it away, and run again").into());
    }
    let current = disk::mode_of(&metadata);
    let turns_secret = is_secret(inputs, "content") && !is_secret(old, "content");
    let mode = disk::mode(inputs).unwrap_or(if turns_secret { current & 0o700 } else { current });
    // The new content is never open to more readers than it should be, and a read-only file opens.
    let while_writing = current & mode | OWNER_ONLY;
    let set_mode = |from, to| if from == to { Ok(()) } else { place.set_mode(to) };
    let file = set_mode(current, while_writing)
        .and_then(|()| open(&place, OpenOptions::new().write(true)));
    let file = file.map_err(|error| {
        _ = set_mode(while_writing, current);
        place.failure("write", &error)
    })?;
    let mut recorded = outputs(inputs);
    recorded.extend(old.get(MADE_PARENTS).map(|count| (MADE_PARENTS.into(), count.clone())));
    recorded.extend(disk.link_target(&place).map(|target| (LINK_TARGET.into(), target)));
    match fill(file, bytes, (mode != while_writing).then_some(mode)) {
        Ok(()) => Ok(recorded),
        Err(error) => Err(half_written(place.failure("write", &error), recorded)),
    }
}

/// The next run must write the file again, even if the program goes back to the old content.
fn half_written(problem: Diagnostic, outputs: PropertyMap) -> ProviderError {
    let object = RemoteObject { outputs, ..RemoteObject::default() };
    let partial = Partial { object, reasons: vec![problem.message.clone()], taint: false };
    ProviderError { diagnostics: problem.into(), aftermath: Aftermath::Partial(Box::new(partial)) }
}

/// Gives a warning if something else has taken the file's place.
pub(super) fn delete(
    disk: &Disk,
    recorded: &PropertyMap,
) -> Result<Option<Diagnostic>, Diagnostic> {
    let place = disk.place(recorded)?;
    match place.inspect()? {
        Some(metadata) if !is_ours(disk, &place, &metadata, recorded)? => {
            return Ok(Some(Diagnostic::warning(&place.usurped("file").message)));
        }
        Some(_) => fs::remove_file(&place.real).map_err(|error| place.failure("delete", &error))?,
        None => {}
    }
    disk.release_parents(&place, recorded);
    Ok(None)
}

fn read_bytes(place: &Place<'_>) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let read = open(place, OpenOptions::new().read(true))
        .and_then(|mut file| file.read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| place.failure("read", &error))
}

/// Follows no link and waits for no pipe, should one have appeared since the path was inspected.
fn open(place: &Place<'_>, options: &mut OpenOptions) -> io::Result<File> {
    options
        .custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed())
        .open(&place.real)
}
