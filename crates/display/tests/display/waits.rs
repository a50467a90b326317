use plumb_display::Detail;

use super::*;

const LATER: Duration = Duration::from_secs(20);

/// `app` needs `db`.
fn states() -> [ResourceState; 2] {
    let db = resource("db", json!({}));
    let app = ResourceState { dependencies: vec![db.urn.clone()], ..resource("app", json!({})) };
    [db, app]
}

/// An update that has started the first of the steps that its preview had.
fn begun(steps: &[Step]) -> Report {
    let mut update = report(Options::default(), &[Event::StepStarted(Arc::new(steps[0].clone()))]);
    update.expect(report(preview(), &finished(steps.to_vec())).forecast());
    update
}

fn frame(report: &Report, now: Duration) -> String {
    report.frame(now, 80, 24).join("\n")
}

#[test]
fn a_create_waits_for_what_it_needs_and_a_delete_for_what_needs_it() {
    let creating = begun(&states().map(|state| step(StepOp::Create, None, Some(state))));
    assert!(
        frame(&creating, LATER).ends_with("app waits for db\n    0 of 2 done, 1 running (20s)")
    );
    assert!(!frame(&creating, Duration::ZERO).contains("waits"));
    assert_eq!(creating.reminder(LATER).join("\n"), frame(&creating, LATER));

    let [db, app] = states().map(|state| step(StepOp::Delete, Some(state), None));
    assert!(frame(&begun(&[app, db]), LATER).contains("db waits for app"));
}

#[test]
fn a_run_with_no_step_says_how_long_it_has_waited() {
    let mut report = Report::new(Options::default());
    finished([create("db")]).iter().for_each(|event| report.record(event, Duration::from_secs(5)));
    assert!(frame(&report, LATER).contains("waiting 15s for the program or a provider"));
}

#[test]
fn a_cancelled_run_lists_what_is_left_but_not_what_turned_out_needless() {
    let web = || Some(resource("web", json!({})));
    let mut steps = vec![create("first")];
    steps.extend(
        [StepOp::CreateReplacement, StepOp::DeleteReplaced].map(|op| step(op, web(), web())),
    );
    steps.extend((0..7).map(|n| create(&format!("n{n}"))));
    let mut update = begun(&steps);
    update.record(&Event::StepFinished(Arc::new(steps[0].clone())), LATER);
    let ending = |update: &Report| update.setback("update cancelled", Verdict::Cancelled, 1);
    assert!(
        ending(&update).message.contains("not done: create the new `web`, delete the old `web`")
    );

    finished([step(StepOp::Same, web(), web())]).iter().for_each(|it| update.record(it, LATER));
    assert_eq!(
        ending(&update).message,
        "update cancelled\n\
         done: 1 step, saved in the state\n\
         not done: create `n0`, create `n1`, create `n2`, create `n3`, create `n4` and 2 more\n\
         not known: the outcome of 1 step; the next run looks into it"
    );
}

#[test]
fn a_run_with_no_step_names_what_its_caller_says_that_it_waits_for() {
    let mut report = Report::new(Options::default());
    report.wait_for("the provider aws to check a\x1b[2J");
    assert!(
        frame(&report, LATER).contains(r"waiting 20s for the provider aws to check a\u{1b}[2J")
    );
}

#[test]
fn an_update_of_five_thousand_resources_keeps_to_one_screen() {
    let steps: Vec<_> = (0..5000).map(|n| create(&format!("n{n}"))).collect();
    let mut update = report(Options { detail: Detail::Steps, ..Options::default() }, &[]);
    update.expect(report(preview(), &finished(steps.clone())).forecast());
    steps.iter().for_each(|it| update.record(&Event::StepStarted(Arc::new(it.clone())), LATER));
    let lines = update.frame(LATER, 40, 24);
    assert_eq!((lines.len(), lines[23].trim()), (24, "0 of 5000 done, 5000 running (20s)"));

    steps.into_iter().for_each(|it| update.record(&Event::StepFinished(Arc::new(it)), LATER));
    update.options_mut().width = Some(40);
    assert_eq!(update.plan().trim(), "5000 steps went as previewed");
}
