//! The block between two `---` that opens a Markdown file, and when a note was written.

use std::sync::LazyLock;

use loci_core::Time;
use regex::Regex;

use super::context::FileContext;
use crate::parsed::Parsed;

/// As Obsidian's templates, site generators and chat exporters name it, the likeliest first.
const DATES: &[&str] = &[
    "created",
    "create_time",
    "created_at",
    "date created",
    "date_created",
    "creation date",
    "date",
];

/// Unlike `today` or a template's `{{date}}`, a date has a year and more.
static YEAR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:19|20)\d\d.{3}|.{3}(?:19|20)\d\d").expect("it is valid"));

static LEADING_DAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^((?:19|20)\d\d)[-._ ]?([01]\d)[-._ ]?([0-3]\d)(?:\D|$)").expect("it is valid")
});

/// The block, with its rules; empty if there is none.
pub(crate) fn of(text: &str) -> &str {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((line.trim() == "---", *end))
    });
    let end = lines.next().filter(|(is_rule, _)| *is_rule).and(lines.find(|(is_rule, _)| *is_rule));
    &text[..end.map_or(0, |(_, end)| end)]
}

/// However deeply it is nested.
pub(crate) fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = of(text).lines().filter_map(|line| line.split_once(':'));
    let (_, value) = fields.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches(['"', '\'', '[', ']']))
}

/// The time that the block states.
pub(crate) fn date(text: &str, context: &FileContext, parsed: &mut Parsed) -> Option<Time> {
    let stamps = DATES.iter().filter_map(|name| field(text, name)).filter(|it| YEAR.is_match(it));
    let mut remark = |error| parsed.remarks.push(format!("the date {error}; it is not used"));
    stamps.into_iter().find_map(|stamp| context.calendar.parse(stamp).map_err(&mut remark).ok())
}

/// The day that a daily note is named after.
pub(crate) fn day_in_name(context: &FileContext) -> Option<Time> {
    let name = context.path.file_stem()?.to_str()?;
    match LEADING_DAY.captures(name).map(|day| day.extract().1) {
        Some([year, month, day]) => context.calendar.parse(&format!("{year}-{month}-{day}")).ok(),
        None if name.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).count()
            == 3 =>
        {
            context.calendar.parse(name).ok().filter(|_| YEAR.is_match(name))
        }
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_only_in_the_block() {
        assert_eq!(field("---\r\nmetadata:\r\n  Type: 'user'\r\n---\r\n", "type"), Some("user"));
        assert_eq!(field("---\n---\ntype: user\n", "type"), None);
    }
}
