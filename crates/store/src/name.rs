use std::fmt;

use plumb_diag::Diagnostic;

/// Self-managed backends have one organization, and this is its name.
pub const ORGANIZATION: &str = "organization";
const MAX_NAME_LENGTH: usize = 100;

/// A stack of a project. Both names are safe as one segment of a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StackRef {
    /// Empty in the legacy layout, which only an upgrade reads.
    project: String,
    name: String,
}

impl StackRef {
    pub fn new(project: &str, name: &str) -> Result<Self, Diagnostic> {
        check_name("project", project)?;
        Ok(StackRef { project: project.into(), ..StackRef::legacy(name)? })
    }

    pub(crate) fn legacy(name: &str) -> Result<Self, Diagnostic> {
        check_name("stack", name)?;
        Ok(StackRef { project: String::new(), name: name.into() })
    }

    /// Reads `stack`, `organization/stack` or `organization/project/stack`.
    pub fn parse(text: &str, current_project: Option<&str>) -> Result<Self, Diagnostic> {
        let (organization, project, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [name] => ("", "", name),
            [organization, name] => (organization, "", name),
            [organization, project, name] => (organization, project, name),
            _ => {
                return Err(Diagnostic::error(format!(
                    "the stack name `{text}` has too many parts"
                ))
                .with_hint("write `<stack>` or `organization/<project>/<stack>`"));
            }
        };
        if !matches!(organization, "" | ORGANIZATION) {
            let project = if project.is_empty() { "<project>" } else { project };
            return Err(Diagnostic::error(format!("organization name must be '{ORGANIZATION}'"))
                .with_hint(format!("write `{name}` or `{ORGANIZATION}/{project}/{name}`")));
        }
        check_name("stack", name)?;
        let project = Some(project).filter(|project| !project.is_empty()).or(current_project);
        let project = project.ok_or_else(|| {
            Diagnostic::error(format!(
                "no Pulumi.yaml project file found, so the project of stack `{name}` is not known"
            ))
            .with_hint(format!(
                "run this in a project's folder, or write `{ORGANIZATION}/<project>/{name}`"
            ))
        })?;
        StackRef::new(project, name)
    }

    pub fn project(&self) -> &str {
        &self.project
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// `organization/project/stack`.
    pub fn qualified(&self) -> String {
        self.to_string()
    }

    /// The shortest name that means this stack from within `current_project`.
    pub fn relative_to(&self, current_project: Option<&str>) -> String {
        if current_project == Some(self.project()) { self.name.clone() } else { self.qualified() }
    }
}

impl fmt::Display for StackRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.project() {
            "" => f.write_str(&self.name),
            project => write!(f, "{ORGANIZATION}/{project}/{}", self.name),
        }
    }
}

fn check_name(kind: &str, name: &str) -> Result<(), Diagnostic> {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    let problem = match name.char_indices().find(|(_, c)| !is_legal(*c)) {
        Some((position, c)) => format!(
            "may only contain alphanumeric, hyphens, underscores, or periods: invalid character {c:?} at position {position}"
        ),
        None if name.is_empty() => "may not be empty".into(),
        None if name.len() > MAX_NAME_LENGTH => {
            format!("cannot exceed {MAX_NAME_LENGTH} characters")
        }
        // As folder names, these would stand for other stacks' history and locks.
        None if matches!(name, "." | "..") => "may not be `.` or `..`".into(),
        None => return Ok(()),
    };
    Err(Diagnostic::error(format!("a {kind} name {problem}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<String, String> {
        let stack = StackRef::parse(text, Some("demo"));
        stack.map(|stack| stack.qualified()).map_err(|error| error.message.clone())
    }

    #[test]
    fn all_three_spellings_name_the_stack() {
        for text in ["dev", "organization/dev", "organization/demo/dev"] {
            assert_eq!(parse(text).unwrap(), "organization/demo/dev");
        }
        assert!(parse("acme/demo/dev").unwrap_err().contains("must be 'organization'"));
        assert!(StackRef::parse("dev", None).is_err());
    }

    #[test]
    fn periods_are_legal_in_every_segment() {
        assert_eq!(parse("organization/my.app/v1.2").unwrap(), "organization/my.app/v1.2");
    }

    #[test]
    fn stack_names_have_up_to_100_plain_characters() {
        assert!(parse(&"a".repeat(100)).is_ok());
        for text in ["a b", "é", "a:b", "a\\b"] {
            let error = parse(text).unwrap_err();
            assert!(error.starts_with(
                "a stack name may only contain alphanumeric, hyphens, underscores, or periods"
            ));
        }
        for text in ["", &"a".repeat(101), "..", "organization/../dev", "organization/a/b/c"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn fuzzed_stack_names_round_trip_and_stay_in_their_folder() {
        plumb_fuzz::text(5000, &["dev", "organization/a_b", "organization/my.app/v1-2"], |text| {
            let Ok(stack) = StackRef::parse(text, Some("demo")) else { return false };
            assert_eq!(StackRef::parse(&stack.qualified(), None).as_ref(), Ok(&stack));
            let folder = stack.history_folder();
            assert_eq!(
                folder.split('/').filter(|part| !matches!(*part, "" | "." | "..")).count(),
                4
            );
            true
        });
    }
}
