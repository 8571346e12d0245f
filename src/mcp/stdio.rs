//! Messages on standard input and output, a line each.

use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{
    AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout, duplex,
};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::input::Incoming;

const MOST_BYTES: usize = 16 << 20;
const PART: usize = 64 << 10;

/// The task ends once the transport has been dropped, and all that it sent is written.
pub(super) fn transport()
-> (AsyncRwTransport<RoleServer, DuplexStream, DuplexStream>, JoinHandle<io::Result<()>>) {
    let ((requests, to_server), (from_server, replies)) = (duplex(PART), duplex(PART));
    let out = Arc::new(Mutex::new(tokio::io::stdout()));
    tokio::spawn(admit(to_server, Arc::clone(&out)));
    let writing = tokio::spawn(async move {
        let mut replies = BufReader::new(from_server).lines();
        while let Some(reply) = replies.next_line().await? {
            write(&out, reply).await?;
        }
        Ok(())
    });
    // Its own limit would drop, without naming it, a line that mending has made longer.
    (AsyncRwTransport::new(requests, replies).with_max_line_length(usize::MAX), writing)
}

async fn admit(mut server: DuplexStream, out: Arc<Mutex<Stdout>>) -> io::Result<()> {
    let mut input = BufReader::with_capacity(PART, tokio::io::stdin());
    while !input.fill_buf().await?.is_empty() {
        let (mut message, mut part) = (Incoming::new(MOST_BYTES), Vec::new());
        while part.last() != Some(&b'\n') {
            part.clear();
            if (&mut input).take(PART as u64).read_until(b'\n', &mut part).await? == 0 {
                break;
            }
            message.push(part.strip_suffix(b"\n").unwrap_or(&part));
        }
        match message.finish() {
            Ok(line) => server.write_all((line + "\n").as_bytes()).await?,
            Err(refusal) => write(&out, refusal.answer.to_string()).await?,
        }
    }
    Ok(())
}

async fn write(out: &Mutex<Stdout>, line: String) -> io::Result<()> {
    let mut out = out.lock().await;
    out.write_all((line + "\n").as_bytes()).await?;
    out.flush().await
}
