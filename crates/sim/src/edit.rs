//! What a user does between runs. Numbers count through the declarations, wrapping around.

use fastrand::Rng;
use plumb_state::Snapshot;

use crate::cloud::Cloud;
use crate::program::{Declaration, Kind, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Add(Kind),
    Remove {
        at: usize,
        aliased: bool,
    },
    Rename {
        at: usize,
        aliased: bool,
    },
    Reparent {
        at: usize,
        to: usize,
        prefixed: bool,
        aliased: bool,
    },
    /// Moves it to the front, which lets dependencies turn around.
    MoveFirst(usize),
    Set(usize, Setting),
    ChangeRegion,
    ChangeToken,
    /// Someone deletes or changes the object behind plumb's back.
    DeleteByHand(usize),
    ResizeByHand(usize),
}

/// Links count through the declarations before this one; setting one again removes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Size,
    Zone,
    Trigger,
    Secret,
    Protect,
    Retain,
    DeleteBeforeReplace(bool),
    IgnoreSize,
    ReplaceOnSize,
    Provider(usize),
    DependsOn(usize),
    Peer(usize),
    Note(usize),
    DeletedWith(usize),
    ReplaceWith(usize),
    /// Of an object made elsewhere, or of its own under another spelling of the ID.
    Import {
        own: bool,
    },
    External {
        own: bool,
    },
    Managed,
}

impl Edit {
    pub(crate) fn addition(rng: &mut Rng) -> Self {
        use Kind::{Component, FixedName, Provider, Terse, Thorough};
        let kinds =
            [Thorough, Thorough, Thorough, Terse, FixedName, FixedName, Component, Provider];
        Edit::Add(kinds[rng.usize(..kinds.len())])
    }

    /// A link or an option.
    pub(crate) fn wiring(rng: &mut Rng) -> Self {
        let (at, to) = (rng.usize(..12), rng.usize(..12));
        let setting = match rng.u8(..26) {
            0..3 => {
                return Edit::Reparent { at, to, prefixed: rng.bool(), aliased: rng.u8(..4) > 0 };
            }
            3..8 => Setting::Peer(to),
            8..10 => Setting::Note(to),
            10..12 => Setting::DependsOn(to),
            12..15 => Setting::Provider(to),
            15..17 => Setting::DeletedWith(to),
            17 => Setting::ReplaceWith(to),
            18..20 => Setting::DeleteBeforeReplace(rng.u8(..4) > 0),
            20 => Setting::Protect,
            21 => Setting::Retain,
            22 => Setting::Secret,
            23 => Setting::IgnoreSize,
            24 => Setting::ReplaceOnSize,
            _ => Setting::Trigger,
        };
        Edit::Set(at, setting)
    }

    pub(crate) fn generate(rng: &mut Rng) -> Self {
        let (at, aliased) = (rng.usize(..12), rng.u8(..4) > 0);
        match rng.u8(..32) {
            0..2 => Edit::addition(rng),
            2..5 => Edit::Remove { at, aliased },
            5..8 => Edit::Rename { at, aliased },
            8..10 => Edit::MoveFirst(at),
            10..13 => Edit::Set(at, Setting::Size),
            13..19 => Edit::Set(at, Setting::Zone),
            19 => Edit::Set(at, Setting::Import { own: rng.bool() }),
            20 => Edit::Set(at, Setting::External { own: rng.bool() }),
            21 => Edit::Set(at, Setting::Managed),
            22 => [Edit::ChangeRegion, Edit::ChangeToken][rng.usize(..2)],
            23 => [Edit::DeleteByHand(at), Edit::ResizeByHand(at)][rng.usize(..2)],
            _ => Edit::wiring(rng),
        }
    }

    pub(crate) fn apply(self, program: &mut Program, cloud: &mut Cloud, state: &Snapshot) {
        let count = program.declarations.len();
        let (mut renamed, mut with_aliases) = (None, true);
        match self {
            Edit::Add(kind) => {
                let key = program.number();
                program.declarations.push(Declaration {
                    key,
                    lineage: key,
                    kind,
                    name: format!("r{key}_"),
                    ..Declaration::default()
                });
            }
            Edit::ChangeRegion => program.region += 1,
            Edit::ChangeToken => program.token += 1,
            _ if count == 0 => {}
            Edit::Remove { at, aliased } => {
                program.declarations.remove(at % count);
                with_aliases = aliased;
            }
            Edit::Rename { at, aliased } => {
                let name = format!("r{}_", program.number());
                let declaration = &mut program.declarations[at % count];
                (declaration.name, renamed, with_aliases) = (name, Some(declaration.key), aliased);
            }
            Edit::Reparent { at, to, prefixed, aliased } => {
                let (earlier, [declaration, ..]) = program.declarations.split_at_mut(at % count)
                else {
                    return;
                };
                toggle_link(&mut declaration.parent, earlier, to, |_| true);
                (declaration.prefixed, renamed, with_aliases) =
                    (prefixed, Some(declaration.key), aliased);
            }
            Edit::MoveFirst(at) => program.declarations[..=at % count].rotate_right(1),
            Edit::Set(at, setting) => {
                let (earlier, [declaration, ..]) = program.declarations.split_at_mut(at % count)
                else {
                    return;
                };
                setting.apply(declaration, earlier, cloud, state);
            }
            Edit::DeleteByHand(at) => {
                cloud.tamper(object_of(&program.declarations[at % count], state), true)
            }
            Edit::ResizeByHand(at) => {
                cloud.tamper(object_of(&program.declarations[at % count], state), false)
            }
        }
        program.normalise(renamed, with_aliases);
    }
}

fn object_of<'a>(declaration: &Declaration, state: &'a Snapshot) -> Option<&'a str> {
    let mut entries =
        state.resources.iter().filter(|entry| !entry.delete && !entry.pending_replacement);
    entries.find(|entry| declaration.has_object() && entry.urn == *declaration.urn())?.id.as_deref()
}

fn toggle_link(
    link: &mut Option<usize>,
    earlier: &[Declaration],
    to: usize,
    fits: fn(&Declaration) -> bool,
) {
    let candidates: Vec<usize> =
        earlier.iter().filter(|other| fits(other)).map(|other| other.key).collect();
    let chosen = to.checked_rem(candidates.len()).map(|index| candidates[index]);
    *link = chosen.filter(|_| chosen != *link);
}

impl Setting {
    fn apply(
        self,
        declaration: &mut Declaration,
        earlier: &[Declaration],
        cloud: &mut Cloud,
        state: &Snapshot,
    ) {
        let cycle = |option: &mut Option<bool>| {
            *option = option.map_or(Some(true), |set| set.then_some(false))
        };
        let own_object = object_of(declaration, state).map(str::to_owned);
        match self {
            Setting::Size => declaration.size += 1,
            Setting::Zone => declaration.zone += 1,
            Setting::Trigger => {
                declaration.trigger = Some(declaration.trigger.unwrap_or_default() + 1)
            }
            Setting::Secret => declaration.secret ^= true,
            Setting::Protect => cycle(&mut declaration.protect),
            Setting::Retain => cycle(&mut declaration.retain),
            Setting::DeleteBeforeReplace(first) => {
                declaration.delete_before_replace =
                    Some(first || declaration.kind == Kind::FixedName);
            }
            Setting::IgnoreSize => declaration.ignores_size ^= true,
            Setting::ReplaceOnSize => declaration.replaces_on_size ^= true,
            Setting::Provider(to) => toggle_link(&mut declaration.provider, earlier, to, |other| {
                other.kind == Kind::Provider
            }),
            Setting::DependsOn(to) => {
                toggle_link(&mut declaration.depends_on, earlier, to, |_| true)
            }
            Setting::Peer(to) => {
                toggle_link(&mut declaration.peer, earlier, to, Declaration::has_object)
            }
            Setting::Note(to) => {
                toggle_link(&mut declaration.note, earlier, to, Declaration::has_object)
            }
            Setting::DeletedWith(to) => {
                toggle_link(&mut declaration.deleted_with, earlier, to, Declaration::is_managed)
            }
            Setting::ReplaceWith(to) => {
                toggle_link(&mut declaration.replace_with, earlier, to, |_| true)
            }
            Setting::Import { .. } | Setting::External { .. } if !declaration.has_object() => {}
            // The name stays taken until the old object is deleted, at the end of a run.
            Setting::Import { own } | Setting::External { own }
                if declaration.kind == Kind::FixedName && !(own && own_object.is_some()) => {}
            Setting::Import { own } => {
                let id = own_object
                    .filter(|_| own)
                    .unwrap_or_else(|| cloud.add_foreign(declaration.zone));
                (declaration.import, declaration.external) = (Some(format!("{id},spelled")), None);
            }
            Setting::External { own } => {
                let id = own_object.filter(|_| own).unwrap_or_else(|| cloud.add_foreign(0));
                (declaration.import, declaration.external) = (None, Some(id));
            }
            Setting::Managed => (declaration.import, declaration.external) = (None, None),
        }
    }
}
