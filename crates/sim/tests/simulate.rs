//! Random cases, and the situations that Pulumi's own fuzzer has to leave out.

use plumb_sim::Edit::{Add, Remove, Rename, Reparent, Set};
use plumb_sim::Kind::{Component, Provider, Thorough};
use plumb_sim::Setting::{DeleteBeforeReplace, DeletedWith, DependsOn, Peer, Protect, Zone};
use plumb_sim::{Case, Command, Edit, Fault, Pick, Round, Setting, check_seed, simulate};

fn check_seeds(seeds: std::ops::Range<u64>) {
    if let Err(failure) = seeds.into_iter().try_for_each(check_seed) {
        panic!("{failure}");
    }
}

#[test]
fn random_cases_keep_the_invariants() {
    check_seeds(0..1500);
}

#[test]
fn more_random_cases_keep_the_invariants() {
    check_seeds(1500..3000);
}

#[test]
fn rare_cases_that_once_broke_an_invariant_still_keep_it() {
    let seeds = [
        4325, 4784, 20_547, 106_546, 208_915, 307_271, 317_677, 506_396, 782_900, 892_113,
        2_050_471,
    ];
    seeds.into_iter().for_each(|seed| check_seeds(seed..seed + 1));
}

const BASE: usize = 0;
const PROVIDER: usize = 1;
const GROUP: usize = 2;
const MIDDLE: usize = 3;
const LEAF: usize = 4;

fn child_of(to: usize, at: usize) -> Edit {
    Reparent { at, to, prefixed: true, aliased: true }
}

/// Deploys five linked resources, brings about a situation, and then tries every command on it:
/// with and without the program and a refresh, untargeted and with each resource as the target.
fn every_command_after(wiring: &[Edit], damage: Option<(&[Edit], Fault)>, edits: &[Edit]) {
    let kinds = [Thorough, Provider, Component, Thorough, Thorough].map(Add);
    let links =
        [Set(MIDDLE, Setting::Provider(0)), Set(MIDDLE, Peer(BASE)), Set(LEAF, DependsOn(MIDDLE))];
    let mut rounds =
        vec![Round { edits: [&kinds[..], &links, wiring].concat(), ..Round::default() }];
    rounds.extend(damage.map(|(edits, fault)| Round {
        edits: edits.to_vec(),
        fault: Some(fault),
        ..Round::default()
    }));
    for command in [Command::Up, Command::Refresh, Command::Destroy] {
        for (run_program, refresh) in [(false, false), (true, false), (true, true)] {
            for target in (BASE..=LEAF).map(Some).chain([None]) {
                let picks = target
                    .map(Pick::Target)
                    .into_iter()
                    .chain(refresh.then_some(Pick::TargetDependents))
                    .collect();
                let last = Round {
                    edits: edits.to_vec(),
                    command,
                    picks,
                    run_program,
                    refresh,
                    ..Round::default()
                };
                let case = Case { rounds: rounds.iter().cloned().chain([last]).collect() };
                if let Err(violation) = simulate(&case) {
                    panic!("{}\n{case:#?}", violation.0);
                }
            }
        }
    }
}

const PENDING_DELETE: Option<(&[Edit], Fault)> = Some((&[Set(BASE, Zone)], Fault::FailingDeletes));
const PENDING_REPLACEMENT: Option<(&[Edit], Fault)> =
    Some((&[Set(BASE, DeleteBeforeReplace(true)), Set(BASE, Zone)], Fault::FailingCreates));

#[test]
fn targets_with_dependents_and_children() {
    every_command_after(
        &[child_of(GROUP, MIDDLE), child_of(MIDDLE, LEAF)],
        None,
        &[Set(BASE, Zone)],
    );
}

#[test]
fn a_dependency_that_left_the_program() {
    every_command_after(&[], None, &[Remove { at: BASE, aliased: true }]);
}

#[test]
fn a_dependency_and_a_provider_that_are_renamed() {
    every_command_after(
        &[],
        None,
        &[BASE, PROVIDER, MIDDLE].map(|at| Rename { at, aliased: true }),
    );
}

#[test]
fn a_parent_and_a_provider_that_change_their_parents() {
    every_command_after(
        &[child_of(GROUP, LEAF)],
        None,
        &[child_of(BASE, GROUP), child_of(BASE, PROVIDER)],
    );
}

#[test]
fn a_protected_component_whose_provider_is_being_replaced() {
    let wiring = [Set(GROUP, Setting::Provider(0)), Set(GROUP, Protect)];
    every_command_after(&wiring, Some((&[Set(PROVIDER, Zone)], Fault::FailingDeletes)), &[]);
}

#[test]
fn children_of_a_resource_that_waits_to_be_deleted() {
    every_command_after(&[child_of(BASE, PROVIDER), child_of(BASE, LEAF)], PENDING_DELETE, &[]);
    every_command_after(&[child_of(BASE, LEAF)], PENDING_DELETE, &[Edit::DeleteByHand(BASE)]);
}

#[test]
fn deleted_with_a_resource_that_waits_to_be_deleted() {
    every_command_after(
        &[Set(LEAF, DeletedWith(BASE))],
        PENDING_DELETE,
        &[Set(LEAF, Setting::Size)],
    );
}

#[test]
fn dependents_of_a_resource_that_waits_to_be_created_again() {
    every_command_after(&[], PENDING_REPLACEMENT, &[]);
}

#[test]
fn a_resource_that_changes_parent_while_it_waits_to_be_created_again() {
    every_command_after(&[], PENDING_REPLACEMENT, &[child_of(GROUP, MIDDLE)]);
}

#[test]
fn plans_converge_on_a_server_with_habits_and_miss_no_edit_by_hand() {
    let mut seeds = (0..250).chain([5511, 2_000_062, 2_003_602, 2_071_547]);
    if let Err(violation) = seeds.try_for_each(plumb_sim::check_drift_seed) {
        panic!("{}", violation.0);
    }
}
