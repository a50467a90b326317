//! Bootstrap credentials and role assignments.

use plumb_fake_qdrant_cloud::{ACCOUNT_ID, Code, Kind};
use serde_json::json;

use crate::stack::{Stack, assert_says, environment, role};

under_both_hosts!(
    bootstrap_commands_follow_their_version,
    a_new_environment_gets_commands_at_version_zero_unless_that_is_forbidden,
    only_the_listed_roles_are_touched,
    an_address_that_several_members_have_grants_nothing,
);

fn bootstrap_commands_follow_their_version(mut stack: Stack) {
    let outcome =
        |stack: &Stack| (stack.fake.calls("Generate"), stack.state().contains("key=access-"));
    stack.resources = json!({ "edge": environment(), "quiet": environment() });
    stack.resources["quiet"]["bootstrap_commands_version"] = (-1).into();
    stack.fake.fail_next("GenerateBootstrapCommands", Code::FailedPrecondition);
    assert_says(&stack.converge(), &["no bootstrap commands were generated"]);
    assert_eq!(outcome(&stack), (1, false));
    for (version, expected) in [(1, (1, false)), (2, (2, true)), (0, (2, false))] {
        stack.resources["edge"]["bootstrap_commands_version"] = version.into();
        stack.apply().succeeds();
        assert_eq!(outcome(&stack), expected, "version {version}");
    }
    stack.assert_settled();
    assert_eq!((stack.fake.calls("Create"), stack.fake.calls("Update")), (2, 0));
}

fn a_new_environment_gets_commands_at_version_zero_unless_that_is_forbidden(mut stack: Stack) {
    stack.resources = json!({ "edge": environment() });
    stack.resources["edge"]["bootstrap_commands_version"] = 0.into();
    stack.apply().succeeds();
    assert!(stack.state().contains("key=access-"));

    stack.resources["edge"]["bootstrap_commands_version"] = (-1).into();
    stack.resources["other"] = environment();
    stack.fake.fail_next("GenerateBootstrapCommands", Code::PermissionDenied);
    assert_says(&stack.apply().succeeds(), &["no bootstrap commands were generated"]);
    let state = stack.state();
    assert!(!state.contains("key=access-") && state.contains(&stack.id(Kind::Environment)));
}

fn an_address_that_several_members_have_grants_nothing(mut stack: Stack) {
    let twin = json!({ "id": ACCOUNT_ID, "email": "ALICE@example.com", "roles": [] });
    stack.fake.insert(Kind::Member, twin);
    let grant = json!({ "type": "user_roles", "user_email": "alice@example.com", "role_ids": [stack.id(Kind::Role)] });
    stack.resources = json!({ "grant": grant });
    assert_says(&stack.apply().fails(), &["several members of the account have the address"]);
    assert_eq!(stack.writes(), 0);
}

fn only_the_listed_roles_are_touched(mut stack: Stack) {
    // Besides these, each member holds one system role throughout.
    let held = |stack: &Stack| {
        let members = stack.fake.objects(Kind::Member);
        [1, 2].map(|at| members[at]["roles"].as_array().unwrap().len() - 1)
    };
    let grant = json!({ "type": "user_roles", "user_email": "Alice@example.com", "role_ids": ["${a.id}", "${b.id}"] });
    stack.resources = json!({ "a": role("first"), "b": role("second"), "grant": grant });
    stack.converge();
    assert_eq!(held(&stack), [2, 0]);

    stack.fake.edit(Kind::Member, |member| member["roles"].as_array_mut().unwrap().truncate(2));
    stack.apply().succeeds();
    assert_eq!(held(&stack), [2, 0]);

    stack.resources["grant"]["user_email"] = "nobody@example.com".into();
    assert_says(&stack.apply().fails(), &["no member of the account"]);
    stack.resources["grant"]["user_email"] = "bob@example.com".into();
    stack.resources["grant"]["role_ids"] = json!(["${b.id}"]);
    stack.resources["grant"]["keep_on_destroy"] = true.into();
    stack.resources["other"] = grant;
    stack.resources["other"]["user_email"] = "bob@example.com".into();
    stack.resources["other"]["role_ids"] = json!(["${a.id}"]);
    stack.converge();
    assert_eq!(held(&stack), [0, 2]);
    stack.destroy();
    assert_eq!(held(&stack), [0, 1]);
}
