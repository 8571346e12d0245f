//! The stretch of time that an English sentence mentions.

use std::ops::Range;

use jiff::civil::Date;
use jiff::{Span, ToSpan};

use super::{Calendar, MONTHS, WEEKDAYS, all_numbers, day_of, position_in};
use crate::Time;

const NUMBERS: [&str; 12] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];

/// After these, a month's name is a month, and a number is a year.
const LEADS: &str = "in during since before after from around last this early mid late";
/// After these, a number is a day.
const DAY_LEADS: &str = "on since before after from around by until between";
/// "The end of 2025" is a time, and "a batch of 2025" is not.
const PARTS: &str = "start beginning middle end half quarter spring summer autumn fall winter";

type Days = Range<Date>;

impl Calendar {
    /// The days that a text speaks of, in this calendar's zone: "last Tuesday", "in March", "two
    /// weeks ago", "14 March 2025". If it names several, they reach from the first to the last.
    pub fn period_in(&self, text: &str) -> Option<Range<Time>> {
        let (text, today) = (text.to_lowercase(), self.now.date());
        let words: Vec<&str> = text
            .split(|c: char| !c.is_alphanumeric() && !"-_/".contains(c))
            .flat_map(|word| {
                word.split_once('-')
                    .filter(|(head, _)| *head == "mid")
                    .map_or(["", word], Into::into)
            })
            .filter(|word| !word.is_empty())
            .collect();
        let all = |read: fn(&[&str], &[&str], Date) -> Option<Days>| {
            let periods = (0..words.len()).filter_map(|at| {
                let (before, rest) = words.split_at(at);
                shifted(read(before, rest, today)?, before, today)
            });
            periods.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        };
        // In "the last week of May" and "the Friday before 7 May", only the date is counted from.
        let Range { start, end } = all(named).or_else(|| all(relative))?;
        let dawn = |day: Date| self.now.time_zone().to_timestamp(day.into()).ok().map(Time::from);
        Some(dawn(start)?..dawn(end)?)
    }
}

/// What "since", "after" or "before" makes of the days that follow it.
fn shifted(days: Days, before: &[&str], today: Date) -> Option<Days> {
    let tomorrow = today.tomorrow().ok()?;
    let is_length = |word| span(1, word).is_some() || WEEKDAYS.contains(&word) || word == "weekend";
    Some(match *before {
        [.., "since"] => days.start..days.end.max(tomorrow),
        // "The week before 7 May" is near enough to it.
        [.., length, "before" | "after"] if is_length(length) => days,
        [.., "after"] if days.end < tomorrow => days.end..tomorrow,
        [.., "before"] => days.start.checked_sub(1.month()).ok()?..days.start,
        _ => days,
    })
}

fn is_one_of(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// As in "this may be why" and "node 2 may fail".
fn is_the_verb_may(before: &[&str], rest: &[&str]) -> bool {
    let ["may", next, ..] = *rest else { return false };
    let has_subject = match *before {
        [.., "this"] => true,
        [.., lead, number] => number.parse::<u64>().is_ok() && !is_one_of(DAY_LEADS, lead),
        _ => false,
    };
    has_subject && next.starts_with(char::is_alphabetic) && !is_one_of("and or to of", next)
}

/// A date, month or year at the start of `rest`. Without a year, it is the latest that has begun.
fn named(before: &[&str], rest: &[&str], today: Date) -> Option<Days> {
    let (word, after) = rest.split_first()?;
    let is_led = before.last().is_some_and(|word| is_one_of(LEADS, word));
    if let Some(year) = year(word) {
        let is_whole = matches!(before, [.., part, "of"] if is_one_of(PARTS, part));
        return lasting(day_of(year, 1, 1).filter(|_| is_led || is_whole)?, 1.year());
    }
    // A time of day may follow.
    let numbers: Vec<&str> = word.split('t').next()?.split(['-', '/']).collect();
    if numbers.len() > 1 {
        let day = all_numbers(&numbers, false).ok().filter(|_| year(numbers[0]).is_some())?;
        return lasting(day, if numbers.len() == 2 { 1.month() } else { 1.day() });
    }
    let month = position_in(&MONTHS, word).filter(|_| !is_the_verb_may(before, rest))?;
    let day_before = match before {
        [.., day, "of"] | [.., day] => day_of_month(day),
        [] => None,
    };
    let day_after = after.first().and_then(|word| day_of_month(word));
    let year = match &after[usize::from(day_after.is_some())..] {
        ["of", word, ..] | [word, ..] => year(word),
        [] => None,
    };
    let day = day_after.or(day_before);
    let is_noun = matches!(before, [.., "of" | "the"]) && MONTHS.contains(word);
    if day.is_none() && year.is_none() && !is_led && !is_noun {
        return None;
    }
    let in_year = |year| day_of(year, month, day.unwrap_or(1));
    let is_over = |start: &Date| {
        *start <= today && !(before.ends_with(&["last"]) && start.month() == today.month())
    };
    let start = match year {
        Some(year) => in_year(year),
        None => in_year(today.year()).filter(is_over).or(in_year(today.year() - 1)),
    };
    lasting(start?, if day.is_some() { 1.day() } else { 1.month() })
}

/// A time at the start of `rest` that is counted back from today.
fn relative(before: &[&str], rest: &[&str], today: Date) -> Option<Days> {
    let back = |span: Span| today.checked_sub(span).ok();
    let weekday = i64::from(today.weekday().to_monday_one_offset());
    let latest = |day: i16| back(((weekday - i64::from(day) + 6) % 7 + 1).days());
    let trailing = |span| Some(back(span)?..today.tomorrow().ok()?);
    match *rest {
        ["today", ..] | ["this", "morning" | "afternoon" | "evening", ..] => {
            lasting(today, 1.day())
        }
        ["yesterday", ..] if before.ends_with(&["day", "before"]) => {
            lasting(back(2.days())?, 1.day())
        }
        ["yesterday", ..] | ["last", "night", ..] => lasting(back(1.day())?, 1.day()),
        ["last" | "past", "weekend", ..] => lasting(latest(7)?.yesterday().ok()?, 2.days()),
        ["last" | "past" | "on", day, ..] if WEEKDAYS.contains(&day) => {
            lasting(latest(position_in(&WEEKDAYS, day)?)?, 1.day())
        }
        // Said on a Monday, "Monday" alone is today.
        [day, ..] if WEEKDAYS.contains(&day) => {
            let lead = before.last().copied().unwrap_or_default();
            let is_other = is_one_of("last past on next every each through", lead)
                || matches!(before, [.., first, "to"] if WEEKDAYS.contains(first))
                || matches!(rest, [_, "to" | "through", last, ..] if WEEKDAYS.contains(last));
            let ago = (weekday - i64::from(position_in(&WEEKDAYS, day)?)).rem_euclid(7);
            lasting(back(ago.days()).filter(|_| !is_other)?, 1.day())
        }
        // No one means "two months ago" to the day.
        [count, unit, "ago", ..] | [count, "of", unit, "ago", ..] => {
            let middle = back(span(number(count)?, unit)?)?;
            let half = (middle.checked_add(span(1, unit)?).ok()? - middle).get_days() / 2;
            lasting(middle.checked_sub(half.days()).ok()?, (2 * half + 1).days())
        }
        ["last" | "past", count, "of", unit, ..] | ["last" | "past", count, unit, ..]
            if number(count).is_some() =>
        {
            trailing(span(number(count)?, unit)?)
        }
        [which @ ("last" | "past"), unit, ..] if which == "past" || before.ends_with(&["the"]) => {
            trailing(span(1, unit)?)
        }
        [which @ ("last" | "this"), unit, ..] => {
            let (start, length) = match unit {
                "week" => (back((weekday - 1).days())?, 1.week()),
                "month" => (today.first_of_month(), 1.month()),
                "year" => (today.first_of_year(), 1.year()),
                _ => return None,
            };
            lasting(if which == "last" { start.checked_sub(length).ok()? } else { start }, length)
        }
        _ => None,
    }
}

fn lasting(start: Date, length: Span) -> Option<Days> {
    Some(start..start.checked_add(length).ok()?)
}

fn span(count: u8, unit: &str) -> Option<Span> {
    let count = i16::from(count);
    match unit.strip_suffix('s').unwrap_or(unit) {
        "day" => Some(count.days()),
        "week" => Some(count.weeks()),
        "month" => Some(count.months()),
        "year" => Some(count.years()),
        _ => None,
    }
}

fn number(word: &str) -> Option<u8> {
    match word {
        "a" => Some(1),
        "couple" => Some(2),
        "few" => Some(3),
        _ => word.parse().ok().or_else(|| {
            NUMBERS.iter().zip(1..).find(|(name, _)| **name == word).map(|(_, number)| number)
        }),
    }
}

fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| (1900..2100).contains(year))
}

fn day_of_month(word: &str) -> Option<i16> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
    digits.unwrap_or(word).parse().ok().filter(|day| (1..=31).contains(day))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asked on Wednesday 18 June 2025.
    fn period(text: &str) -> Option<String> {
        let calendar = Calendar::utc(Time::from_millis(1_750_248_000_000));
        calendar
            .period_in(text)
            .map(|days| format!("{} {}", calendar.day(days.start), calendar.day(days.end)))
    }

    #[test]
    fn times_are_read_out_of_sentences() {
        for (text, days) in [
            ("what broke yesterday?", "2025-06-17 2025-06-18"),
            ("the call last Tuesday", "2025-06-17 2025-06-18"),
            ("the call on WEDNESDAY", "2025-06-11 2025-06-12"),
            ("last Tuesday's deploy", "2025-06-17 2025-06-18"),
            ("monday deploy", "2025-06-16 2025-06-17"),
            ("wednesday's call", "2025-06-18 2025-06-19"),
            ("since monday", "2025-06-16 2025-06-19"),
            ("this week", "2025-06-16 2025-06-23"),
            ("last weekend's outage", "2025-06-14 2025-06-16"),
            ("the fix last week", "2025-06-09 2025-06-16"),
            ("in the last week", "2025-06-11 2025-06-19"),
            ("over the past couple of months", "2025-04-18 2025-06-19"),
            ("last month", "2025-05-01 2025-06-01"),
            ("this year", "2025-01-01 2026-01-01"),
            ("two weeks ago", "2025-06-01 2025-06-08"),
            ("10 days ago", "2025-06-08 2025-06-09"),
            ("in March", "2025-03-01 2025-04-01"),
            ("mid-October", "2024-10-01 2024-11-01"),
            ("last June", "2024-06-01 2024-07-01"),
            ("since May", "2025-05-01 2025-06-19"),
            ("the last week of August 2023", "2023-08-01 2023-09-01"),
            ("in May of 2023", "2023-05-01 2023-06-01"),
            ("on Mar 3rd, 2024", "2024-03-03 2024-03-04"),
            ("on the 3rd of March", "2025-03-03 2025-03-04"),
            ("between 3 May and 9 May", "2025-05-03 2025-05-10"),
            ("the release of 2024-02-29.", "2024-02-29 2024-03-01"),
            ("the day before yesterday", "2025-06-16 2025-06-17"),
            ("after March 2025", "2025-04-01 2025-06-19"),
            ("before 2025-03-01", "2025-02-01 2025-03-01"),
            ("the Friday before 7 May", "2025-05-07 2025-05-08"),
            ("in Sept", "2024-09-01 2024-10-01"),
            ("the March deploy", "2025-03-01 2025-04-01"),
            ("on 2 May we met", "2025-05-02 2025-05-03"),
            ("at 2025-06-10T08:30:00Z", "2025-06-10 2025-06-11"),
            ("the summer of 2022", "2022-01-01 2023-01-01"),
            ("during 2022", "2022-01-01 2023-01-01"),
        ] {
            assert_eq!(period(text).as_deref(), Some(days), "{text}");
        }
    }

    #[test]
    fn other_words_and_numbers_are_not_times() {
        for text in [
            "may I march on port 2022",
            "the last commit",
            "how many days ago",
            "ask April",
            "it runs every Monday",
            "it runs Monday to Friday",
            "this may be why",
            "node 2 may fail",
            "a batch of 2025 rows",
            "30 February 2025",
            "last_week_total",
            "99999 years ago",
            "v1-2-3",
            "",
        ] {
            assert_eq!(period(text), None, "{text}");
        }
    }
}
