//! Where a resource's property is written, and which config keys it reads.

use std::collections::BTreeSet;
use std::ops::Range;

use plumb_diag::Span;
use plumb_value::PropertyPath;

use crate::link::{Linked, Target, config_key};
use crate::syntax::ItemKind;

impl Linked {
    /// For the resource that is declared at `declaration`: the nearest written value around `path`,
    /// and the config keys that it reads, directly or through variables.
    pub fn origin(&self, declaration: &Span, path: &PropertyPath) -> Option<(Span, Vec<String>)> {
        let item = self.template.items.iter().find(|item| item.span == *declaration)?;
        let mut resources = self.template.resources.as_ref()?.as_mapping()?.iter();
        let resource = resources.find(|entry| entry.key.span() == declaration)?;
        let properties = resource.value.get("properties")?;
        let node = (0..=path.0.len()).rev().find_map(|length| properties.at(&path.0[..length]))?;
        // A key that the program leaves out is not caused by the keys beside it.
        let is_left_out = properties.at(&path.0).is_none()
            && node
                .as_mapping()
                .is_some_and(|all| !all.iter().any(|e| e.name().starts_with("fn::")));
        let written = node.span().range();
        let inside = item.mentions.clone().filter(|mention| {
            !is_left_out && written.contains(&self.template.mentions[*mention].span.range().start)
        });
        Some((node.span().clone(), self.config_keys(inside.collect())))
    }

    fn config_keys(&self, mut mentions: Vec<usize>) -> Vec<String> {
        let (project, mut keys) = (&self.settings.project, BTreeSet::new());
        let mut visited = BTreeSet::new();
        while let Some(mention) = mentions.pop() {
            let further: Range<usize> = match self.targets[mention] {
                Target::Item(index) if visited.insert(index) => {
                    let item = &self.template.items[index];
                    match &item.kind {
                        ItemKind::Config(config) => {
                            keys.insert(config.stack_key(project, item));
                        }
                        ItemKind::Variable(_) => {}
                        _ => continue,
                    }
                    item.mentions.clone()
                }
                Target::Value(_) => {
                    let key = config_key(project, &self.template.mentions[mention].name);
                    keys.extend(self.settings.config.contains_key(&key).then_some(key));
                    continue;
                }
                _ => continue,
            };
            mentions.extend(further);
        }
        keys.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use plumb_diag::SourceFile;

    use super::*;
    use crate::{Surroundings, Template};

    #[test]
    fn a_property_is_found_again_after_the_tree_is_gone() {
        let text = "config: {word: {default: x}}
resources:
  a: {type: 'a:B', properties: {text: one}}
  b: {type: 'a:B', properties: {text: '${word}'}}
";
        let tree = plumb_yaml::parse(&SourceFile::new("Pulumi.yaml", text)).unwrap();
        let declaration = tree.get("resources").unwrap().entry("b").unwrap().key.span().clone();
        let template = Arc::new(Template::parse(&tree, None).unwrap());
        drop(tree);
        let linked = Linked::new(template, Arc::default(), &Surroundings::default());
        let (span, keys) = linked.origin(&declaration, &PropertyPath::key("text")).unwrap();
        assert_eq!((span.text(), keys), ("'${word}'", vec![config_key("", "word")]));
    }
}
