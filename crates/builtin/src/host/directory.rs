//! `host:Directory`, which is deleted only once it is empty.

use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;

use plumb_diag::Diagnostic;
use plumb_model::{ReadPurpose, ReadRequest, Recovery, RemoteObject};
use plumb_provider_sdk::Data;
use plumb_value::PropertyMap;

use super::disk::{self, Disk, Expected, MADE_PARENTS};

/// A directory on this machine.
#[derive(Data)]
pub(super) struct Fields {
    /// Absolute, or relative to the project's folder.
    path: String,
    /// Permissions in octal, such as "0755".
    mode: Option<String>,
}

/// One that this run made as a parent, for a file that did not wait for it, counts as absent.
pub(super) fn confirm_absent(disk: &Disk, inputs: &PropertyMap) -> Result<(), Diagnostic> {
    let place = disk.place(inputs)?;
    place
        .confirm_absent()
        .or_else(|taken| disk.made_parents().contains(&place.real).then_some(()).ok_or(taken))
}

pub(super) fn create(disk: &Disk, inputs: &PropertyMap) -> Result<RemoteObject, Diagnostic> {
    let (place, mode) = (disk.place(inputs)?, disk::mode(inputs));
    let id = Some(place.id()?);
    let make = || DirBuilder::new().mode(mode.unwrap_or(0o777)).create(&place.real);
    let mut outputs = match disk.with_parents(&place, make) {
        Ok(((), recorded)) => recorded,
        Err(error)
            if error.kind() == ErrorKind::AlreadyExists
                && disk.made_parents().remove(&place.real) =>
        {
            PropertyMap::new()
        }
        Err(error) => return Err(place.failure("create", &error)),
    };
    // The umask has had its say, and an explicit mode overrules it.
    if let Some(Err(error)) = mode.map(|mode| place.set_mode(mode)) {
        _ = fs::remove_dir(&place.real);
        return Err(place.failure("set the mode of", &error));
    }
    outputs.extend(inputs.clone());
    Ok(RemoteObject { id, outputs, ..RemoteObject::default() })
}

pub(super) fn recover(disk: &Disk, inputs: &PropertyMap) -> Result<Recovery, Diagnostic> {
    let place = disk.place(inputs)?;
    Ok(match place.inspect()?.filter(fs::Metadata::is_dir) {
        Some(metadata) => {
            Recovery::Adopt(Expected::of_create(inputs).finish(place.id()?, &metadata))
        }
        None => Recovery::Absent,
    })
}

pub(super) fn read(disk: &Disk, request: &ReadRequest) -> Result<Option<RemoteObject>, Diagnostic> {
    let expected = Expected::of_read(request, &["mode"]);
    let place = disk.place(&expected.outputs)?;
    match place.inspect()? {
        Some(metadata) if metadata.is_dir() => {
            Ok(Some(expected.finish(request.id.clone(), &metadata)))
        }
        Some(_) if request.purpose != ReadPurpose::Refresh => {
            Err(place.problem("is not a directory"))
        }
        _ => Ok(None),
    }
}

pub(super) fn update(
    disk: &Disk,
    old: &PropertyMap,
    inputs: &PropertyMap,
) -> Result<PropertyMap, Diagnostic> {
    let place = disk.place(inputs)?;
    let Some(metadata) = place.inspect()? else { return Ok(create(disk, inputs)?.outputs) };
    if !metadata.is_dir() || disk.place(old)?.real != place.real {
        return Err(place.usurped("directory").with_hint("move it away, and run again"));
    }
    if let Some(mode) = disk::mode(inputs) {
        place.set_mode(mode).map_err(|error| place.failure("set the mode of", &error))?;
    }
    let mut outputs = inputs.clone();
    outputs.extend(old.get(MADE_PARENTS).map(|count| (MADE_PARENTS.into(), count.clone())));
    Ok(outputs)
}

/// Removes it only if it is empty. Gives a warning if something else has taken its place.
pub(super) fn delete(
    disk: &Disk,
    recorded: &PropertyMap,
) -> Result<Option<Diagnostic>, Diagnostic> {
    let place = disk.place(recorded)?;
    match place.inspect()? {
        Some(metadata) if !metadata.is_dir() => {
            return Ok(Some(Diagnostic::warning(&place.usurped("directory").message)));
        }
        Some(_) => fs::remove_dir(&place.real).map_err(|error| place.failure("delete", &error))?,
        None => {}
    }
    disk.release_parents(&place, recorded);
    Ok(None)
}
