//! Searching and reading the server's drawers without copying them.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::str::FromStr;

use loci_core::{
    DrawerId, DrawerRecord, Error, Filter, Hall, Key, Memory, RecordId, Register, Result, ThreadId,
    Time, Todo, Voice, enclosed, id, is_absolute, is_topic, label,
};
use serde::Serialize;
use serde_json::json;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::fault::Fault;
use super::index::{hex, quoted, read_record};
use super::rows::{storable, width_for};
use super::server::Server;
use super::session::{Param, Session, Timeouts};
use super::statements::ServerPlace;

/// About how many drawers the keyword search scores for its rarest terms, and again for pairs of the rest.
const SCORED: f32 = 1000.0;
/// Two words of one question are together in a text about this much more often than by chance.
const KINSHIP: f32 = 4.0;
const MOST_PAIRED: usize = 12;

pub struct Reader(pub(super) Session);

/// A wing that the role may read.
#[derive(Debug, Clone)]
pub struct ServerWing {
    pub shelf: String,
    pub name: String,
    pub drawers: u64,
    pub terms: u64,
    /// How many of its drawers hold each term that was asked about, if any do.
    pub holders: HashMap<String, u64>,
}

impl ServerWing {
    pub fn goes_by(&self, name: &str) -> bool {
        [&self.shelf, &label(&self.name)].contains(&&label(name))
    }
}

/// As the server's type `loci.filter`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ServerFilter {
    pub wings: Vec<String>,
    rooms: Option<Vec<String>>,
    places: Option<Vec<String>>,
    pub halls: Option<Vec<Hall>>,
    voices: Option<Vec<Voice>>,
    memories: Option<Vec<Memory>>,
    authors: Option<Vec<String>>,
    hosts: Option<Vec<String>>,
    tools: Option<Vec<String>>,
    todos: Option<Vec<Todo>>,
    files: Option<Vec<String>>,
    absolute_files: Option<Vec<String>>,
    first_thread: Option<RecordId>,
    last_thread: Option<RecordId>,
    pub since: Option<i64>,
    pub before: Option<i64>,
    unexpired_at: Option<i64>,
    expires_before: Option<i64>,
    min_confidence: Option<f64>,
    max_confidence: Option<f64>,
    failed: Option<bool>,
    pinned: Option<bool>,
    conditional: Option<bool>,
}

impl ServerFilter {
    /// None if nothing on a server can pass: it knows no sources, and threads only by their ids.
    pub fn new(
        filter: &Filter,
        wings: Vec<String>,
        hides_expired: bool,
        now: Time,
    ) -> Option<Self> {
        fn some<T>(values: impl IntoIterator<Item = T>) -> Option<Vec<T>> {
            Some(Vec::from_iter(values)).filter(|values| !values.is_empty())
        }
        let labels = |names: &[String]| some(names.iter().map(|name| storable(&label(name))));
        let file = |path: &String| storable(&enclosed(path));
        let threads = match &filter.thread {
            Some(prefix) => Some(id::prefix_range(prefix.trim())?),
            None => None,
        };
        let expiries =
            [filter.expires_before.map(Time::millis), filter.expired.then(|| now.millis() + 1)];
        (filter.sources.is_empty() && filter.read_from.is_empty()).then(|| Self {
            wings,
            rooms: labels(&filter.rooms),
            places: None,
            halls: some(filter.halls.clone()),
            voices: some(filter.voices.clone()),
            memories: some(filter.memories.clone()),
            authors: labels(&filter.authors),
            hosts: labels(&filter.hosts),
            tools: labels(&filter.tools),
            todos: some(filter.todos.clone()),
            files: some(filter.files.iter().map(file)),
            absolute_files: some(filter.files.iter().filter(|path| is_absolute(path)).map(file)),
            first_thread: threads.map(|(first, _)| RecordId(first)),
            last_thread: threads.map(|(_, last)| RecordId(last)),
            since: filter.since.map(Time::millis),
            before: filter.before.map(Time::millis),
            unexpired_at: hides_expired.then(|| now.millis()),
            expires_before: expiries.into_iter().flatten().min(),
            min_confidence: filter.min_confidence,
            max_confidence: filter.max_confidence,
            failed: filter.failed.then_some(true),
            pinned: filter.pinned.then_some(true),
            conditional: filter.conditional.then_some(true),
        })
    }

    /// Lets it keep the rooms that a tunnel joins to its own too: one that was dug, or a topic's name.
    pub fn widen(&mut self, reader: &Reader, readable: &[ServerWing]) -> Result<()> {
        let mut own = reader.rooms(&self.wings)?;
        own.retain(|(_, room)| self.rooms.as_ref().is_none_or(|rooms| rooms.contains(room)));
        let mut places: BTreeSet<ServerPlace> = own.iter().cloned().collect();
        for (_, room) in own.iter().filter(|(_, room)| is_topic(room)) {
            places.extend(readable.iter().map(|wing| (wing.shelf.clone(), room.clone())));
        }
        let is_own = |(wing, room): &ServerPlace| {
            self.wings.contains(wing)
                && self.rooms.as_ref().is_none_or(|rooms| rooms.contains(room))
        };
        places
            .extend(reader.tunnels()?.into_iter().filter(|ends| ends.iter().any(is_own)).flatten());
        self.places = Some(places.iter().map(|(wing, room)| format!("{wing}/{room}")).collect());
        let (wings, rooms): (BTreeSet<_>, BTreeSet<_>) = places.into_iter().unzip();
        (self.wings, self.rooms) = (wings.into_iter().collect(), Some(rooms.into_iter().collect()));
        Ok(())
    }
}

/// None if no index is wide enough.
fn padded(mut vector: Vec<f32>) -> Option<Vec<f32>> {
    vector.resize(width_for(vector.len())?, 0.0);
    vector.iter().all(|number| number.is_finite()).then_some(vector)
}

/// What the keyword search is asked.
#[derive(Debug)]
pub struct WeightedTerms {
    /// Each with its worth, and how many drawers hold it.
    pub terms: Vec<(String, f32, u64)>,
    pub drawers: u64,
    /// BM25's damping for an empty text, and what each term of its length adds.
    pub damping: (f32, f32),
}

impl WeightedTerms {
    /// What the best matches must nearly all satisfy, and few others do: a rare term, or two common ones.
    /// Scoring every drawer that has any term would take a second.
    fn likely(&self) -> Option<String> {
        let mut terms: Vec<_> =
            self.terms.iter().map(|(term, _, holders)| (quoted(term), *holders as f32)).collect();
        terms.retain(|(_, holders)| *holders > 0.0);
        terms.sort_by(|a, b| a.1.total_cmp(&b.1));
        let within_budget = |clauses: &[(String, f32)]| {
            let mut expected = 0.0;
            clauses
                .iter()
                .take_while(|(_, matches)| {
                    expected += matches;
                    expected <= SCORED
                })
                .count()
        };
        let common = terms.split_off(within_budget(&terms));
        let common = &common[..common.len().min(MOST_PAIRED)];
        let mut pairs = Vec::new();
        for (at, (one, holders)) in common.iter().enumerate() {
            for (other, others) in &common[at + 1..] {
                pairs.push((
                    format!("{one} & {other}"),
                    KINSHIP * holders * others / self.drawers as f32,
                ));
            }
        }
        pairs.sort_by(|a, b| a.1.total_cmp(&b.1));
        pairs.truncate(within_budget(&pairs).max(1));
        let clauses: Vec<_> = terms.into_iter().chain(pairs).map(|(clause, _)| clause).collect();
        (!common.is_empty() && !clauses.is_empty()).then(|| clauses.join(" | "))
    }

    /// As the server's type `loci.wording`.
    fn json(&self) -> serde_json::Value {
        let known = self.terms.iter().filter(|(_, _, holders)| *holders > 0);
        let any: Vec<_> = known.map(|(term, ..)| quoted(term)).collect();
        json!({
            "terms": self.terms.iter().map(|(term, ..)| term).collect::<Vec<_>>(),
            "worths": self.terms.iter().map(|(_, worth, _)| worth).collect::<Vec<_>>(),
            "base": self.damping.0,
            "slope": self.damping.1,
            "likely": self.likely(),
            "any_term": (!any.is_empty()).then(|| any.join(" | ")),
        })
    }
}

/// What the vector search is asked.
#[derive(Debug)]
pub struct QueryVector {
    /// Its fingerprint.
    pub model: String,
    pub vector: Vec<f32>,
    /// The cosine that the model gives to unrelated texts.
    pub floor: f32,
}

/// A drawer that a search has put forward, with what both say about it.
#[derive(Debug)]
pub struct ServerHit {
    pub shelf: String,
    pub id: DrawerId,
    pub voice: Voice,
    pub register: Register,

    pub place: Option<(ThreadId, u64)>,
    pub said_at: Time,
    pub length: u32,
    /// How often it holds each of the terms.
    pub counts: Vec<f32>,
    /// Its closest passage.
    pub closest: Option<(f32, Range<usize>)>,
}

fn parsed<T: FromStr>(text: &str) -> Result<T, Fault> {
    text.replace('-', "").parse().map_err(|_| {
        Error::remote(format!(
            "the server says {text:?}, which this version of Loci does not know; upgrade Loci"
        ))
        .into()
    })
}

fn nominee(row: &Row, terms: usize) -> Result<ServerHit, Fault> {
    let number =
        |name| row.try_get::<_, Option<i32>>(name).map(|number| number.unwrap_or(0).unsigned_abs());
    let mut counts = vec![0.0; terms];
    for (at, count) in
        row.try_get::<_, Vec<i32>>("terms")?.into_iter().zip(row.try_get::<_, Vec<i32>>("counts")?)
    {
        counts
            .get_mut(at.unsigned_abs() as usize - 1)
            .into_iter()
            .for_each(|slot| *slot = count as f32);
    }
    let thread = row.try_get::<_, Option<&str>>("thread_id")?.map(parsed).transpose()?;
    let passage = number("start")? as usize..number("stop")? as usize;
    Ok(ServerHit {
        shelf: row.try_get("wing")?,
        id: parsed(row.try_get("drawer_id")?)?,
        voice: parsed(row.try_get("voice")?)?,
        register: parsed(row.try_get("register")?)?,

        place: thread.zip(row.try_get::<_, Option<i64>>("position")?.map(i64::unsigned_abs)),
        said_at: Time::from_millis(row.try_get("said_at")?),
        length: number("length")?,
        counts,
        closest: row.try_get::<_, Option<f32>>("cosine")?.zip(Some(passage)),
    })
}

/// Records with their wings' names, of the drawers `d`.
const RECORDS: &str = "SELECT w.name, r.record FROM d JOIN loci.records r USING (id, wing) JOIN loci.wings w USING (wing)";

impl Reader {
    pub fn open(server: &Server) -> Result<Self> {
        let session = Session::open(server, Timeouts::Short)?;
        session.check_schema().map(|()| Self(session))
    }

    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    /// With what each knows of these terms.
    pub fn wings(&self, terms: &[&str]) -> Result<Vec<ServerWing>> {
        let sql = "SELECT wing, name, drawers, terms, coalesce(held, '{}'), coalesce(holders, '{}') FROM loci.wings
                   LEFT JOIN (SELECT wing, array_agg(term) AS held, array_agg(holders) AS holders
                              FROM loci.vocabulary WHERE term = ANY ($1) GROUP BY wing) v USING (wing)";
        let wing = |row: &Row| {
            let [drawers, terms] = [row.try_get(2)?, row.try_get(3)?].map(i64::unsigned_abs);
            let (held, holders): (Vec<String>, Vec<i32>) = (row.try_get(4)?, row.try_get(5)?);
            let holders = holders.into_iter().map(|count| count.unsigned_abs().into());
            let holders = held.into_iter().zip(holders).collect();
            Ok(ServerWing {
                shelf: row.try_get(0)?,
                name: row.try_get(1)?,
                drawers,
                terms,
                holders,
            })
        };
        self.0.ask(|| self.0.rows(sql, &[(&terms, Type::TEXT_ARRAY)])?.iter().map(wing).collect())
    }

    /// Whether any drawer on these shelves has a vector of the model with this fingerprint.
    pub fn has_vectors(&self, shelves: &[String], model: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM loci.passages WHERE wing = ANY ($1) AND model = $2 LIMIT 1";
        let params: [Param; _] = [(&shelves, Type::TEXT_ARRAY), (&model, Type::TEXT)];
        self.0.ask(|| Ok(!self.0.rows(sql, &params)?.is_empty()))
    }

    /// What either search puts forward, about `size` each, and whether they have no more.
    pub fn nominate(
        &self,
        filter: &ServerFilter,
        words: Option<&WeightedTerms>,
        meaning: Option<&QueryVector>,
        size: usize,
    ) -> Result<(Vec<ServerHit>, bool)> {
        self.0.ask(|| {
            let rows = self.0.rows(
                "SELECT id::text AS drawer_id, thread::text AS thread_id, wing, voice, register, position, said_at,
                        length, terms, counts, cosine, start, stop, is_complete
                 FROM loci.search($1::json, $2::json, $3, $4, $5)",
                &[
                    (&json!(filter).to_string(), Type::TEXT),
                    (&words.map(|words| words.json().to_string()), Type::TEXT),
                    (&meaning.map(|meaning| &meaning.model), Type::TEXT),
                    (&meaning.and_then(|meaning| padded(meaning.vector.clone())), Type::FLOAT4_ARRAY),
                    (&(size as i32), Type::INT4),
                ],
            )?;
            let terms = words.map_or(0, |words| words.terms.len());
            let is_complete = rows.first().map_or(Ok(true), |row| row.try_get("is_complete"))?;
            Ok((rows.iter().map(|row| nominee(row, terms)).collect::<Result<_, _>>()?, is_complete))
        })
    }

    fn read(
        &self,
        drawers: &str,
        order: &str,
        params: &[Param],
    ) -> Result<Vec<(String, DrawerRecord)>> {
        let record = |row: &Row| Ok((row.try_get(0)?, read_record(row.try_get(1)?)?));
        let sql = format!("WITH d AS MATERIALIZED ({drawers}) {RECORDS} {order}");
        self.0.ask(|| self.0.rows(&sql, params)?.iter().map(record).collect())
    }

    /// Each with its wing's name, in no order.
    pub fn records(&self, nominees: &[&ServerHit]) -> Result<Vec<(String, DrawerRecord)>> {
        let (ids, shelves) = (
            hex(nominees.iter().map(|one| one.id.0)),
            Vec::from_iter(nominees.iter().map(|one| &one.shelf)),
        );
        let drawers = "SELECT * FROM unnest($1::uuid[], $2) AS wanted (id, wing)";
        self.read(drawers, "", &[(&ids, Type::TEXT_ARRAY), (&shelves, Type::TEXT_ARRAY)])
    }

    /// The last reply in the turn that a prompt began, if the filter keeps it.
    pub fn reply(
        &self,
        filter: &ServerFilter,
        prompt: &ServerHit,
    ) -> Result<Option<(String, DrawerRecord)>> {
        let Some((thread, position)) = prompt.place else { return Ok(None) };
        // Only a record tells a prompt from an answer to the agent's question, which ends no turn.
        let later = "SELECT id, wing, position FROM loci.drawers WHERE thread = $1::uuid AND position > $2 AND voice = 'user' ORDER BY position LIMIT 8";
        let (thread, position) = (thread.to_string(), position.cast_signed());
        let said = self.read(
            later,
            "ORDER BY position",
            &[(&thread, Type::TEXT), (&position, Type::INT8)],
        )?;
        let next =
            said.iter().find(|(_, it)| it.reply_to.is_none()).and_then(|(_, it)| it.position());
        let reply = "SELECT id, wing FROM loci.kept(json_populate_record(NULL::loci.filter, $4::json)) WHERE id = (
                         SELECT id FROM loci.drawers WHERE thread = $1::uuid AND position > $2 AND position < $3
                         AND voice = 'assistant' ORDER BY position DESC LIMIT 1)";
        let params: [Param; _] = [
            (&thread, Type::TEXT),
            (&position, Type::INT8),
            (&next.map_or(i64::MAX, i64::from), Type::INT8),
            (&json!(filter).to_string(), Type::TEXT),
        ];
        Ok(self.read(reply, "", &params)?.pop())
    }

    /// Up to two whose ids lie in a range.
    pub fn between(&self, (low, high): (Key, Key)) -> Result<Vec<(String, DrawerRecord)>> {
        let drawers = "SELECT DISTINCT ON (id) id, wing FROM loci.drawers WHERE id BETWEEN $1[1]::uuid AND $1[2]::uuid ORDER BY id LIMIT 2";
        self.read(drawers, "", &[(&hex([low, high]), Type::TEXT_ARRAY)])
    }

    /// The first drawers of the thread whose id lies in a range.
    pub fn opening(
        &self,
        (low, high): (Key, Key),
        count: u32,
    ) -> Result<Vec<(String, DrawerRecord)>> {
        self.read(
            "SELECT id, wing, position, said_at FROM loci.drawers
             WHERE thread = (SELECT thread FROM loci.drawers WHERE thread BETWEEN $1[1]::uuid AND $1[2]::uuid ORDER BY thread LIMIT 1)
             ORDER BY position, said_at LIMIT $2",
            "ORDER BY position, said_at",
            &[(&hex([low, high]), Type::TEXT_ARRAY), (&i64::from(count), Type::INT8)],
        )
    }

    /// A drawer among its neighbours: in its thread, or for a note, in its room.
    pub fn around(
        &self,
        centre: &DrawerRecord,
        each_side: u32,
    ) -> Result<Vec<(String, DrawerRecord)>> {
        let (near, order) = match centre.position() {
            Some(_) => ("n.thread = c.thread", ["position", "said_at", "id"].as_slice()),
            None => ("(n.wing, n.room) = (c.wing, c.room)", ["said_at", "id"].as_slice()),
        };
        let columns = |table: &str, way: &str| {
            order
                .iter()
                .map(|column| format!("{table}.{column}{way}"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let side = |comparison: &str, way: &str, extra: u32| {
            format!(
                "SELECT n.* FROM (SELECT * FROM loci.drawers WHERE id = $1::uuid LIMIT 1) c, LATERAL (
                     SELECT * FROM loci.drawers n WHERE {near} AND ({}) {comparison} ({}) ORDER BY {} LIMIT $2 + {extra}) n",
                columns("n", ""),
                columns("c", ""),
                columns("n", way)
            )
        };
        self.read(
            &format!("{} UNION ALL {}", side("<=", " DESC", 1), side(">", "", 0)),
            &format!("ORDER BY {}", columns("d", "")),
            &[(&centre.id.to_string(), Type::TEXT), (&i64::from(each_side), Type::INT8)],
        )
    }
}
