//! Standing in for a host: firing its hooks, and speaking MCP.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Home, Transcript, string};

impl Home {
    /// What Claude Code sends for a session in `/gone/ferry`, whose transcript is at [`transcript`].
    pub(crate) fn payload(&self, session: &str, fields: Value) -> Value {
        let mut payload = json!({
            "session_id": session,
            "transcript_path": self.path(&transcript(session)),
            "cwd": "/gone/ferry",
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    #[track_caller]
    pub(crate) fn hook(&self, event: &str, session: &str, fields: Value) -> Value {
        self.raw_hook(&["hook", event], self.payload(session, fields).to_string().as_bytes())
    }

    /// Checks what must hold of every hook.
    #[track_caller]
    pub(crate) fn raw_hook(&self, args: &[&str], input: &[u8]) -> Value {
        let output = self.run_with_input(args, input);
        assert_eq!((output.code, output.stderr.as_str()), (0, ""), "{args:?}\n{output}");
        let reply = output.json();
        assert!(reply.is_object() && context(&reply).encode_utf16().count() < 10_000, "{reply}");
        reply
    }

    /// The context that a prompt is given.
    #[track_caller]
    pub(crate) fn prompt(&self, session: &str, prompt: &str) -> String {
        context(&self.hook("prompt", session, json!({ "prompt": prompt }))).to_owned()
    }

    /// Files a session where its hooks would look for it.
    #[track_caller]
    pub(crate) fn mine_session(&self, session: &str, said: &Transcript) {
        self.mine(&transcript(session), said.text());
    }

    /// Waits until the worker has taken every errand and left.
    pub(crate) fn settle(&self) {
        let is_busy = |path: &std::path::PathBuf| match path.extension() {
            _ if !path.parent().unwrap().ends_with("hooks") => false,
            Some(extension) if extension == "lock" => {
                File::open(path).unwrap().try_lock_shared().is_err()
            }
            _ => fs::read_to_string(path).is_ok_and(|memo| memo.contains("\"is_wanted\":true")),
        };
        let files = || {
            walkdir::WalkDir::new(self.path(""))
                .into_iter()
                .flatten()
                .map(walkdir::DirEntry::into_path)
        };
        // The lock is looked at last, and only once the errands are gone, or a starting worker would find it taken.
        let is_lock = |path: &std::path::PathBuf| path.ends_with("worker.lock");
        for _ in 0..3000 {
            if !files().filter(|path| !is_lock(path)).any(|path| is_busy(&path))
                && !files().filter(is_lock).any(|path| is_busy(&path))
            {
                return;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        panic!("the worker never left");
    }

    /// The faults that `status` gives, as `hook trouble`, less those that are resolved.
    pub(crate) fn faults(&self) -> Vec<String> {
        let status = self.json(&["status"]);
        let faults = status["capture"]["faults"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|fault| fault["is_resolved"] == false);
        super::sorted(
            faults
                .map(|fault| format!("{} {}", string(&fault["hook"]), string(&fault["trouble"])))
                .collect(),
        )
    }

    /// A server in the project `/gone/ferry`, after the handshake.
    pub(crate) fn mcp(&self, flags: &[&str]) -> Mcp {
        let mut server = self.bare_mcp(flags);
        let client = json!({ "name": "claude-code", "version": "1" });
        let opening =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        server.opening = server.request("initialize", opening)["result"].take();
        server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        server
    }

    pub(crate) fn bare_mcp(&self, flags: &[&str]) -> Mcp {
        let mut command = self.command(&[&["mcp"], flags].concat());
        if !command.get_envs().any(|(name, _)| name == "CLAUDE_PROJECT_DIR") {
            command.env("CLAUDE_PROJECT_DIR", "/gone/ferry");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Mcp { replies: BufReader::new(child.stdout.take().unwrap()), child, opening: Value::Null }
    }
}

pub(crate) fn transcript(session: &str) -> String {
    format!("home/.claude/projects/-gone-ferry/{session}.jsonl")
}

pub(crate) fn context(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
}

/// The first id in brackets.
#[track_caller]
pub(crate) fn cited(text: &str) -> &str {
    &text.split_once('[').unwrap().1[..10]
}

pub(crate) struct Mcp {
    child: Child,
    replies: BufReader<ChildStdout>,
    pub(crate) opening: Value,
}

impl Mcp {
    pub(crate) fn send(&mut self, message: &impl std::fmt::Display) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    #[track_caller]
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let mut replies = (&mut self.replies)
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.find(|reply| reply["id"] == 1).unwrap()
    }

    #[cfg(unix)]
    pub(crate) fn terminate(mut self) {
        let process = rustix::process::Pid::from_child(&self.child);
        rustix::process::kill_process(process, rustix::process::Signal::TERM).unwrap();
        // Waiting would close it.
        let _input = self.child.stdin.take();
        assert!(self.child.wait().unwrap().success());
    }

    pub(crate) fn next_line(&mut self) -> Value {
        serde_json::from_str(&(&mut self.replies).lines().next().unwrap().unwrap()).unwrap()
    }

    #[track_caller]
    fn outcome(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let reply = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_eq!(reply["result"]["isError"], is_error, "{reply}");
        string(&reply["result"]["content"][0]["text"]).to_owned()
    }

    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.outcome(tool, arguments, false)
    }

    #[track_caller]
    pub(crate) fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        self.outcome(tool, arguments, true)
    }
}

/// Every server must exit, and with 0, when its input closes.
impl Drop for Mcp {
    fn drop(&mut self) {
        let status = self.child.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "{status}");
    }
}
