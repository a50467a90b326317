//! Firefox without a window, driven over WebDriver.

use plumb_testkit::services::request;
use plumb_testkit::{HttpServer, Json, Reply, Running, Sandbox, free_port, json, tools};

/// The key under which WebDriver gives an element's ID.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub struct Browser {
    port: u16,
    session: String,
    /// Stands for the whole network: whatever the browser asks for ends here.
    pub network: HttpServer,
    _driver: Running,
}

impl Browser {
    pub fn start(sandbox: &Sandbox) -> Self {
        let (port, network) = (free_port(), HttpServer::start(|_, _| Reply::status(404)));
        let arguments = ["--port", &port.to_string(), "--websocket-port", "0"];
        let mut driver = sandbox
            .command(tools::installed("browser/bin/geckodriver"), &arguments)
            .env("LD_LIBRARY_PATH", tools::installed("browser/lib"))
            .env("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")
            .env("MOZ_CRASHREPORTER_DISABLE", "1")
            .spawn();
        driver.wait_for_output("Listening on");
        let proxy = network.url().replace("http://", "");
        let capabilities = json!({
            "proxy": {"proxyType": "manual", "httpProxy": proxy, "sslProxy": proxy},
            "moz:firefoxOptions": {
                "binary": tools::installed("browser/bin/FirefoxApp/firefox"),
                "args": ["--headless", "--width=1400", "--height=900"],
                "prefs": quiet(),
            },
        });
        let wish = json!({"capabilities": {"alwaysMatch": capabilities}});
        let session = post(port, "/session", &wish)["sessionId"].as_str().unwrap().to_owned();
        Browser { port, session: format!("/session/{session}"), network, _driver: driver }
    }

    pub fn open(&self, file: &std::path::Path) {
        self.post("/url", json!({"url": format!("file://{}", file.display())}));
    }

    pub fn evaluate(&self, expression: &str) -> Json {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The text of each element that the CSS selector picks.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(self.evaluate(&format!("{all}.map(it => it.textContent)"))).unwrap()
    }

    pub fn click(&self, xpath: &str) {
        self.post(&format!("{}/click", self.find(xpath)), json!({}));
    }

    /// Types over what the field holds.
    pub fn fill(&self, xpath: &str, text: &str) {
        let field = format!("{}/value", self.find(xpath));
        // Control and `a`, and then Backspace.
        self.post(&field, json!({"text": "\u{e009}a"}));
        self.post(&field, json!({"text": format!("\u{e003}{text}")}));
    }

    fn find(&self, xpath: &str) -> String {
        let found = self.post("/element", json!({"using": "xpath", "value": xpath}));
        format!("/element/{}", found[ELEMENT].as_str().unwrap())
    }

    fn post(&self, path: &str, body: Json) -> Json {
        post(self.port, &format!("{}{path}", self.session), &body)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // After a failure it ends with its driver, and a second panic would hide the first.
        if !std::thread::panicking() {
            request(self.port, "DELETE", &self.session, &[], "");
        }
    }
}

fn post(port: u16, path: &str, body: &Json) -> Json {
    let headers = [("content-type", "application/json")];
    request(port, "POST", path, &headers, &body.to_string()).succeeds().json()["value"].take()
}

/// No background traffic, no name look-ups, and no way around the proxy.
fn quiet() -> Json {
    json!({
        "app.normandy.enabled": false,
        "app.update.disabledForTesting": true,
        "browser.newtabpage.enabled": false,
        "browser.region.network.url": "",
        "browser.safebrowsing.update.enabled": false,
        "datareporting.healthreport.uploadEnabled": false,
        "datareporting.policy.dataSubmissionEnabled": false,
        "datareporting.usage.uploadEnabled": false,
        "dom.ipc.processPrelaunch.enabled": false,
        "dom.push.connection.enabled": false,
        "extensions.getAddons.cache.enabled": false,
        "extensions.systemAddon.update.enabled": false,
        "extensions.update.enabled": false,
        "media.gmp-manager.updateEnabled": false,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
        "network.dns.disabled": true,
        "network.proxy.allow_bypass": false,
        "network.proxy.failover_direct": false,
        "network.trr.mode": 5,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "telemetry.fog.test.localhost_port": -1,
        "toolkit.telemetry.enabled": false,
    })
}
