//! `serve`: who is let in, and the JSON API. `tests/browser` has the app.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Home, chat, column, string};

pub(crate) struct Server {
    child: Child,
    host: String,
    token: String,
}

struct Answer {
    status: u16,
    head: String,
    body: String,
}

impl Server {
    pub(crate) fn start(home: &Home) -> Self {
        Self::of(&mut home.command(&["serve", "--port", "0", "--no-open"]))
    }

    fn of(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let link = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) = link.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        assert!(host.starts_with("127.0.0.1:"));
        Self { child, host: host.to_owned(), token: token.to_owned() }
    }

    fn send(&self, line: &str, headers: &[&str], body: &str) -> Answer {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        write!(stream, "{line} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n{body}").unwrap();
        let mut answer = String::new();
        // A refused body is not read, and the connection may then be reset.
        let _ = stream.read_to_string(&mut answer);
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        Answer {
            status: head[9..12].parse().unwrap(),
            head: head.to_owned(),
            body: body.to_owned(),
        }
    }

    fn own(&self) -> [String; 2] {
        [format!("Host: {}", self.host), format!("Authorization: Bearer {}", self.token)]
    }

    fn call(&self, line: &str, body: &Value) -> (u16, Value) {
        let ([host, bearer], body) = (self.own(), body.to_string());
        let length = format!("Content-Length: {}", body.len());
        let answer =
            self.send(line, &[&host, &bearer, &length, "Content-Type: application/json"], &body);
        (answer.status, serde_json::from_str(&answer.body).unwrap())
    }

    #[track_caller]
    pub(crate) fn get(&self, route: &str) -> Value {
        let [host, bearer] = self.own();
        let answer = self.send(&format!("GET /api/{route}"), &[&host, &bearer], "");
        assert_eq!(answer.status, 200, "{}", answer.body);
        serde_json::from_str(&answer.body).unwrap()
    }

    #[track_caller]
    pub(crate) fn post(&self, route: &str, body: Value) -> Value {
        let (status, answer) = self.call(&format!("POST /api/{route}"), &body);
        assert_eq!(status, 200, "{answer}");
        answer
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn a_request_needs_the_token_and_this_host_and_origin() {
    let home = Home::new();
    let server = Server::start(&home);
    let [host, bearer] = &server.own();
    for line in [
        "GET /",
        "GET /main.js",
        "GET /api/status",
        "POST /api/forget",
        "POST /mcp",
        "GET /nothing",
    ] {
        let status = |headers: &[&str]| server.send(line, headers, "").status;
        assert_eq!(status(&[host]), 401, "{line}");
        assert_eq!(status(&[host, "Authorization: Bearer 0123456789abcdef"]), 401, "{line}");
        for foreign in
            ["example.org", "127.0.0.1:1", &format!("{}.example.org", server.host), "null"]
        {
            assert_eq!(status(&[&format!("Host: {foreign}"), bearer]), 403, "{line}");
            assert_eq!(
                status(&[host, bearer, &format!("Origin: http://{foreign}")]),
                403,
                "{line}"
            );
        }
        assert_eq!(status(&[host, bearer, "Origin: null"]), 403, "{line}");
    }
    let by_name = server.host.replace("127.0.0.1", "localhost");
    let headers = [&format!("Host: {by_name}"), bearer, &format!("Origin: http://{by_name}")];
    assert_eq!(server.send("GET /api/status", &headers.map(String::as_str), "").status, 200);
    assert!(!home.path("palace").exists());
}

#[test]
fn the_link_gives_a_cookie_that_opens_only_the_apps_files() {
    let server = Server::start(&Home::new());
    let [host, _] = &server.own();
    let page = server.send(&format!("GET /?token={}", server.token), &[host], "");
    assert!(
        page.head.contains("default-src 'none'; script-src 'self';")
            && page.head.contains("no-store")
    );
    let cookie = page.head.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
    assert!(!cookie.contains(&server.token));
    let cookie = format!("Cookie: {}", cookie.split(';').next().unwrap());
    assert_eq!(server.send("GET /main.js", &[host, &cookie], "").status, 200);
    assert_eq!(server.send("GET /api/status", &[host, &cookie], "").status, 401);
}

#[test]
fn bodies_are_capped_whether_or_not_they_say_their_length() {
    let home = Home::new();
    let server = Server::start(&home);
    let [host, bearer] = &server.own();
    let usual = [
        host,
        bearer,
        "Content-Type: application/json",
        "Accept: application/json, text/event-stream",
    ];
    let chunk = format!("100001\r\n{}\r\n0\r\n\r\n", " ".repeat(0x10_0001));
    for line in ["POST /api/forget", "POST /mcp"] {
        assert_eq!(
            server.send(line, &[&usual[..], &["Content-Length: 2000000"]].concat(), "").status,
            413
        );
        assert_eq!(
            server
                .send(line, &[&usual[..], &["Transfer-Encoding: chunked"]].concat(), &chunk)
                .status,
            413
        );
    }
}

#[test]
fn a_taken_port_and_a_weak_token_are_explained() {
    let home = Home::new();
    let server = Server::start(&home);
    let port = server.host.rsplit(':').next().unwrap();
    home.run(&["serve", "--no-open", "--port", port]).says(1, &["choose another with --port"]);
    Home::new()
        .set("LOCI_TOKEN", "short")
        .run(&["serve", "--no-open"])
        .says(1, &["LOCI_TOKEN must be"]);
}

#[test]
fn secrets_stay_masked_on_every_route() {
    let home = Home::new();
    home.mine("c.jsonl", chat(["The kiosk has DB_PASSWORD=opensesame42 set."]));
    home.json(&["kg", "add", "kiosk", "password", "opensesame42"]);
    let server = Server::start(&home);
    let drawer = server.get("drawers")["drawers"][0].clone();
    let own = [
        format!("drawers/{}", string(&drawer["id"])),
        format!("threads/{}", string(&drawer["thread"])),
    ];
    let routes = [
        "drawers",
        "threads",
        "search?q=kiosk",
        "facts?entity=kiosk",
        "entities",
        "map",
        "tidy",
        "status",
        "resume",
        "log",
    ];
    for route in routes.into_iter().chain(own.iter().map(String::as_str)) {
        assert!(!server.get(route).to_string().contains("opensesame"), "{route}");
    }
    assert_eq!(server.get("entities?q=opens")["entities"], json!([]));
}

#[test]
fn a_long_thread_is_read_a_stretch_at_a_time() {
    let home = Home::new();
    home.mine("c.jsonl", chat((0..300).map(|number| format!("message {number}"))));
    let drawers = home.drawers();
    home.json(&["forget", string(&drawers[0]["id"]), "--yes"]);
    let route = format!(
        "threads/{}?at={}&limit=3",
        string(&drawers[0]["thread"]),
        string(&drawers[200]["id"])
    );
    let page = Server::start(&home).get(&route);
    assert_eq!(column(&page["drawers"], "text"), ["message 199", "message 200", "message 201"]);
    assert_eq!((&page["from"], &page["total"]), (&json!(198), &json!(299)));
}

#[test]
fn no_parameter_is_passed_over_and_no_end_cuts_history() {
    let home = Home::new();
    let id = home.note("A walrus");
    home.json(&["kg", "add", "api", "on", "A", "--from", "2020", "--to", "2022"]);
    home.json(&["kg", "add", "api", "on", "A", "--from", "2024"]);
    home.json(&["kg", "add", "kiosk", "password", "opensesame42"]);
    home.json(&["kg", "alias", "pw", "opensesame42"]);
    let server = Server::start(&home);
    let end = |at| json!({ "subject": "api", "predicate": "on", "object": "A", "at": at });
    for (line, body, words) in [
        ("GET /api/search?q=a&q=b", json!({}), "give it once"),
        ("GET /api/drawers?tunnels=true", json!({}), "tunnels"),
        ("GET /api/threads/x?from=1&at=y", json!({}), "give one"),
        (
            &format!("POST /api/drawers/{id}/amend?room=x"),
            json!({ "pinned": true }),
            "no parameter",
        ),
        ("POST /api/tidy/apply", json!({ "ids": ["3fa9"] }), "unknown field"),
        ("POST /api/facts/end", end("2024"), "would erase it"),
        ("POST /api/facts/end", end("2021"), "earlier window"),
    ] {
        let (status, answer) = server.call(line, &body);
        assert!(
            status / 100 == 4 && answer.to_string().contains(words),
            "{line}: {status} {answer}"
        );
    }
    assert!(home.list(&["--pinned"]).is_empty());
    assert!(server.get("drawers?limit=5000")["warnings"].to_string().contains("lowered to 1000"));
    for route in ["facts?entity=pw", "facts?entity=opensesame", "entities"] {
        assert!(!server.get(route).to_string().contains("opensesame42"), "{route}");
    }
}

#[test]
fn days_are_the_users_own() {
    let home = Home::new().set("TZ", "Asia/Kathmandu");
    for time in ["2025-03-01T18:14:00Z", "2025-03-01T18:16:00Z", "2025-03-02T01:00:00Z"] {
        home.json(&["add", time, "--wing", "w", "--at", time]);
    }
    let server = Server::start(&home);
    let asked_from_afar = server.get("activity?zone=America/Los_Angeles");
    assert_eq!(asked_from_afar["days"], json!([{ "day": "2025-03-01", "drawers": 3 }]));
    assert_eq!(
        server.get("activity")["days"],
        json!([{ "day": "2025-03-01", "drawers": 1 }, { "day": "2025-03-02", "drawers": 2 }])
    );
}

#[test]
fn forgetting_needs_a_confirmation_and_bad_requests_say_why() {
    let home = Home::new();
    let server = Server::start(&home);
    let id = home.note("A walrus");
    assert_eq!(server.post("forget", json!({ "ids": [id] }))["forgotten"], 0);
    for (line, body, status, words) in [
        ("GET /api/search", json!({}), 400, "\"q\" is missing"),
        ("GET /api/drawers?wnig=w", json!({}), 400, "no parameter \"wnig\""),
        ("GET /api/drawers?hall=attic", json!({}), 400, "is not one of"),
        ("GET /api/drawers?since=someday", json!({}), 400, "since"),
        ("GET /api/drawers?zone=Atlantis", json!({}), 400, "not a time zone"),
        ("POST /api/facts/1.2/review", json!({ "verdict": "retract" }), 400, "changed or gone"),
        ("GET /api/drawers/nothing", json!({}), 404, "no drawer has the id"),
        ("GET /api/threads/nothing", json!({}), 404, "no thread has the id"),
        ("GET /api/forget", json!({}), 405, "POST"),
        ("GET /api/nothing", json!({}), 404, "no route"),
        ("POST /api/forget", json!({ "ids": [], "confirm": true }), 400, "everything"),
        ("POST /api/forget", json!({ "id": id }), 422, "unknown field"),
    ] {
        let answer = server.call(line, &body);
        assert!(
            answer.0 == status && string(&answer.1["error"]).contains(words),
            "{line}: {answer:?}"
        );
    }
    assert_eq!(server.post("forget", json!({ "ids": [id], "confirm": true }))["forgotten"], 1);
    assert!(home.traces("walrus").is_empty());
}

#[test]
fn an_mcp_batch_is_answered_over_http_too() {
    let server = Server::start(&Home::new());
    let [host, bearer] = server.own();
    let post = |session: &str, body: Value| {
        let length = format!("Content-Length: {}", body.to_string().len());
        let kinds =
            ["Content-Type: application/json", "Accept: application/json, text/event-stream"];
        server.send(
            "POST /mcp",
            &[&host, &bearer, &length, kinds[0], kinds[1], session],
            &body.to_string(),
        )
    };
    let opening = json!({ "protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": { "name": "old", "version": "1" } });
    let head = post(
        "X-None: 1",
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening }),
    )
    .head;
    let session = head.lines().find(|line| line.starts_with("mcp-session-id")).unwrap();
    assert_eq!(
        post(session, json!([{ "jsonrpc": "2.0", "method": "notifications/initialized" }])).status,
        202
    );
    let batch = json!([{ "jsonrpc": "2.0", "id": 2, "method": "ping" }, { "jsonrpc": "2.0", "id": 3, "method": "tools/list" }]);
    let answers: Value = post(session, batch).body.parse().unwrap();
    assert!(
        answers[0]["id"] == 2 && answers[1]["result"]["tools"][0]["name"] == "search",
        "{answers}"
    );
}

#[test]
fn an_mcp_request_past_a_limit_is_told_which_over_http_too() {
    let server = Server::start(&Home::new());
    let call = |text: Value| {
        let params = json!({ "name": "remember", "arguments": { "text": text } });
        server.call(
            "POST /mcp",
            &json!({ "jsonrpc": "2.0", "method": "tools/call", "params": params, "id": 7 }),
        )
    };
    let (status, answer) = call("x".repeat(20 << 20).into());
    assert!(status == 413 && answer["id"] == 7, "{answer}");
    assert!(string(&answer["error"]["message"]).contains("limit of 1 MB"));
    let (status, answer) = call((0..70).fold(json!(0), |inner, _| json!([inner])));
    assert!(status == 200 && answer["id"] == 7 && answer["result"]["isError"] == true, "{answer}");
    assert!(answer.to_string().contains("limit of 64 levels"));
    assert_eq!(server.get("status")["drawers"], 0);
}

#[cfg(target_os = "linux")]
#[test]
fn the_browser_is_given_a_private_page_and_not_the_token() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    home.write("bin/xdg-open", "#!/bin/sh\necho \"$@\" >> \"$HOME/opened\"\n");
    home.write("home/opened", "");
    fs::set_permissions(home.path("bin/xdg-open"), fs::Permissions::from_mode(0o755)).unwrap();
    let server = Server::of(home.command(&["serve", "--port", "0"]).env("PATH", home.path("bin")));
    while !home.read("home/opened").ends_with('\n') {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let page = home.read("home/opened").trim().to_owned();
    assert!(!page.contains(&server.token), "{page}");
    assert_eq!(fs::metadata(&page).unwrap().permissions().mode() & 0o077, 0);

    let text = fs::read_to_string(&page).unwrap();
    let target = text.split(&server.host).nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(server.send(&format!("GET {target}"), &[&server.own()[0]], "").status, 200);
    assert!(!std::path::Path::new(&page).exists());
}
