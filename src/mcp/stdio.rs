//! Messages on standard input and output, a line each.

use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::transport::async_rw::AsyncRwTransport;
use serde_json::Value;
use tokio::io::{
    AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout, duplex,
};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use super::batch::{self, Waiting};
use super::input::{Incoming, Refusal};

const MOST_BYTES: usize = 16 << 20;
const PART: usize = 64 << 10;

/// The task ends once the transport has been dropped, and all that it sent is written.
pub(super) fn transport()
-> (AsyncRwTransport<RoleServer, DuplexStream, DuplexStream>, JoinHandle<io::Result<()>>) {
    let ((requests, to_server), (from_server, replies)) = (duplex(PART), duplex(PART));
    let out =
        Arc::new(Mutex::new(Output { stdout: tokio::io::stdout(), batches: Waiting::default() }));
    tokio::spawn(admit(to_server, Arc::clone(&out)));
    let writing = tokio::spawn(async move {
        let mut replies = BufReader::new(from_server).lines();
        while let Some(reply) = replies.next_line().await? {
            let mut out = out.lock().await;
            let line = out.batches.pass(reply);
            out.write(line).await?;
        }
        Ok(())
    });
    // Its own limit would drop, without naming it, a line that mending has made longer.
    (AsyncRwTransport::new(requests, replies).with_max_line_length(usize::MAX), writing)
}

struct Output {
    stdout: Stdout,
    batches: Waiting,
}

impl Output {
    async fn write(&mut self, line: Option<String>) -> io::Result<()> {
        let Some(line) = line else { return Ok(()) };
        self.stdout.write_all((line + "\n").as_bytes()).await?;
        self.stdout.flush().await
    }
}

async fn admit(mut server: DuplexStream, out: Arc<Mutex<Output>>) -> io::Result<()> {
    let (mut input, mut version) = (BufReader::with_capacity(PART, tokio::io::stdin()), None);
    while !input.fill_buf().await?.is_empty() {
        let (mut message, mut part) = (Incoming::new(MOST_BYTES), Vec::new());
        while part.last() != Some(&b'\n') {
            part.clear();
            if (&mut input).take(PART as u64).read_until(b'\n', &mut part).await? == 0 {
                break;
            }
            message.push(part.strip_suffix(b"\n").unwrap_or(&part));
        }
        let mut output = out.lock().await;
        let (lines, answer) =
            match message.finish().map(|line| (batch::split(&line, version.as_deref()), line)) {
                Ok((None, line)) => {
                    let answer = output.batches.cancel(&line);
                    (vec![line], answer)
                }
                Ok((Some(Ok(messages)), _)) => {
                    let fit = messages.iter().filter(|it| batch::check(it).is_none());
                    (fit.map(Value::to_string).collect(), output.batches.add(&messages))
                }
                Ok((Some(Err(answer)), _)) | Err(Refusal { answer, .. }) => {
                    (Vec::new(), Some(answer.to_string()))
                }
            };
        output.write(answer).await?;
        drop(output);
        for line in lines {
            version = version.or_else(|| version_in(&line));
            server.write_all((line + "\n").as_bytes()).await?;
        }
    }
    Ok(())
}

/// Of the protocol, if this message opens the connection.
fn version_in(line: &str) -> Option<String> {
    let message: Value =
        serde_json::from_str(Some(line).filter(|it| it.contains("protocolVersion"))?).ok()?;
    Some(message["params"]["protocolVersion"].as_str()?.to_owned())
}
