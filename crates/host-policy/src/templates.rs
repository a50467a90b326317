//! What `policy new` writes.

#[non_exhaustive]
pub struct Template {
    pub name: &'static str,
    files: &'static [(&'static str, &'static str)],
}

/// In the templates, it stands for the pack's name.
const PLACEHOLDER: &str = "my-policies";

pub const TEMPLATES: [Template; 2] = [
    Template {
        name: "typescript",
        files: &[
            ("PulumiPolicy.yaml", include_str!("../templates/typescript/PulumiPolicy.yaml")),
            ("index.ts", include_str!("../templates/typescript/index.ts")),
            ("package.json", include_str!("../templates/typescript/package.json")),
            ("tsconfig.json", include_str!("../templates/typescript/tsconfig.json")),
            (".gitignore", "/node_modules/\n"),
        ],
    },
    Template {
        name: "python",
        files: &[
            ("PulumiPolicy.yaml", include_str!("../templates/python/PulumiPolicy.yaml")),
            ("__main__.py", include_str!("../templates/python/__main__.py")),
            ("requirements.txt", include_str!("../templates/python/requirements.txt")),
            (".gitignore", "/venv/\n__pycache__/\n"),
        ],
    },
];

impl Template {
    /// Names and contents, for a pack named as nearly like `name` as npm and Pulumi both allow.
    pub fn files(&self, name: &str) -> Vec<(&'static str, String)> {
        let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let mut name = Vec::from_iter(words).join("-").to_lowercase();
        name.truncate(100);
        let name = if name.is_empty() { PLACEHOLDER } else { &name };
        self.files.iter().map(|(file, text)| (*file, text.replace(PLACEHOLDER, name))).collect()
    }
}
