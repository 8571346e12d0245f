//! The flags of `kg`'s commands, which are also their help.

use loci_palace::NewFact;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Record a fact
    #[command(
        after_help = "Example: loci kg add api hosted_on Fly.io --from 2025-03 --evidence 3f9a"
    )]
    Add {
        #[command(flatten)]
        triple: Triple,
        /// When it became true, or unknown [default: now]
        #[arg(long, value_name = "TIME")]
        from: Option<String>,
        /// When it stopped being true
        #[arg(long, value_name = "TIME")]
        to: Option<String>,
        #[command(flatten)]
        support: Support,
    },
    /// Record that a fact stopped being true
    #[command(after_help = "Example: loci kg end api uses Redis --at 2025-03-14")]
    End {
        #[command(flatten)]
        triple: Triple,
        /// When [default: now]
        #[arg(long, value_name = "TIME")]
        at: Option<String>,
    },
    /// End a fact, and record the value that took its place
    #[command(after_help = "Example: loci kg supersede api uses Redis Valkey --at yesterday")]
    Supersede {
        #[command(flatten)]
        old: Triple,
        /// The object that replaces it
        #[arg(allow_negative_numbers = true)]
        new: String,
        /// When [default: now]
        #[arg(long, value_name = "TIME")]
        at: Option<String>,
        #[command(flatten)]
        support: Support,
    },
    /// Record that a fact was never true
    #[command(after_help = "Example: loci kg retract api uses Redis")]
    Retract {
        #[command(flatten)]
        triple: Triple,
        /// Only the window that holds this time [default: all of them]
        #[arg(long, value_name = "TIME")]
        at: Option<String>,
    },
    /// Declare how many values a predicate holds at a time
    #[command(group = clap::ArgGroup::new("cardinality").required(true))]
    #[command(after_help = "Example: loci kg predicate hosted_on --single")]
    Predicate {
        /// Such as hosted_on
        predicate: String,
        /// One: a later value ends the earlier
        #[arg(long, group = "cardinality")]
        single: bool,
        /// Any number
        #[arg(long, group = "cardinality")]
        multi: bool,
    },
    /// Give an entity another name
    #[command(after_help = "Example: loci kg alias pg PostgreSQL")]
    Alias {
        /// The other name
        name: String,
        /// The entity that it stands for
        #[arg(required_unless_present = "undo")]
        entity: Option<String>,
        /// Make the name an entity of its own again
        #[arg(long, conflicts_with = "entity")]
        undo: bool,
    },
    /// Print the facts about an entity
    #[command(after_help = "Example: loci kg query api --as-of 2024-06")]
    Query {
        /// Its name or an alias
        entity: String,
        #[command(flatten)]
        when: When,
    },
    /// Draw when each fact held
    #[command(after_help = "Example: loci kg timeline api")]
    Timeline {
        /// Only the facts about this entity
        entity: Option<String>,
        /// Go only by what had been recorded by then [default: now]
        #[arg(long, value_name = "TIME")]
        known_at: Option<String>,
        /// How many of an entity's latest facts to draw, or else of all the latest assertions [default: all of an entity's, else 1000]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Print a shortest chain of facts between two entities
    #[command(after_help = "Example: loci kg path api PostgreSQL")]
    Path {
        /// One entity
        from: String,
        /// The other
        to: String,
        #[command(flatten)]
        when: When,
    },
    /// Print the facts near an entity
    #[command(alias = "neighborhood")]
    #[command(after_help = "Example: loci kg neighbourhood api --hops 2")]
    Neighbourhood {
        /// Its name or an alias
        entity: String,
        /// How many facts away
        #[arg(long, value_name = "N", default_value_t = 2)]
        hops: u32,
        /// How many facts at most
        #[arg(long, value_name = "N", default_value_t = 200)]
        limit: usize,
        #[command(flatten)]
        when: When,
    },
    /// Count entities, facts and predicates
    #[command(after_help = "Example: loci kg stats")]
    Stats {
        #[command(flatten)]
        when: When,
    },
    /// Write the graph as a diagram
    #[command(after_help = "Example: loci kg export | dot -Tsvg > facts.svg")]
    Export {
        /// Graphviz's notation, or Mermaid's
        #[arg(long, value_enum, ignore_case = true, default_value = "dot")]
        format: Format,
        #[command(flatten)]
        when: When,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Dot,
    Mermaid,
}

#[derive(clap::Args)]
pub(crate) struct Triple {
    /// An entity: api
    pub(super) subject: String,
    /// A relation: uses
    pub(super) predicate: String,
    /// An entity or a value: Redis
    #[arg(allow_negative_numbers = true)]
    pub(super) object: String,
}

impl From<Triple> for loci_palace::Triple {
    fn from(Triple { subject, predicate, object }: Triple) -> Self {
        Self { subject, predicate, object }
    }
}

#[derive(clap::Args)]
pub(crate) struct Support {
    /// A drawer that bears it out; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    evidence: Vec<String>,
    /// Words from that drawer, which are checked against it
    #[arg(long, value_name = "TEXT", requires = "evidence", allow_hyphen_values = true)]
    quote: Vec<String>,
    /// How sure you are, from 0 to 1
    #[arg(long, value_name = "X")]
    confidence: Option<f64>,
    /// The wing whose wake-up it belongs in [default: that of its evidence, else all]
    #[arg(long, value_name = "NAME")]
    wing: Option<String>,
}

impl Support {
    pub(super) fn for_triple(self, triple: loci_palace::Triple) -> NewFact {
        let mut fact = NewFact::new(triple);
        (fact.evidence, fact.quotes) = (self.evidence, self.quote);
        (fact.confidence, fact.wing) = (self.confidence, self.wing.map(Into::into));
        fact
    }
}

#[derive(clap::Args)]
pub(crate) struct When {
    /// What was true at this time [default: now]
    #[arg(long, value_name = "TIME")]
    pub(super) as_of: Option<String>,
    /// Go only by what had been recorded by then [default: now]
    #[arg(long, value_name = "TIME")]
    pub(super) known_at: Option<String>,
}
