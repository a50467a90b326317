//! What Databricks' SDK can send, as `tests/databricks/shapes.py` prints it.

use std::collections::BTreeMap;

use plumb_fake_databricks::SHAPES;

/// Each resource, with the request that creates it.
pub const CREATES: [(&str, &str); 5] = [
    ("ClusterPolicy", "CreatePolicy"),
    ("InstancePool", "CreatePool"),
    ("Cluster", "CreateCluster"),
    ("Job", "CreateJob"),
    ("Pipeline", "CreatePipeline"),
];

pub enum Shape {
    Scalar(&'static str),
    Enum(Vec<&'static str>),
    List(Box<Shape>),
    Map(Box<Shape>),
    /// With whether each field is required.
    Struct(BTreeMap<&'static str, (bool, Shape)>),
}

impl Shape {
    /// A create's fields that are settings of the object.
    pub fn of_request(name: &'static str) -> Shape {
        let mut shape = Shape::named(name, false);
        if let (Shape::Struct(fields), "CreatePipeline") = (&mut shape, name) {
            fields.retain(|name, _| !["id", "dry_run"].contains(name));
        }
        shape
    }

    fn named(name: &'static str, in_loop: bool) -> Shape {
        let inner = || Box::new(Shape::named(&name[1..name.len() - 1], in_loop));
        let body = SHAPES.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        match body.map(|body| body.split_at(2)) {
            None if name.starts_with('[') => Shape::List(inner()),
            None if name.starts_with('{') => Shape::Map(inner()),
            None => Shape::Scalar(name),
            Some(("= ", values)) => Shape::Enum(values.split(" | ").collect()),
            Some((_, fields)) => {
                let in_loop = in_loop || name == "ForEachTask";
                let fields = fields
                    .trim_end_matches('}')
                    .trim()
                    .split(", ")
                    .filter_map(|it| it.split_once(": "));
                // The service does not nest loops, and infers a source's type.
                let fields = fields.filter(|(key, _)| {
                    !(in_loop && *key == "for_each_task") && *key != "source_type"
                });
                let field = |(key, kind): (&'static str, _)| {
                    (key.trim_end_matches('!'), (key.ends_with('!'), Shape::named(kind, in_loop)))
                };
                Shape::Struct(fields.map(field).collect())
            }
        }
    }
}
