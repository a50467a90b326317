use plumb_testkit::languages::Sdk;
use plumb_testkit::{HttpServer, Reply, Sandbox};

use super::{SECRET, UP, sandbox, stack_with_large_config};

/// Both keep `text` in the file `note`, followed by the secret and the size of the large value.
const NODE: &str = r#"
const fs = require("fs");
const pulumi = require("@pulumi/pulumi");
const provider = {
  async configure({ config }) {
    this.suffix = ` ${config.require("token")} ${config.require("large").length}`;
  },
  async create(inputs) {
    fs.writeFileSync("note", inputs.text + this.suffix, { flag: "wx" });
    return { id: "note", outs: inputs };
  },
  async read(id, state) {
    return { id, props: { ...state, text: fs.readFileSync(id, "utf8").split(" ")[0] } };
  },
  async update(id, _, inputs) {
    console.log(`rewriting with${this.suffix}`);
    fs.writeFileSync(id, inputs.text + this.suffix);
    return { outs: inputs };
  },
  async delete(id) {
    fs.unlinkSync(id);
  },
};
new pulumi.dynamic.Resource(provider, "note", { text: new pulumi.Config().require("text") });
"#;

const PYTHON: &str = r#"
import os, pathlib, pulumi
from pulumi import dynamic

class Notes(dynamic.ResourceProvider):
    def configure(self, request):
        self.suffix = f" {request.config.require('token')} {len(request.config.require('large'))}"
    def create(self, inputs):
        with open("note", "x") as file:
            file.write(inputs["text"] + self.suffix)
        return dynamic.CreateResult("note", inputs)
    def read(self, id, state):
        return dynamic.ReadResult(id, {**state, "text": pathlib.Path(id).read_text().split()[0]})
    def update(self, id, _, inputs):
        print(f"rewriting with{self.suffix}")
        pathlib.Path(id).write_text(inputs["text"] + self.suffix)
        return dynamic.UpdateResult(inputs)
    def delete(self, id, _):
        os.unlink(id)

class Note(dynamic.Resource):
    pass

Note(Notes(), "note", {"text": pulumi.Config().require("text")})
"#;

fn goes_through_its_life(sandbox: &mut Sandbox, program: &str) {
    let downloads = HttpServer::start(|_, _| Reply::status(404));
    sandbox.unset_env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION");
    sandbox.set_env("PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES", format!(".*={}", downloads.url()));
    downloads.stand_in_for(sandbox, &["api.github.com", "github.com", "get.pulumi.com"]);
    stack_with_large_config(sandbox);
    sandbox.ok(&["config", "set", "text", "one"]);
    // A preview that created the file would make the update fail.
    sandbox.ok(&["up", "--yes"]);
    assert_eq!(sandbox.read("note"), format!("one {SECRET} 524288"));
    sandbox.assert_clean();

    sandbox.ok(&["config", "set", "text", "two"]);
    sandbox.ok(UP).says("rewriting with [secret] 524288").never_says(SECRET);
    assert_eq!(sandbox.read("note"), format!("two {SECRET} 524288"));
    assert_eq!(sandbox.files_containing(SECRET), [sandbox.path("note")]);

    // From here on, the code comes from the state.
    sandbox.write(program, "!");
    sandbox.write("note", "edited");
    sandbox.ok(&["refresh", "--yes", "--skip-preview"]);
    assert_eq!(sandbox.export().resource("note")["outputs"]["text"], "edited");
    sandbox.ok(&["destroy", "--yes", "--skip-preview"]);
    assert!(!sandbox.exists("note"));
    assert_eq!(downloads.urls(), Vec::<String>::new());
    sandbox.assert_no_processes();
}

#[test]
fn a_node_provider_creates_updates_refreshes_and_deletes_with_no_download() {
    goes_through_its_life(sandbox().node_project(NODE), "index.js");
}

#[test]
fn a_python_provider_creates_updates_refreshes_and_deletes_with_no_download() {
    goes_through_its_life(sandbox().python_project(PYTHON), "__main__.py");
}

#[test]
fn the_old_sdks_serve_dynamic_resources_too() {
    let (mut node, mut python) = (sandbox(), sandbox());
    node.node_project(NODE).link_node_sdk(".", Sdk::Old);
    python.python_project(PYTHON).link_python_sdk("venv", Sdk::Old);
    for (sandbox, libraries) in [(node, "node_modules"), (python, "venv")] {
        sandbox.ok(&[UP, &["-c", "text=one", "-c", "token=two", "-c", "large=abc"]].concat());
        assert_eq!(sandbox.read("note"), "one two 3");
        std::fs::remove_dir_all(sandbox.path(libraries)).unwrap();
        sandbox.run(&["destroy", "--yes", "--skip-preview"]).fails().says("plumb install");
        assert!(sandbox.exists("note"));
    }
}
