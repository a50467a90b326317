//! Reads the terminal's colours back out of a line.

/// Runs of text, each after the names of its CSS classes.
pub(super) type Line = Vec<(String, String)>;

pub(super) fn lines(painted: &[String]) -> Vec<Line> {
    painted.iter().map(|line| runs(line)).collect()
}

/// Only our own painting writes an escape: one in a name or a value has been spelled out.
fn runs(painted: &str) -> Line {
    let (mut runs, mut classes) = (Vec::new(), Vec::new());
    for (at, piece) in painted.split("\x1b[").enumerate() {
        let (codes, text) = piece.split_once('m').filter(|_| at > 0).unwrap_or(("", piece));
        for code in codes.split(';') {
            match code {
                "0" => classes.clear(),
                _ => classes.extend(class(code)),
            }
        }
        if !text.is_empty() {
            runs.push((classes.join(" "), text.to_owned()));
        }
    }
    runs
}

fn class(code: &str) -> Option<&'static str> {
    Some(match code {
        "1" => "bold",
        "2" => "faint",
        "31" | "91" => "red",
        "32" | "92" => "green",
        "33" | "93" => "yellow",
        "35" | "95" => "magenta",
        "34" | "94" | "36" | "96" => "cyan",
        _ => return None,
    })
}
