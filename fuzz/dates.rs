//! Any text as a date. One that is read is read the same from its own spelling.
#![no_main]

use loci_palace::{Calendar, Time};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let calendar = Calendar::utc(Time::from_millis(1_750_000_000_000));
    for time in [calendar.parse(text), calendar.parse_deadline(text), calendar.parse_for_fact(text)]
        .into_iter()
        .flatten()
    {
        assert_eq!(calendar.parse(&time.to_string()).ok(), Some(time), "{text:?}");
        assert!(calendar.minute(time).starts_with(&calendar.day(time)));
    }
    calendar.period_in(text);
});
