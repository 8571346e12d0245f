//! Whether a value looks like a secret.

/// It has both letters and digits.
pub(super) fn is_mixed(text: &str) -> bool {
    text.contains(char::is_numeric) && text.contains(char::is_alphabetic)
}

/// No phrase in lower case, and no row of one letter.
pub(super) fn is_random(text: &str) -> bool {
    !text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_=".contains(&byte))
        || !text.contains(['-', '_']) && text.len() >= 20 && !is_placeholder(text)
}

pub(super) fn is_placeholder(text: &str) -> bool {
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
