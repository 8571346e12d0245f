//! Standard output and standard error. Stored text is data, so none of it can drive the terminal.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use loci_palace::mask;
use serde::Serialize;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const ID: Style = AnsiColor::Yellow.on_default();
pub(super) const PLACE: Style = AnsiColor::Cyan.on_default();
pub(super) const MATCH: Style = AnsiColor::Green.on_default().bold();
pub(super) const ADDED: Style = AnsiColor::Green.on_default();
pub(super) const REMOVED: Style = AnsiColor::Red.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();

pub(super) type Out<'a> = &'a mut dyn Write;

pub(super) struct Terminal {
    pub(super) json: bool,
    pub(super) width: usize,
}

impl Terminal {
    pub(super) fn new(json: bool) -> Self {
        let columns = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let width = columns.or_else(|| {
            terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
        });
        Self { json, width: width.unwrap_or(100).clamp(40, 140) }
    }

    /// Prints `value` as JSON, or has `for_people` describe it.
    pub(super) fn print(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce(Out) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        if self.json {
            let mut out = json_out();
            serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from)?;
            writeln!(out)?;
            Ok(out.flush()?)
        } else {
            self.say(for_people)
        }
    }

    /// Prints for people only.
    pub(super) fn say(&self, for_people: impl FnOnce(Out) -> io::Result<()>) -> anyhow::Result<()> {
        if !self.json {
            let mut out = BufWriter::new(anstream::stdout().lock());
            for_people(&mut out)?;
            out.flush()?;
        }
        Ok(())
    }

    pub(super) fn warn(&self, warnings: impl IntoIterator<Item: Display>) {
        for warning in warnings {
            let (label, warning) = (paint(ID.bold(), "warning:"), warning.to_string());
            // With standard error closed, there is nowhere left to complain.
            let _ = writeln!(anstream::stderr(), "{label} {}", inert(&mask(&warning)));
        }
    }

    /// On standard error, where it is no part of the answer.
    pub(super) fn remark(&self, remark: &str) {
        let _ = writeln!(anstream::stderr(), "{}", paint(DIM, remark));
    }

    pub(super) fn error(&self, message: &str) {
        let message = &mask(message);
        let _ = writeln!(anstream::stderr(), "{} {}", paint(BAD, "error:"), inert(message));
        let _ = self.print(&serde_json::json!({ "error": message }), |_| Ok(()));
    }
}

/// On standard error, so that standard output can stay one JSON document. No answer is a no.
pub(super) fn confirm(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        writeln!(io::stderr())?;
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Text in a style, made inert. Padding applies to the text, not to its escape codes.
pub(super) fn paint(style: Style, text: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{}", style.render())?;
        f.pad(&inert(&text.to_string()))?;
        write!(f, "{}", style.render_reset())
    })
}

/// Whether a terminal would act on it.
fn is_active(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Standard output for JSON, which allows some active characters in its strings. Here they are escaped.
pub(super) fn json_out() -> impl Write {
    Escaping(BufWriter::new(io::stdout().lock()))
}

struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A serialiser writes whole characters.
        let mut written = 0;
        for (at, active) in str::from_utf8(bytes).unwrap_or_default().match_indices(is_active) {
            self.0.write_all(&bytes[written..at])?;
            active.encode_utf16().try_for_each(|unit| write!(self.0, "\\u{unit:04x}"))?;
            written = at + active.len();
        }
        self.0.write_all(&bytes[written..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Shows control characters as their pictures, but for tabs and the ends of lines.
pub(super) fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let picture =
        |c: char| char::from_u32(0x2400 + u32::from(c)).filter(|_| c < ' ').unwrap_or('\u{fffd}');
    text.replace("\r\n", "\n")
        .chars()
        .map(|c| if is_active(c) { picture(c) } else { c })
        .collect::<String>()
        .into()
}

/// "1 drawer", "1,200 drawers", "2 entries".
pub(super) fn count(number: u64, noun: &str) -> String {
    let number_text = indicatif::HumanCount(number);
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number_text} {stem}ies"),
        None => format!("{number_text} {noun}s"),
    }
}

pub(super) fn exit_code(is_success: bool) -> ExitCode {
    if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Writes a line in one style, made inert.
#[macro_export]
macro_rules! say {
    ($out:expr, $style:expr, $($text:tt)*) => {
        writeln!($out, "{}", $crate::cli::terminal::paint($style, format!($($text)*)))
    };
}
