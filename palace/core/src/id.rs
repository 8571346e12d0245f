//! Ids, which mean the same on every machine, and row numbers, which are local and compact.

use std::fmt;
use std::str::FromStr;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::Error;
use crate::private::redact;

/// 128 bits: an id of any kind, an alias or a checksum.
pub type Key = [u8; 16];

/// The hash behind every derived id. Changing it would file everything twice, so its version is
/// part of it and golden tests pin it.
pub fn derive(kind: &str, parts: &[&[u8]]) -> Key {
    let mut hasher = blake3::Hasher::new();
    for part in [b"loci id 1", kind.as_bytes()].iter().chain(parts) {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    let hash = hasher.finalize();
    std::array::from_fn(|at| hash.as_bytes()[at])
}

pub fn checksum(text: &str) -> Key {
    derive("text", &[text.as_bytes()])
}

pub fn random() -> Key {
    let mut key = Key::default();
    getrandom::fill(&mut key).expect("the operating system provides random numbers");
    key
}

/// The lowest and highest key whose hexadecimal form starts with `prefix`.
pub fn prefix_range(prefix: &str) -> Option<(Key, Key)> {
    if !(1..=32).contains(&prefix.len()) || !prefix.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let bound = |padded: String| u128::from_str_radix(&padded, 16).ok().map(u128::to_be_bytes);
    bound(format!("{prefix:0<32}")).zip(bound(format!("{prefix:f<32}")))
}

macro_rules! sql_newtype {
    ($name:ident) => {
        impl ToSql for $name {
            fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(slot)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                FromSql::column_result(value).map(Self)
            }
        }
    };
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub Key);

        impl $name {
            /// The first ten digits, which are enough to name one among millions.
            pub fn short(&self) -> String {
                format!("{:010x}", u128::from_be_bytes(self.0) >> 88)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:032x}", u128::from_be_bytes(self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                match prefix_range(text) {
                    Some((low, high)) if low == high => Ok(Self(low)),
                    _ => Err(Error::invalid(format!("{text:?} is not an id of 32 hexadecimal digits"))),
                }
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        sql_newtype!($name);
    )*};
}

macro_rules! row_numbers {
    ($($name:ident),*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        sql_newtype!($name);
    )*};
}

ids! {
    DrawerId,
    ThreadId,
    /// Names a wing, whatever it is called.
    WingId,
    TunnelId,
    /// Names anything else that travels: a room, a statement, an alias, a tombstone or a hash.
    RecordId,
}

row_numbers!(DrawerNo, ThreadNo, RoomNo, WingNo, SourceNo, RemoteNo, BatchNo);

impl DrawerId {
    /// The id of a block of a record that its host has given an id. `block` counts every block
    /// of the record, filed or not.
    pub fn hosted(format: &str, record: &str, block: usize) -> Self {
        Self(derive(
            "hosted",
            &[format.as_bytes(), record.as_bytes(), &(block as u64).to_le_bytes()],
        ))
    }

    /// The id of words found inside this drawer's block, such as an answer in a tool result.
    #[must_use]
    pub fn part(self, index: usize) -> Self {
        Self(derive("part", &[&self.0, &(index as u64).to_le_bytes()]))
    }

    /// The id of a drawer that another tool calls `name`.
    pub fn foreign(name: &str) -> Self {
        Self(derive("foreign", &[name.as_bytes()]))
    }

    /// The id of a message with no id of its own, whose text came `repeats` times before.
    pub fn unhosted(thread: ThreadId, role: &str, text: &str, repeats: u64) -> Self {
        Self(derive(
            "unhosted",
            &[&thread.0, role.as_bytes(), text.as_bytes(), &repeats.to_le_bytes()],
        ))
    }
}

impl ThreadId {
    /// The id of the thread that `key` names within a format. Private spans do not count, since
    /// even a hash of them could be guessed.
    pub fn new(format: &str, key: &[&str]) -> Self {
        let public: Vec<_> = key.iter().map(|part| redact(part)).collect();
        let parts: Vec<&[u8]> = std::iter::once(format)
            .chain(public.iter().map(AsRef::as_ref))
            .map(str::as_bytes)
            .collect();
        Self(derive("thread", &parts))
    }
}

/// An id without the brackets that Loci prints it in, and that an agent may copy with it.
pub fn bare_id(text: &str) -> &str {
    text.trim().trim_matches(['[', ']'])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If this fails, every existing palace would file its transcripts a second time.
    #[test]
    fn ids_never_change() {
        let hosted = DrawerId::hosted("claude-code", "0b6f3c52-5d0e-4a53-9a47-6d1f2f0c7e11", 2);
        let thread = ThreadId::new("chat", &["trip.jsonl", "user", "hello"]);
        let ids = [
            hosted.to_string(),
            hosted.part(1).to_string(),
            thread.to_string(),
            DrawerId::unhosted(thread, "user", "yes", 1).to_string(),
            DrawerId(checksum("yes")).to_string(),
            DrawerId::foreign("drawer_ferry_berths_01").to_string(),
        ];
        assert_eq!(
            ids,
            [
                "1a08b8f1210ff0eebb30a348ec3570f7",
                "413884dffcc07d4c710fc35104f32170",
                "cde0f8b40a5cc1ef75721c330b765c3e",
                "60cd3d064c377b73896b83ea4c047734",
                "77f7d77bdefec74228ce2a60cebf099d",
                "3aff6c16d8a8771d80e5724262a6670e"
            ]
        );
    }

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(ThreadId::new("chat", &["ab", "c"]), ThreadId::new("chat", &["a", "bc"]));
    }

    #[test]
    fn a_prefix_spans_its_ids() {
        let id = DrawerId::hosted("x", "y", 0);
        let (low, high) = prefix_range(&id.short().to_uppercase()).unwrap();
        assert!(low <= id.0 && id.0 <= high);
        assert_eq!(id.to_string().parse::<DrawerId>().unwrap(), id);
        assert_eq!(prefix_range("+1"), None);
    }
}
