use plumb_diag::SourceFile;
use plumb_project::Project;
use semver::Version;

use crate::{assert_says, project};

#[test]
fn every_setting_is_read_and_the_program_is_left_in_the_tree() {
    let text = "name: demo
runtime: {name: nodejs, options: {typescript: false}}
main: src/
description: d
stackConfigDir: stacks
backend: {url: 'file://.'}
options: {refresh: always}
packages:
  aws: aws@6.1.0
  random: {source: terraform-provider, version: 1.10, parameters: [hashicorp/random, 3.10]}
plugins:
  providers: [{name: acme, path: ../bin, version: v1.2}]
resources: {}
";
    let project = Project::parse(&SourceFile::new("Pulumi.yaml", text)).unwrap();
    let runtime = project.runtime.as_ref().unwrap();
    assert_eq!((runtime.name.as_str(), &runtime.options["typescript"]), ("nodejs", &false.into()));
    let texts =
        [&project.main, &project.description, &project.stack_config_dir, &project.backend_url];
    assert_eq!(texts.map(|text| text.as_deref().unwrap()), ["src/", "d", "stacks", "file://."]);
    let [aws, random] = &project.packages[..] else { panic!("{:?}", project.packages) };
    assert_eq!((aws.source.as_str(), aws.version.as_deref()), ("aws", Some("6.1.0")));
    assert_eq!((random.version.as_deref(), random.parameters[1].as_str()), (Some("1.10"), "3.10"));
    assert_eq!(project.plugins.providers[0].version, Some(Version::new(1, 2, 0)));
    assert!(
        project.refresh && project.tree.get("resources").is_some() && project.warnings.is_empty()
    );
}

#[test]
fn config_as_a_string_is_the_folder_of_the_stack_files() {
    assert_eq!(project("config: stacks").unwrap().stack_config_dir.as_deref(), Some("stacks"));
    assert_says(project("config: a\nstackConfigDir: b").unwrap_err(), "keep only `stackConfigDir`");
}

#[test]
fn all_faults_are_reported_together_with_their_lines() {
    let problems = project(
        "backend: {ulr: x}
options: {refresh: true}
packages: {a: {parameters: x}}
plumb: {providers: [helicopter], drfit: []}
requiredPulumiVersion: ^3
config:
  a: {type: strng}
  b: {type: integer, default: many}
  c: {type: array}
  d: {default: 1, value: 2}
  aws:region: {default: x}
  aws:tags: {team: x}
",
    )
    .unwrap_err();
    for expected in [
        "Pulumi.yaml:3:11: `backend` has no setting `ulr`\nhint: did you mean `url`?",
        "4:20: `options.refresh` can only be `always`",
        "5:15: package `a` needs a `source`",
        "5:28: `parameters` must be a list",
        "6:21: this release of plumb has no first-party provider `helicopter`",
        "`plumb` has no setting `drfit`",
        "7:24: `^3` is not a range",
        "9:13: `strng` is not a config type\nhint: did you mean `string`?",
        "10:31: the default of config `b` is not of its type, integer",
        "11:13: an array must say",
        "12:3: config `d` has both",
        "use `value` instead",
        "put the object under `value`",
    ] {
        assert_says(&problems, expected);
    }
}

#[test]
fn a_name_that_could_leave_its_folder_is_refused() {
    for text in ["name: ../x", "name: ..", "name: 'a:b'", "name: ''", "nmae: x", "", "- x"] {
        assert!(Project::parse(&SourceFile::new("Pulumi.yaml", text)).is_err(), "{text}");
    }
}

#[test]
fn the_required_version_is_checked() {
    let project = project("requiredPulumiVersion: '>=3.200.0 <4.0.0'").unwrap();
    assert!(project.check_version(&Version::new(3, 260, 0)).is_ok());
    assert_says(
        project.check_version(&Version::new(3, 1, 0)).unwrap_err(),
        "Pulumi.yaml:3:24: the project requires",
    );
}

#[test]
fn a_declared_path_that_would_nest_its_default_too_deeply_is_refused() {
    let declaring =
        |parts: usize| project(&format!("config:\n  ? a{}\n  : x", ".a".repeat(parts - 1)));
    assert!(declaring(128).is_ok());
    assert_says(declaring(129).unwrap_err(), "Pulumi.yaml:4:5: a path may have at most 128 parts");
}
