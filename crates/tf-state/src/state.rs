//! The objects of a state, checked, named and in an order in which they could be created.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_cty::Step;
use plumb_diag::{Diagnostic, Diagnostics, SourceFile, Span};
use serde_json::Value as Json;

use crate::address::{self, Block, Configuration, Part};
use crate::format::{self, Mode, PathStep};
use crate::names::{Names, spell};
use crate::order;

/// Serves `terraform_data`, which stands for nothing outside the state.
const BUILT_IN: &str = "terraform.io/builtin/terraform";

#[non_exhaustive]
pub struct State {
    /// Each after those that it depends on, and the deposed ones last.
    pub objects: Vec<Object>,
    pub providers: Vec<Provider>,
    pub outputs: Vec<Output>,
    pub warnings: Diagnostics,
}

/// One configuration of a provider.
#[non_exhaustive]
pub struct Provider {
    /// `HOST/NAMESPACE/TYPE`.
    pub source: String,
    /// As in the state.
    pub address: String,
    /// `None` for the root module's default one. No object has the same name.
    pub name: Option<String>,
}

#[non_exhaustive]
pub struct Output {
    pub name: String,
    pub json: String,
    pub is_sensitive: bool,
}

/// An instance of a managed resource.
#[non_exhaustive]
pub struct Object {
    pub address: String,
    /// Unique, except that a deposed object has that of its successor.
    pub name: String,
    pub span: Option<Span>,
    pub type_name: String,
    /// An index of [`State::providers`].
    pub provider: usize,
    pub is_tainted: bool,
    /// Replaced, and still to be destroyed.
    pub is_deposed: bool,
    pub creates_first: bool,
    pub skips_destroy: bool,
    /// For each block that it depends on, those of its instances that it may depend on, as
    /// ascending indices of [`State::objects`].
    pub dependencies: Vec<Arc<[usize]>>,
    pub schema_version: i64,
    /// JSON text; empty if the state has only `flat_attributes`.
    pub attributes: String,
    pub flat_attributes: BTreeMap<String, String>,
    pub sensitive_paths: Vec<Vec<Step>>,
    pub private: Vec<u8>,
    /// JSON text, and the version of its schema.
    pub identity: Option<(String, i64)>,
}

/// An object, with what is needed only to name and order it.
struct Draft {
    object: Object,
    block: Block,
    modules: Vec<Part>,
    own: Part,
    configuration: Configuration,
    needs: Vec<Block>,
}

impl State {
    /// Data sources are left out: they are not the state's to keep.
    pub fn read(source: &Arc<SourceFile>) -> Result<State, Diagnostics> {
        source.conceal(vec![0..usize::MAX; 1]);
        let file = format::parse(source)?;
        let (mut drafts, mut problems) = (Vec::new(), Diagnostics::default());
        let mut seen = BTreeSet::new();
        for resource in file.resources.iter().flatten().filter(|it| it.mode == Mode::Managed) {
            for instance in resource.instances.iter().flatten() {
                let span = instance.attributes.map(|raw| {
                    let start = raw.get().as_ptr().addr() - source.text().as_ptr().addr();
                    source.span(start..start)
                });
                let problem = match draft(resource, instance, span.clone()) {
                    Ok(Draft { object, configuration, .. }) if configuration.source == BUILT_IN => {
                        let message = format!(
                            "{} is left out, since only Terraform has its provider",
                            object.address
                        );
                        Diagnostic::warning(message)
                            .with_hint("`host:Command` or `replacementTrigger` may do its job")
                    }
                    Ok(draft) if seen.insert((draft.object.address.clone(), &instance.deposed)) => {
                        drafts.push(draft);
                        continue;
                    }
                    Ok(draft) => {
                        Diagnostic::error(format!("the state has {} twice", draft.object.address))
                    }
                    Err(cause) => Diagnostic::error(format!(
                        "{}.{}: {cause}",
                        resource.type_name, resource.name
                    )),
                };
                problems.push(problem.at(span));
            }
        }
        if problems.has_errors() {
            return Err(problems);
        }
        sort(&mut drafts, &mut problems);
        link(&mut drafts);
        let providers = name(&mut drafts);
        let output = |(name, output): (String, format::Output<'_>)| Output {
            name,
            json: output.value.get().to_owned(),
            is_sensitive: output.sensitive,
        };
        Ok(State {
            objects: drafts.into_iter().map(|draft| draft.object).collect(),
            providers,
            outputs: file.outputs.into_iter().flatten().map(output).collect(),
            warnings: problems,
        })
    }
}

fn draft(
    resource: &format::Resource<'_>,
    instance: &format::Instance<'_>,
    span: Option<Span>,
) -> Result<Draft, String> {
    let modules =
        address::modules(&resource.module).ok_or("its `module` is not a module's address")?;
    let key = match &instance.index_key {
        None => None,
        Some(key) if key.is_string() || key.is_u64() => Some(key.to_string()),
        Some(_) => return Err("an `index_key` is neither a string nor a whole number".into()),
    };
    let provider = instance.provider.as_ref().or(resource.provider.as_ref());
    let configuration = provider.and_then(|text| Configuration::parse(text));
    let configuration = configuration
        .ok_or("its `provider` is not of the form provider[\"HOST/NAMESPACE/TYPE\"]")?;
    if !matches!(instance.status.as_str(), "" | "tainted") {
        return Err(format!(
            "its `status` is {:?}, and only \"tainted\" is known",
            instance.status
        ));
    }
    if !instance
        .attributes
        .map_or(instance.attributes_flat.is_some(), |raw| raw.get().starts_with('{'))
    {
        return Err("an instance has no object of `attributes`".into());
    }
    let (prefix, own) = (address::prefix(&modules), Part { name: resource.name.clone(), key });
    let relative = instance.depends_on.iter().flatten().map(|text| format!("{prefix}{text}"));
    let needs = (instance.dependencies.iter().flatten().cloned().chain(relative))
        .filter_map(|text| {
            Block::parse(&text)
                .map_err(|()| format!("its dependency {text:?} is not an address"))
                .transpose()
        })
        .collect::<Result<_, _>>()?;
    let private = STANDARD.decode(instance.private.as_deref().unwrap_or_default());
    let identity_version = instance.identity_schema_version.unwrap_or_default().into();
    let object = Object {
        address: format!("{prefix}{}.{own}", resource.type_name),
        name: String::new(),
        span,
        type_name: resource.type_name.clone(),
        provider: 0,
        is_tainted: instance.status == "tainted",
        is_deposed: !instance.deposed.is_empty(),
        creates_first: instance.create_before_destroy,
        skips_destroy: instance.skip_destroy,
        dependencies: Vec::new(),
        schema_version: instance.schema_version.into(),
        attributes: instance.attributes.map(|raw| raw.get().to_owned()).unwrap_or_default(),
        flat_attributes: instance.attributes_flat.clone().unwrap_or_default(),
        sensitive_paths: instance
            .sensitive_attributes
            .iter()
            .flatten()
            .map(|path| steps(path))
            .collect(),
        private: private.map_err(|_| "its `private` is not base64")?,
        identity: instance.identity.map(|raw| (raw.get().to_owned(), identity_version)),
    };
    let block = Block::new(&modules, &resource.type_name, &resource.name);
    Ok(Draft { object, block, modules, own, configuration, needs })
}

/// A path ends before a step that is no name and no index, which marks more and never less.
fn steps(path: &[PathStep]) -> Vec<Step> {
    let step = |step: &PathStep| match step.value.get("value").unwrap_or(&step.value) {
        Json::String(name) => Some(Step::Name(name.clone())),
        index => Some(Step::Index(index.as_u64()?.try_into().ok()?)),
    };
    path.iter().map_while(step).collect()
}

/// Also drops the dependencies that no order can satisfy, which a state keeps after edits.
fn sort(drafts: &mut [Draft], warnings: &mut Diagnostics) {
    let mut numbers = BTreeMap::new();
    for draft in drafts.iter() {
        let next = numbers.len();
        numbers.entry(draft.block.clone()).or_insert(next);
    }
    let mut edges = vec![BTreeSet::new(); numbers.len()];
    for draft in drafts.iter().filter(|draft| !draft.object.is_deposed) {
        edges[numbers[&draft.block]]
            .extend(draft.needs.iter().filter_map(|block| numbers.get(block)));
    }
    let ranks = order::ranks(&edges);
    let rank = |block: &Block| numbers.get(block).map(|number| ranks[*number]);
    for Draft { object, block, needs, .. } in drafts.iter_mut() {
        needs.retain(|needed| needed != block);
        let is_cyclic = |needed: &mut Block| !object.is_deposed && rank(needed) > rank(block);
        for Block { type_name, name, .. } in needs.extract_if(.., is_cyclic) {
            let message = format!(
                "the dependency of {} on {type_name}.{name} is left out, since it closes a cycle",
                object.address
            );
            warnings.push(Diagnostic::warning(message).at(object.span.clone()));
        }
    }
    drafts.sort_by_cached_key(|draft| (draft.object.is_deposed, rank(&draft.block)));
}

/// A dependency names a block. Inside an instance of a module it means only that instance's objects.
fn link(drafts: &mut [Draft]) {
    let mut groups = BTreeMap::<(Block, Vec<Part>), Vec<usize>>::new();
    for (index, draft) in drafts.iter().enumerate().filter(|(_, draft)| !draft.object.is_deposed) {
        for depth in 0..=draft.modules.len() {
            groups
                .entry((draft.block.clone(), draft.modules[..depth].to_vec()))
                .or_default()
                .push(index);
        }
    }
    let groups: BTreeMap<_, Arc<[usize]>> =
        groups.into_iter().map(|(key, group)| (key, group.into())).collect();
    for Draft { object, modules, needs, .. } in drafts {
        for needed in std::mem::take(needs).into_iter().collect::<BTreeSet<_>>() {
            let shared =
                modules.iter().zip(&needed.modules).take_while(|(own, other)| own.name == **other);
            let within = shared.map(|(own, _)| own.clone()).collect();
            object.dependencies.extend(groups.get(&(needed, within)).cloned());
        }
    }
}

/// A name has the resource's type in it only where blocks would share it otherwise.
fn name(drafts: &mut [Draft]) -> Vec<Provider> {
    let mut types = BTreeMap::<(Vec<String>, String), BTreeSet<String>>::new();
    let namesake = |block: &Block| (block.modules.clone(), block.name.clone());
    for Draft { block, .. } in drafts.iter() {
        types.entry(namesake(block)).or_default().insert(block.type_name.clone());
    }
    let (mut names, mut given) = (Names::default(), BTreeMap::new());
    for Draft { object, block, modules, own, .. } in drafts.iter_mut() {
        let kind = block.type_name.split_once('_').map_or(&*block.type_name, |(_, kind)| kind);
        let kind =
            (types[&namesake(block)].len() > 1).then(|| Part { name: kind.into(), key: None });
        let fresh = || names.unique(&spell(modules.iter().chain(&kind).chain([&*own])));
        object.name = given.entry(object.address.clone()).or_insert_with(fresh).clone();
    }
    let (mut providers, mut numbers) = (Vec::new(), BTreeMap::new());
    for Draft { object, configuration: Configuration { source, qualifiers, written }, .. } in drafts
    {
        object.provider =
            *numbers.entry((source.clone(), qualifiers.clone())).or_insert_with(|| {
                let kind =
                    Part { name: source.rsplit('/').next().unwrap_or_default().into(), key: None };
                let wanted = spell([&kind].into_iter().chain(&*qualifiers));
                let name = (!qualifiers.is_empty()).then(|| names.unique(&wanted));
                providers.push(Provider { source: source.clone(), address: written.clone(), name });
                providers.len() - 1
            });
    }
    providers
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn resource(module: &str, address: &str, instances: &[Json]) -> Json {
        let (kind, name) = address.split_once('.').unwrap();
        let mut instances = instances.to_vec();
        instances
            .iter_mut()
            .for_each(|instance| instance["attributes"] = json!({"key": "hunter2"}));
        json!({"module": module, "mode": "managed", "type": kind, "name": name,
               "provider": "provider[\"h.test/n/x\"]", "instances": instances})
    }

    fn read(document: &Json) -> Result<State, Diagnostics> {
        State::read(&SourceFile::new("state", format!("{document:#}")))
    }

    fn outline(resources: &[Json]) -> (Vec<String>, String) {
        let state = read(&json!({"version": 4, "resources": resources})).unwrap();
        let line = |object: &Object| {
            let needs = object.dependencies.iter().flat_map(|group| group.iter());
            needs.fold(object.name.clone(), |line, index| {
                format!("{line} {}", state.objects[*index].name)
            })
        };
        (state.objects.iter().map(line).collect(), state.warnings.to_string())
    }

    #[test]
    fn a_dependency_stays_inside_its_instance_of_a_module() {
        let needs = [json!({"dependencies": ["module.m.x_b.b", "data.x_d.d", "x_gone.g"]})];
        let (lines, _) = outline(&[
            resource("", "x_a.top", &needs),
            resource("module.m[\"p\"]", "x_a.a", &needs),
            resource("module.m[\"p\"]", "x_b.b", &[json!({})]),
            resource("module.m[\"q\"]", "x_b.b", &[json!({})]),
        ]);
        assert_eq!(lines, ["m-p-b", "m-q-b", "top m-p-b m-q-b", "m-p-a m-p-b"]);
    }

    #[test]
    fn names_are_unique_and_a_deposed_object_shares_its_successors() {
        let keyed = ["a.b", "a/b", ""].map(|key| json!({"index_key": key}));
        let (lines, _) = outline(&[
            resource("", "x_vpc.main", &[json!({"deposed": "01"}), json!({})]),
            resource("", "x_subnet.main", &keyed),
            resource("", "x_a.pulumi", &[json!({})]),
        ]);
        let expected = "vpc-main subnet-main-a-b subnet-main-a-b_2 subnet-main pulumi_2 vpc-main";
        assert_eq!(lines.join(" "), expected);
    }

    #[test]
    fn a_cycle_is_broken_with_a_warning() {
        let needing = |other| [json!({"dependencies": [other]})];
        let (lines, warnings) = outline(&[
            resource("", "x_a.a", &needing("x_a.b")),
            resource("", "x_a.b", &needing("x_a.a")),
        ]);
        assert_eq!(lines, ["b", "a b"]);
        assert!(warnings.contains("of x_a.b on x_a.a is left out"), "{warnings}");
    }

    #[test]
    fn what_is_no_state_is_named_for_what_it_is_and_never_quoted() {
        let faulty = [json!({"status": "odd"}), json!({"private": "?"}), json!({}), json!({})];
        let several = json!({"version": 4, "resources": [resource("", "x_a.a", &faulty)]});
        for (document, expected) in [
            (json!({"version": 3, "modules": []}), &["version 3"][..]),
            (json!({"encryption_version": "v0"}), &["is encrypted"]),
            (json!({"format_version": "1.0"}), &["show -json"]),
            (json!({"version": 3, "backend": {}}), &["which backend"]),
            (json!({"version": 3, "deployment": {}}), &["a Pulumi state"]),
            (json!([4]), &["is not a Terraform state"]),
            (json!({"version": 4, "resources": "hunter2"}), &["state:3:", "expected a sequence"]),
            (several, &["`status`", "not base64", "x_a.a twice"]),
        ] {
            let problems = read(&document).err().unwrap();
            let message: String = problems.iter().map(|problem| problem.render(false)).collect();
            assert!(expected.iter().all(|part| message.contains(part)), "{message}");
            assert!(!message.contains("hunter2"), "{message}");
        }
    }
}
