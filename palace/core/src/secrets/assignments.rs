//! Values that are given to a password, a token or a key, in any common syntax.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::looks::{is_mixed, is_placeholder};

/// How far a name and a value are followed, which keeps the work linear on any text.
const LONGEST_NAME: usize = 80;
const LONGEST_VALUE: usize = 4096;

/// Words that may follow what a secret is called, as in `API_KEY_PROD`.
const QUALIFIERS: &[&str] =
    &["prod", "production", "dev", "staging", "test", "live", "old", "new", "base", "value"];

/// Keys that open something, unlike those of a map or a cache.
const KEYS: &[&str] =
    &["api", "access", "private", "secret", "auth", "license", "encryption", "signing", "master"];

/// Passes that are runs, as in `first_pass`.
const RUNS: &[&str] =
    &["first", "second", "third", "last", "final", "next", "one", "single", "render", "should"];

static CUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let cues = ["pass", "pwd", "secret", "token", "key"];
    AhoCorasick::builder().ascii_case_insensitive(true).build(cues).expect("they are few")
});

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let (mut secrets, mut read) = (Vec::new(), 0);
    for cue in CUES.find_iter(text) {
        if cue.start() < read {
            continue;
        }
        let name = name_around(text, cue.start());
        read = name.end;
        if let Some(assignment) = Assignment::at(text, name).filter(Assignment::is_secret) {
            read = assignment.range.end;
            secrets.push(assignment.range);
        }
    }
    secrets
}

fn name_around(text: &str, at: usize) -> Range<usize> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let start = at - text[..at].bytes().rev().take(LONGEST_NAME).take_while(is_in_name).count();
    let end = at + text[at..].bytes().take(LONGEST_NAME).take_while(is_in_name).count();
    let is_escape = text[..start].ends_with('\\') && text[start..at].starts_with(['n', 'r', 't']);
    start + usize::from(is_escape)..end
}

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Password,
    Token,
    /// A `pass`, which is as often a verdict.
    Pass,
    /// A key to who knows what.
    Key,
}

impl Kind {
    fn of(name: &str, before: &str) -> Option<Self> {
        let mut words = words(name);
        while words.last().is_some_and(|word| QUALIFIERS.contains(&word.as_str())) {
            words.pop();
        }
        let last = words.pop()?;
        let earlier = words.pop().or_else(|| {
            let phrase = before.strip_suffix(' ').filter(|_| last == "key")?;
            Some(phrase[name_around(phrase, phrase.len())].to_ascii_lowercase())
        });
        let ends_in = |word: &str, endings: &[&str]| endings.iter().any(|end| word.ends_with(end));
        match (earlier.as_deref(), last.as_str()) {
            (_, last) if ends_in(last, &["password", "passwd", "passphrase"]) => {
                Some(Self::Password)
            }
            (_, last) if ends_in(last, &["secret", "token"]) => Some(Self::Token),
            (Some(earlier), "pass") if !RUNS.contains(&earlier) => Some(Self::Password),
            (_, "pwd") => Some(Self::Password),
            (None, "pass") => Some(Self::Pass),
            (Some("public" | "pub" | "publishable"), "key") => None,
            (Some(earlier), "key") => {
                Some(if KEYS.contains(&earlier) { Self::Token } else { Self::Key })
            }
            (_, last) => ends_in(last.strip_suffix("key")?, KEYS).then_some(Self::Token),
        }
    }
}

/// The words of `dbPassword2` or `DB_PASSWORD`, in lower case and without digits.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (at, c) in name.char_indices() {
        if c.is_ascii_uppercase() && name[..at].ends_with(|c: char| c.is_ascii_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

struct Assignment<'a> {
    kind: Kind,
    /// As in a shell line or an `.env` file.
    is_variable: bool,
    /// With the spaces around it.
    sign: &'a str,
    is_quoted: bool,
    value: &'a str,
    range: Range<usize>,
    after: &'a str,
}

impl<'a> Assignment<'a> {
    fn at(text: &'a str, name: Range<usize>) -> Option<Self> {
        let (before, rest, name) = (&text[..name.start], &text[name.end..], &text[name]);
        let is_element = before.ends_with('<') && rest.starts_with('>');
        let is_default = before.ends_with("${") && rest.starts_with(":-");
        let (sign, tail) = match () {
            () if is_element => rest.split_at(1),
            () if is_default => rest.split_at(2),
            () => after_sign(rest)?,
        };
        let kind = Kind::of(name, before)?;
        let is_variable = (sign == "=" || is_default) && !name.contains(char::is_lowercase);
        let tail = tail.strip_prefix('`').unwrap_or(tail);
        let near = &tail[..tail.floor_char_boundary(LONGEST_VALUE)];

        let is_quoted = is_element || near.trim_start_matches('\\').starts_with(['"', '\'']);
        let within = match () {
            () if is_element => {
                0..near.find(['<', '"', '\\', '\n']).filter(|end| near[*end..].starts_with("</"))?
            }
            () if is_quoted => quoted(near)?,
            // Whatever JSON leaves unquoted is no text.
            () if rest.starts_with('"') && sign.contains(':') => return None,
            () if is_default => 0..near[..bare(near, true)].find('}')?,
            () => 0..bare(near, is_variable),
        };
        let start = text.len() - tail.len();
        let range = start + within.start..start + within.end;
        let (value, after) = (&text[range.clone()], &text[range.end..]);
        Some(Self { kind, is_variable, sign, is_quoted, value, range, after })
    }

    fn is_secret(&self) -> bool {
        let Self { value, is_variable, .. } = *self;
        let is_plausible = match self.kind {
            Kind::Key => {
                is_variable
                    && value.len() >= 20
                    && is_mixed(value)
                    && !value.contains([' ', '.', ':'])
            }
            Kind::Pass if !is_variable => {
                self.is_quoted && value.len() >= 6 && is_mixed(value) && !value.contains(' ')
            }
            kind if self.is_quoted => self.is_quoted_secret(kind != Kind::Token),
            kind => self.is_bare_secret(kind != Kind::Token),
        };
        // A real one may begin with any sign, and only a placeholder closes its bracket.
        let is_odd = self.is_quoted
            && is_mixed(value)
            && value.starts_with(['*', '(', '['])
            && !value.starts_with("**")
            && !value.ends_with([')', ']']);
        is_plausible
            && (is_odd || !is_placeholder(value))
            && !self.is_path()
            && !self.repeats_its_name()
    }

    fn is_quoted_secret(&self, is_password: bool) -> bool {
        let Self { value, is_variable, .. } = *self;
        let is_phrase = value.contains(' ');
        if is_password {
            value.len() >= 4
                && (!is_phrase || !value.starts_with(char::is_uppercase) || is_variable)
        } else {
            !is_phrase && value.len() >= 8 && (is_mixed(value) || value.len() >= 16 || is_variable)
        }
    }

    /// Without quotes it is as often code or prose.
    fn is_bare_secret(&self, is_password: bool) -> bool {
        let Self { value, sign, after, is_variable, .. } = *self;
        let is_name = |part: &str| part.starts_with(char::is_alphabetic);
        let is_code = value.contains(['(', '[', '<'])
            || value.contains("::")
            || (value.contains('.') && value.split('.').any(is_name) && !is_mixed(value));
        let ends_its_line =
            after.is_empty() || after.starts_with(['\n', '\r']) || after.starts_with("\\n");
        let is_setting = sign == "=" || (sign == ": " && ends_its_line && value.len() >= 8);
        match (is_variable, is_password) {
            (true, true) => value.len() >= 4,
            (true, false) => value.len() >= 8,
            _ if is_code => false,
            (false, true) => {
                value.len() >= 6 && (is_mixed(value) || (is_setting && !value.contains(['_', ')'])))
            }
            (false, false) => value.len() >= 12 && is_mixed(value),
        }
    }

    /// A key in Base64 may begin with a slash too.
    fn is_path(&self) -> bool {
        let Self { value, .. } = *self;
        let is_base64 = value.len() >= 30
            && value.contains(char::is_uppercase)
            && is_mixed(value)
            && !value.contains(['.', '_', '-']);
        value.starts_with('/')
            && !is_base64
            && (!self.is_quoted || self.kind == Kind::Key || value[1..].contains('/'))
    }

    /// As in `password=password` and "Enter your password".
    fn repeats_its_name(&self) -> bool {
        let value = self.value.to_ascii_lowercase();
        (!value.contains(char::is_numeric) || value.contains('.'))
            && ["password", "secret", "token", "key"].iter().any(|name| value.ends_with(name))
    }
}

/// The sign after a name, and what follows it. Quotes, Markdown and a type may stand in between.
fn after_sign(rest: &str) -> Option<(&str, &str)> {
    const SPACE: [char; 2] = [' ', '\t'];
    let rest = rest.trim_start_matches(['\\', '"', '\'', '`', ']', '*']);
    let from_sign = rest.trim_start_matches(SPACE);
    let tail = [":=", "=>", "=", ":"].iter().find_map(|sign| from_sign.strip_prefix(sign))?;
    if tail.starts_with(['=', ':', '>']) {
        return None;
    }
    let tail = tail.strip_prefix("** ").unwrap_or(tail).trim_start_matches(SPACE);
    let is_in_type = |byte: &u8| byte.is_ascii_alphanumeric() || b"&'_<>[]| ".contains(byte);
    let declared = tail[tail.bytes().take(32).take_while(is_in_type).count()..]
        .strip_prefix("= ")
        .filter(|value| from_sign.starts_with(": ") && value.starts_with(['\\', '"', '\'']));
    Some((&rest[..rest.len() - tail.len()], declared.unwrap_or(tail)))
}

/// What is between the quotes that `text` opens with, which may be escaped, as within JSON. It never
/// runs past the end of a JSON string, or splits an escape.
fn quoted(text: &str) -> Option<Range<usize>> {
    let depth = text.bytes().take_while(|byte| *byte == b'\\').count();
    let (quote, start) = (text.as_bytes()[depth], depth + 1);
    // That quote closed a string.
    if text[start..].starts_with([',', ':', ']', '}', ')', ' ']) {
        return None;
    }
    let mut slashes = 0;
    for (at, byte) in text.bytes().enumerate().skip(start) {
        let is_nested = depth > 0 || quote != b'"';
        match byte {
            b'\'' if quote == byte => return Some(start..at),
            b'"' if quote == byte && slashes % (2 * depth + 2) == depth => {
                return Some(start..at - depth).filter(|_| depth % 2 == 1 || depth == 0);
            }
            b'"' if slashes % 2 == 0 => return None,
            b'n' if slashes % 2 == 1 && is_nested => return None,
            b'\n' => return None,
            _ => {}
        }
        slashes = if byte == b'\\' { slashes + 1 } else { 0 };
    }
    None
}

/// Where a value without quotes ends. A variable's may hold the signs that part other values.
fn bare(text: &str, is_variable: bool) -> usize {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '\\');
    let parts = text.split_inclusive(|c| is_gap(c) || matches!(c, ',' | ';' | '&'));
    let mut end = 0;
    for part in parts {
        if end > 0 && part.contains('=') {
            break;
        }
        end += part.len();
        if !is_variable || part.ends_with(is_gap) {
            break;
        }
    }
    text[..end].trim_end_matches(|c| is_gap(c) || matches!(c, ',' | ';' | '&')).len()
}

#[cfg(test)]
mod tests {
    use crate::secrets::mask;

    #[test]
    fn just_the_value_is_masked_in_any_common_syntax_and_within_json() {
        for (shape, secret) in [
            ("password: §\n", "opensesame"),
            ("host=db password=§ user=ferry", "opensesame"),
            ("db_password = '§'", "opensesame"),
            (r#"{"db_password": "§"}"#, "open sesame 7"),
            (r#"password = "§""#, "*open(sesame7"),
            (r#"ENV['API_KEY'] = "§""#, "opensesame42"),
            ("https://example.org/?access_token=§&page=2", "opensesame4242"),
            ("aws_secret_access_key = §", "/opensesame/42+Zq7Zq7Zq7Zq7Zq7Zq7"),
            ("X-Api-Key: §", "opensesame4242"),
            ("API key: §", "opensesame4242"),
            ("PGPASSWORD=§ psql", "opensesame"),
            ("export DB_PASSWORD=§&& run", "open&ses,a;me"),
            ("PASSWORD=§;USER=ferry", "opensesame"),
            ("PASS=§", "opensesame"),
            ("Uid=ferry;Pwd=§;", "opensesame"),
            ("auth: { pass: '§' }", "sesame42"),
            ("{ clientSecret: '§' }", "opensesame42"),
            ("licenseKey: '§'", "opensesame42"),
            ("API_KEY_PROD=§", "opensesame42"),
            ("TOKEN2=§", "opensesame42"),
            ("OPENAI_KEY=§", "opensesame42opensesame42"),
            (r#"const TOKEN: &str = "§";"#, "opensesame42"),
            ("**Password:** §", "sesame42"),
            ("Password: `§`", "sesame42"),
            ("<password>§</password>", "opensesame"),
            ("${DB_PASSWORD:-§}", "opensesame"),
        ] {
            let [plain, hidden] =
                [secret, &"*".repeat(secret.len())].map(|value| shape.replace('§', value));
            assert_eq!(mask(&plain), hidden);
            let [plain, hidden] =
                [plain, hidden].map(|text| serde_json::json!([format!("cd\n{text}")]).to_string());
            assert_eq!(mask(&plain), hidden);
        }
    }

    #[test]
    fn a_quote_within_a_password_does_not_end_it() {
        assert_eq!(mask(r#"{"password": "ab\"cd"}"#), r#"{"password": "******"}"#);
    }

    #[test]
    fn names_that_only_sound_like_secrets_are_untouched() {
        for text in [
            "--- PASS: TestFares2 (0.01s)",
            "first_pass = result2024",
            "dot2_token: node.dot2_token,",
            "bypass=always cache_key=fares2024fares2024fares PUBLIC_KEY=Zq7Zq7Zq7Zq7Zq7Zq7Zq7",
            "if password == other42 { Token::Number42Literal }",
            r#"["password=",1234,"x"] {"password": 12345678}"#,
            r#"url + "&password=" + encode(it) + "&x""#,
            "SSH_KEY=/home/ferry/.ssh/id_ed25519",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
