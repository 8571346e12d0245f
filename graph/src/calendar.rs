//! Dates as people and programs spell them.

mod period;

use std::sync::LazyLock;

use jiff::civil::{self, Date};
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use jiff::{Span, Timestamp, ZonedDateTime};
use regex::Regex;

use crate::Time;

/// Why a date could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DateError {
    /// Day and month could be either way round.
    #[error(
        "{0:?} is ambiguous, as day and month could be either way round; write it as YYYY-MM-DD"
    )]
    Ambiguous(String),
    /// No known spelling, or no such day.
    #[error(
        "{0:?} is not a date; try 2025-03-14, 2025-03-14T09:30, 14 March 2025, yesterday or 3 days ago"
    )]
    Unreadable(String),
    #[error("{0:?} is not a time zone; give one such as Europe/Oslo")]
    NoSuchZone(String),
}

/// The present moment and a time zone: what it takes to read "yesterday" or print a date.
#[derive(Debug, Clone)]
pub struct Calendar {
    now: ZonedDateTime,
}

impl Calendar {
    /// A calendar in the user's zone (`TZ`, else the system's setting).
    pub fn local(now: Time) -> Self {
        Self::in_zone(now, TimeZone::system())
    }

    /// One in a zone such as `America/Los_Angeles`. The system's own list may lack a browser's name for it.
    pub fn named(now: Time, zone: &str) -> Result<Self, DateError> {
        let found = TimeZoneDatabase::bundled().get(zone);
        found
            .map(|zone| Self::in_zone(now, zone))
            .map_err(|_| DateError::NoSuchZone(zone.to_owned()))
    }

    pub fn utc(now: Time) -> Self {
        Self::in_zone(now, TimeZone::UTC)
    }

    fn in_zone(now: Time, zone: TimeZone) -> Self {
        Self { now: now.timestamp().to_zoned_datetime(zone) }
    }

    pub fn now(&self) -> Time {
        self.now.timestamp().into()
    }

    /// `2025-03-14`, in this calendar's zone.
    pub fn day(&self, time: Time) -> String {
        self.civil(time).date().to_string()
    }

    /// `2025-03-14 09:30`, in this calendar's zone.
    pub fn minute(&self, time: Time) -> String {
        self.civil(time).strftime("%Y-%m-%d %H:%M").to_string()
    }

    fn civil(&self, time: Time) -> civil::DateTime {
        self.now.time_zone().to_datetime(time.timestamp())
    }

    /// Reads a date or time. A year, month or day stands for its first instant, and a spelling
    /// without an offset is in this calendar's zone.
    pub fn parse(&self, text: &str) -> Result<Time, DateError> {
        self.read(text, Purpose::Moment)
    }

    /// Like [`Calendar::parse`], but a bare span such as `7d` lies ahead.
    pub fn parse_deadline(&self, text: &str) -> Result<Time, DateError> {
        self.read(text, Purpose::Deadline)
    }

    /// Like [`Calendar::parse`], but a day without a time of day starts at 00:00 UTC, so that a
    /// fact's dates are the same for everyone who shares it.
    pub fn parse_for_fact(&self, text: &str) -> Result<Time, DateError> {
        self.read(text, Purpose::Fact)
    }

    /// When a fact's time comes in this calendar's zone: a bare date comes as that day begins there.
    pub fn fact_time_here(&self, time: Time) -> Time {
        let utc = TimeZone::UTC.to_datetime(time.timestamp());
        let here = self.now.time_zone().to_timestamp(utc).ok();
        here.filter(|_| utc.time() == civil::Time::midnight()).map_or(time, Time::from)
    }

    /// A fact's time as it was most likely typed: a day, else a minute in this calendar's zone.
    pub fn for_fact(&self, time: Time) -> String {
        match TimeZone::UTC.to_datetime(time.timestamp()) {
            utc if utc.time() == civil::Time::midnight() => utc.date().to_string(),
            _ => self.minute(time),
        }
    }

    fn read(&self, text: &str, purpose: Purpose) -> Result<Time, DateError> {
        let text = text.trim();
        if let Ok(timestamp) = text.parse::<Timestamp>() {
            return Ok(timestamp.into());
        }
        let lower = text.to_lowercase();
        if let Some(time) = since_epoch(&lower).or_else(|| self.relative(&lower, purpose)) {
            return Ok(time);
        }
        self.spelled(&lower, purpose).map_err(|fault| match fault {
            Fault::Ambiguous => DateError::Ambiguous(text.to_owned()),
            Fault::Unreadable => DateError::Unreadable(text.to_owned()),
        })
    }

    /// `now`, `3 days ago`, `2w`, `last month`, `in an hour`.
    fn relative(&self, text: &str, purpose: Purpose) -> Option<Time> {
        if text == "now" {
            return Some(self.now());
        }
        let is_past = text.ends_with(" ago") || text.starts_with("last ");
        let is_ahead = text.starts_with("in ")
            || text.starts_with("next ")
            || (purpose == Purpose::Deadline && !is_past);
        let text = text.strip_prefix("in ").unwrap_or(text);
        let span = match text.split_once(' ') {
            Some(("last" | "next" | "a" | "an", unit)) => format!("1 {unit}"),
            _ => text.to_owned(),
        };
        // Only the friendly format ends in a unit; `10:30` would also parse, as a duration.
        if !span.starts_with(|c: char| c.is_ascii_digit()) || span.contains(':') {
            return None;
        }
        let span = span.parse::<Span>().ok()?.abs();
        Some(self.now.checked_add(if is_ahead { span } else { -span }).ok()?.timestamp().into())
    }

    fn spelled(&self, text: &str, purpose: Purpose) -> Result<Time, Fault> {
        let (date, clock, zone) = split_clock(text).ok_or(Fault::Unreadable)?;
        let zone = match (zone, clock, purpose) {
            (Some(zone), ..) => zone,
            (None, None, Purpose::Fact) => TimeZone::UTC,
            _ => self.now.time_zone().clone(),
        };
        let moment = self.date(&date)?.to_datetime(clock.unwrap_or_default());
        let time = Time::from(zone.to_timestamp(moment).map_err(|_| Fault::Unreadable)?);
        // East of Greenwich, today begins before 00:00 UTC does.
        Ok(if text == "today" { time.min(self.now()) } else { time })
    }

    fn date(&self, text: &str) -> Result<Date, Fault> {
        let words: Vec<&str> = text
            .split(|c: char| !c.is_alphanumeric() || "年月日".contains(c))
            .filter(|word| !matches!(*word, "" | "of" | "on" | "at" | "the"))
            .filter(|word| position_in(&WEEKDAYS, word).is_none())
            .collect();
        let today = self.now.date();
        let date = match words[..] {
            [] | ["last"] => {
                text.split(' ').find_map(|word| position_in(&WEEKDAYS, word)).and_then(|day| {
                    // "Monday" may be today, and "last Monday" may not.
                    let least = words.len() as i64;
                    let since = i64::from(today.weekday().to_monday_one_offset()) - i64::from(day);
                    today.checked_sub(Span::new().days((since - least).rem_euclid(7) + least)).ok()
                })
            }
            ["today"] => Some(today),
            ["yesterday"] => today.yesterday().ok(),
            ["tomorrow"] => today.tomorrow().ok(),
            _ => match words.iter().find_map(|word| position_in(&MONTHS, word)) {
                Some(month) => with_named_month(month, &words),
                None => return all_numbers(&words, text.contains('.')),
            },
        };
        date.ok_or(Fault::Unreadable)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Moment,
    Deadline,
    Fact,
}

enum Fault {
    Ambiguous,
    Unreadable,
}

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The place, from 1, of the name that `word` spells or abbreviates.
fn position_in(names: &[&str], word: &str) -> Option<i16> {
    let mut numbered = names.iter().zip(1..);
    numbered.find(|(name, _)| word.len() >= 3 && name.starts_with(word)).map(|(_, place)| place)
}

/// Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their length.
fn since_epoch(text: &str) -> Option<Time> {
    let whole = text.split('.').next()?;
    if !whole.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let to_millis = match whole.len() {
        9..=10 => 1e3,
        12..=13 => 1.0,
        15..=16 => 1e-3,
        18..=19 => 1e-6,
        _ => return None,
    };
    Some(Time::from_millis((text.parse::<f64>().ok()? * to_millis).round() as i64))
}

/// Takes the time of day and its offset out of `text`, and returns what is left with them.
fn split_clock(text: &str) -> Option<(String, Option<civil::Time>, Option<TimeZone>)> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?x) (?:^|[\st,]) (?<hour>[0-9]{1,2}) : (?<minute>[0-9]{2})
              (?: : (?<second>[0-9]{2}) (?: [.,] (?<fraction>[0-9]+) )? )?
              (?: \s* (?<half>[ap]) \.? m \.? )?
              (?: \s* (?<utc>z|utc|gmt) )?
              (?: \s* (?<sign>[+-]) (?<hours>[0-9]{1,2}) :? (?<minutes>[0-9]{2})? \b )?",
        )
        .expect("the pattern is valid")
    });
    let Some(found) = CLOCK.captures(text) else {
        return Some((text.to_owned(), None, None));
    };
    let part = |name| found.name(name).map(|part| part.as_str());
    let number = |name| part(name).and_then(|digits| digits.parse::<i8>().ok()).unwrap_or(0);

    let hour = match (part("half"), number("hour")) {
        (None, hour) => hour,
        (Some("a"), hour @ 1..=12) => hour % 12,
        (Some(_), hour @ 1..=12) => hour % 12 + 12,
        _ => return None,
    };
    let nanos = format!("{:0<9.9}", part("fraction").unwrap_or("")).parse().ok()?;
    let clock = civil::Time::new(hour, number("minute"), number("second"), nanos).ok()?;

    let seconds = i32::from(number("hours")) * 3600 + i32::from(number("minutes")) * 60;
    let zone = match (part("sign"), part("utc")) {
        (None, None) => None,
        (Some("-"), _) => Some(Offset::from_seconds(-seconds).ok()?.to_time_zone()),
        _ => Some(Offset::from_seconds(seconds).ok()?.to_time_zone()),
    };
    let whole = found.get(0)?;
    Some((format!("{} {}", &text[..whole.start()], &text[whole.end()..]), Some(clock), zone))
}

fn day_of(year: i16, month: i16, day: i16) -> Option<Date> {
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

fn with_named_month(month: i16, words: &[&str]) -> Option<Date> {
    let numbers: Vec<&str> = words
        .iter()
        .filter(|word| position_in(&MONTHS, word) != Some(month))
        .map(|word| {
            ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word)
        })
        .collect();
    let (year, day) = match numbers[..] {
        [year] if year.len() == 4 => (year, "1"),
        [year, day] | [day, year] if year.len() == 4 => (year, day),
        _ => return None,
    };
    day_of(year.parse().ok()?, month, day.parse().ok()?)
}

/// `dotted` dates put the day first wherever they are used; with slashes it depends on the country.
fn all_numbers(words: &[&str], dotted: bool) -> Result<Date, Fault> {
    let number = |word: &str| word.parse::<i16>().map_err(|_| Fault::Unreadable);
    let (year, month, day) = match *words {
        [packed] if packed.len() == 8 && packed.is_ascii() => {
            (number(&packed[..4])?, number(&packed[4..6])?, number(&packed[6..])?)
        }
        [year] if year.len() == 4 => (number(year)?, 1, 1),
        [year, month] if year.len() == 4 => (number(year)?, number(month)?, 1),
        [year, month, day] if year.len() == 4 => (number(year)?, number(month)?, number(day)?),
        [first, second, year] if year.len() == 4 => match (number(first)?, number(second)?) {
            (day, month) if dotted || day > 12 || day == month => (number(year)?, month, day),
            (month, day) if day > 12 => (number(year)?, month, day),
            _ => return Err(Fault::Ambiguous),
        },
        _ => return Err(Fault::Unreadable),
    };
    day_of(year, month, day).ok_or(Fault::Unreadable)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Noon UTC on 15 June 2025, two hours east of Greenwich.
    fn calendar() -> Calendar {
        Calendar::in_zone(Time::from_millis(1_749_988_800_000), jiff::tz::offset(2).to_time_zone())
    }

    #[test]
    fn reads_the_usual_spellings() {
        for (expected, spellings) in [
            ("2024-12-31T22:00:00Z", &["2025", "January 2025", "2025-01"][..]),
            (
                "2025-03-13T22:00:00Z",
                &[
                    "2025-03-14",
                    "2025/3/14",
                    "20250314",
                    "14 March 2025",
                    "MARCH 14th, 2025",
                    "14-Mar-2025",
                    "14/03/2025",
                    "3/14/2025",
                    "14.03.2025",
                    "Friday, 14 March 2025",
                    "2025年3月14日",
                ],
            ),
            (
                "2025-03-14T13:05:00Z",
                &[
                    "2025-03-14T13:05:00Z",
                    "2025-03-14t15:05",
                    "2025-03-14 15:05:00",
                    "2025-03-14 13:05 UTC",
                    "2025-03-14T08:05:00-05:00",
                    "Fri, 14 Mar 2025 18:35:00 +0530",
                    "Fri Mar 14 15:05:00 2025",
                    "2025/03/14 (Fri) 15:05",
                    "3:05 pm on 14 March, 2025",
                    "1741957500",
                    "1741957500000",
                    "1741957500.0",
                ],
            ),
            ("2025-03-14T13:05:00.250Z", &["2025-03-14 15:05:00,25", "1741957500.25"]),
            ("2025-06-13T22:00:00Z", &["yesterday", " Yesterday "]),
            ("2025-06-14T07:30:00Z", &["yesterday 9:30"]),
            ("2025-06-08T12:00:00Z", &["7d", "7 days ago", "last week", "a week ago"]),
            ("2025-06-15T12:00:00Z", &["now"]),
        ] {
            for spelling in spellings {
                let read = calendar().parse(spelling).map(|time| time.to_string());
                assert_eq!(read.as_deref(), Ok(expected), "{spelling}");
            }
        }
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        assert!(matches!(calendar().parse("03/04/2025"), Err(DateError::Ambiguous(_))));
        for text in [
            "",
            "soon",
            "2025-02-30",
            "14 March",
            "10:30",
            "2025-03-14 25:00",
            "2025-03-14 10:00 CEST",
        ] {
            assert!(matches!(calendar().parse(text), Err(DateError::Unreadable(_))), "{text}");
        }
    }

    #[test]
    fn a_facts_day_is_in_utc_and_a_deadline_lies_ahead() {
        for (text, expected) in [
            ("2025", "2025-01-01T00:00:00Z"),
            ("2025-03", "2025-03-01T00:00:00Z"),
            ("3 March 2025", "2025-03-03T00:00:00Z"),
            ("yesterday", "2025-06-14T00:00:00Z"),
            ("2025-03-03 10:00", "2025-03-03T08:00:00Z"),
            ("2025-03-03T10:00-05:00", "2025-03-03T15:00:00Z"),
        ] {
            assert_eq!(calendar().parse_for_fact(text).unwrap().to_string(), expected);
        }
        for text in ["7d", "in a week", "next week", "7 days"] {
            assert_eq!(
                calendar().parse_deadline(text).unwrap().to_string(),
                "2025-06-22T12:00:00Z",
                "{text}"
            );
        }
        assert_eq!(calendar().parse_deadline("7 days ago"), calendar().parse("7d"));
    }

    #[test]
    fn prints_in_its_zone() {
        assert_eq!(calendar().minute(calendar().now()), "2025-06-15 14:00");
    }

    proptest::proptest! {
        #[test]
        fn whatever_it_accepts_prints_and_reads_back(text in "([0-9]{1,19}|[-/.:T +]|march|pm|days|ago|é){0,9}") {
            if let Ok(time) = calendar().parse(&text) {
                proptest::prop_assert_eq!(calendar().parse(&time.to_string()), Ok(time));
            }
        }
    }
}
