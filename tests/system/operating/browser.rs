//! Headless Chromium, by way of WebDriver.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Command,
};

use serde_json::{Value as Json, json};

use crate::support::{Process, eventually};

pub struct Browser {
    address: String,
    /// The path of the session.
    session: String,
    _driver: Process,
}

impl Browser {
    /// It takes any certificate.
    pub fn open(url: &str) -> Self {
        let mut driver = Process::spawn(Command::new("chromedriver").arg("--port=0"));
        let line = driver.line_with("started successfully on port");
        let address =
            format!("127.0.0.1:{}", line.trim_end_matches('.').rsplit(' ').next().unwrap());
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,900";
        let as_root = rustix::process::geteuid().is_root().then_some("--no-sandbox");
        let options = json!({ "args": Vec::from_iter(flags.split(' ').chain(as_root)) });
        let wishes = json!({ "goog:chromeOptions": options, "acceptInsecureCerts": true, "goog:loggingPrefs": { "browser": "ALL" } });
        let mut browser = Self { address, session: "/session".into(), _driver: driver };
        let session =
            browser.post("", json!({ "capabilities": { "alwaysMatch": wishes } })).unwrap();
        browser.session = format!("/session/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({ "url": url })).unwrap();
        browser
    }

    pub fn evaluate(&self, expression: &str) -> Json {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
            .unwrap()
    }

    /// Waits until the page shows this. Each run of white space counts as one space.
    #[track_caller]
    pub fn await_text(&self, text: &str) {
        eventually(|| {
            let page = self.evaluate(r"document.body.innerText.replace(/\s+/g, ' ')");
            page.as_str()
                .unwrap()
                .contains(text)
                .then_some(())
                .ok_or(format!("no {text:?} in {page}"))
        });
    }

    /// Clicks the link or the button that has this text or label.
    #[track_caller]
    pub fn click(&self, text: &str) {
        eventually(|| self.post(&format!("{}/click", self.find(text)?), json!({})));
    }

    pub fn confirm(&self) {
        eventually(|| self.post("/alert/accept", json!({})));
    }

    pub fn type_into(&self, label: &str, text: &str) {
        eventually(|| self.post(&format!("{}/value", self.find(label)?), json!({ "text": text })));
    }

    /// What has gone wrong in the page since this was last asked.
    pub fn errors(&self) -> Json {
        self.post("/se/log", json!({ "type": "browser" })).unwrap()
    }

    fn find(&self, text: &str) -> Result<String, String> {
        let path = format!(
            r#"//*[@aria-label="{text}" or (self::a or self::button) and text()="{text}"]"#
        );
        let found = self.post("/element", json!({ "using": "xpath", "value": path }))?;
        Ok(format!(
            "/element/{}",
            found.as_object().unwrap().values().next().unwrap().as_str().unwrap()
        ))
    }

    fn post(&self, path: &str, body: Json) -> Result<Json, String> {
        self.request("POST", path, &body.to_string())
    }

    fn request(&self, method: &str, path: &str, body: &str) -> Result<Json, String> {
        let (mut socket, Self { address, session, .. }) =
            (TcpStream::connect(&self.address).unwrap(), self);
        let head = format!(
            "{method} {session}{path} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {}",
            body.len()
        );
        socket.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut reader = BufReader::new(socket);
        let headers = reader.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty());
        let length = headers
            .filter_map(|it| it.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok())
            .last();
        let value =
            serde_json::from_reader::<_, Json>(reader.take(length.unwrap())).unwrap()["value"]
                .take();
        if value.get("error").is_some() { Err(value["message"].to_string()) } else { Ok(value) }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.request("DELETE", "", "");
    }
}
