//! The shapes of tokens and passwords, each beside a made-up example.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Captures, Regex};

/// Before a token: no letter or digit, unless it ends an escape such as `\n`.
const EDGE: &str = r"(?:^|[^A-Za-z0-9]|\\[nrt])";

struct Pattern {
    /// One of these is in any match, in some case. Most texts have none, and cost no compiling.
    cues: &'static [&'static str],
    /// Its last group that matches is the secret.
    shape: &'static str,
    is_secret: fn(&Found) -> bool,
    /// The text before a secret, and the secret. They are apart so that no scanner takes it for real.
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests run them"))]
    example: [&'static str; 3],
}

const fn token(
    cues: &'static [&'static str],
    shape: &'static str,
    [before, secret]: [&'static str; 2],
) -> Pattern {
    Pattern {
        cues,
        shape,
        is_secret: |found| is_random(found.secret),
        example: [before, secret, ""],
    }
}

const LONG: &str = "Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7";

/// What a secret is called where it is assigned, and the assignment.
macro_rules! assigned {
    ($value:literal) => {
        concat!(
            r"(?i)(?<name>[\w.-]*?(?:pass(?:word|wd|phrase)|_pass|_pwd|secret|token|(?:api|access|private|secret|auth|license|encryption|signing)[_-]?key(?:_base)?))",
            r#"(?:\\*["'])?\]?(?<sign>[ \t]*(?::=|=>|=|:)[ \t]*)"#,
            $value
        )
    };
}

const NAMES: &[&str] = &[
    "passw",
    "passphrase",
    "_pass",
    "_pwd",
    "secret",
    "token",
    "apikey",
    "_key",
    "-key",
    "accesskey",
    "privatekey",
    "authkey",
];

static PATTERNS: [Pattern; 24] = [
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
        shape: r#"[\w+]*://[^\s:/@"'\\]*:([^\s/"'\\]+)@[\w\[]"#,
        is_secret: |found| !is_placeholder(found.secret),
        example: ["postgres://ferry:", "hün@ter", "@db/ferry"],
    },
    Pattern {
        cues: NAMES,
        shape: assigned!(r#"(?:"((?:[^"\\\n]|\\\\)+)"|\\+"([^"\\\n]+)\\+"|'([^'"\\\n]+)')"#),
        is_secret: is_quoted_secret,
        example: [r#"{"db_password": ""#, "open sesame 7", r#""}"#],
    },
    Pattern {
        cues: NAMES,
        shape: assigned!(r#"([^\s"'`\\,;&=>][^\s"'`\\,;&]*)"#),
        is_secret: is_bare_secret,
        example: ["export DB_PASSWORD=", "opensesame", " && run"],
    },
    Pattern {
        cues: &["--passw", "--token", "--api-key", "--secret"],
        shape: r#"--(?:password|token|api-key|secret) +['\\"]*([^\s"'`\\-][^\s"'`\\]{5,})"#,
        is_secret: |found| is_mixed(found.secret) && !is_placeholder(found.secret),
        example: ["login --password ", "sesame42", ""],
    },
    Pattern {
        cues: &["password is", "passphrase is", "token is", "key is", "secret is"],
        shape: r#"(?i:(?<name>password|passphrase|token|api key|secret) is):? +['`\\"]*([^\s"'`\\,;]{5,}[^\s"'`\\,;.])"#,
        is_secret: |found| {
            is_mixed(found.secret) && (found.is_password() || found.secret.len() >= 16)
        },
        example: ["The password is ", "sesame42", "."],
    },
];

/// A match.
struct Found<'a> {
    secret: &'a str,
    /// For an assignment.
    name: &'a str,
    sign: &'a str,
    after: &'a str,
}

impl Found<'_> {
    fn is_password(&self) -> bool {
        let name = self.name.to_ascii_lowercase();
        name.contains("pass") || name.ends_with("pwd")
    }

    /// As in a shell line or an `.env` file.
    fn is_variable(&self) -> bool {
        self.sign == "=" && !self.name.contains(char::is_lowercase)
    }

    /// As in `password=password` and "Enter your password".
    fn repeats_its_name(&self) -> bool {
        let secret = self.secret.to_ascii_lowercase();
        !secret.contains(char::is_numeric)
            && ["password", "secret", "token", "key"].iter().any(|name| secret.ends_with(name))
    }
}

/// It has both letters and digits.
fn is_mixed(text: &str) -> bool {
    text.contains(char::is_numeric) && text.contains(char::is_alphabetic)
}

/// No phrase in lower case, and no row of one letter.
fn is_random(text: &str) -> bool {
    !text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        || !text.contains('-') && text.len() >= 20 && !is_placeholder(text)
}

fn is_placeholder(text: &str) -> bool {
    const WORDS: &[&str] = &[
        "null",
        "none",
        "true",
        "false",
        "string",
        "required",
        "optional",
        "undefined",
        "redacted",
        "password",
        "pass",
    ];
    let is_reference = text.starts_with(['<', '{', '[', '(', '*', '…'])
        || text.starts_with("...")
        || text.starts_with("%s");
    let is_variable = text.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
    });
    is_reference
        || is_variable
        || text.bytes().all(|byte| Some(byte) == text.bytes().next())
        || WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn is_quoted_secret(found: &Found) -> bool {
    let Found { secret, .. } = found;
    let is_phrase = secret.contains(' ');
    let is_plausible = match found.is_password() {
        true => {
            secret.len() >= 4
                && (!is_phrase
                    || !secret.starts_with(|c: char| c.is_uppercase() || c == ' ')
                    || found.is_variable())
        }
        false => {
            !is_phrase
                && secret.len() >= 8
                && (is_mixed(secret) || secret.len() >= 16 || found.is_variable())
        }
    };
    is_plausible && !is_placeholder(secret) && !found.repeats_its_name()
}

/// Without quotes it is as often code or prose.
fn is_bare_secret(found: &Found) -> bool {
    let Found { secret, sign, after, .. } = found;
    let is_name =
        |part: &str| part.starts_with(char::is_alphabetic) && !part.contains(char::is_numeric);
    let is_code = secret.contains(['(', '[', '<'])
        || secret.contains("::")
        || (secret.contains('.') && secret.split('.').any(is_name) && !is_mixed(secret));
    let ends_its_line =
        after.is_empty() || after.starts_with(['\n', '\r']) || after.starts_with("\\n");
    let is_plausible = match (found.is_variable(), found.is_password()) {
        (true, true) => secret.len() >= 4,
        (true, false) => secret.len() >= 8,
        (false, true) => {
            secret.len() >= 6
                && (is_mixed(secret)
                    || (!is_code
                        && (*sign == "=" || (*sign == ": " && ends_its_line && secret.len() >= 8))
                        && !secret.contains(['_', ')'])))
        }
        (false, false) => secret.len() >= 12 && is_mixed(secret),
    };
    is_plausible
        && (!is_code || found.is_variable())
        && !is_placeholder(secret)
        && !found.repeats_its_name()
        && !secret.starts_with('/')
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

static SHAPES: [OnceLock<Regex>; 24] = [const { OnceLock::new() }; 24];

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let (cues, patterns) = &*CUES;
    let mut is_cued = [false; 24];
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
            let group = |name| {
                groups.name(name).and_then(|group| text.get(group.range())).unwrap_or_default()
            };
            let found = Found {
                secret: text.get(range.clone())?,
                name: group("name"),
                sign: group("sign"),
                after: text.get(range.end..)?,
            };
            (pattern.is_secret)(&found).then_some(range)
        };
        secrets.extend(shape.captures_iter(text.as_bytes()).filter_map(secret));
    }
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::privacy::mask;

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

    #[test]
    fn an_assignment_is_masked_in_any_common_syntax() {
        for text in [
            "password: opensesame\n",
            "host=db password=opensesame user=ferry",
            "db_password = 'opensesame'",
            "ENV['API_KEY'] = \"opensesame42\"",
            "https://example.org/?access_token=opensesame4242&page=2",
            "aws_secret_access_key = opensesame/42+Zq7Zq7Zq7",
            "X-Api-Key: opensesame4242",
            "PGPASSWORD=opensesame psql",
            "redis://:opensesame@cache:6379",
            "{ clientSecret: 'opensesame42' }",
        ] {
            assert!(!mask(text).contains("sesame"), "{text}");
        }
    }
}
