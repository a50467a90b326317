//! The figures, as pairs of bars in an SVG that needs nothing else.

use super::Report;
use super::figure::Figure;

const WIDTH: usize = 920;
const LINE: usize = 22;
const BARS_START: f64 = 290.0;
const BARS_WIDTH: f64 = 300.0;
const MET: &str = "#0072b2";
const MISSED: &str = "#d55e00";
const NO_TARGET: &str = "#57606a";
const OTHER: &str = "#b8bec6";
const INK: &str = "#1f2328";

pub fn draw<'a>(reports: impl Iterator<Item = &'a Report>) -> String {
    let (mut body, mut y) = (legend(), LINE + 6);
    for report in reports {
        y += LINE + 8;
        body += &text(12.0, y, r#" font-weight="bold""#, &report.title);
        for figure in &report.figures {
            y += LINE;
            body += &bars(figure, y);
        }
    }
    let height = y + LINE;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="12" fill="{INK}">
<title>plumb against its performance targets</title>
<rect width="{WIDTH}" height="{height}" fill="white"/>
{body}</svg>
"#
    )
}

fn legend() -> String {
    let keys = [
        (12.0, 14.0, MET, "plumb, target met"),
        (160.0, 14.0, MISSED, "plumb, target missed"),
        (325.0, 14.0, NO_TARGET, "plumb, no target"),
        (465.0, 14.0, OTHER, "the other"),
        (565.0, 2.0, INK, "target. Shorter is better; each line has its own scale."),
    ];
    let key = |(x, width, colour, name)| {
        rectangle(x, LINE - 10, width, 12, colour) + &text(x + width + 6.0, LINE, "", name)
    };
    keys.map(key).concat()
}

fn bars(figure: &Figure, y: usize) -> String {
    let Figure { work, quantity, plumb, against, other, .. } = figure;
    let limit = figure.limit();
    let length = |value: f64| BARS_WIDTH * value / plumb.max(*other).max(limit.unwrap_or_default());
    let colour = figure.is_met().map_or(NO_TARGET, |met| if met { MET } else { MISSED });
    let mark = |limit| rectangle(BARS_START + length(limit) - 1.0, y - 14, 2.0, 18, INK);
    let values = format!("{} against {}: {against}", quantity.show(*plumb), quantity.show(*other));
    [
        text(BARS_START - 8.0, y, r#" text-anchor="end""#, &format!("{work}, {}", quantity.name())),
        rectangle(BARS_START, y - 12, length(*plumb), 8, colour),
        rectangle(BARS_START, y - 3, length(*other), 6, OTHER),
        limit.map(mark).unwrap_or_default(),
        text(BARS_START + BARS_WIDTH + 10.0, y, "", &values),
    ]
    .concat()
}

fn rectangle(x: f64, y: usize, width: f64, height: usize, colour: &str) -> String {
    format!(r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{height}" fill="{colour}"/>"#)
        + "\n"
}

fn text(x: f64, y: usize, attributes: &str, markdown: &str) -> String {
    let content = markdown.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x=\"{x}\" y=\"{y}\"{attributes}>{content}</text>\n")
}

#[cfg(test)]
mod tests {
    use super::super::figure::{Quantity, Target};
    use super::*;

    #[test]
    fn bars_are_to_scale_and_a_miss_has_its_own_colour() {
        let figure = Figure {
            work: "`a` < b".into(),
            quantity: Quantity::Cpu,
            plumb: 1.0,
            against: "it".into(),
            other: 4.0,
            target: Target::Ahead(Some(6.0)),
        };
        let chart = draw([&Report { figures: vec![figure], ..Report::default() }].into_iter());
        assert!(chart.contains(&format!(r#"width="75.0" height="8" fill="{MISSED}""#)), "{chart}");
        assert!(chart.contains(r#"<rect x="339.0""#) && chart.contains(">a &lt; b, CPU time<"));
    }
}
