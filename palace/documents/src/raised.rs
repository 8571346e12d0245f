//! Plain text cannot raise a number, and 10⁶ must not become 106.

/// What to write before raised text. Letters, as of `3rd`, need nothing.
pub(crate) fn sign_for(text: &str) -> &'static str {
    if text.starts_with(|c| matches!(c, '0'..='9' | '-' | '−' | '–' | '+')) { "^" } else { "" }
}

/// Office files give a text's height above its line as a share of its size, such as `33%` or `-25000`.
pub(crate) fn is_above_line(height: &str) -> bool {
    height.starts_with("super") || height.starts_with(|c| matches!(c, '1'..='9'))
}
