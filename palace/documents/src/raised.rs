//! Plain text cannot raise a number, and 10⁶ must not become 106.

/// What to write before raised text. Letters, as of `3rd`, need nothing.
pub(crate) fn sign_for(text: &str) -> &'static str {
    let unsigned = text.trim_start_matches(['-', '−', '–', '+']);
    if unsigned.starts_with(|c: char| c.is_ascii_digit()) { "^" } else { "" }
}
