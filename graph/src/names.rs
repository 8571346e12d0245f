//! From a name to an entity, through the aliases that were known at the time.

use rusqlite::{OptionalExtension, params};
use unicode_normalization::UnicodeNormalization;

use crate::Graph;
use crate::error::{GraphError, Result};

const LONGEST_NAME: usize = 1000;

/// A row of `entities`: one spelling, which may be an alias of another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Entity(pub(crate) i64);

/// The form in which names are compared. Keys are stored, so this can never change.
pub fn entity_key(name: &str) -> String {
    // By way of upper case, so that `ß` meets `ss` and `ς` meets `σ`.
    let folded = name
        .nfkc()
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfkc();
    let visible: String = folded
        .filter(|c| !matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}'))
        .map(|c| if c == '’' { '\'' } else { c })
        .collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `Lives In` and `lives-in` are `lives_in`.
pub(crate) fn predicate_key(name: &str) -> String {
    entity_key(&name.replace(['_', '-'], " ")).replace(' ', "_")
}

pub(crate) fn check(role: &str, name: &str, key: &str) -> Result<()> {
    let fault = match name {
        _ if key.is_empty() => "is empty",
        _ if name.trim().chars().any(char::is_control) => {
            "holds a line break or a control character"
        }
        _ if name.chars().count() > LONGEST_NAME => "is over 1,000 characters long",
        _ => return Ok(()),
    };
    Err(GraphError::Invalid(format!("the {role} {fault}; give a short name on one line")))
}

impl Graph<'_> {
    /// The row of this very name, whether or not it is an alias.
    pub(crate) fn spelled(&self, name: &str) -> Result<Option<Entity>> {
        let mut statement = self.db.prepare_cached("SELECT no FROM entities WHERE key = ?")?;
        Ok(statement.query_row([entity_key(name)], |row| row.get(0).map(Entity)).optional()?)
    }

    pub(crate) fn find(&self, name: &str) -> Result<Option<Entity>> {
        self.spelled(name)?.map(|entity| self.resolve(entity)).transpose()
    }

    pub(crate) fn name(&self, entity: Entity) -> Result<String> {
        Ok(self
            .db
            .prepare_cached("SELECT name FROM entities WHERE no = ?")?
            .query_row([entity.0], |row| row.get(0).map(self.veil))?)
    }

    /// What `name` is directly an alias of.
    pub(crate) fn target(&self, name: Entity) -> Result<Option<Entity>> {
        let sql = "SELECT entity FROM entity_aliases WHERE name = ? AND recorded_at <= ? ORDER BY clock DESC, origin DESC LIMIT 1";
        let target: Option<Option<i64>> = self
            .db
            .prepare_cached(sql)?
            .query_row(params![name.0, self.known_at], |row| row.get(0))
            .optional()?;
        Ok(target.flatten().map(Entity))
    }

    /// Follows aliases to their end.
    pub(crate) fn resolve(&self, name: Entity) -> Result<Entity> {
        if let Some(entity) = self.resolved.borrow().get(&name) {
            return Ok(*entity);
        }
        let (mut entity, mut trail) = (name, Vec::new());
        while let Some(next) = self.target(entity)? {
            trail.push(entity);
            entity = next;
            // Two machines can each make half of a ring. Any member will do, if all pick the same.
            if let Some(start) = trail.iter().position(|seen| *seen == next) {
                let ring = trail[start..]
                    .iter()
                    .map(|member| Ok((entity_key(&self.name(*member)?), *member)));
                entity = ring
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .min()
                    .map_or(next, |(_, member)| member);
                break;
            }
        }
        self.resolved.borrow_mut().insert(name, entity);
        Ok(entity)
    }

    /// A resolved entity and every name that leads to it.
    pub(crate) fn spellings(&self, entity: Entity) -> Result<Vec<Entity>> {
        let mut spellings = vec![entity];
        let mut next = 0;
        while let Some(&target) = spellings.get(next) {
            let mut statement =
                self.db.prepare_cached("SELECT name FROM entity_aliases WHERE entity = ?")?;
            for name in statement.query_map([target.0], |row| row.get(0).map(Entity))? {
                let name = name?;
                if !spellings.contains(&name) && self.target(name)? == Some(target) {
                    spellings.push(name);
                }
            }
            next += 1;
        }
        Ok(spellings)
    }

    /// How facts spell the entity that has this name or alias.
    pub fn entity_name(&self, name: &str) -> Result<Option<String>> {
        self.find(name)?.map(|entity| self.name(entity)).transpose()
    }

    /// Up to `limit` names that have these words among their own.
    pub fn names_with(&self, words: &str, limit: u32) -> Result<Vec<String>> {
        let sql =
            "SELECT name FROM entities WHERE instr(' ' || key || ' ', ?) ORDER BY key LIMIT ?";
        let mut statement = self.db.prepare_cached(sql)?;
        let names = statement
            .query_map(params![format!(" {} ", entity_key(words)), limit], |row| {
                row.get(0).map(self.veil)
            })?;
        Ok(names.collect::<rusqlite::Result<_>>()?)
    }

    /// Up to three names of entities that are spelled much like `name`, the likest first.
    pub fn similar_names(&self, name: &str) -> Result<Vec<String>> {
        /// In a larger graph, only the names that sort nearest are looked at.
        const EACH_SIDE: u32 = 5000;

        let wanted = entity_key(name);
        let mut statement = self.db.prepare_cached(
            "SELECT * FROM (SELECT key, no FROM entities WHERE key < ?1 ORDER BY key DESC LIMIT ?2)
             UNION ALL SELECT * FROM (SELECT key, no FROM entities WHERE key > ?1 ORDER BY key LIMIT ?2)",
        )?;
        let mut near = Vec::new();
        for row in
            statement.query_map(params![wanted, EACH_SIDE], |row| <(String, i64)>::try_from(row))?
        {
            let (key, no) = row?;
            near.extend(
                Some((strsim::jaro_winkler(&key, &wanted), Entity(no)))
                    .filter(|(likeness, _)| *likeness > 0.8),
            );
        }
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        near.into_iter().take(3).map(|(_, entity)| self.name(entity)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If this fails, stored entities can no longer be found by their names.
    #[test]
    fn keys_never_change() {
        for (name, key) in [
            ("  Zoe\u{308}   O’Neil ", "zoë o'neil"),
            ("STRAẞE Straße", "strasse strasse"),
            ("ＡＰＩ", "api"),
            ("ΟΔΟΣ οδος", "οδοσ οδοσ"),
            ("C++", "c++"),
        ] {
            assert_eq!(entity_key(name), key);
        }
        assert_eq!(predicate_key(" Lives-In "), "lives_in");
    }
}
