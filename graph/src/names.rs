//! From a name to an entity, through the aliases that were known at the time.

use std::cell::RefCell;
use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use unicode_normalization::UnicodeNormalization;

use crate::Time;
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

/// What each name and quote passes through on its way out.
pub type Mask = fn(String) -> String;

/// An object as a mask shows it after its predicate, as in `password: sesame42`.
pub fn mask_object(mask: Mask, predicate: &str, object: &str) -> String {
    let masked = mask(format!("{predicate}: {object} "));
    let within = masked.get(predicate.len() + 2..).and_then(|rest| rest.strip_suffix(' '));
    within.map_or_else(|| mask(object.to_owned()), str::to_owned)
}

/// The names of a graph, as they were known at one time.
pub struct Names<'a> {
    pub(crate) db: &'a Connection,
    pub(crate) known_at: Time,
    pub(crate) resolved: RefCell<HashMap<Entity, Entity>>,
    pub(crate) mask: Mask,
}

impl Names<'_> {
    pub(crate) fn object(&self, predicate: &str, object: Entity) -> Result<String> {
        Ok(mask_object(self.mask, predicate, &self.name(object)?))
    }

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
            .query_row([entity.0], |row| row.get(0).map(self.mask))?)
    }

    /// What to show for a name that is a secret as some fact's object. Only its predicate tells
    /// that, so a name that stands alone must be looked at under every one that it has.
    pub(crate) fn disguise(&self, entity: Entity) -> Result<Option<String>> {
        let name = self.name(entity)?;
        let mut predicates =
            self.db.prepare_cached("SELECT DISTINCT predicate FROM assertions WHERE object = ?")?;
        for spelling in [entity].into_iter().chain(self.spellings(self.resolve(entity)?)?) {
            for predicate in predicates.query_map([spelling.0], |row| row.get::<_, String>(0))? {
                let masked = mask_object(self.mask, &predicate?, &name);
                if masked != name {
                    return Ok(Some(masked));
                }
            }
        }
        Ok(None)
    }

    /// A name as it is shown outside a fact.
    pub(crate) fn listed_name(&self, entity: Entity) -> Result<String> {
        self.disguise(entity)?.map_or_else(|| self.name(entity), Ok)
    }

    /// The first names that are no secrets. Even masked, a suggestion would confirm a guess at one.
    fn suggestions(&self, entities: Vec<Entity>, limit: usize) -> Result<Vec<String>> {
        let open = |entity| self.disguise(entity)?.is_none().then(|| self.name(entity)).transpose();
        entities.into_iter().map(open).filter_map(Result::transpose).take(limit).collect()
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
        self.find(name)?.map(|entity| self.listed_name(entity)).transpose()
    }

    /// A name as it may be shown: masked, if it is a secret as some fact's object.
    pub fn shown_name(&self, name: &str) -> Result<String> {
        let disguise = self.spelled(name)?.map(|entity| self.disguise(entity)).transpose()?;
        Ok(disguise.flatten().unwrap_or_else(|| (self.mask)(name.to_owned())))
    }

    /// Up to `limit` names that have these words among their own.
    pub fn names_with(&self, words: &str, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT no FROM entities WHERE instr(' ' || key || ' ', ?) ORDER BY key";
        let mut statement = self.db.prepare_cached(sql)?;
        let entities = statement
            .query_map([format!(" {} ", entity_key(words))], |row| row.get(0).map(Entity))?;
        self.suggestions(entities.collect::<rusqlite::Result<_>>()?, limit as usize)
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
        self.suggestions(near.into_iter().map(|(_, entity)| entity).collect(), 3)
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
