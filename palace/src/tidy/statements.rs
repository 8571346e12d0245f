//! Facts in plain English statements. A wrong suggestion costs more than a missed one, so only a
//! few shapes of sentence are read, and only where they end in a name.

use std::sync::LazyLock;

use loci_core::{WingNo, is_stop_word, sentences};
use loci_store::Writing;
use regex::{Captures, Regex};

use super::likeness::is_among;
use super::{LONGEST_QUOTE, Quote};

/// Whom a statement is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Speaker {
    I,
    We,
    /// As in "we moved the api from X to Y".
    Thing(String),
}

/// What a statement says of its speaker and its object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    /// This predicate holds.
    States(&'static str),
    /// From one place, or one product, to another.
    Moved,
    /// `uses` holds no more.
    Stopped,
}

#[derive(Debug)]
pub(super) struct Statement {
    pub(super) speaker: Speaker,
    pub(super) author: Option<String>,
    pub(super) wing: WingNo,
    pub(super) verb: Verb,
    pub(super) object: String,
    pub(super) replaces: Option<String>,
    pub(super) source: Quote,
}

/// Each verb, and what may follow "I" or "we" to state it. `NAME` is capitalised or in
/// backticks, and `TERM` may also be one word in lower case.
const SHAPES: &[(Verb, &str)] = &[
    (USES, "(?:switched|migrated)(?: over| back)? from OLDTERM(?: over| back)? to TERM"),
    (USES, "(?:switched|migrated|upgraded)(?: over)? THING?from OLD(?: over)? to NAME"),
    (USES, "moved THINGfrom OLD(?: over)? to NAME"),
    (USES, "replaced OLD with NAME"),
    (USES, "(?:switched|migrated)(?: over)? THING?to (?:using )?NAME"),
    (Verb::Moved, "moved from OLD to NAME"),
    (USES, "(?:use|using|been using|started using) NAME"),
    (Verb::Stopped, "(?:no longer use|stopped using|no longer using) NAME"),
    (
        Verb::States("chose"),
        "(?:chose|went with|go with|(?:decided|settled) on|decided to (?:use|go with)) NAME",
    ),
    (Verb::States("lives_in"), "(?:live|living|been living|based) in NAME"),
    (Verb::States("works_at"), "(?:work|working|been working) at NAME"),
    (Verb::States("prefers"), "prefer NAME"),
];
const USES: Verb = Verb::States("uses");

/// What comes before the verb. "I'll" announces a choice, and nothing else that is so yet.
const LEAD: &str = "(?:^|[,;:] |(?:and|but|so|since|because) )(?<who>I|[Ww]e)(?<aux>['’](?:ve|m|re|ll)| (?:have|am|are|will))?\
                    (?: (?:just|recently|finally|already|currently|now|also|mostly|usually|actually|still|always))? ";
const NAME: &str =
    r"`[^`]{1,40}`|\p{Lu}[\w+#&]*(?:[.'’/-]\w+)*(?: (?:[\p{Lu}][\w+#&]*|\d+)(?:[.'’/-]\w+)*){0,3}";
const WORD: &str = r"[a-z][\w+#]*(?:[./-]\w+)*";
const THING: &str = r"(?:(?:the|our) (?<thing>[\w-]+(?: [\w-]+)??) )";

/// A name ends where its phrase does. "Instagram stories" names no Instagram.
const END: &str = r"(?:$|[.!;,:)](?:\s|$)| (?:[-–—(]|(?:for|to|and|as|in|on|at|with|since|because|but|so|over|instead|now|which|last|this|yesterday|today|everywhere|a lot|lately|recently|daily)\b))";

/// A sentence with one of these does not state that something is so.
static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    let words = "if|whether|unless|suppose|assum(?:e|ing)|imagine|pretend|say|said|says|maybe|perhaps|probably|might|would|wish\
                 |think|guess|example|e\\.g|when|whenever|once|or|should|used to|not sure|for now|(?:a while|years|months|weeks) back|back then|back in";
    Regex::new(&format!(r#"(?i)\b(?:{words})\b|[?"“”]|\*\*\*"#)).expect("the pattern is valid")
});

static PATTERNS: LazyLock<Vec<(Verb, Regex)>> = LazyLock::new(|| {
    let compile = |shape: &str| {
        let shape = shape
            .replace("OLDTERM", &format!("(?<old>{NAME}|{WORD})"))
            .replace("NAME", &format!("(?<new>{NAME})"))
            .replace("TERM", &format!("(?<new>{NAME}|{WORD})"))
            .replace("OLD", &format!("(?<old>{NAME})"))
            .replace("THING", THING);
        Regex::new(&format!("{LEAD}{shape}{END}")).expect("the pattern is valid")
    };
    SHAPES.iter().map(|(verb, shape)| (*verb, compile(shape))).collect()
});

/// What may stand where a name does, and names no thing.
const NO_NAMES: &str = "monday tuesday wednesday thursday friday saturday sunday january february march april may june july august \
                        september october november december option plan approach dr mr mrs ms st \
                        main master develop trunk staging production nothing none open closed daily weekly monthly";

pub(super) fn read(writing: &Writing) -> Vec<Statement> {
    // What follows a fence or a quotation mark at the margin is someone else's.
    let own = writing
        .text
        .lines()
        .take_while(|line| !line.trim_start().starts_with(['>', '"']) && !line.contains("```"));
    let mut statements = Vec::new();
    for sentence in
        own.flat_map(sentences).filter(|sentence| sentence.chars().count() < LONGEST_QUOTE)
    {
        let stated = PATTERNS.iter().find_map(|(verb, pattern)| {
            let found = pattern.captures(sentence).filter(|_| !DOUBT.is_match(sentence))?;
            statement(writing, sentence, *verb, &found)
        });
        statements.extend(stated);
    }
    statements
}

fn statement(writing: &Writing, sentence: &str, verb: Verb, found: &Captures) -> Option<Statement> {
    let name = |group| found.name(group).map(|name| name.as_str().trim_matches('`').to_owned());
    let is_thing = |name: &String| {
        let first = name.split(' ').next().unwrap_or_default().to_lowercase();
        name.len() > 1
            && !is_stop_word(&first)
            && !is_among(&first, NO_NAMES)
            && !name.ends_with("'s")
    };
    let is_future = found.name("aux").is_some_and(|aux| aux.as_str().ends_with("ll"));
    let (object, replaces) = (name("new")?, name("old"));
    if !is_thing(&object)
        || !replaces.iter().all(is_thing)
        || (is_future && verb != Verb::States("chose"))
    {
        return None;
    }
    let is_about_people = matches!(verb, Verb::States("lives_in" | "works_at"));
    let speaker = match name("thing") {
        Some(thing) => Speaker::Thing(thing),
        None if &found["who"] == "I" || is_about_people => Speaker::I,
        None => Speaker::We,
    };
    let source = Quote::new(writing.id, writing.said_at, sentence);
    Some(Statement {
        speaker,
        author: writing.author.clone(),
        wing: writing.wing,
        verb,
        object,
        replaces,
        source,
    })
}

#[cfg(test)]
mod tests {
    use loci_core::{DrawerId, Place, Time, Voice};

    use super::*;

    fn stated(text: &str) -> String {
        let writing = Writing {
            id: DrawerId([0; 16]),
            wing: WingNo(1),
            voice: Voice::User,
            author: None,
            said_at: Time::from_millis(0),
            place: Place { wing: "w".to_owned(), room: "r".to_owned() },
            is_pinned: false,
            is_lasting: true,
            text: text.to_owned(),
            has_secret: false,
        };
        let line = |it: Statement| {
            format!(
                "{:?} {} {} {}",
                it.speaker,
                if let Verb::States(predicate) = it.verb {
                    predicate.to_owned()
                } else {
                    format!("{:?}", it.verb)
                },
                it.object,
                it.replaces.unwrap_or_default()
            )
        };
        read(&writing).into_iter().map(line).collect::<String>().trim_end().to_owned()
    }

    #[test]
    fn plain_statements_are_read() {
        for (text, fact) in [
            ("We switched from MySQL to Postgres.", "We uses Postgres MySQL"),
            ("Thanks. We've just switched from npm to pnpm last week", "We uses pnpm npm"),
            (
                "we moved the api from Heroku to Fly.io because of cost",
                "Thing(\"api\") uses Fly.io Heroku",
            ),
            ("We replaced `moment` with `date-fns`.", "We uses date-fns moment"),
            ("Agreed, we'll go with SQLite on the kiosks.", "We chose SQLite"),
            ("I moved from New York to Denver.", "I Moved Denver New York"),
            ("We no longer use Redis.", "We Stopped Redis"),
            ("By the way, I’ve been using Google Keep for lists.", "I uses Google Keep"),
            ("We live in São Paulo.", "I lives_in São Paulo"),
        ] {
            assert_eq!(stated(text), fact, "{text}");
        }
    }

    #[test]
    fn what_is_not_stated_to_be_so_is_not() {
        for text in [
            "Should we switch from MySQL to Postgres?",
            "If we switched from MySQL to Postgres, it would break.",
            "We haven't switched from MySQL to Postgres.",
            "We never use Docker.",
            "I'll use Docker for that.",
            "She said: we use Docker.",
            "> We use Docker.",
            "```\nWe use Docker.\n```",
            "I use Instagram stories a lot.",
            "We moved the meeting from Monday to Friday.",
            "We switched from this to that.",
            "We switched from main to develop.",
            "We changed the status from open to closed.",
            "We moved the config from yaml to root.",
            "We replaced it with nothing.",
            "We'll go with Option B.",
            "I've been using Dr. Brush's soap.",
        ] {
            assert_eq!(stated(text), "", "{text}");
        }
    }
}
