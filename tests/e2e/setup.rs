//! `setup`, the history that it files, and the plugin.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, column, sorted, string, transcript};

const SETTINGS: &str = "home/.claude/settings.json";
const STATE: &str = "home/.claude.json";

const THEIR_SETTINGS: &str = "{\r\n\t\"model\": \"opus\", \"big\": 12345678901234567890123,\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}], \"PreCompact\": []}\r\n}";
const THEIR_STATE: &str = "{\n  \"history\": \"cut \\ud83d and C:\\\\udp\",\n  \"mcpServers\": {\n    \"other\": { \"command\": \"other\" }\n  }\n}\n";

fn parsed(home: &Home, file: &str) -> Value {
    serde_json::from_str(&home.read(file).replace("\\ud83d", "")).unwrap()
}

fn lived_in() -> Home {
    let home = Home::new();
    home.write(SETTINGS, THEIR_SETTINGS);
    home.write(STATE, THEIR_STATE);
    home
}

#[test]
fn it_keeps_other_settings_repeats_and_restores_the_very_bytes() {
    let home = lived_in();
    home.json(&["setup", "--yes"]);
    let (settings, state) = (parsed(&home, SETTINGS), parsed(&home, STATE));
    assert_eq!(settings["hooks"].as_object().unwrap().len(), 9);
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["command"], "say done");
    assert!(
        string(&settings["hooks"]["Stop"][1]["hooks"][0]["command"])
            .contains(" hook stop --palace ")
    );
    assert_eq!(
        state["mcpServers"]["loci"]["args"],
        json!(["mcp", "--palace", home.spelled("palace")])
    );
    assert!(
        home.read(SETTINGS).contains("12345678901234567890123")
            && home.read(STATE).contains("cut \\ud83d and C:\\\\udp")
    );

    let once = [home.read(SETTINGS), home.read(STATE)];
    assert!(home.run(&["setup"]).stdout.contains("settings.json needs no change"));
    assert_eq!([home.read(SETTINGS), home.read(STATE)], once);

    for _ in 0..2 {
        home.json(&["setup", "--remove", "--yes"]);
        assert_eq!([home.read(SETTINGS), home.read(STATE)], [THEIR_SETTINGS, THEIR_STATE]);
        assert_eq!(home.files("home").len(), 2);
    }
}

#[test]
fn removing_keeps_later_changes_and_leaves_no_file_that_it_made() {
    let home = Home::new();
    home.run(&["setup", "--yes"]).says(1, &["found no Claude Code", "--host claude-code"]);
    home.json(&["setup", "--yes", "--host", "claude-code"]);
    home.write(SETTINGS, home.read(SETTINGS).replacen('{', "{\"theme\": \"dark\",", 1));
    home.json(&["setup", "--remove", "--yes"]);
    assert_eq!(parsed(&home, SETTINGS), json!({ "theme": "dark" }));
    assert_eq!(home.files("home"), [home.path(SETTINGS)]);
}

#[test]
fn nothing_changes_on_a_dry_run_a_refusal_or_a_file_that_it_cannot_read() {
    let home = lived_in();
    home.write(&transcript("s"), Transcript::new("s").user("hello").text());
    let plan = home.run(&["setup", "--dry-run"]).stdout;
    assert!(
        ["add the PreCompact hook", "add the MCP server loci", "file $ROOT/home/.claude/projects"]
            .iter()
            .all(|line| plan.contains(line)),
        "{plan}"
    );
    home.run(&["setup"]).says(1, &["Go ahead?", "nothing was changed", "--yes"]);
    home.run_with_input(&["setup"], b"n\n").says(1, &["nothing was changed"]);
    for (state, cause) in [
        ("{\"cut\": ", "line 1"),
        ("[]", "not a JSON object"),
        ("{\"mcpServers\": {\"loci\": {\"command\": \"x\"}}}", "another MCP server"),
    ] {
        home.write(STATE, state);
        home.run(&["setup", "--yes"]).says(1, &[".claude.json was left as it is", cause]);
        assert_eq!(home.read(STATE), state);
    }
    assert_eq!(home.read(SETTINGS), THEIR_SETTINGS);
    assert!(!home.path("palace").exists());

    home.write(STATE, "\u{feff}{}");
    home.run_with_input(&["setup"], b"Y\r\n").says(0, &[]);
    assert_eq!(home.said(), ["user: hello"]);
}

#[test]
fn it_follows_the_config_folder_updates_stale_entries_and_keeps_choices() {
    let home = Home::new();
    let folder = home.path("config");
    let home = home.set("CLAUDE_CONFIG_DIR", folder.to_str().unwrap());
    let stale = json!({ "type": "command", "command": "/old/loci hook stop --gone" });
    home.write(
        "config/settings.json",
        json!({ "hooks": { "Stop": [{ "hooks": [stale, stale] }] } }).to_string(),
    );
    let server = json!({ "command": "/old/loci", "args": ["mcp", "--palace", "/old", "--read-only"], "env": { "A": "b" } });
    home.write("config/.claude.json", json!({ "mcpServers": { "loci": server } }).to_string());
    let matchers = || {
        sorted(column(&parsed(&home, "config/settings.json")["hooks"]["PostToolUse"], "matcher"))
    };

    home.json(&["setup", "--yes", "--file-hints"]);
    home.json(&["setup", "--yes"]);
    assert_eq!(matchers(), ["Bash", "Read"]);
    assert_eq!(home.read("config/settings.json").matches(" hook stop").count(), 1);
    let server = &parsed(&home, "config/.claude.json")["mcpServers"]["loci"];
    assert_eq!(
        (&server["args"], &server["env"]["A"]),
        (&json!(["mcp", "--read-only", "--palace", home.spelled("palace")]), &json!("b"))
    );
    home.json(&["setup", "--yes", "--no-file-hints"]);
    assert!(matchers() == ["Bash"] && home.files("home").is_empty());
}

#[test]
fn status_tells_whether_the_hooks_can_run() {
    let home = lived_in();
    let hook = json!({ "type": "command", "command": "TZ=UTC /gone/loci hook stop" });
    home.write(SETTINGS, json!({ "hooks": { "Stop": [{ "hooks": [hook] }] } }).to_string());
    home.raw_hook(&["hook", "teatime"], b"{}");
    home.run(&["status"]).says(
        0,
        &["nothing is being saved", "/gone/loci", "the unknown hook failed: its command line"],
    );
    home.json(&["setup", "--yes"]);
    let status = home.run(&["status"]);
    assert!(
        status.stdout.contains("installed;") && !status.stderr.contains("loci setup"),
        "{status}"
    );
    home.run(&["setup", "--dry-run", "--palace", "another"])
        .says(0, &["leaves the palace in $ROOT/palace"]);
}

#[test]
fn prompts_whose_transcripts_expired_are_filed_and_no_others() {
    let home = lived_in();
    home.mine("gone.jsonl", Transcript::new("filed").user("filed before it expired").text());
    home.write(&transcript("s"), Transcript::new("s").user("still has a transcript").text());
    home.write("home/.claude/paste-cache/abc1.txt", "a long paste");
    let prompt = |display: &str, session: Value, day: i64| {
        let pastes = json!({ "1": { "content": "short\npaste" }, "2": { "contentHash": "abc1" }, "3": { "contentHash": "../x" } });
        let time = 1_740_823_200_000 - day * 86_400_000;
        format!(
            "{}\n",
            json!({ "display": display, "pastedContents": pastes, "timestamp": time, "project": "/gone/ferry", "sessionId": session })
        )
    };
    let history = [
        prompt(
            "see [Pasted text #1 +1 lines], [Pasted text #2] and [Pasted text #3]",
            json!("old"),
            90,
        ),
        prompt("/review the fares", json!("old"), 89),
        prompt("/clear", json!("old"), 88),
        prompt("!ls", json!("old"), 87),
        prompt("/etc/hosts is <private>very</private> wrong", Value::Null, 200),
        prompt("typed a little differently", json!("filed"), 0),
        prompt("also typed differently", json!("s"), 0),
        prompt("still has a transcript", Value::Null, 0),
    ];
    home.write("home/.claude/history.jsonl", history.concat());
    assert_eq!(home.json(&["setup", "--yes"])["mined"]["added"], 5);
    assert_eq!(home.json(&["setup", "--yes"])["mined"]["added"], 0);
    assert_eq!(home.mine("copy/history.jsonl", history[..6].concat())["added"], 0);
    assert_eq!(
        sorted(home.list(&["--voice", "user", "--wing", "ferry", "--before", "2025-02"])),
        [
            "/etc/hosts is  wrong",
            "ls",
            "see short\npaste, a long paste and [Pasted text #3]",
            "the fares"
        ]
    );
}

#[cfg(unix)]
mod in_a_shell {
    use std::fs;
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::support::context;

    /// Runs a program with a sealed home, but with no `LOCI_PALACE`, as a host would.
    fn run(home: &Home, program: &str, args: &[&str], input: &Value) -> String {
        let sealed = home.command(&[""]);
        let mut command = Command::new(program);
        command
            .args(args)
            .env_clear()
            .envs(sealed.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command
            .env_remove("LOCI_PALACE")
            .env("PATH", format!("{}:/usr/bin:/bin", home.path("bin").display()));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        // A command that reads nothing may be gone already.
        let _ = write!(child.stdin.take().unwrap(), "{input}");
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    }

    fn fire(home: &Home, hooks: &Value, event: &str) -> Value {
        let line = string(
            &hooks["hooks"][event].as_array().unwrap().last().unwrap()["hooks"][0]["command"],
        );
        serde_json::from_str(&run(
            home,
            "sh",
            &["-c", line],
            &home.payload("s", json!({ "prompt": "hi" })),
        ))
        .unwrap()
    }

    #[test]
    fn a_copy_in_a_runners_cache_is_not_given_to_hosts() {
        let home = lived_in();
        for cache in ["home/.npm/_npx/1f/loci", "home/.cache/uv/archive-v0/1f/loci"] {
            let line = format!("'{}' setup --yes 2>&1; true", install(&home, cache));
            assert!(run(&home, "sh", &["-c", &line], &Value::Null).contains("lies in a cache"));
            assert_eq!(home.read(SETTINGS), THEIR_SETTINGS);
        }
    }

    #[test]
    fn under_pnpm_hosts_get_the_path_that_outlasts_an_upgrade() {
        let home = lived_in();
        let program = install(&home, ".pnpm/loci@1/node_modules/loci/loci");
        std::os::unix::fs::symlink("loci@1/node_modules", home.path(".pnpm/node_modules")).unwrap();
        run(&home, &program, &["setup", "--yes"], &Value::Null);
        let lasting = home.spelled(".pnpm/node_modules/loci/loci");
        assert_eq!(parsed(&home, STATE)["mcpServers"]["loci"]["command"], lasting);
    }

    fn install(home: &Home, at: &str) -> String {
        fs::create_dir_all(home.path(at).parent().unwrap()).unwrap();
        // By another process, as a file that this one has open for writing could not be run.
        assert!(
            Command::new("cp")
                .arg(env!("CARGO_BIN_EXE_loci"))
                .arg(home.path(at))
                .status()
                .unwrap()
                .success()
        );
        home.path(at).to_str().unwrap().to_owned()
    }

    #[test]
    fn hooks_run_from_a_path_with_spaces_accents_and_quotes() {
        let home = lived_in();
        fs::rename(home.path(SETTINGS), home.path("dotfiles.json")).unwrap();
        std::os::unix::fs::symlink(home.path("dotfiles.json"), home.path(SETTINGS)).unwrap();
        let program = install(&home, "Zoë's $HOME tools (née bin)/loci");
        let palace = home.path("mémoire du \"chef\"");
        let palace = palace.to_str().unwrap();
        run(&home, &program, &["setup", "--yes", "--palace", palace], &Value::Null);
        assert!(home.path(SETTINGS).is_symlink());

        home.write(&transcript("s"), Transcript::new("s").user("through the shell").text());
        let settings = parsed(&home, SETTINGS);
        for event in settings["hooks"].as_object().unwrap().keys() {
            assert!(fire(&home, &settings, event).get("systemMessage").is_none());
        }
        assert_eq!(home.list(&["--palace", palace]), ["through the shell"]);
        assert_eq!(parsed(&home, STATE)["mcpServers"]["loci"]["command"], program);
        home.settle();
    }

    #[test]
    fn the_plugin_works_alone_and_stands_down_for_setup() {
        let file = |path: &str| -> Value {
            serde_json::from_str(
                &fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
            )
            .unwrap()
        };
        let source =
            string(&file(".claude-plugin/marketplace.json")["plugins"][0]["source"]).to_owned();
        assert_eq!(file(&format!("{source}/.claude-plugin/plugin.json"))["name"], "loci");
        let plugin = file(&format!("{source}/hooks/hooks.json"));
        assert_eq!(
            file(&format!("{source}/.mcp.json"))["mcpServers"]["loci"]["args"],
            json!(["mcp", "--plugin"])
        );

        let home = lived_in();
        let program = install(&home, "bin/loci");
        let tools = || {
            column(
                &home.mcp(&["--plugin"]).request("tools/list", json!({}))["result"]["tools"],
                "name",
            )
            .len()
        };
        run(&home, &program, &["add", "I prefer window seats", "--wing", "personal"], &Value::Null);
        assert!(context(&fire(&home, &plugin, "SessionStart")).contains("window seats"));
        assert_eq!(tools(), 17);

        run(&home, &program, &["setup", "--yes"], &Value::Null);
        let settings = parsed(&home, SETTINGS);
        let events =
            |hooks: &Value| sorted(hooks["hooks"].as_object().unwrap().keys().cloned().collect());
        // `setup` allows the tools by a setting, which a plugin cannot.
        assert_eq!(
            events(&plugin),
            sorted([events(&settings), vec!["PreToolUse".into()]].concat())
        );
        assert!(!home.read(SETTINGS).contains("--palace"));
        assert_eq!(fire(&home, &plugin, "SessionStart"), json!({}));
        assert!(context(&fire(&home, &settings, "SessionStart")).contains("window seats"));
        assert_eq!(tools(), 0);
        home.settle();
    }
}

#[test]
fn it_ends_with_what_it_found_and_three_questions_that_have_answers() {
    let home = lived_in();
    let fares = Transcript::new("s1").title("Bicycle's fares").user("Let bicycles travel free.");
    home.write(&transcript("s1"), fares.edit("src/fares.rs", "2", "0").text());
    let tides = Transcript::new("s2").user("When is the tide high?").reply("At six.").days_later(3);
    home.write(&transcript("s2"), tides.text());

    home.run(&["setup", "--yes"])
        .prints(&["Found 2 conversations in 1 project", "Why is src/fares.rs as it is?"]);
    let questions = &home.json(&["setup", "--yes"])["found"]["questions"];
    let commands = column(questions, "command");
    assert_eq!(commands.len(), 3);
    for (command, answer) in commands.iter().zip(["tide", "travel free", "travel free"]) {
        let line = command.trim_start_matches("& ").replace("''", "'\\''");
        let words = shlex::split(if cfg!(windows) { &line } else { command }).unwrap();
        home.run(&Vec::from_iter(words[1..].iter().map(String::as_str))).prints(&[answer]);
    }
    home.settle();
}
