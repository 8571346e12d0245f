//! The shapes of tokens and passwords, each beside a made-up example.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Captures, Regex};

use super::looks::{is_mixed, is_placeholder, is_random};

/// Before a token: no letter or digit, unless it ends an escape such as `\n` or `%20`.
const EDGE: &str = r"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})";

struct Pattern {
    /// One of these is in any match, in some case. Most texts have none, and cost no compiling.
    cues: &'static [&'static str],
    /// Its last group that matches is the secret.
    shape: &'static str,
    is_secret: fn(&str) -> bool,
    /// The text before a secret, and the secret. They are apart so that no scanner takes it for real.
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests run them"))]
    example: [&'static str; 3],
}

const fn token(
    cues: &'static [&'static str],
    shape: &'static str,
    [before, secret]: [&'static str; 2],
) -> Pattern {
    Pattern { cues, shape, is_secret: is_random, example: [before, secret, ""] }
}

const LONG: &str = "Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7";

const COUNT: usize = 26;

static PATTERNS: [Pattern; COUNT] = [
    token(
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        r"gh[pousr]_([A-Za-z0-9]{20,})",
        ["ghp_", LONG],
    ),
    token(&["github_pat_"], r"github_pat_(\w{20,})", ["github_pat_", LONG]),
    token(&["glpat-", "gldt-", "glrt-"], r"gl(?:pat|dt|rt)-([\w-]{20,})", ["glpat-", LONG]),
    // OpenAI, Anthropic and many after them.
    token(
        &["sk-"],
        r"sk-((?:[a-z0-9]+-){0,3}\w{12}[\w-]{4,}|ant-[\w-]{20,}|proj-[\w-]{20,})",
        ["sk-", "ant-api03-Zq7Zq7Zq7Zq7Zq7Zq7Zq7-Zq7"],
    ),
    token(
        &["k_live_", "k_test_", "whsec_"],
        r"(?:[sr]k_(?:live|test)|whsec)_([A-Za-z0-9]{16,})",
        ["sk_live_", LONG],
    ),
    token(
        &["xox", "xapp-"],
        r"(?:xox[a-eoprs]|xapp)-([\w-]{10,})",
        ["xoxb-", "1234-5678-Zq7Zq7Zq7"],
    ),
    token(
        &["hooks.slack.com"],
        r"hooks\.slack\.com/services/([\w/]{20,})",
        ["https://hooks.slack.com/services/", "T01/B02/Zq7Zq7Zq7Zq7Zq7"],
    ),
    token(
        &["/api/webhooks/"],
        r"api/webhooks/[0-9]+/([\w-]{30,})",
        ["https://discord.com/api/webhooks/12/", LONG],
    ),
    token(&["akia", "asia"], r"A[KS]IA([A-Z0-9]{16})\b", ["AKIA", "ZQ7ZQ7ZQ7ZQ7ZQ7Z"]),
    token(&["aiza", "ya29.", "gocspx-"], r"(?:AIza|ya29\.|GOCSPX-)([\w-]{24,})", ["AIza", LONG]),
    token(
        &["npm_", "hf_", "gsk_", "xai-", "r8_"],
        r"(?:npm_|hf_|gsk_|xai-|r8_)([A-Za-z0-9]{30,})",
        ["npm_", LONG],
    ),
    token(&["pypi-ag"], r"pypi-(Ag[\w-]{30,})", ["pypi-", "AgZq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7"]),
    token(
        &["dop_v1_", "shpat_", "lin_api_", "dckr_pat_", "sbp_"],
        r"(?:dop_v1|shpat|lin_api|dckr_pat|sbp)_([\w-]{24,})",
        ["dop_v1_", LONG],
    ),
    token(
        &["sg."],
        r"SG\.([\w-]{16,}\.[\w-]{16,})",
        ["SG.", "Zq7Zq7Zq7Zq7Zq7Zq7.Zq7Zq7Zq7Zq7Zq7Zq7"],
    ),
    token(
        &["age-secret-key-"],
        r"AGE-SECRET-KEY-([A-Z0-9]{30,})",
        ["AGE-SECRET-KEY-", "1ZQ7ZQ7ZQ7ZQ7ZQ7ZQ7ZQ7ZQ7ZQ7ZQ7ZQ7"],
    ),
    // A JSON Web Token.
    token(
        &["eyj"],
        r"eyJ([\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
        ["eyJ", "hbGciOiJ9x1.eyJzdWIiOiJ4In0.Zq7Zq7Zq7Zq7"],
    ),
    token(&["bearer "], r"(?i:bearer) +([\w.~+/=-]{16,})", ["Authorization: Bearer ", LONG]),
    token(
        &["authorization"],
        r#"(?i:authorization[\\"']*: *[\\"']*(?:basic|token)) +([\w+/=-]{8,})"#,
        ["Authorization: Basic ", "WnE3OlpxNw=="],
    ),
    token(&["accountkey=", "sig="], r"(?:AccountKey|sig)=([\w+/=%]{30,})", ["AccountKey=", LONG]),
    Pattern {
        cues: &["@"],
        shape: r#"[\w+]*://[^\s:/@"'\\]*:(?:([^\s/"'\\]+)|([^\s@?"'\\]+))@[\w\[]"#,
        is_secret: |secret| !is_placeholder(secret) && !is_port_and_path(secret),
        example: ["postgres://ferry:", "hün@ter", "@db/ferry"],
    },
    Pattern {
        cues: &["curl "],
        shape: r#"curl [^\n|;]*?(?:-u|--user) *['\\"]*[^\s:"'\\]+:([^\s"'`\\]{4,})"#,
        is_secret: |secret| !is_placeholder(secret),
        example: ["curl -s -u admin:", "opensesame", " localhost"],
    },
    Pattern {
        cues: &["mysql", "mariadb"],
        shape: r#"(?:mysql|mariadb)[a-z-]*(?: +(?:-[\w=.-]+|[\w.-]+))*? +-p['\\"]*([^\s"'`\\]{4,})"#,
        is_secret: |secret| !is_placeholder(secret),
        example: ["mysql -u root -p", "opensesame", " ferry"],
    },
    Pattern {
        cues: &["password '", "identified by"],
        shape: r#"(?:PASSWORD|(?i:(?:with|encrypted|login) password|identified by)) +'([^\s'"\\]{4,})'"#,
        is_secret: |secret| !is_placeholder(secret),
        example: ["CREATE USER ferry WITH PASSWORD '", "opensesame", "';"],
    },
    Pattern {
        cues: &["--passw", "--token", "--api-key", "--secret"],
        shape: r#"--(?:password|token|api-key|secret) +['\\"]*([^\s"'`\\-][^\s"'`\\]{5,})"#,
        is_secret: |secret| is_mixed(secret) && !is_placeholder(secret),
        example: ["login --password ", "sesame42", ""],
    },
    Pattern {
        cues: &["password is", "passphrase is"],
        shape: r#"(?i:pass(?:word|phrase) is):? +['`\\"]*([^\s"'`\\,;]{5,}[^\s"'`\\,;.])"#,
        is_secret: is_mixed,
        example: ["The password is ", "sesame42", "."],
    },
    Pattern {
        cues: &["token is", "key is", "secret is"],
        shape: r#"(?i:(?:token|api key|secret) is):? +['`\\"]*([^\s"'`\\,;]{15,}[^\s"'`\\,;.])"#,
        is_secret: is_mixed,
        example: ["My API key is ", LONG, "."],
    },
];

/// As between `:` and `@` in `https://example.org:8443/a@b`.
fn is_port_and_path(text: &str) -> bool {
    text.split_once('/').is_some_and(|(port, _)| {
        port.bytes().all(|byte| byte.is_ascii_digit()) || text.ends_with('/') || !is_mixed(text)
    })
}

/// All cues, and the pattern of each.
static CUES: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let cues = PATTERNS
        .iter()
        .enumerate()
        .flat_map(|(at, pattern)| pattern.cues.iter().map(move |cue| (cue, at)));
    let (cues, patterns): (Vec<&str>, _) = cues.unzip();
    (
        AhoCorasick::builder().ascii_case_insensitive(true).build(cues).expect("they are few"),
        patterns,
    )
});

static SHAPES: [OnceLock<Regex>; COUNT] = [const { OnceLock::new() }; COUNT];

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let (cues, patterns) = &*CUES;
    let mut is_cued = [false; COUNT];
    cues.find_overlapping_iter(text).for_each(|cue| is_cued[patterns[cue.pattern()]] = true);
    let mut secrets = Vec::new();
    for ((pattern, shape), _) in
        PATTERNS.iter().zip(&SHAPES).zip(is_cued).filter(|(_, is_cued)| *is_cued)
    {
        let shape = shape.get_or_init(|| {
            Regex::new(&format!("(?-u){EDGE}{}", pattern.shape)).expect("it is valid")
        });
        let secret = |groups: Captures| {
            let range = groups.iter().flatten().last()?.range();
            (pattern.is_secret)(text.get(range.clone())?).then_some(range)
        };
        secrets.extend(shape.captures_iter(text.as_bytes()).filter_map(secret));
    }
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::mask;

    #[test]
    fn each_example_is_masked_bare_in_prose_and_in_json() {
        for Pattern { example: [before, secret, after], .. } in &PATTERNS {
            let [plain, hidden] = [secret, &*"*".repeat(secret.len())]
                .map(|middle| format!("{before}{middle}{after}"));
            assert_eq!(mask(&plain), hidden);
            assert_eq!(mask(&format!("So (é) {plain} fails.")), format!("So (é) {hidden} fails."));
            let [plain, hidden] = [plain, hidden]
                .map(|text| serde_json::json!({ "command": format!("cd\n{text}") }).to_string());
            assert_eq!(mask(&plain), hidden);
        }
    }
}
