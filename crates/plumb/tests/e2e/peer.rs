//! plumb beside the real Pulumi CLI, on one stack and the real `command` provider.

use std::collections::BTreeSet;
use std::path::Path;

use plumb_testkit::{Json, Output, Sandbox, tools};

use crate::lifecycle::changes;

const RESOURCES: usize = 6;

#[derive(Clone, Default)]
struct Resource {
    present: bool,
    renames: usize,
    /// A change updates it.
    setting: usize,
    /// A change replaces it.
    trigger: usize,
    /// Options by name; `{}` stands for the earlier resource that it refers to.
    options: BTreeSet<(&'static str, &'static str, usize)>,
}

const OPTIONS: [(&str, &str); 11] = [
    ("trigger", "{}"),
    ("trigger", "{}"),
    ("setting", "{}"),
    ("dependsOn", "['${{}}']"),
    ("deletedWith", "'${{}}'"),
    ("replaceWith", "['${{}}']"),
    ("deleteBeforeReplace", "true"),
    ("deleteBeforeReplace", "false"),
    ("retainOnDelete", "true"),
    ("ignoreChanges", "[environment]"),
    ("replaceOnChanges", "[environment]"),
];

fn edit(resources: &mut [Resource], rng: &mut fastrand::Rng) {
    let index = rng.usize(..resources.len());
    let resource = &mut resources[index];
    match rng.u8(..10) {
        0 => resource.present ^= true,
        1 => resource.renames += 1,
        2..4 => resource.setting += 1,
        4..6 => resource.trigger += 1,
        _ => {
            let (name, value) = OPTIONS[rng.usize(..OPTIONS.len())];
            resource.options.retain(|(other, ..)| *other != name);
            resource.options.insert((name, value, rng.usize(..=index)));
        }
    }
}

fn program(resources: &[Resource]) -> String {
    let name = |index: usize| format!("r{index}v{}", resources[index].renames);
    let mut text = "resources:\n".to_owned();
    for (index, resource) in resources.iter().enumerate().filter(|(_, resource)| resource.present) {
        let (mut setting, mut trigger) =
            (resource.setting.to_string(), resource.trigger.to_string());
        let former = (0..resource.renames).map(|version| {
            format!("'urn:pulumi:dev::demo::command:local:Command::r{index}v{version}'")
        });
        let mut options = vec![format!("aliases: [{}]", former.collect::<Vec<_>>().join(", "))];
        for (option, value, target) in &resource.options {
            match *option {
                _ if value.contains("{}") && (*target == index || !resources[*target].present) => {}
                "setting" => setting += &format!("${{{}.id}}", name(*target)),
                "trigger" => trigger += &format!("${{{}.id}}", name(*target)),
                _ => options.push(format!("{option}: {}", value.replace("{}", &name(*target)))),
            }
        }
        text += &format!(
            "  {}:\n    type: command:local:Command\n    properties:\n      create: 'true'\n      \
             environment: {{SETTING: 's{setting}'}}\n      triggers: ['t{trigger}']\n    options: {{{}}}\n",
            name(index),
            options.join(", ")
        );
    }
    text
}

struct Tools<'a> {
    sandbox: Sandbox,
    peer: &'a Path,
}

impl<'a> Tools<'a> {
    fn new(peer: &'a Path) -> Self {
        let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
        sandbox.prepend_path(peer.parent().unwrap());
        Tools { sandbox, peer }
    }

    #[track_caller]
    fn ok(&self, as_pulumi: bool, arguments: &[&str]) -> Output {
        if as_pulumi {
            self.sandbox.pulumi(self.peer, arguments).run().succeeds()
        } else {
            self.sandbox.ok(arguments)
        }
    }
}

/// Sorted, since independent steps come in any order.
fn steps(digest: &Json) -> (Vec<String>, &Json) {
    let mut steps = changes(digest);
    steps.sort();
    (steps, &digest["changeSummary"])
}

#[test]
fn random_programs_give_the_same_steps_as_pulumi_while_the_tools_take_turns() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let seeds = std::env::var("PLUMB_PEER_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (tools, mut rng) = (Tools::new(&peer), fastrand::Rng::with_seed(seed));
        let mut resources = vec![Resource { present: true, ..Resource::default() }; RESOURCES];
        tools.sandbox.program("");
        tools.ok(seed % 2 == 0, &["stack", "init", "dev"]);
        let mut previous = String::new();
        for round in 0..4 {
            (0..if round == 0 { 14 } else { 4 }).for_each(|_| edit(&mut resources, &mut rng));
            let text = program(&resources);
            tools.sandbox.program(&text);
            let [ours, theirs] = [false, true].map(|as_pulumi| {
                tools.ok(as_pulumi, &["preview", "--json", "--show-replacement-steps"]).json()
            });
            assert_eq!(steps(&ours), steps(&theirs), "seed {seed}, from\n{previous}to\n{text}");
            let as_pulumi = (seed + round) % 2 == 0;
            tools.ok(as_pulumi, &["up", "--yes", "--skip-preview"]);
            tools.ok(!as_pulumi, &["preview", "--expect-no-changes"]);
            previous = text;
        }
        tools.ok(seed % 2 == 1, &["destroy", "--yes", "--skip-preview"]);
    }
}

#[test]
fn secrets_assets_and_providers_plan_no_change_under_the_other_tool() {
    let Some(peer) = tools::pulumi_peer() else { return };
    for pulumi_first in [true, false] {
        let tools = Tools::new(&peer);
        tools.sandbox.program(
            r#"
config:
  token: {type: string, secret: true}
resources:
  own: {type: "pulumi:providers:command"}
  first:
    type: command:local:Command
    properties: {create: "echo made", environment: {TOKEN: "${token}"}, assetPaths: [Pulumi.yaml], triggers: []}
    options: {provider: "${own}", additionalSecretOutputs: [stdout], customTimeouts: {create: 5m}}
  second:
    type: command:local:Command
    properties:
      create: cat
      stdin: ${first.stdout}
      triggers: [{"fn::stringAsset": hello}, {"fn::assetArchive": {a.txt: {"fn::stringAsset": a}}}, 1.5, true]
    options: {parent: "${first}", protect: true}
outputs:
  text: ${first.stdout}
"#,
        );
        tools.ok(pulumi_first, &["stack", "init", "dev"]);
        tools.ok(pulumi_first, &["config", "set", "--secret", "token", "quince-88"]);
        tools.ok(pulumi_first, &["up", "--yes", "--skip-preview"]);
        for as_pulumi in [!pulumi_first, pulumi_first] {
            tools.ok(as_pulumi, &["up", "--yes", "--skip-preview", "--expect-no-changes"]);
            tools.ok(as_pulumi, &["refresh", "--yes", "--skip-preview", "--expect-no-changes"]);
            tools.ok(as_pulumi, &["stack", "output", "text", "--show-secrets"]).stdout_is("made\n");
            tools.ok(as_pulumi, &["stack", "output", "text"]).never_says("made");
        }
        assert!(tools.sandbox.files_containing("quince-88").is_empty());
    }
}
