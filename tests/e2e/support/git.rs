//! A real repository in the folder `ferry`.

use std::process::Command;

use super::Home;

impl Home {
    pub(crate) fn with_repository(self) -> Self {
        self.write("ferry/.keep", "");
        self.git("2025-01-01", &["init", "--initial-branch=main"]);
        self.within("ferry")
    }

    /// Runs git at noon of a day, and returns what it prints.
    #[track_caller]
    pub(crate) fn git(&self, day: &str, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path("ferry"))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        git.env("GIT_CONFIG_NOSYSTEM", "1").args([
            "-c",
            "user.name=Pilot",
            "-c",
            "user.email=pilot@example.com",
        ]);
        git.envs(
            ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|it| (it, format!("{day}T12:00:00Z"))),
        );
        let output = git.args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Returns its hash.
    #[track_caller]
    pub(crate) fn commit(&self, day: &str, message: &str, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(path, text)| self.write(&format!("ferry/{path}"), text));
        self.git(day, &["add", "--all"]);
        self.git(day, &["commit", "--allow-empty", "--message", message]);
        self.git(day, &["rev-parse", "HEAD"])
    }
}
