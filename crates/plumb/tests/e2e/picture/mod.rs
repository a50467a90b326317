//! `preview --html` in a real browser, and `stack graph`.

mod browser;

use plumb_testkit::{Sandbox, json};

use self::browser::Browser;

const SEARCH: &str = "//input[@id='search']";
const TITLES: &str = "#steps h2 button";
const BOXES: &str = ".node text:not(.kind)";
const ODD_NAME: &str = "</script><b>&amp;\"é";

fn project(program: &str) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program(program);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

fn file(name: &str, path: &str, content: &str) -> String {
    let properties = json!({"path": path, "content": content});
    format!("  {}: {{type: host:File, properties: {properties}}}\n", json!(name))
}

fn site(files: &[String]) -> String {
    let folder = "  folder: {type: host:Directory, properties: {path: www}}\n";
    format!("config:\n  token: {{secret: true}}\nresources:\n{folder}{}", files.concat())
}

fn box_of(label: &str) -> String {
    format!("//*[local-name()='text' and .='{label}']")
}

#[test]
fn the_page_shows_small_and_large_plans_as_text_and_loads_nothing() {
    let sandbox = project(&site(&[
        file("conf", "${folder.path}/conf", "listen 80\nroot www\n"),
        file("key", "key", "${token}"),
        file("kept", "kept", "private but unchanged"),
        file("old", "old", "x"),
    ]));
    let browser = Browser::start(&sandbox);
    shows_each_step_and_filters(&sandbox, &browser);
    shows_five_thousand_resources(&browser);
    assert_eq!(browser.network.urls(), [""; 0]);
}

fn shows_each_step_and_filters(sandbox: &Sandbox, browser: &Browser) {
    sandbox.ok(&["config", "set", "--secret", "token", "quince-jam"]);
    sandbox.ok(&["up", "--yes"]);
    sandbox.ok(&["config", "set", "--secret", "token", "quince-tart"]);
    let markup = format!("<!--<script><img src={}/a>\u{1b}[31m", browser.network.url());
    sandbox.program(&site(&[
        file("conf", "${folder.path}/conf", "listen 8080\nroot www\n"),
        file("key", "key", "${token}"),
        file("kept", "kept", "private but unchanged"),
        file(ODD_NAME, "odd", &markup),
    ]));
    sandbox.ok(&["preview", "--html", "plan.html", "--show-secrets"]).stdout_has("quince-tart");
    let page = sandbox.read("plan.html");
    assert!(!page.contains("quince") && !page.contains("private but"), "{page}");

    browser.open(&sandbox.path("plan.html"));
    assert_eq!(browser.texts("title:not(svg *), h1"), ["Preview of dev"; 2]);
    assert_eq!(browser.texts(TITLES), ["old", "conf", "key", ODD_NAME]);
    let steps = browser.texts("#steps").concat();
    for text in ["no longer in the program", "- listen 80\n", "+ listen 8080", "your edit"] {
        assert!(steps.contains(text), "{text} in {steps}");
    }
    assert!(steps.contains("[secret]") && steps.contains("<!--<script><img src="), "{steps}");
    assert_eq!(browser.evaluate("document.querySelectorAll('img, b').length"), 0);
    assert_eq!(browser.evaluate("performance.getEntriesByType('resource').length"), 0);
    assert!(browser.texts(BOXES).contains(&ODD_NAME.into()));
    assert_eq!((browser.texts(BOXES).len(), browser.texts(".edge").len()), (5, 1));

    browser.fill(SEARCH, "LISTEN edit");
    assert_eq!(browser.texts(TITLES), ["conf"]);
    assert_eq!(browser.texts(BOXES), ["folder", "conf"]);
    browser.click(&box_of("folder"));
    assert_eq!(browser.texts("article.selected button"), ["folder", "conf"]);
    browser.fill(SEARCH, "");
    browser.click("//input[@name='update']");
    browser.click("//input[@name='unchanged']");
    assert_eq!(browser.texts(TITLES), ["old", ODD_NAME, "demo-dev", "folder", "kept"]);

    sandbox.program(&site(&[file("conf", "${nowhere}", "")]));
    sandbox.run(&["preview", "--html", "plan.html"]).fails();
    browser.open(&sandbox.path("plan.html"));
    assert!(browser.texts("h1")[0].contains("failed"));
    assert!(browser.texts("#sections")[0].contains("`nowhere`"));
}

fn shows_five_thousand_resources(browser: &Browser) {
    let mut program = String::from("resources:\n");
    for folder in 0..50 {
        program +=
            &format!("  d{folder}: {{type: host:Directory, properties: {{path: d{folder}}}}}\n");
        let file = |n| file(&format!("f{folder}-{n}x"), &format!("${{d{folder}.path}}/{n}"), "");
        program.extend((0..99).map(file));
    }
    let sandbox = project(&program);
    sandbox.ok(&["preview", "--html", "plan.html"]);
    browser.open(&sandbox.path("plan.html"));
    assert_eq!(browser.texts(BOXES), ["50 × Directory", "demo-dev", "4950 × File"]);
    assert_eq!(browser.texts(TITLES).len(), 100);
    browser.click("//button[@id='more']");
    assert_eq!(browser.texts(TITLES).len(), 200);
    browser.click(&box_of("50 × Directory"));
    assert_eq!(browser.texts("#count"), ["50 of 5001 resources"]);
    browser.click("//h2/button[.='d7']");
    assert_eq!(browser.texts(BOXES), ["d7", "99 × File"]);
    browser.click("//button[@id='back']");
    browser.fill(SEARCH, "f49-98x");
    assert_eq!(browser.texts(BOXES), ["d49", "f49-98x"]);
}

#[test]
fn a_page_that_cannot_be_written_fails_the_preview() {
    let sandbox = project("");
    sandbox.run(&["preview", "--html", "Pulumi.yaml/plan.html"]).fails().says("plan.html");
    sandbox.run(&["preview", "--all", "--html", "plan.html"]).fails().says("for one stack");
}

#[test]
fn the_stacks_graph_is_written_in_dot_or_mermaid_with_names_as_text() {
    let folder = "resources:\n  folder: {type: host:Directory, properties: {path: www}}\n";
    let sandbox = project(&(folder.to_owned() + &file("a&lt;\"`<b>", "${folder.path}/a", "")));
    sandbox.ok(&["up", "--yes"]);
    sandbox.ok(&["stack", "graph", "g.mmd", "--short-node-name"]);
    let mermaid = sandbox.read("g.mmd");
    assert!(mermaid.starts_with("flowchart LR\n    Resource0[\"folder\"]\n"), "{mermaid}");
    for line in [
        "Resource1[\"a#38;lt#59;#34;#96;#60;b#62;\"]\n",
        "Resource0 -->|\"path\"| Resource1\n",
        "Resource1 -.-> ",
        "linkStyle 1 stroke:#246C60\n",
    ] {
        assert!(mermaid.contains(line), "{line} in {mermaid}");
    }
    sandbox.ok(&["stack", "graph", "g.txt", "--short-node-name", "--format", "mermaid"]);
    assert_eq!(sandbox.read("g.txt"), mermaid);
    sandbox.ok(&["stack", "graph", "g.mmd", "--short-node-name", "--format", "dot"]);
    assert!(sandbox.read("g.mmd").contains(r#"[label="a&amp;lt;\"`<b>"]"#));
    sandbox.run(&["stack", "graph", "g.mmd", "--dot-fragment", "x"]).fails().says("is for DOT");
    sandbox.run(&["stack", "graph", "g.mmd", "--parent-edge-color", "red;x"]).fails().says("red;x");
}
