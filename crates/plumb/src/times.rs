//! Moments and durations as Pulumi's commands print them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Reads a manifest's time. Go's zero time stands for none.
pub fn parse(text: &str) -> Option<Timestamp> {
    text.parse().ok().filter(|time| *time > Timestamp::UNIX_EPOCH)
}

/// The Automation API needs exactly this shape: `2026-01-01T00:00:00.000Z`.
pub fn for_json(time: Timestamp) -> String {
    format!("{time:.3}")
}

pub fn in_full(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %T%.f %z %Z").to_string()
}

/// Such as `3 minutes ago`.
pub fn relative(time: Timestamp, now: Timestamp) -> String {
    const DAY: u64 = 24 * 60 * 60;
    const UNITS: [(u64, &str); 7] = [
        (360 * DAY, "year"),
        (30 * DAY, "month"),
        (7 * DAY, "week"),
        (DAY, "day"),
        (60 * 60, "hour"),
        (60, "minute"),
        (1, "second"),
    ];
    let seconds = now.duration_since(time).as_secs().unsigned_abs();
    let Some((length, unit)) = UNITS.into_iter().find(|(length, _)| seconds >= *length) else {
        return "now".into();
    };
    let count = seconds / length;
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {unit}{plural} {}", if time < now { "ago" } else { "from now" })
}

/// Such as `1h0m5s`.
pub fn duration(seconds: u64) -> String {
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_take_pulumis_shapes() {
        let at = |second| Timestamp::from_second(second).unwrap();
        assert_eq!(for_json(at(0)), "1970-01-01T00:00:00.000Z");
        assert_eq!(relative(at(0), at(0)), "now");
        assert_eq!(relative(at(0), at(119)), "1 minute ago");
        assert_eq!(relative(at(7200), at(0)), "2 hours from now");
        assert_eq!([5, 60, 3605].map(duration), ["5s", "1m0s", "1h0m5s"]);
    }
}
