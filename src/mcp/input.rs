//! A message as it arrives, over either transport. One that is past a limit is answered here, and
//! is never held whole.

use loci_palace::mend_surrogates;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, JsonRpcError, RequestId};
use serde::Deserialize;
use serde_json::{Value, json};

/// Well within what the parser follows.
const DEEPEST: usize = 64;

/// No id or method is longer.
const LONGEST_FIELD: usize = 1024;

pub(super) struct Incoming {
    most_bytes: usize,
    bytes: Vec<u8>,
    is_too_large: bool,
    is_too_deep: bool,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    /// The start of the outermost object's field that is being read. Some clients send the id last.
    field: Vec<u8>,
    head: Head,
}

#[derive(Default, Deserialize)]
struct Head {
    id: Option<RequestId>,
    method: Option<String>,
}

/// The answer to a message that is past a limit.
pub(super) struct Refusal {
    pub(super) answer: Value,
    pub(super) is_for_size: bool,
}

impl Incoming {
    pub(super) fn new(most_bytes: usize) -> Self {
        Self {
            most_bytes,
            bytes: Vec::new(),
            is_too_large: false,
            is_too_deep: false,
            depth: 0,
            is_in_string: false,
            is_escaped: false,
            field: Vec::new(),
            head: Head::default(),
        }
    }

    /// For a message that is said to have this many bytes, or more.
    pub(super) fn expect(&mut self, bytes: usize) {
        if bytes > self.most_bytes {
            (self.is_too_large, self.bytes) = (true, Vec::new());
        }
    }

    pub(super) fn is_too_large(&self) -> bool {
        self.is_too_large
    }

    pub(super) fn push(&mut self, part: &[u8]) {
        self.expect(self.bytes.len() + part.len());
        if !self.is_too_large {
            self.bytes.extend_from_slice(part);
        }
        let is_in_long_text =
            self.is_in_string && !self.is_escaped && self.field.len() > LONGEST_FIELD;
        if !is_in_long_text || part.contains(&b'"') || part.contains(&b'\\') {
            part.iter().for_each(|byte| self.follow(*byte));
        }
    }

    fn follow(&mut self, byte: u8) {
        match byte {
            _ if self.is_in_string => {}
            b'{' if self.depth == 0 => {
                self.depth = 1;
                return self.field.clear();
            }
            b',' | b'}' if self.depth == 1 => {
                self.depth -= usize::from(byte == b'}');
                return self.end_field();
            }
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.is_too_deep |= self.depth > DEEPEST;
        if self.field.len() <= LONGEST_FIELD {
            self.field.push(byte);
        }
        self.is_in_string ^= byte == b'"' && !self.is_escaped;
        self.is_escaped = byte == b'\\' && !self.is_escaped;
    }

    fn end_field(&mut self) {
        let Head { id, method } =
            serde_json::from_slice(&[b"{", &self.field[..], b"}"].concat()).unwrap_or_default();
        self.head =
            Head { id: id.or(self.head.id.take()), method: method.or(self.head.method.take()) };
        self.field.clear();
    }

    /// The message, with U+FFFD for what is not Unicode. A request that holds half an emoji would
    /// otherwise fail to parse.
    pub(super) fn finish(self) -> Result<String, Refusal> {
        let message = if self.is_too_large {
            format!(
                "the request is over the limit of {} MB; send less, and file a long text with `loci mine`",
                self.most_bytes >> 20
            )
        } else if self.is_too_deep {
            format!(
                "the request is nested past the limit of {DEEPEST} levels; give each argument as a string, a number or a flat list"
            )
        } else {
            return Ok(mend_surrogates(&String::from_utf8_lossy(&self.bytes)).into_owned());
        };
        let answer = match self.head {
            // Like any other argument that a tool cannot take, so that the agent reads it.
            Head { id: Some(id), method: Some(method) }
                if method == "tools/call" && !self.is_too_large =>
            {
                let result = CallToolResult::error(vec![ContentBlock::text(message)]);
                json!({ "jsonrpc": "2.0", "id": id, "result": result })
            }
            Head { id, .. } => {
                json!(JsonRpcError::new(id, ErrorData::invalid_request(message, None)))
            }
        };
        Err(Refusal { answer, is_for_size: self.is_too_large })
    }
}
