//! How MCP, the JSON API and the web app name a next step. The command line's way is [`Hint::command`].

use loci_palace::{Error, Hint};

/// An agent has tools, where a person has commands. For some things it has none.
pub(crate) fn for_mcp(hint: Hint) -> &'static str {
    match hint {
        Hint::FileSomething => "the first conversation or `remember`",
        Hint::FindIds => "`search` gives ids",
        Hint::Show => "`read`",
        Hint::ListPlaces | Hint::ListDiaries => "`status`",
        Hint::ListThreads => "`status` with wake_up",
        Hint::ListTodos => "`todos`",
        Hint::ListTunnels => "`tunnels`",
        Hint::ListFacts => "`facts` without an entity",
        Hint::Supersede => "record it again with `replaces`",
        Hint::Since => "`since`",
        Hint::Before => "`before`",
        Hint::RaiseLimit => "raise `limit`",
        Hint::OrRaiseLimit => "",
        Hint::ReachLess => "lower `hops`",
        Hint::RunDoctor | Hint::RunIndex => hint.command(),
    }
}

/// Whoever runs the server has the commands too, but a request has no flags.
pub(crate) fn for_http(hint: Hint) -> &'static str {
    match hint {
        Hint::Since | Hint::Before | Hint::RaiseLimit => for_mcp(hint),
        Hint::OrRaiseLimit => ", or raise `limit`",
        _ => hint.command(),
    }
}

/// The web app has pages and fields.
pub(crate) fn for_page(hint: Hint) -> &'static str {
    match hint {
        Hint::ListPlaces => "The map",
        Hint::ListThreads => "the Threads page",
        Hint::ListDiaries => "the Diaries page",
        Hint::ListTodos => "the Todos page",
        Hint::ListFacts => "the list beside this",
        Hint::FindIds => "search for it",
        Hint::Since => "the first date",
        Hint::Before => "the second",
        Hint::RaiseLimit | Hint::ReachLess => "ask for more",
        Hint::OrRaiseLimit => "",
        _ => hint.command(),
    }
}

/// A failure with all of its causes.
pub(crate) fn explain(error: &anyhow::Error, spell: fn(Hint) -> &'static str) -> String {
    let causes = error.chain().map(|cause| match cause.downcast_ref::<Error>() {
        Some(error) => error.message().render(spell),
        None => cause.to_string(),
    });
    causes.collect::<Vec<_>>().join(": ")
}
