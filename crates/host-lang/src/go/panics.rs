//! Makes the trace of a panic start at the user's own code.

const MACHINERY: [&str; 4] = ["github.com/pulumi/pulumi/sdk/v3/", "panic(", "runtime.", "reflect."];

/// Takes a program's error output line by line. A frame is a function's line and an indented one.
#[derive(Default)]
pub(crate) struct Traces {
    /// The frames so far of a trace in which none has been the user's.
    held: Option<Vec<String>>,
}

impl Traces {
    pub(crate) fn push(&mut self, line: &str, mut show: impl FnMut(&str)) {
        let is_machinery =
            line.starts_with('\t') || MACHINERY.iter().any(|it| line.starts_with(it));
        match &mut self.held {
            Some(held) if is_machinery => return held.push(line.to_owned()),
            Some(_) if line.is_empty() || line.starts_with("created by ") => self.flush(&mut show),
            _ => {}
        }
        show(line);
        self.held = (line.starts_with("goroutine ") && line.ends_with("]:")).then(Vec::new);
    }

    /// A trace with no frame of the user's is shown whole.
    pub(crate) fn flush(&mut self, mut show: impl FnMut(&str)) {
        self.held.take().into_iter().flatten().for_each(|line| show(&line));
    }
}

#[cfg(test)]
mod tests {
    use super::Traces;

    fn shown(text: &str) -> String {
        let (mut traces, mut lines) = (Traces::default(), Vec::new());
        text.lines().for_each(|line| traces.push(line, |line| lines.push(line.to_owned())));
        traces.flush(|line| lines.push(line.to_owned()));
        lines.join("\n")
    }

    #[test]
    fn only_the_frames_above_the_users_first_are_left_out() {
        let (start, own) = ("panic: no\n\ngoroutine 1 [running]:", "main.main()\n\t/main.go:3");
        let sdk = "github.com/pulumi/pulumi/sdk/v3/go/pulumi.Run()\n\t/run.go:53";
        assert_eq!(shown(&[start, sdk, own, sdk].join("\n")), [start, own, sdk].join("\n"));
        let without_own = [start, sdk, "", start, sdk].join("\n");
        assert_eq!(shown(&without_own), without_own);
    }

    #[test]
    fn fuzzed_output_loses_no_line_that_is_the_users() {
        let sample =
            "panic: no\n\ngoroutine 1 [running]:\nruntime.f()\n\t/f.go:1\nmain.main()\n\t/m.go:3";
        plumb_fuzz::text(2000, &[sample], |text| {
            let is_own = |line: &&str| {
                !line.starts_with('\t') && !super::MACHINERY.iter().any(|it| line.starts_with(it))
            };
            let shown = shown(text);
            let mut kept = shown.split('\n');
            text.lines()
                .filter(is_own)
                .for_each(|line| assert!(kept.any(|it| it == line), "{line}"));
            shown != text
        });
    }
}
