use std::os::unix::fs::symlink;

use plumb_testkit::{HttpServer, Reply, json};

use super::{SERVICE, new, with_templates};

#[test]
fn a_folder_is_copied_and_its_configuration_saved() {
    let sandbox = with_templates();
    sandbox.write_script("../templates/service/bin/${PROJECT}.sh", "#!/bin/sh\necho ${PROJECT}\n");
    sandbox.write("../templates/service/logo.bin", "\0${PROJECT}");
    sandbox.write("../templates/service/Pulumi.yaml.append", "");
    new(&sandbox, "../templates").fails().says("service, basic");
    new(&sandbox, "../templates/service -n shop -s prod -c token=quince -c extra=1")
        .succeeds()
        .says("Now deploy shop.");

    let project = "name: shop # named by `new`\ndescription: A service\nruntime: yaml\n";
    assert_eq!(sandbox.read("Pulumi.yaml"), project);
    sandbox.command(sandbox.path("bin/shop.sh"), &[]).run().stdout_is("shop\n");
    assert!(sandbox.read("logo.bin") == "\0${PROJECT}" && !sandbox.exists("Pulumi.yaml.append"));
    let plain = |value| json!({"value": value, "secret": false});
    assert_eq!(
        sandbox.ok(&["config", "--json", "--show-secrets"]).json(),
        json!({"shop:region": plain("eu"), "shop:extra": plain("1"), "cloud:label": plain("shop-label"),
            "shop:token": {"value": "quince", "secret": true}})
    );
    assert!(sandbox.exists("Pulumi.prod.yaml") && sandbox.files_containing("quince").is_empty());
}

#[test]
fn a_template_saved_on_windows_keeps_its_encoding_and_line_ends() {
    let sandbox = with_templates();
    let wide = |text: &str| {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))
    };
    sandbox.write("../wide/Pulumi.yml", wide(SERVICE));
    new(&sandbox, "../wide -g -n shop -d Café").succeeds();
    let expected = wide("name: shop # named by `new`\ndescription: Café\nruntime: yaml\n");
    assert_eq!(std::fs::read(sandbox.path("Pulumi.yml")).unwrap(), expected);
}

#[test]
fn a_broken_template_is_refused_with_every_cause() {
    let sandbox = with_templates();
    let broken = SERVICE.replace("secret:", "secrt:").replace("important: true", "important: very");
    sandbox.write("../templates/service/Pulumi.yaml", broken);
    new(&sandbox, "../templates/service").fails().says("Pulumi.yaml:6:14").says("`secret`");
    new(&sandbox, "../templates -l").succeeds().stdout_is("basic\n").says("left out");

    sandbox.write("../home/private", "");
    symlink("../../home/private", sandbox.path("../templates/basic/key")).unwrap();
    new(&sandbox, "../templates/basic").fails().says("key is neither");
    assert!(sandbox.files(".").is_empty());
}

#[test]
fn a_git_url_names_a_branch_a_commit_and_a_folder() {
    let sandbox = with_templates();
    let folder = sandbox.root().join("templates");
    let git = |line: &str| {
        let line = format!("-c user.name=t -c user.email=t@example.com {line}");
        let arguments = Vec::from_iter(line.split(' '));
        sandbox.command("git", &arguments).in_dir(&folder).run().succeeds().stdout
    };
    for line in ["init -b main", "add .", "commit -m first", "switch -c release/2"] {
        git(line);
    }
    sandbox.write(folder.join("basic/Pulumi.yaml"), "name: second\nruntime: yaml\n");
    git("commit -am second");
    let commit = git("rev-parse HEAD");
    git("switch main");

    let url = format!("file://{}", folder.display());
    new(&sandbox, &format!("{url} -l")).succeeds().stdout_is("service  A service\nbasic\n");
    for (path, name) in [
        ("basic", "fixed"),
        ("tree/release/2/basic", "second"),
        (&format!("tree/{}/basic", commit.trim()), "second"),
    ] {
        new(&sandbox, &format!("{url}/{path} -gf")).succeeds();
        assert_eq!(sandbox.read("Pulumi.yaml"), format!("name: {name}\nruntime: yaml\n"));
    }
    new(&sandbox, &format!("{url}/tree/gone -gf")).fails().says("no branch or tag");
    new(&sandbox, &format!("{url}/tree/main/.. -gf")).fails().says("no folder");
    assert!(sandbox.files("../tmp").is_empty());

    let server = HttpServer::start(|_, _| Reply::status(404));
    let url = server.url().replace("://", "://me:quince@");
    new(&sandbox, &format!("{url}/a/b -gf")).fails().says("cannot fetch").never_says("quince");
    new(&sandbox, &format!("{url}/a/b -gf --offline")).fails().says("--offline");
}
