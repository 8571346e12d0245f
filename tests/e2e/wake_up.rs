use serde_json::json;

use crate::agents::{rollout, turn};
use crate::support::{Home, Transcript, string};

/// A real piece of work in the project `ferry`, on a day in March.
fn work(session: &str, day: u32, branch: &str) -> Transcript {
    let start = Transcript::new(session).henceforth(
        json!({ "gitBranch": branch, "timestamp": format!("2025-03-{day:02}T10:00:00Z") }),
    );
    start
        .user(format!("Build the {session} feature"))
        .call("Edit", json!({ "file_path": format!("/gone/ferry/src/{session}.rs") }))
        .result("ok")
        .reply(&format!("The {session} feature is built."))
}

fn wake(home: &Home, more: &[&str]) -> String {
    string(&home.json(&[&["wake-up"], more].concat())["text"]).to_owned()
}

fn full_palace() -> Home {
    let home = Home::new();
    let plan = |states: [&str; 3]| {
        let items =
            ["Parse the feed", "Handle leap seconds", "Update the manual"].into_iter().zip(states);
        json!({ "todos": items.map(|(content, status)| json!({ "content": content, "status": status })).collect::<Vec<_>>() })
    };
    let latest = work("tides", 20, "main")
        .call("TodoWrite", plan(["pending"; 3]))
        .result("ok")
        .user("Now read the\nharbour feed too")
        .call("Write", json!({ "file_path": "/gone/ferry/src/feed.rs" }))
        .result("ok")
        .call("Edit", json!({ "file_path": "/gone/ferry/src/untouched.rs" }))
        .failure("no match")
        .call("TodoWrite", plan(["completed", "in_progress", "pending"]))
        .result("ok")
        .reply("The feed is parsed. Leap seconds are next.")
        .user("Great, thanks!")
        .reply("You're welcome!");
    let trial = Transcript::new("trial")
        .henceforth(json!({ "timestamp": "2025-03-25T10:00:00Z" }))
        .user("what is 2+2")
        .reply("4");
    for (name, talk) in [
        ("a", work("fares", 1, "main")),
        ("b", work("crews", 2, "main")),
        ("c", work("berths", 3, "berths")),
        ("d", latest),
        ("e", trial),
    ] {
        home.mine(&format!("{name}.jsonl"), talk.text());
    }
    home.write("palace/identity.md", "I am the ferry team's agent.\n");
    for command in [
        &["add", "Never deploy on a Friday.", "--wing", "ferry", "--pin"][..],
        &["add", "Pinned in another project.", "--wing", "orchard", "--pin"],
        &["add", "I write British English.", "--wing", "personal"],
        &["todo", "add", "Renew the certificate", "--wing", "ferry"],
        &["kg", "add", "ferry", "hosted_on", "Fly.io", "--from", "2025"],
        &["kg", "add", "ferry", "uses", "Redis", "--from", "2024", "--to", "2025"],
        &["kg", "add", "sensors", "use", "LoRa", "--wing", "orchard"],
        &[
            "diary",
            "write",
            "claude-code",
            "Mind the tide tests.",
            "--wing",
            "ferry",
            "--at",
            "2025-03-20",
        ],
        &["diary", "write", "planner", "Orchard next.", "--wing", "orchard"],
    ] {
        home.json(command);
    }
    home
}

#[test]
fn a_wake_up_says_where_work_stopped() {
    let home = full_palace();
    insta::with_settings!({ filters => vec![(r"\[[0-9a-f]{10}\]", "[ID]")] }, {
        insta::assert_snapshot!(home.run(&["wake-up", "--wing", "ferry"]).to_string());
    });
    let text = wake(&home, &["--wing", "ferry", "--agent", "Planner"]);
    assert!(text.contains("In orchard") && !text.contains("tide tests"), "{text}");

    let ids = text.split('[').skip(1).map(|rest| &rest[..10]);
    ids.for_each(|id| drop(home.json(&["timeline", id])));
}

#[test]
fn a_smaller_budget_cuts_by_priority() {
    let home = full_palace();
    let priorities = [
        "team's agent",
        "Friday",
        "British",
        "certificate",
        "Fly.io",
        "Leap seconds",
        "tide tests",
        "fares",
    ];
    let mut counts = Vec::new();
    for budget in (0..=2200).step_by(50) {
        let text =
            home.run(&["wake-up", "--wing", "ferry", "--budget", &budget.to_string()]).stdout;
        assert!(text.chars().count() <= budget, "{budget}: {text}");
        let shown = priorities.map(|words| text.contains(words));
        assert!(shown.is_sorted_by(|a, b| a >= b), "{budget}: {text}");
        counts.push(shown.iter().filter(|shown| **shown).count());
    }
    assert!(
        counts.is_sorted() && counts[0] == 0 && counts.last() == Some(&priorities.len()),
        "{counts:?}"
    );
}

#[test]
fn the_folder_gives_the_wing_and_its_branch_comes_first() {
    let home = Home::new();
    home.write("app/.git/HEAD", "ref: refs/heads/fares\n");
    home.write("app/src/main.rs", "");
    for (session, day) in [("fares", 1), ("crews", 2), ("berths", 3), ("tides", 4)] {
        let text = work(session, day, session).text();
        home.mine(
            &format!("{session}.jsonl"),
            text.replace("/gone/ferry", &home.path("app").to_str().unwrap().replace('\\', "/")),
        );
    }
    home.run(&["wake-up"]).says(0, &["nothing has been filed for this folder"]);

    let text = wake(&home.within("app/src"), &[]);
    let places =
        ["The fares feature", "The tides feature", "The berths feature", "Recent threads", "crews"]
            .map(|words| text.find(words));
    assert!(places.is_sorted() && places[0].is_some(), "{text}");
}

#[test]
fn a_resumed_thread_is_told_once_with_its_subagents_edits_and_open_tasks() {
    let home = Home::new();
    let first = work("tides", 1, "main");
    let resumed = first
        .resumed("later")
        .henceforth(json!({ "timestamp": "2025-03-02T10:00:00Z" }))
        .call("TaskCreate", json!({ "subject": "Draw the chart" }))
        .result("Task #7 created successfully")
        .call("TaskCreate", json!({ "subject": "Label the axes" }))
        .result("Task #8 created successfully")
        .call("TaskUpdate", json!({ "taskId": "7", "status": "completed" }))
        .result("ok")
        .user("Make it blue");
    let helper = Transcript::new("later")
        .henceforth(json!({ "agentId": "x", "isSidechain": true }))
        .user("Draw")
        .call("Write", json!({ "file_path": "/gone/ferry/chart.svg" }))
        .result("ok");
    for (name, talk) in [("first", first), ("later", resumed), ("agent-x", helper)] {
        home.mine(&format!("{name}.jsonl"), talk.text());
    }
    let text = wake(&home, &["--wing", "ferry"]);
    assert_eq!(text.matches("### Thread").count(), 1, "{text}");
    for words in [
        "“Make it blue”\n- No reply to that request is on record.",
        "chart.svg",
        "Unfinished plan items: “Label the axes”",
    ] {
        assert!(text.contains(words), "{words}\n{text}");
    }
}

#[test]
fn an_identity_is_read_as_unicode_or_not_at_all() {
    let home = Home::new();
    home.note("x");
    let utf16: Vec<u8> =
        "\u{feff}Je suis Zoé.\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    home.write("palace/identity.md", utf16);
    assert!(wake(&home, &[]).ends_with("## Identity\nJe suis Zoé."));
    home.write("palace/identity.md", b"Je suis Zo\xe9.\n");
    home.run(&["wake-up"]).says(0, &["identity.md", "not UTF-8"]);
}

#[test]
fn facts_stay_in_their_wing_and_none_crowds_out_the_rest() {
    let home = Home::new();
    let evidence = home.note("We chose Postgres.");
    home.json(&["kg", "add", "db", "is", "Postgres", "--evidence", &evidence]);
    home.json(&["kg", "add", "I", "prefer", "tabs", "--wing", "personal"]);
    for number in 0..20 {
        home.json(&["kg", "add", "api", "serves", &format!("route-{number}"), "--wing", "busy"]);
    }
    home.json(&["kg", "supersede", "api", "serves", "route-0", "the-new-route"]);

    let (quiet, busy) = (wake(&home, &["--wing", "w"]), wake(&home, &["--wing", "busy"]));
    assert!(
        quiet.contains("Postgres") && quiet.contains("tabs") && !quiet.contains("route"),
        "{quiet}"
    );
    assert!(
        busy.contains("the-new-route")
            && busy.contains("tabs")
            && busy.contains("There are more")
            && !busy.contains("Postgres"),
        "{busy}"
    );
}

#[test]
fn interrupted_work_is_told_as_such() {
    let home = Home::new();
    let approved = work("tides", 1, "main")
        .reply("Shall I migrate too?")
        .user("yes")
        .call("Bash", json!({ "command": "migrate --all" }));
    home.mine("a.jsonl", approved.text());
    home.mine(
        "b.jsonl",
        Transcript::new("b").user("Move the whole timetable over to the new harbour feed").text(),
    );
    let text = wake(&home, &["--wing", "ferry"]);
    assert!(
        text.contains("Stopped mid-turn, at a call to Bash")
            && text.contains("new harbour feed”\n- No reply to that request is on record."),
        "{text}"
    );
}

#[test]
fn the_last_request_is_there_however_short_and_whatever_else_wants_the_room() {
    let home = Home::new();
    home.mine("old.jsonl", work("tides", 1, "main").text());
    let on = |day| {
        Transcript::new(&format!("s{day}"))
            .henceforth(json!({ "timestamp": format!("2025-03-0{day}T10:00:00Z") }))
    };
    let long = (0..800).fold(on(7).user("Look around").user("Count the buoys"), |talk, _| {
        talk.call("Read", json!({})).result("ok")
    });
    for (talk, words) in [
        (on(2).user("Ship it").reply("Shipped."), "“Ship it”\n- Final reply"),
        (on(3).user("do it").reply("Done."), "“do it”"),
        (work("fares", 4, "main").user("go on").call("Read", json!({})).result("ok"), "“go on”"),
        (on(5).user("hi").reply("Hello!"), "“go on”"),
        (on(6).user("continue").reply("The rest is as planned."), "“continue”"),
        (long, "“Count the buoys”"),
    ] {
        home.mine(&format!("{}.jsonl", string(&talk.records[0]["uuid"])), talk.text());
        let text = wake(&home, &["--wing", "ferry"]);
        assert!(text.contains(words) && text.contains("tides feature is built"), "{words}\n{text}");
    }
    for number in 0..20 {
        home.json(&[
            "add",
            &format!("{number} {}", "rope ".repeat(80)),
            "--wing",
            "ferry",
            "--pin",
        ]);
    }
    let text = wake(&home, &["--wing", "ferry"]);
    assert!(text.contains("“Count the buoys”") && text.chars().count() <= 6000, "{text}");
}

#[test]
fn files_that_were_edited_through_the_shell_count() {
    let home = Home::new();
    let run = |talk: Transcript, line| talk.call("Bash", json!({ "command": line }));
    let lines = [
        "cd src && sed -i 's/4/5/' fare.rs",
        "cat > /gone/ferry/NOTES.md <<'EOF'\n> quoted.txt\nEOF",
        "grep -n fare README.md > /tmp/found 2>/dev/null",
    ];
    let talk = lines.into_iter().fold(Transcript::new("s").user("Raise the fare"), |talk, line| {
        run(talk, line).result("ok")
    });
    home.mine("s.jsonl", run(talk, "echo x > locked.txt").failure("denied").text());
    let text = wake(&home, &["--wing", "ferry"]);
    assert!(text.ends_with("- Edited: NOTES.md, src/fare.rs"), "{text}");
}

#[test]
fn codexs_patches_and_plans_count_inside_a_script_too() {
    let patch =
        |file| format!("*** Begin Patch\n*** Update File: {file}\n@@\n+a > b\n*** End Patch");
    let plan = json!({ "plan": [{ "step": "Read the fares", "status": "completed" }, { "step": "Raise them", "status": "in_progress" }] });
    let direct = [
        ("shell", json!({ "command": ["apply_patch", patch("src/a.rs")] }).to_string()),
        ("exec_command", json!({ "cmd": "tee b.rs", "workdir": "/gone/ferry/src" }).to_string()),
        ("update_plan", plan.to_string()),
    ];
    let scripted = [
        format!("const patch = {};\ntext(await tools.apply_patch(patch));", json!(patch("src/a.rs"))),
        "await tools.exec_command({cmd: \"cat old.rs > src/b.rs\"});".to_owned(),
        "await tools.update_plan({plan: [{step: 'Read', status: 'completed'}, {step: 'Raise them', status: 'pending'}]})".to_owned(),
    ];
    for calls in [direct, scripted.map(|script| ("exec", script))] {
        let mut records = turn("0199aaaa-0000-7000-8000-000000000001", "Raise the fares", "Begun.");
        for ((name, input), id) in calls.into_iter().zip(["1", "2", "3"]) {
            records.push((
                "response_item",
                json!({ "type": "custom_tool_call", "call_id": id, "name": name, "input": input }),
            ));
        }
        let home = Home::new();
        home.mine("r.jsonl", rollout("r", 1, &records));
        let text = wake(&home, &["--wing", "ferry"]);
        assert!(
            text.ends_with("- Edited: src/b.rs, src/a.rs\n- Unfinished plan items: “Raise them”"),
            "{text}"
        );
    }
}

#[test]
fn geminis_plan_and_shell_edits_count() {
    let home = Home::new();
    let call = |name, args| json!({ "id": name, "name": name, "args": args, "status": "success", "result": [] });
    let todos = json!([{ "description": "Read the fares", "status": "completed" }, { "description": "Raise them", "status": "pending" }]);
    let calls = [
        call("write_todos", json!({ "todos": todos })),
        call("run_shell_command", json!({ "command": "touch fares.csv" })),
    ];
    let messages = json!([
        { "id": "1", "timestamp": "2025-03-01T10:00:00Z", "type": "user", "content": "Raise the fares" },
        { "id": "2", "timestamp": "2025-03-01T10:00:01Z", "type": "gemini", "content": "Begun.", "toolCalls": calls },
    ]);
    home.write(
        "session-1.json",
        json!({ "sessionId": "s", "projectHash": "0", "messages": messages }).to_string(),
    );
    home.json(&["mine", "session-1.json", "--no-embed", "--wing", "ferry"]);
    let text = wake(&home, &["--wing", "ferry"]);
    assert!(text.ends_with("- Edited: fares.csv\n- Unfinished plan items: “Raise them”"), "{text}");
}
