//! One stack of `random_id` resources, written for plumb, for OpenTofu or Terraform, and for the
//! bare client. Each resource has its own `prefix`, so that no answer serves two.

use std::path::{Path, PathBuf};

use plumb_testkit::{Invocation, Json, Sandbox, json, tools};

use crate::Result;
use crate::cost::Cost;

const CHILDREN_PER_PARENT: usize = 4;

/// Which resource takes an input from which.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Flat,
    Tree,
    Chain,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Shape::Flat => "flat",
            Shape::Tree => "tree",
            Shape::Chain => "chain",
        }
    }

    pub fn parent(self, index: usize) -> Option<usize> {
        match self {
            Shape::Flat => None,
            Shape::Tree => Some(index.checked_sub(1)? / CHILDREN_PER_PARENT),
            Shape::Chain => index.checked_sub(1),
        }
    }
}

pub struct Step {
    pub name: &'static str,
    plumb: &'static [&'static str],
    terraform: &'static [&'static str],
    client: &'static str,
    /// Whether the resources exist afterwards.
    deployed: bool,
}

/// The engines plan before they apply or destroy, and none gets a flag that tunes it.
pub const STEPS: [Step; 4] = [
    Step {
        name: "plan",
        plumb: &["preview"],
        terraform: &["plan"],
        client: "plan",
        deployed: false,
    },
    Step {
        name: "apply",
        plumb: &["up", "--yes"],
        terraform: &["apply", "-auto-approve"],
        client: "apply",
        deployed: true,
    },
    Step {
        name: "refreshed plan",
        plumb: &["preview", "--refresh", "--expect-no-changes"],
        terraform: &["plan", "-detailed-exitcode"],
        client: "refresh",
        deployed: true,
    },
    Step {
        name: "destroy",
        plumb: &["destroy", "--yes"],
        terraform: &["destroy", "-auto-approve"],
        client: "destroy",
        deployed: false,
    },
];

enum Tool {
    Plumb,
    Terraform(PathBuf),
    Client,
}

pub struct RandomStack {
    pub sandbox: Sandbox,
    tool: Tool,
    size: usize,
}

/// What plumb and Pulumi work on at once, unless told otherwise.
pub fn default_parallelism() -> usize {
    4 * std::thread::available_parallelism().map_or(1, usize::from)
}

impl RandomStack {
    pub fn plumb(binary: &Path, shape: Shape, size: usize) -> Self {
        let sandbox = Sandbox::new(binary);
        let mut program = tools::terraform_packages(&["random"]) + "resources:\n";
        for index in 0..size {
            let keepers = |parent| format!(", keepers: {{parent: '${{id{parent}.hex}}'}}");
            let keepers = shape.parent(index).map(keepers).unwrap_or_default();
            program += &format!("  id{index}:\n    type: random:Id\n");
            program += &format!("    properties: {{byteLength: 8, prefix: p{index}{keepers}}}\n");
        }
        sandbox.program(&program);
        sandbox.ok(&["stack", "init", "dev"]);
        RandomStack { sandbox, tool: Tool::Plumb, size }
    }

    /// `binary` is OpenTofu or Terraform.
    pub fn terraform(binary: &Path, shape: Shape, size: usize) -> Self {
        let (sandbox, source) = (Sandbox::new(binary), tools::terraform_source("random"));
        let mut program = format!(
            "terraform {{\n  required_providers {{\n    random = {{ source = \"{source}\" }}\n  }}\n}}\n"
        );
        for index in 0..size {
            let keepers = |parent| format!("  keepers = {{ parent = random_id.id{parent}.hex }}\n");
            let keepers = shape.parent(index).map(keepers).unwrap_or_default();
            program += &format!("resource \"random_id\" \"id{index}\" {{\n");
            program += &format!("  byte_length = 8\n  prefix = \"p{index}\"\n{keepers}}}\n");
        }
        sandbox.write("main.tf", program);
        let mirror = format!("-plugin-dir={}", tools::terraform_mirror().display());
        sandbox.command(binary, &["init", &mirror]).run().succeeds();
        RandomStack { sandbox, tool: Tool::Terraform(binary.to_owned()), size }
    }

    /// `floor` is `plumb-floor`.
    pub fn client(floor: &Path, shape: Shape, size: usize) -> Self {
        let sandbox = Sandbox::new(floor);
        let parents: Vec<_> = (0..size).map(|index| shape.parent(index)).collect();
        sandbox.write("parents.json", json!(parents).to_string());
        RandomStack { sandbox, tool: Tool::Client, size }
    }

    /// Measures a step, and checks the state that it leaves.
    pub fn take(
        &self,
        step: &Step,
        meter: fn(&Sandbox, Invocation) -> Result<Cost>,
    ) -> Result<Cost> {
        let cost = meter(&self.sandbox, self.invocation(step))?;
        let (made, expected) = (self.made(), if step.deployed { self.size } else { 0 });
        if made != expected {
            return Err(format!("{} left {made} resources, not {expected}", step.name).into());
        }
        Ok(cost)
    }

    fn invocation(&self, step: &Step) -> Invocation {
        match &self.tool {
            Tool::Plumb => self.sandbox.plumb(step.plumb),
            Tool::Terraform(binary) => self.sandbox.command(binary, step.terraform),
            Tool::Client => {
                let provider = tools::terraform_provider("random").display().to_string();
                let parallel = default_parallelism().to_string();
                self.sandbox.plumb(&["client", &provider, &parallel, step.client])
            }
        }
    }

    /// How many objects in the state have the output that the provider makes.
    fn made(&self) -> usize {
        let stored = |file| self.sandbox.exists(file).then(|| self.sandbox.read_json(file));
        let (state, list, hex) = match self.tool {
            Tool::Plumb => (Some(self.sandbox.export().0), "/deployment/resources", "/outputs/hex"),
            Tool::Terraform(_) => {
                (stored("terraform.tfstate"), "/resources", "/instances/0/attributes/hex")
            }
            Tool::Client => (stored("state.json"), "", "/hex"),
        };
        let objects = state.as_ref().and_then(|state| state.pointer(list)?.as_array());
        let is_made = |object: &&Json| object.pointer(hex).is_some_and(Json::is_string);
        objects.into_iter().flatten().filter(is_made).count()
    }
}
