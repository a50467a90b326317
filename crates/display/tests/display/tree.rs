use insta::assert_snapshot;
use plumb_diag::Diagnostic;
use plumb_model::Cause;

use super::*;

fn same(state: ResourceState) -> Step {
    step(StepOp::Same, Some(state.clone()), Some(state))
}

pub fn replacement(delete_first: bool) -> Vec<Step> {
    let changed = update(json!({"zone": "a", "size": 1}), json!({"zone": "b", "size": 2}));
    let mut changed = flagged(changed, &[("zone", "~!"), ("size", "~")]);
    changed.diff.delete_before_replace = delete_first;
    let mut ops = [StepOp::CreateReplacement, StepOp::Replace, StepOp::DeleteReplaced];
    if delete_first {
        ops.reverse();
    }
    ops.map(|op| Step { op, ..changed.clone() }).into()
}

pub fn default_provider() -> Step {
    let urn = Urn::new("dev", "demo", None, "pulumi:providers:cloud", "default_1_0_0");
    step(StepOp::Create, None, Some(ResourceState::new(urn, "pulumi:providers:cloud".into(), true)))
}

#[test]
fn a_plan_is_a_tree_of_changes_and_their_ancestors_with_diagnostics_outputs_and_counts() {
    let group = resource("group", json!({}));
    let child =
        |name| ResourceState { parent: Some(group.urn.clone()), ..resource(name, json!({})) };
    let mut steps = vec![
        same(stack(json!({"kept": 1, "url": "a"}))),
        default_provider(),
        same(resource("quiet", json!({}))),
        same(group.clone()),
        step(StepOp::Create, None, Some(child("inner"))),
        step(StepOp::Delete, Some(ResourceState { retain_on_delete: true, ..child("kept") }), None),
    ];
    steps.extend(replacement(true));
    let mut events = finished(steps);
    let outputs = stack(json!({"kept": 1, "url": "?", "token": {"secret": "quince"}}));
    events.extend([
        Event::Diagnostic(Diagnostic::warning("old zone").on(&group.urn).with_hint("move it")),
        Event::Diagnostic(Diagnostic::info("hello")),
        Event::Outputs(Arc::new(step(StepOp::Same, None, Some(outputs)))),
    ]);
    let counts =
        [(StepOp::Same, 3), (StepOp::Create, 1), (StepOp::Delete, 1), (StepOp::Replace, 1)];
    let report = report(preview(), &events);
    assert_snapshot!(report.heading("dev", None) + &report.summary(&conclusion(&counts), true));
}

#[test]
fn a_replacement_names_its_cause_and_shows_its_parts_on_request() {
    let caused =
        |cause| Step { op: StepOp::Replace, cause: Some(cause), ..update(json!({}), json!({})) };
    let text = plan(preview(), [caused(Cause::DependencyReplaced(create("db").urn))]);
    assert!(text.contains("replace: db is replaced; creates first"), "{text}");
    let options = Options { show_replacement_steps: true, ..preview() };
    assert_snapshot!(plan(options, replacement(false)));
}

#[test]
fn a_replacement_that_failed_halfway_is_not_called_replaced() {
    let mut events = finished(replacement(true));
    let Some(Event::StepFinished(create)) = events.pop() else { unreachable!() };
    events.push(Event::StepFailed(create));
    assert_snapshot!(
        report(Options::default(), &events).summary(&conclusion(&[(StepOp::Replace, 1)]), true)
    );
}

#[test]
fn a_refresh_shows_what_it_found_before_the_step_that_follows() {
    let refresh = |found, step| Step { op: StepOp::Refresh, refreshed_as: Some(found), ..step };
    let steps = [
        same(stack(json!({}))),
        refresh(StepOp::Update, update(json!({"size": 1}), json!({"size": 7}))),
        refresh(StepOp::Same, same(resource("quiet", json!({})))),
        refresh(StepOp::Delete, step(StepOp::Delete, Some(resource("lost", json!({}))), None)),
        update(json!({"size": 7}), json!({"size": 1})),
        create("lost"),
    ];
    assert_snapshot!(plan(preview(), steps));
}

#[test]
fn sames_and_reads_are_shown_on_request_and_a_change_of_protection_always() {
    let plain = resource("guarded", json!({}));
    let guarded = ResourceState { protect: true, ..plain.clone() };
    let steps = [
        same(resource("quiet", json!({}))),
        step(StepOp::Read, None, Some(resource("outside", json!({})))),
        step(StepOp::Same, Some(guarded), Some(plain)),
    ];
    assert_eq!(
        plan(preview(), steps.clone()).trim(),
        "cloud:index:Box guarded  unchanged: no longer protected"
    );
    let text = plan(Options { show_sames: true, show_reads: true, urns: true, ..preview() }, steps);
    assert!(
        text.contains("Box::quiet  unchanged") && text.contains("Box::outside  read"),
        "{text}"
    );
}

#[test]
fn colour_changes_nothing_but_colour() {
    let coloured = plan(Options { color: true, ..preview() }, replacement(false));
    assert!(coloured.contains('\u{1b}'));
    assert_eq!(console::strip_ansi_codes(&coloured), plan(preview(), replacement(false)));
}

#[test]
fn a_chain_of_50_000_parents_is_drawn_in_linear_space_even_if_it_is_a_ring() {
    const COUNT: usize = 50_000;
    let urn = |index: usize| Urn::new("dev", "demo", None, "a:b:C", &(index % COUNT).to_string());
    let link = |index| {
        let state = ResourceState::new(urn(index), "a:b:C".into(), true);
        step(StepOp::Create, None, Some(ResourceState { parent: Some(urn(index + 1)), ..state }))
    };
    let text = plan(preview(), (0..COUNT).map(link));
    assert_eq!(text.trim().lines().count(), COUNT);
    assert!(text.len() < COUNT * 200);
}

#[test]
fn a_warning_that_a_provider_repeats_for_one_resource_is_listed_once() {
    let [a, b] = ["a", "b"].map(|name| resource(name, json!({})).urn);
    let warn = |text: &str, urn| Event::Diagnostic(Diagnostic::warning(text).on(urn));
    let events =
        [warn("restarts", &a), warn("restarts", &b), warn("restarts", &a), warn("slow", &a)];
    let report = report(preview(), &events);
    let listed = report.problems().iter().map(|problem| problem.message.as_str());
    assert_eq!(Vec::from_iter(listed), ["restarts", "restarts", "slow"]);
}
