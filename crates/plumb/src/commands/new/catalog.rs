//! The templates that a name, a folder or a URL stands for, and the choice among them.

use std::path::Path;

use plumb_diag::Diagnostic;
use tempfile::TempDir;

use super::template::Template;
use super::{builtin, git};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;

pub struct Catalog {
    /// The important ones come first.
    templates: Vec<Template>,
    /// Holds the files of templates from a URL.
    _clone: Option<TempDir>,
}

impl Catalog {
    pub fn open(context: &Context, source: Option<&str>, offline: bool) -> Result<Self> {
        let mut clone = None;
        let mut templates = match source.map(|source| (source, git::Url::parse(source))) {
            None => builtin::all()?,
            Some((name, _)) if builtin::names().contains(&name) => {
                builtin::all()?.into_iter().filter(|template| template.name == name).collect()
            }
            Some((_, Some(url))) if offline && !url.is_local() => {
                return Err(Error::new(format!("cannot fetch {} with --offline", url.shown()))
                    .with_hint("clone it once, and name the folder"));
            }
            Some((_, Some(url))) => {
                let (kept, folder) = url.fetch(context)?;
                clone = Some(kept);
                in_folder(context, &folder, &url.shown())?
            }
            Some((path, None)) if Path::new(path).is_dir() => {
                in_folder(context, Path::new(path), path.trim_end_matches('/'))?
            }
            Some((name, None)) => return Err(unknown(name).into()),
        };
        templates.sort_by_key(|template| !template.manifest.important);
        Ok(Catalog { templates, _clone: clone })
    }

    /// A line for each template.
    pub fn labels(&self) -> Vec<String> {
        let width = self.templates.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
        let label = |Template { name, manifest, .. }: &Template| {
            let texts = [&manifest.display_name, &manifest.description].map(Option::as_deref);
            let about = texts.into_iter().flatten().collect::<Vec<_>>().join(": ");
            format!("{name:width$}  {about}").replace(char::is_control, " ").trim_end().to_owned()
        };
        self.templates.iter().map(label).collect()
    }

    /// The catalog must outlive the reading of the template's files.
    pub fn choose(&mut self, context: &Context, may_ask: bool) -> Result<Template> {
        let (labels, all) = (self.labels(), self.templates.len());
        if all == 1 {
            return Ok(self.templates.remove(0));
        }
        if !may_ask {
            let names: Vec<_> = self.templates.iter().map(|it| it.name.as_str()).collect();
            return Err(Error::new(format!("there are {all} templates to choose from"))
                .with_hint(format!("end the path or URL with one of: {}", names.join(", "))));
        }
        let important = self.templates.iter().filter(|it| it.manifest.important).count();
        if (1..all).contains(&important) {
            let short = [&labels[..important], &[format!("Show all {all} templates")]].concat();
            let chosen = prompt::select(context, "Which template?", &short, 0)?;
            if chosen < important {
                return Ok(self.templates.remove(chosen));
            }
        }
        Ok(self.templates.remove(prompt::select(context, "Which template?", &labels, 0)?))
    }
}

/// The folder itself if it is a template, or else those of its folders that are.
fn in_folder(context: &Context, folder: &Path, shown: &str) -> Result<Vec<Template>> {
    if let Some(template) = Template::in_folder(folder, shown)? {
        return Ok(vec![template]);
    }
    let mut templates = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            continue;
        }
        let shown = format!("{shown}/{}", entry.file_name().to_string_lossy());
        match Template::in_folder(&entry.path(), &shown) {
            Ok(template) => templates.extend(template),
            Err(_) => {
                context.warn(format!("left out {shown}, which is broken: name it to see why"))
            }
        }
    }
    if templates.is_empty() {
        return Err(Error::new(format!("{shown} holds no template"))
            .with_hint("a template is a folder with a Pulumi.yaml"));
    }
    templates.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(templates)
}

fn unknown(name: &str) -> Diagnostic {
    if let Some((scheme, _)) = name.split_once("://") {
        return Diagnostic::error(format!("cannot fetch a template from a `{scheme}://` URL"))
            .with_hint("name a git repository by an https, ssh or file URL");
    }
    let hint = format!(
        "the built-in ones are {}. For one of Pulumi's, give its URL, as in \
         https://github.com/pulumi/templates/aws-typescript",
        builtin::names().join(", ")
    );
    let problem =
        Diagnostic::error(format!("there is no template or folder `{name}`")).with_hint(hint);
    // `aws-go` is no misspelling of `go`.
    if name.contains('-') { problem } else { problem.suggesting(name, builtin::names()) }
}
