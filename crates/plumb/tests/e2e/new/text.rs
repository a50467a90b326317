use plumb_diag::SourceFile;
use plumb_project::Project;
use plumb_testkit::{languages, tools};

use super::{new, with_templates};

const AWKWARD: &str = r#"Zoë's "店": {a} #1 \n ${PROJECT} $(id) `x` */ <b> שלום"#;

#[test]
fn a_name_and_a_description_stay_text_in_every_kind_of_file() {
    let sandbox = with_templates();
    let program = "name: ${PROJECT}\nruntime: yaml\ndescription: '${DESCRIPTION}'\n\
        # ${DESCRIPTION}\noutputs:\n  name: ${PROJECT}\n  list: [${DESCRIPTION}]\n  \
        block: |-\n    > ${DESCRIPTION}\n";
    for (file, text) in [
        ("Pulumi.yaml", program),
        ("about.json", r#"{"text": "${DESCRIPTION}"}"#),
        ("about.js", "/* ${DESCRIPTION} */ console.log(`${DESCRIPTION}`, '${DESCRIPTION}');"),
        ("about.py", "# ${DESCRIPTION}\nprint(f\"${DESCRIPTION}\", '${DESCRIPTION}')\n"),
        ("README.md", "${DESCRIPTION}"),
    ] {
        sandbox.write(format!("../all/{file}"), text);
    }
    sandbox.ok(&["new", "../all", "--yes", "--name", "1.10", "--description", AWKWARD]);
    sandbox.ok(&["up", "--yes", "--skip-preview"]);
    let outputs = sandbox.outputs();
    assert_eq!(outputs["name"], "1.10");
    assert_eq!(outputs["list"][0], AWKWARD);
    assert_eq!(outputs["block"], format!("> {AWKWARD}"));
    let project = Project::parse(&SourceFile::new("Pulumi.yaml", sandbox.read("Pulumi.yaml")));
    assert_eq!(project.unwrap().description.unwrap(), AWKWARD);
    assert_eq!(sandbox.read_json("about.json")["text"], AWKWARD);
    assert_eq!(sandbox.read("README.md"), AWKWARD);
    for (program, file) in [(languages::node(), "about.js"), (tools::python(), "about.py")] {
        sandbox.command(program, &[file]).run().stdout_is(&format!("{AWKWARD} {AWKWARD}\n"));
    }

    sandbox.write("../all/run.sh", "\necho \"${DESCRIPTION}\"\n");
    new(&sandbox, "../all -g --dir b -d $(id)").fails().says("run.sh:2: cannot keep");
    sandbox.run(&["new", "yaml", "-gy", "--dir", "b", "-d", "a\nb"]).fails().says("one line");
    new(&sandbox, "yaml -g --dir 店").succeeds().says("project 'project'");
}
