//! What a rule sees in one conversation or commit. Derived facts are put together from these.

use loci_graph::Time;

use crate::id::DrawerNo;
use crate::word_enum;

word_enum! {
    /// What a finding says of its object. Most are also the predicates of derived facts.
    pub enum Relation {
        DependsOn = "depends_on",
        /// A package that Go lists only because another needs it.
        DependsIndirectlyOn = "depends_indirectly_on",
        WrittenIn = "written_in",
        PackageManager = "package_manager",
        Toolchain = "toolchain",
        BuildsWith = "builds_with",
        TestsWith = "tests_with",
        LintsWith = "lints_with",
        RunsWith = "runs_with",
        /// A file that a conversation changed.
        Changed = "changed",
        /// A commit that came of a conversation.
        Committed = "committed",
        /// What cured an error, which is the finding's detail.
        FixedBy = "fixed_by",
        /// A file's new path; its old one is the detail. It gives no fact.
        Renamed = "renamed",
        /// A word that a conversation is about. It gives no fact.
        About = "about",
    }
}

impl Relation {
    /// Those whose subject is the project.
    pub const OF_A_PROJECT: [Self; 9] = [
        Self::WrittenIn,
        Self::Toolchain,
        Self::PackageManager,
        Self::BuildsWith,
        Self::TestsWith,
        Self::LintsWith,
        Self::RunsWith,
        Self::DependsOn,
        Self::DependsIndirectlyOn,
    ];

    /// Whether a later object takes the place of an earlier one with the same key.
    pub fn is_exclusive(self) -> bool {
        use Relation::*;
        matches!(self, PackageManager | BuildsWith | TestsWith | LintsWith | RunsWith)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub relation: Relation,
    pub object: String,
    /// What it is looked up and compared by: a file's name, an error's signature, a command's folder.
    pub key: String,
    /// A version, a commit's subject, or as its relation says.
    pub detail: Option<String>,
    /// How much it counts beside others of its relation. 0 says that it holds no longer.
    pub weight: u32,
    pub at: Time,
    pub evidence: Vec<DrawerNo>,
}

impl Finding {
    pub fn new(
        relation: Relation,
        object: impl Into<String>,
        at: Time,
        evidence: Vec<DrawerNo>,
    ) -> Self {
        Self {
            relation,
            object: object.into(),
            key: String::new(),
            detail: None,
            weight: 1,
            at,
            evidence,
        }
    }
}

/// One thing that a manifest says of its project.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Declared {
    pub relation: Relation,
    /// As the manifest spells it.
    pub name: String,
    pub version: Option<String>,
}

/// For how long a manifest on the main line said so.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Declaration {
    pub declared: Declared,
    pub since: Time,
    pub until: Option<Time>,
    /// The commit that first did, and its drawer.
    pub commit: String,
    pub drawer: DrawerNo,
}

/// The last part of a path, which is the key of findings about a file.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
