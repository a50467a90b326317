//! The `import` option, and reads of resources that the stack does not own.

use plumb_testkit::json;

use super::cloud::{Cloud, DESTROY, UP};

const READ: &str = "  a:\n    type: gocloud:Thing\n    get: {id: found}\n";

fn cloud_with_a_thing() -> Cloud {
    let cloud = Cloud::new();
    cloud.put_object("found", json!({"name": "found", "size": 1}));
    cloud
}

#[test]
fn import_adopts_without_creating() {
    let cloud = cloud_with_a_thing();
    cloud.one_thing("name: found, size: 1", "import: found");
    cloud.ok(&["up", "--yes"]);
    assert!(cloud.changes().is_empty());
    assert_eq!(cloud.export().resource("a")["id"], "found");
    let read = cloud.request("Read");
    assert!(read["properties"].is_null() && read["inputs"].is_null(), "{read}");
    cloud.assert_clean();
}

#[test]
fn import_is_followed_by_an_update_when_the_program_differs() {
    let cloud = cloud_with_a_thing();
    cloud.one_thing("name: found, size: 2", "import: found");
    cloud.up();
    assert_eq!(cloud.changes(), ["Update a"]);
    assert_eq!(cloud.object("found")["size"], 2);
    cloud.assert_clean();
}

#[test]
fn import_of_an_id_that_does_not_exist_fails() {
    let cloud = Cloud::new();
    cloud.one_thing("name: lost", "import: lost");
    cloud.run(UP).fails().says("lost").says("does not exist");
    assert!(cloud.changes().is_empty() && cloud.export().names().is_empty());
}

#[test]
fn import_over_a_read_resource_discards_the_old_entry_without_deleting() {
    let cloud = cloud_with_a_thing();
    cloud.resources(READ);
    cloud.up();
    cloud.one_thing("name: found, size: 1", "import: found");
    cloud.up();
    assert!(cloud.changes().is_empty());
    let state = cloud.export();
    assert_eq!(state.names(), ["a"]);
    assert_ne!(state.resource("a")["external"], true);
}

#[test]
fn import_over_a_managed_resource_with_another_id_deletes_the_old_one() {
    let cloud = cloud_with_a_thing();
    cloud.deploy_thing("name: made", "");
    cloud.one_thing("name: found, size: 1", "import: found");
    cloud.up();
    assert_eq!(cloud.changes(), ["Delete a"]);
    assert_eq!(cloud.objects(), ["found"]);
    cloud.assert_clean();
}

#[test]
fn import_of_the_same_id_does_nothing_but_refuse_a_replacement() {
    let cloud = cloud_with_a_thing();
    cloud.deploy_thing("name: found, size: 1", "import: found");
    cloud.up();
    assert!(cloud.requests("Read").is_empty());

    cloud.one_thing("name: found, size: 1, zone: east", "import: found");
    cloud.ok(&["preview"]).says("warning").says("remove the `import`");
    cloud.run(UP).fails().says("remove the `import`");
    assert!(cloud.changes().is_empty());
}

#[test]
fn a_read_resource_is_read_on_every_run_and_never_deleted() {
    let cloud = cloud_with_a_thing();
    cloud.resources(&format!("{READ}outputs:\n  size: ${{a.size}}\n"));
    cloud.up();
    cloud.put_object("found", json!({"name": "found", "size": 2}));
    cloud.up();
    assert_eq!(cloud.outputs()["size"], 2);
    cloud.ok(DESTROY);
    assert_eq!(cloud.objects(), ["found"]);
}
