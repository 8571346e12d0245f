//! `serve`: starts the web server, and says where it listens.

use std::io::IsTerminal;

use anyhow::Result;
use serde_json::json;

use super::app::App;
use super::terminal::{BOLD, paint};
use crate::web::{Token, USUAL_PORT, WebServer};

#[derive(clap::Args)]
#[command(
    after_help = "The link holds a token that is new each time, unless LOCI_TOKEN gives one.\n\nExample: loci serve --port 8080 --no-open"
)]
pub(super) struct Args {
    #[arg(long, value_name = "N", help = format!("The port on 127.0.0.1; 0 picks one [default: {USUAL_PORT}, or any if that is taken]"))]
    port: Option<u16>,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    // What is wrong with the palace is better said here than on every page.
    app.location.open()?;
    let server = WebServer::bind(app.location.clone(), args.port, Token::from_environment()?)?;
    let (link, origin) = (server.link(), server.origin());
    let document = json!({ "url": link, "port": server.port(), "token": server.token(), "mcp": format!("{origin}/mcp") });
    app.print(&document, |out| writeln!(out, "{}", paint(BOLD, &link)))?;
    if std::io::stderr().is_terminal() {
        eprintln!(
            "Whoever has this link on this machine can read and change the palace. Ctrl-C stops."
        );
    }
    if !args.no_open
        && let Err(error) = server.open_browser()
    {
        app.warn(&[format!("no browser could be started ({error}); open the link yourself")]);
    }
    server.serve()
}
