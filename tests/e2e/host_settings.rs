//! What `setup` writes for each host, what `doctor` makes of it, and what the hooks then do.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Home, Transcript, context, string, transcript};

const CLAUDES: &str = "home/.claude/settings.json";

/// Each host with a file of its settings, as a user might have it.
const SETTINGS: [(&str, &str, &str); 15] = [
    (
        "opencode",
        ".config/opencode/opencode.jsonc",
        "{\n  // mine\n  \"permission\": {\"bash\": \"ask\"},\n}\n",
    ),
    ("copilot-cli", ".copilot/mcp-config.json", "{\"mcpServers\": {}}"),
    ("openclaw", ".openclaw/openclaw.json", "{plugins: {allow: ['voice']}} // mine\n"),
    (
        "vscode",
        ".config/Code - Insiders/User/mcp.json",
        "{\"servers\": {\"other\": {\"url\": \"x\"}}}",
    ),
    ("cline", ".cline/data/settings/cline_mcp_settings.json", "{}"),
    (
        "roo-code",
        ".config/Cursor/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
        "{}",
    ),
    ("kilo-code", ".config/kilo/kilo.json", "{\"permission\": \"allow\"}"),
    (
        "continue",
        ".continue/config.yaml",
        "# mine\r\nname: Mine\r\nmcpServers:\r\n- name: other # too\r\n  command: other\r\nrules: []",
    ),
    ("continue", ".continue/config.yaml", "name: Mine\nmcpServers:\n"),
    (
        "goose",
        ".config/goose/config.yaml",
        "extensions:\n  developer:\n    enabled: true\nGOOSE_MODE: auto\n",
    ),
    ("pi", ".pi/agent/mcp.json", "{}"),
    ("qwen-code", ".qwen/settings.json", "{\"permissions\": {\"allow\": [\"Bash(ls)\"]}}"),
    ("zed", ".config/zed/settings.json", "// mine\n{\"agent\": {\"dock\": \"left\"}}"),
    ("claude-desktop", ".config/Claude/claude_desktop_config.json", "{}"),
    ("windsurf", ".codeium/windsurf/mcp_config.json", "{}"),
];

fn check(home: &Home, name: &str) -> Value {
    let report: Value = home.run(&["--json", "doctor"]).stdout.parse().unwrap();
    report["checks"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
}

#[test]
fn each_host_is_found_wired_proved_and_left_as_it_was() {
    for (host, file, theirs) in SETTINGS {
        let (home, file) = (Home::new(), format!("home/{file}"));
        home.write(&file, theirs);
        assert_eq!(home.json(&["setup", "--yes"])["hosts"][0]["host"], host);
        let once = home.read(&file);
        assert!(
            once.contains("--palace") && once.contains("mine") == theirs.contains("mine"),
            "{once}"
        );
        assert_eq!(check(&home, "wiring")["verdict"], "ok", "{host}");
        home.json(&["setup", "--yes"]);
        assert_eq!(home.read(&file), once);
        home.json(&["setup", "--yes", "--remove"]);
        assert_eq!(
            (home.read(&file), home.files("home")),
            (theirs.to_owned(), vec![home.path(&file)])
        );
    }
}

#[test]
fn only_the_tools_that_read_are_allowed_and_only_with_consent() {
    let allowed = |home: &Home| {
        home.read(CLAUDES).parse::<Value>().unwrap()["permissions"]["allow"].to_string()
    };
    let home = Home::new();
    home.json(&["setup", "--yes", "--host", "claude-code", "--no-allow"]);
    assert_eq!(allowed(&home), "null");
    home.run(&["setup", "--yes"]).prints(&["without asking: search, timeline"]);
    assert!(allowed(&home).contains("mcp__loci__search") && !allowed(&home).contains("forget"));

    let plugin =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/plugin/hooks/hooks.json"))
            .unwrap();
    let tools =
        allowed(&home).replace(['[', ']', '"'], "").replace("mcp__loci__", "").replace(',', "|");
    assert!(plugin.contains(&format!("^mcp__plugin_loci_loci__({tools})$")));

    home.json(&["setup", "--yes", "--host", "opencode"]);
    let settings: Value = home.read("home/.config/opencode/opencode.json").parse().unwrap();
    assert_eq!(settings["permission"], json!({ "loci_edit_tunnel": "ask", "loci_forget": "ask" }));
}

#[test]
fn removal_keeps_what_the_user_had_before_and_has_changed_since() {
    let home = Home::new();
    home.write(CLAUDES, "// first\n{\"permissions\": {\"allow\": [\"mcp__loci__search\"]}}");
    home.write("home/.config/opencode/opencode.json", r#"{"permission": {"loci*": "deny"}}"#);
    home.json(&["setup", "--yes"]);
    assert!(!home.read("home/.config/opencode/opencode.json").contains("ask"));
    home.write("home/.config/opencode/opencode.jsonc", "{}");
    home.write(CLAUDES, home.read(CLAUDES).replace("first", "second"));
    home.json(&["setup", "--yes", "--no-allow"]);
    assert_eq!(home.read(CLAUDES).matches("mcp__loci__").count(), 1);
    home.json(&["setup", "--yes", "--remove"]);
    assert_eq!(
        home.read(CLAUDES).split_whitespace().collect::<String>(),
        r#"//second{"permissions":{"allow":["mcp__loci__search"]}}"#
    );
    assert!(!home.read("home/.config/opencode/opencode.json").contains("mcp"));
}

#[test]
fn doctor_runs_the_wiring_and_names_what_does_not_answer() {
    let home = Home::new();
    home.json(&["setup", "--yes", "--host", "claude-code"]);
    let sound = home.read(CLAUDES);
    for (from, to, fault) in [
        ("hook prompt", "hook prompt --loud", "its prompt hook fails: its command line is wrong"),
        ("; exit 0", "", "its hooks could block a prompt"),
        ("PreCompact", "PreCompaction", "its PreCompact hook is missing"),
        (
            "/loci hook session-end",
            "/gone/loci hook session-end",
            "its session-end hook fails: it gave no answer",
        ),
    ] {
        home.write(CLAUDES, sound.replace(from, to));
        let wiring = check(&home, "wiring");
        assert!(
            wiring["verdict"] == "failed" && string(&wiring["message"]).contains(fault),
            "{wiring}"
        );
    }
    assert!(home.faults().is_empty());
}

#[test]
fn codex_is_given_the_variables_and_its_user_is_told_to_trust_the_hooks() {
    let home = Home::new();
    home.run(&["setup", "--yes", "--host", "codex"]).says(0, &["type /hooks"]);
    assert!(
        ["HF_HOME", "XDG_CACHE_HOME", "PGPASSWORD"]
            .iter()
            .all(|it| home.read("home/.codex/config.toml").contains(it))
    );
    assert!(string(&check(&home, "hooks")["message"]).contains("type /hooks"));
}

#[test]
fn a_resumed_conversation_is_told_only_what_is_new() {
    let home = Home::new();
    let pin = |text| home.json(&["add", text, "--wing", "ferry", "--pin"]);
    let start = |session, source| {
        context(&home.hook("session-start", session, json!({ "source": source }))).to_owned()
    };
    pin("Dogs travel free.");
    assert!(start("s", "startup").contains("Dogs"));
    home.mine_session(
        "s",
        &Transcript::new("s").user("Draw up the winter timetable").reply("It is drawn up."),
    );
    assert_eq!(start("s", "resume"), "");
    pin("Bicycles cost extra.");
    let news = start("s", "resume");
    assert!(
        news.contains("## Pinned\n- ")
            && news.contains("Bicycles")
            && !news.contains("Dogs")
            && !news.contains("winter"),
        "{news}"
    );
    assert_eq!(start("s", "resume"), "");
    assert!(
        start("s", "compact").contains("Dogs")
            && start("from before Loci", "resume").contains("Dogs")
    );
    home.settle();
}

#[test]
fn a_compaction_with_nothing_new_opens_nothing_and_starts_nothing() {
    let home = Home::new();
    home.write(&transcript("s"), Transcript::new("s").user("hello").text());
    home.hook("pre-compact", "s", json!({}));
    home.settle();
    std::fs::remove_file(home.path("palace/palace.db")).unwrap();
    home.hook("pre-compact", "s", json!({}));
    home.settle();
    assert!(!home.path("palace/palace.db").exists());
}

#[test]
#[ignore = "needs LOCI_POWERSHELL"]
fn powershell_runs_a_hook_from_any_path_and_survives_its_loss() {
    let (home, shell) = (Home::new(), std::env::var("LOCI_POWERSHELL").unwrap());
    let program = home.path("Zoë's $HOME tools (it’s née `bin`)/loci");
    std::fs::create_dir_all(program.parent().unwrap()).unwrap();
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_loci"))
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let sealed = |program: &std::path::Path| {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(home.command(&[""]).get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("PATH", "/usr/bin:/bin");
        command.envs([("POWERSHELL_TELEMETRY_OPTOUT", "1"), ("POWERSHELL_UPDATECHECK", "Off")]);
        command.envs(std::env::var_os("DOTNET_ROOT").map(|root| ("DOTNET_ROOT", root)));
        command
    };
    let setup = |flags: &[&str]| {
        assert!(
            sealed(&program)
                .args(["setup", "--yes", "--host", "claude-code"])
                .args(flags)
                .output()
                .unwrap()
                .status
                .success()
        )
    };
    setup(&["--shell", "powershell"]);
    home.json(&["add", "Blåbær go by the “north” quay", "--wing", "ferry", "--pin"]);
    home.write("input.json", home.payload("s", json!({})).to_string());
    let handler =
        home.read(CLAUDES).parse::<Value>().unwrap()["hooks"]["SessionStart"][0]["hooks"][0].take();
    let fire = || {
        // As Gemini CLI ends it.
        let line = format!(
            "{}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}",
            string(&handler["command"])
        );
        let input = Stdio::from(std::fs::File::open(home.path("input.json")).unwrap());
        sealed(shell.as_ref())
            .args(["-NoProfile", "-NonInteractive", "-Command", &line])
            .stdin(input)
            .output()
            .unwrap()
    };
    let output = fire();
    assert!(output.stdout.is_ascii() && handler["shell"] == "powershell");
    assert!(
        context(&serde_json::from_slice(&output.stdout).unwrap())
            .contains("Blåbær go by the “north” quay")
    );
    home.settle();
    setup(&["--remove"]);
    assert!(!home.path(CLAUDES).exists());
    std::fs::remove_file(&program).unwrap();
    assert!(fire().status.success());
}
