use insta::assert_snapshot;

use super::tree::{default_provider, replacement};
use super::*;

fn busy(running: usize) -> Report {
    let mut report = report(Options::default(), &finished([default_provider(), create("first")]));
    for index in 0..running {
        let step = Arc::new(create(&format!("slow-{index}")));
        report.record(&Event::StepStarted(step), Duration::from_secs(index as u64 * 30));
    }
    let status =
        Event::Status { urn: create("slow-0").urn, message: "one\nwaiting for DNS\n".into() };
    report.record(&status, Duration::ZERO);
    report
}

#[test]
fn a_frame_shows_what_is_running_and_for_how_long() {
    let (report, now) = (busy(2), Duration::from_secs(65));
    assert_snapshot!([80, 30].map(|width| report.frame(now, width, 24).join("\n")).join("\n\n"));
}

#[test]
fn a_frame_fits_any_terminal_and_keeps_the_longest_wait() {
    let mut report = busy(500);
    report.record(&Event::Cancelling, Duration::ZERO);
    for (width, height) in [(1, 1), (10, 2), (40, 5), (200, 60)] {
        let frame = report.frame(Duration::ZERO, width, height);
        assert_eq!(frame.len(), height);
        assert!(frame.iter().all(|line| console::measure_text_width(line) <= width), "{frame:?}");
        assert!(height < 3 || frame[0].contains("slow-0"), "{frame:?}");
    }
}

#[test]
fn a_log_gets_a_line_for_each_start_and_end() {
    let mut report = Report::new(Options::default());
    let events = finished([default_provider(), create("db")].into_iter().chain(replacement(true)));
    let lines = events.iter().zip(0..).filter_map(|(event, seconds)| {
        report.record(event, Duration::from_secs(seconds));
        report.line(event)
    });
    assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
}
