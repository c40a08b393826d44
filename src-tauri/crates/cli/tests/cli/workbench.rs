//! The window's commands without the window: connections that last, and what other programs do beside them.

use merak_base::Home;
use merak_wire::ServerId;
use merak_workbench::{Topic, Workbench};
use serde_json::{Value, json};

use crate::support::{HttpServer, Merak, eventually, faulty, node};

pub struct Bench {
    pub workbench: Workbench,
    runtime: tokio::runtime::Runtime,
    /// Dropped last, since Windows removes no folder that is in use.
    pub merak: Merak,
}

impl Bench {
    pub fn new() -> Self {
        let (merak, runtime) = (Merak::new(), tokio::runtime::Runtime::new().unwrap());
        let workbench = Workbench::start(Home::at(merak.home.path().into()), runtime.handle().clone());
        Self { workbench, runtime, merak }
    }

    /// Another window on the same data folder.
    pub fn reopened(mut self) -> Self {
        self.runtime.block_on(self.workbench.shut_down());
        self.workbench = Workbench::start(Home::at(self.merak.home.path().into()), self.runtime.handle().clone());
        self
    }

    /// The topics that have changed since this was last asked.
    pub fn take_changes(&self) -> Vec<Topic> {
        self.runtime.block_on(self.workbench.next_changes())
    }

    /// In `input`, a server may be given by its name.
    #[track_caller]
    pub fn ask(&self, command: &str, mut input: Value) -> Value {
        for place in ["/server", "/item/server"] {
            if let Some(server) = input.pointer_mut(place)
                && let Some(name) = server.as_str().filter(|text| ServerId::try_from(text.to_string()).is_err())
            {
                *server = self.server(name)["id"].clone();
            }
        }
        serde_json::from_str(&self.workbench.run(command, input).unwrap()).unwrap()
    }

    /// Saves `target` under `name`, connects it and waits for its lists.
    pub fn connect(&self, name: &str, target: &[String]) {
        self.merak.run(&["profile", "add", name], target).ok();
        self.ask("server_connect", json!({ "server": name }));
        eventually("all is listed", || {
            let catalog = self.ask("catalog", json!({ "server": name }));
            catalog["loading"] == false && catalog["items"] != json!([])
        });
    }

    pub fn server(&self, name: &str) -> Value {
        self.ask("servers", json!({})).as_array().unwrap().iter().find(|view| view["name"] == name).unwrap().clone()
    }

    pub fn keys(&self, server: &str) -> Vec<Value> {
        let catalog = self.ask("catalog", json!({ "server": server }));
        catalog["items"].as_array().unwrap().iter().map(|item| item["key"].clone()).collect()
    }

    pub fn start(&self, server: &str, tool: &str) -> Value {
        self.ask("call_start", json!({ "item": { "server": server, "kind": "tool", "key": tool }, "arguments": "{}" }))
    }

    pub fn outcome(&self, id: &Value) -> Value {
        let find =
            || self.ask("calls", json!({})).as_array().unwrap().iter().find(|call| call["id"] == *id).unwrap().clone();
        eventually("the call has ended", || find()["state"] != "pending");
        find()
    }

    pub fn call(&self, server: &str, tool: &str) -> Value {
        self.outcome(&self.start(server, tool))
    }

    pub fn rows(&self, filter: &str) -> Vec<Value> {
        self.ask("timeline_page", json!({ "filter": filter, "offset": 0, "limit": 1000 }))["rows"]
            .as_array()
            .unwrap()
            .clone()
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.runtime.block_on(self.workbench.shut_down());
    }
}

#[test]
fn a_changed_list_is_fetched_again_in_both_eras() {
    let (bench, http) = (Bench::new(), HttpServer::start("modern-server.mjs", &["http"]));
    let targets =
        [("legacy", faulty(&[])), ("modern", node("fixtures/modern-server.mjs", &["stdio"])), ("http", http.target())];
    for (name, target) in targets {
        bench.connect(name, &target);
        eventually("it listens", || {
            name == "legacy" || !bench.rows(&format!("server:{name} method:acknowledged")).is_empty()
        });
        assert_eq!(bench.call(name, "grow")["state"], "ok");
        eventually("the new tool is listed", || bench.keys(name).contains(&json!("grown")));
    }
}

#[test]
fn an_expired_session_is_replaced_and_the_call_is_not_repeated() {
    let (bench, server) = (Bench::new(), HttpServer::start("faulty-http.mjs", &["forget"]));
    bench.connect("a", &server.target());
    assert_eq!(bench.call("a", "ok")["state"], "ok");
    assert_eq!(bench.call("a", "ok")["failure"]["message"], "The session has expired (HTTP 404)");
    let seen =
        |method: &str| server.seen().into_iter().filter(|request| request["method"] == method).collect::<Vec<_>>();
    eventually("the new session has listed", || seen("tools/list").len() == 2);
    assert_eq!(seen("initialize")[1]["headers"].get("mcp-session-id"), None);
    assert_eq!(seen("tools/call").len(), 2);
    assert_eq!(bench.call("a", "ok")["state"], "ok");
    assert!(
        bench.server("a")["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == "session-expired")
    );
}

#[test]
fn a_modern_http_call_is_cancelled_by_closing_its_stream() {
    let (bench, server) = (Bench::new(), HttpServer::start("modern-server.mjs", &["http"]));
    bench.connect("a", &server.target());
    let id = bench.start("a", "wait");
    eventually("the server has logged", || !bench.rows("method:notifications/message waiting").is_empty());
    bench.ask("call_cancel", json!({ "id": id }));
    assert_eq!(bench.outcome(&id)["state"], "cancelled");
    eventually("the row says so", || bench.rows("name:wait is:cancelled").len() == 1);
    assert!(bench.rows("method:notifications/cancelled").is_empty());
    // It says nothing of how quick the tool is.
    let traffic = &bench.ask("sky_traffic", json!({}))[0];
    assert_eq!([&traffic["calls"], &traffic["pending"], &traffic["ended"]], [1, 0, 0]);
}

#[test]
fn a_crash_touches_no_other_server_and_a_restart_appends_to_the_capture() {
    let bench = Bench::new();
    bench.connect("a", &faulty(&[]));
    bench.connect("b", &faulty(&[]));
    let waiting = bench.start("a", "never");
    assert_eq!(bench.call("a", "crash")["failure"]["exit"], "exit 7");
    assert_eq!(bench.outcome(&waiting)["state"], "failed");
    let crashed = bench.server("a");
    assert_eq!(
        (&crashed["state"], &crashed["failure"]["detail"][1]),
        (&json!("failed"), &json!("KeyError: 'API_KEY'"))
    );
    assert_eq!(bench.call("b", "ok")["state"], "ok");

    bench.ask("server_connect", json!({ "server": "a" }));
    eventually("it is back", || bench.server("a")["state"] == "connected");
    assert_eq!(bench.call("a", "ok")["request"]["capture"], crashed["run"]["capture"]);
}

#[test]
fn a_command_line_call_appears_while_it_runs() {
    let bench = Bench::new();
    let mut child = bench.merak.command(&["call", "never"], &faulty(&[])).spawn().unwrap();
    eventually("its call is on the timeline", || bench.rows("name:never is:pending").len() == 1);
    let groups = bench.ask("captures", json!({}));
    assert_eq!((&groups[0]["source"], &groups[0]["captures"][0]["live"]), (&json!("cli"), &json!(true)));

    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(bench.ask("captures", json!({}))[0]["captures"][0]["live"], false);
    assert!(bench.merak.raw("name:never").contains("tools/call"), "the killed writer's capture opens");
}

#[test]
fn pasted_text_becomes_a_named_profile() {
    let bench = Bench::new();
    let parse = |text: &str| bench.ask("target_parse", json!({ "text": text }));
    let npx = parse("$ DEBUG=1 npx -y \\\n @modelcontextprotocol/server-filesystem@latest 'my files' \"\"");
    let args = ["-y", "@modelcontextprotocol/server-filesystem@latest", "my files", ""];
    assert_eq!(
        npx,
        json!({ "name": "filesystem", "profile": { "command": "npx", "args": args, "env": { "DEBUG": "1" } } })
    );
    assert_eq!(
        parse(r#"java -jar "C:\tmp\new\a.jar" D:\x"#)["profile"]["args"],
        json!(["-jar", r"C:\tmp\new\a.jar", r"D:\x"])
    );
    assert_eq!(parse("node weather/dist/index.js")["name"], "weather");
    assert_eq!(parse(" https://mcp.tracker.example/mcp\n")["name"], "tracker");
    for (text, cause) in
        [("node 'open", "not closed"), ("cd x && node s.js", "needs a shell"), ("ws://a", "http://"), ("", "Give")]
    {
        let failure = bench.workbench.run("target_parse", json!({ "text": text })).unwrap_err();
        assert!(failure.message.contains(cause), "{text:?} gave {failure}");
    }
}

#[test]
fn a_duplicate_keeps_its_secret_when_the_original_is_removed() {
    let bench = Bench::new();
    bench.merak.run(&["profile", "add", "a", "--env", "API_KEY=sesame-0123"], &faulty(&[])).ok();
    assert_eq!(bench.ask("server_duplicate", json!({ "server": "a" })), bench.server("a 2")["id"]);
    bench.ask("server_remove", json!({ "server": "a" }));
    assert_eq!(bench.merak.run(&["call", "env", "--server", "a 2"], &[]).ok().json()["env"]["API_KEY"], "sesame-0123");
}

#[test]
fn a_star_has_one_finding_however_many_servers_share_its_name() {
    let bench = Bench::new();
    for name in ["a", "b", "c", "d"] {
        bench.connect(name, &node("fixtures/noting-server.mjs", &[]));
    }
    let chart = bench.ask("sky", json!({ "arrangement": "server" }));
    let messages = chart["findings"].as_array().unwrap().iter().map(|finding| finding["message"].as_str().unwrap());
    let of_names: Vec<_> = messages.filter(|message| message.ends_with("of the same name")).collect();
    assert_eq!(of_names.len(), chart["sky"]["stars"].as_array().unwrap().len());
    assert!(of_names.iter().all(|message| message.ends_with(" and 2 other servers have a tool of the same name")));
}
