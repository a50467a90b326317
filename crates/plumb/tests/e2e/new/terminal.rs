use super::with_templates;
use crate::stack::prompts::converse;

#[test]
fn important_templates_come_first_and_the_rest_behind_one_more_choice() {
    let sandbox = with_templates();
    let answers = [
        ("Show all 2 templates", "\n"),
        ("Project name", "a b\n"),
        ("cannot be the name", "shop\n"),
        ("Description", "\n"),
        ("Stack name", "\n"),
        ("Where it runs (region)", "us\n"),
        ("The API token (token)", "quince\n"),
        ("cloud:label", "\n"),
    ];
    let (succeeded, screen) = converse(&sandbox, "new ../templates --dir one", &answers);
    assert!(succeeded && !screen.contains("basic") && !screen.contains("quince"), "{screen}");
    for (key, value) in [("region", "us\n"), ("token", "quince\n"), ("cloud:label", "shop-label\n")]
    {
        sandbox.ok(&["config", "get", key, "-C", "one"]).stdout_is(value);
    }

    let answers = [("Show all", "j\n"), ("basic", "j\n")];
    assert!(converse(&sandbox, "new ../templates --dir two -g -n two -d Two", &answers).0);
    assert_eq!(sandbox.read("two/Pulumi.yaml"), "name: two\nruntime: yaml\ndescription: Two\n");
}

#[test]
fn only_an_interactive_login_prints_the_welcome_and_the_tip() {
    let sandbox = with_templates();
    let (succeeded, screen) = converse(&sandbox, "login --local", &[]);
    assert!(
        succeeded && screen.contains("Welcome") && screen.contains("automatic name"),
        "{screen}"
    );
    let (succeeded, screen) = converse(&sandbox, "login --local --non-interactive", &[]);
    assert!(succeeded && !screen.contains("Welcome"), "{screen}");
    sandbox.ok(&["login", "--local"]).never_says("Welcome").never_says("Tip");
}
