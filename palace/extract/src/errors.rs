//! Reading a command's output: whether it tells of success or failure, and which lines are the error.

use loci_core::{brief, id};

use crate::pattern;

const MOST_ERROR_LINES: usize = 20;
const LONGEST_ERROR: usize = 200;

/// For a command whose status is hidden.
pub(crate) fn shows_failure(output: &str) -> bool {
    pattern!(
        r"(?m)^\s*(?:--- )?FAIL(?:ED)?\b|^(?:error|Error|ERROR|fatal|panic)(?:\[\w+\])?[: ]|\bERROR task failed|\b[1-9][0-9]* (?:failed|failing|failures?|errors?|issues?:)|^Traceback |^npm (?:ERR!|error)|ERR_PNPM|\*\*\* \[|BUILD FAIL|command not found|^(?:Exit [Cc]ode:?|Process exited with code) [1-9]|^\w+Error: |^\S+\.\w+:[0-9]+:[0-9]+: "
    )
    .is_match(output)
}

pub(crate) fn shows_success(output: &str) -> bool {
    pattern!(
        r"(?m)^ok\s|^(?:PASS|OK)\b|test result: ok|\b[1-9][0-9]* (?:passed|passing)|\b0 (?:issues|failures)|All checks passed|BUILD SUCCESS|Build (?:complete|succeeded)|^\s+Finished |[Bb]uilt in |Compiled successfully|^(?:added|removed) [0-9]+ package|Successfully (?:un)?installed|^Done in |^go: (?:added|upgraded|removed)|^\s+(?:Adding|Removing) \S|^ [+-] \S+=="
    )
    .is_match(output)
}

/// The lines that say what went wrong, the most telling first. Those that any failure has are left out.
pub fn error_lines(output: &str) -> Vec<String> {
    let is_bare = pattern!(
        r"(?i)^(?:exit (?:code|status)|FAIL(?:ED)?(?:\s+\S+\s+(?:[0-9.]+s|\[\w+ failed\]))?$|traceback|error: (?:could not compile|aborting due|test failed|recipe|script)|make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error) *(?:code|errno|path|command|A complete|Lifecycle|$)|ELIFECYCLE|warning|hint:|\(eval\):|\[\S+\] (?:ERROR task failed|\$ )|ok\s|(?:---|===) (?:PASS|RUN|SKIP|CONT|PAUSE)|\W*(?:\d+ \w+,? ?)+(?:in \S+)?\W*$|test result)"
    );
    let names_a_cause = pattern!(
        r"^\S+\.\w+[:(][0-9]+[:,][0-9]+\)?: |^(?:E +)?[\w.]*(?:Error|Exception)\b.*: |(?i)^(?:error|fatal|panic)\b.*: ."
    );
    let hints_at_one = pattern!(
        r"(?i)\b(?:error|err|fail(?:ed|ure)?|cannot|can't|could not|unable to|not found|no such|denied|refused|undefined|unknown|invalid|missing|panicked)\b|(?-i:\bE(?:RR)?_?[A-Z_0-9]{4,}\b)"
    );
    // A task runner puts the task's name before each line, and Gemini CLI a label before the first.
    let lines =
        output.lines().map(str::trim).filter(|line| line.len() > 12 && !is_bare.is_match(line));
    let lines: Vec<&str> = lines
        .map(|line| {
            &line[pattern!(r"^(?:Output: )?(?:\[[\w:-]+\] +)?")
                .find(line)
                .map_or(0, |it| it.end())..]
        })
        .collect();
    let causes = lines.iter().filter(|line| names_a_cause.is_match(line));
    let hints =
        lines.iter().filter(|line| !names_a_cause.is_match(line) && hints_at_one.is_match(line));
    causes.chain(hints).take(MOST_ERROR_LINES).map(|line| brief(line, LONGEST_ERROR)).collect()
}

/// The same for an error line that comes again at another place, time or address.
pub fn signature(line: &str) -> String {
    let noise = pattern!(
        r"^\S+\.\w+[:(][0-9]+[:,][0-9]+\)?: |(?:[\w.~-]*[/\\])+|\b(?:0x)?[0-9a-f]{7,}\b|\b[0-9][0-9.:]*(?:m?s)?\b"
    );
    let hash = id::checksum(&noise.replace_all(line, ""));
    hash[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_comes_first_and_the_verdict_not_at_all() {
        let output = "Exit code 1\n--- FAIL: TestFare (0.01s)\n[lint] a/fare.go:3:9: undefined: Tariff\nFAIL\tferry/a\t0.2s\n1 failed, 2 passed in 3s";
        assert_eq!(
            error_lines(output),
            ["a/fare.go:3:9: undefined: Tariff", "--- FAIL: TestFare (0.01s)"]
        );
    }

    #[test]
    fn an_error_is_known_again_elsewhere_and_told_from_another() {
        let known = signature("a/fare.go:3:9: undefined: Tariff");
        assert_eq!(known, signature("/home/b/toll.go:71:2: undefined: Tariff"));
        assert_ne!(known, signature("a/fare.go:3:9: undefined: Berth"));
        assert_ne!(
            signature("error[E0502]: cannot borrow"),
            signature("error[E0499]: cannot borrow")
        );
    }
}
