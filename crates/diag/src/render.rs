use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Severity};

/// Drawing a line takes time by its length, and minified JSON has one line for all its faults.
const LONGEST_QUOTED_LINE: usize = 4096;

impl Diagnostic {
    /// The full form for a person: cause, position, the source line and the hint.
    pub fn render(&self, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Info => Level::INFO,
            Severity::Debug => Level::NOTE.with_name("debug"),
        };
        let mut group = Group::with_title(level.secondary_title(printable(&self.message)));
        if let Some(span) = &self.span {
            let (file, line) = (span.file(), span.line_range());
            group = if line.len() <= LONGEST_QUOTED_LINE && file.may_quote(&line) {
                let text = file.text()[line.clone()].trim_end_matches('\r');
                let within = |offset: usize| (offset - line.start).min(text.len());
                let marked = AnnotationKind::Primary
                    .span(within(span.range().start)..within(span.range().end));
                group.element(
                    Snippet::source(text)
                        .line_start(span.line())
                        .path(file.name())
                        .annotation(marked),
                )
            } else {
                group
                    .element(Origin::path(file.name()).line(span.line()).char_column(span.column()))
            };
        }
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        let Some(hint) = self.hint.as_deref().map(printable) else {
            return renderer.render(&[group]);
        };
        if self.span.is_none() {
            // With no source to show, the renderer's gutter would be a stray line.
            return format!(
                "{}\n  hint: {}",
                renderer.render(&[group]),
                hint.replace('\n', "\n        ")
            );
        }
        renderer.render(&[group.element(Level::HELP.with_name("hint").message(hint))])
    }
}

/// Messages quote users' and providers' text, which must not drive the terminal.
fn printable(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use crate::{Diagnostic, SourceFile};

    #[test]
    fn a_diagnostic_shows_position_line_and_hint() {
        let file = SourceFile::new("Pulumi.yaml", "name: demo\nruntim: yaml\n");
        let text = Diagnostic::error("unknown key")
            .at(file.span(11..17))
            .suggesting("runtim", ["runtime"])
            .render(false);
        for part in [
            "error: unknown key",
            "Pulumi.yaml:2:1",
            "runtim: yaml",
            "^^^^^^",
            "did you mean `runtime`?",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
    }

    #[test]
    fn a_line_with_a_secret_is_not_quoted() {
        let unparsed = SourceFile::new("Pulumi.yaml", "fn::secret:\n  quince\n");
        let parsed = SourceFile::new("Pulumi.yaml", "a: b\nc: quince\n");
        parsed.conceal(vec![0..1, 8..14]);
        for span in [unparsed.span(14..20), parsed.span(5..6)] {
            let text = Diagnostic::error("bad").at(span).render(false);
            assert!(text.contains("Pulumi.yaml:2:") && !text.contains("quince"), "{text}");
        }
    }
}
