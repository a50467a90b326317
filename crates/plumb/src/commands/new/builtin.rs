//! The templates inside the binary. They use only the provider `host`, so none needs a download of one.

use super::template::{File, Template};
use crate::error::Result;

macro_rules! embedded {
    ($path:literal) => {
        include_str!(concat!("../../../templates/", $path))
    };
}

const TEMPLATES: [(&str, &[(&str, &str)]); 4] = [
    ("yaml", &[("Pulumi.yaml", embedded!("yaml/Pulumi.yaml")), (".gitignore", "/*.env\n")]),
    (
        "typescript",
        &[
            ("Pulumi.yaml", embedded!("typescript/Pulumi.yaml")),
            ("index.ts", embedded!("typescript/index.ts")),
            ("package.json", embedded!("typescript/package.json")),
            ("tsconfig.json", embedded!("typescript/tsconfig.json")),
            (".gitignore", "/*.env\nnode_modules/\n"),
        ],
    ),
    (
        "python",
        &[
            ("Pulumi.yaml", embedded!("python/Pulumi.yaml")),
            ("__main__.py", embedded!("python/__main__.py")),
            ("requirements.txt", embedded!("python/requirements.txt")),
            (".gitignore", "/*.env\n__pycache__/\nvenv/\n"),
        ],
    ),
    (
        "go",
        &[
            ("Pulumi.yaml", embedded!("go/Pulumi.yaml")),
            ("main.go", embedded!("go/main.go")),
            // Under its own name, Go's tools would take it for a module.
            ("go.mod", embedded!("go/go.mod.txt")),
            (".gitignore", "/*.env\n"),
        ],
    ),
];

pub fn names() -> [&'static str; 4] {
    TEMPLATES.map(|(name, _)| name)
}

pub fn all() -> Result<Vec<Template>> {
    TEMPLATES.iter().map(|(name, files)| template(name, files)).collect()
}

/// What `new --yes` makes when no template is named: a project with only a name.
pub fn blank() -> Result<Template> {
    template("blank", &[("Pulumi.yaml", "name: ${PROJECT}\n")])
}

fn template(name: &str, files: &[(&str, &str)]) -> Result<Template> {
    let file = |(path, text): &(&str, &str)| File {
        path: path.into(),
        content: text.as_bytes().to_vec(),
        executable: false,
    };
    Template::embedded(name, files.iter().map(file).collect())
}
