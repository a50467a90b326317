//! Functions of the program that run around its resources' steps.

use super::{in_python, take_notes};
use crate::pulumi_providers::cloud::{Cloud, DESTROY, UP};

#[test]
fn hooks_follow_a_resource_through_its_life_and_can_veto_or_retry_a_step() {
    let mut cloud = in_python(Cloud::new());
    cloud.set_env("SCENARIO", "hooks").set_env("VALUE", "one");
    cloud.fault("Create a", "fail");
    cloud.up();
    assert_eq!(
        take_notes(&cloud),
        [
            "before_create a id= None->one address=None",
            "create failed: ['the cloud refused Create']",
            "after_create a id=a None->one address=north/a",
        ]
    );

    cloud.set_env("VALUE", "two").ok(&["up", "--yes"]);
    assert_eq!(
        take_notes(&cloud),
        [
            "before_update a id=a one->two address=None",
            "after_update a id=a one->two address=north/a"
        ]
    );

    cloud
        .plumb(UP)
        .without_env("VALUE")
        .env("VETO", "before_delete")
        .run()
        .fails()
        .says("not today");
    cloud.run(DESTROY).fails().says("--run-program");
    assert_eq!(cloud.objects(), ["a"]);
    take_notes(&cloud);

    cloud.ok(&[DESTROY, &["--run-program"]].concat());
    assert_eq!(
        take_notes(&cloud),
        [
            "before_delete a id=a two->None address=None",
            "after_delete a id=a two->None address=None"
        ]
    );
    assert_eq!(cloud.objects(), [""; 0]);
    cloud.assert_no_processes();
}
