//! Asking an LLM behind an OpenAI-compatible endpoint. Only `loci dream` does.

use std::error::Error;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Uri;

use crate::hub::tls;

/// A model on a laptop's CPU may take minutes.
const PATIENCE: Duration = Duration::from_secs(600);

/// A small model may otherwise never stop.
const MOST_TOKENS: u32 = 2000;

type Fault = Box<dyn Error + Send + Sync>;

pub struct ChatEndpoint {
    url: Uri,
    model: String,
    key: Option<String>,
    agent: Agent,
}

impl ChatEndpoint {
    /// `base` is such as `http://localhost:11434/v1`.
    pub fn new(base: &str, model: &str, key: Option<String>) -> Result<Self, Fault> {
        let base = base.trim().trim_end_matches('/').trim_end_matches("/chat/completions");
        let url = format!("{base}/chat/completions").parse::<Uri>().ok();
        let url = url.filter(|url| {
            matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some()
        });
        let url =
            url.ok_or("that is no web address; give one such as http://localhost:11434/v1")?;
        // The text goes where the user was told, and nowhere that a redirect or, for this machine, a proxy would take it.
        let config = Agent::config_builder()
            .tls_config(tls())
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(PATIENCE));
        let is_local = matches!(url.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let agent = if is_local { config.proxy(None) } else { config }.build().into();
        Ok(Self { url, model: model.to_owned(), key, agent })
    }

    /// The model's answer, which is held to `schema` if the server can do that.
    pub fn ask(&self, prompt: &str, schema: &Value) -> Result<String, Fault> {
        // OpenAI's newer models refuse the usual name for this limit, and other servers ignore the new one.
        let limit = if self.url.host() == Some("api.openai.com") {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        let body = json!({
            "model": self.model,
            "messages": [{ "role": "user", "content": prompt }],
            "response_format": { "type": "json_schema", "json_schema": { "name": "answer", "schema": schema } },
            limit: MOST_TOKENS,
        });
        let mut request = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request
            .send(body.to_string())
            .map_err(|cause| format!("{cause}; check that its server is running"))?;
        let answer: Value =
            serde_json::from_str(&response.body_mut().read_to_string()?).unwrap_or_default();
        match answer["choices"][0]["message"]["content"].as_str() {
            Some(content) => Ok(content.to_owned()),
            None => {
                let told = answer["error"]["message"]
                    .as_str()
                    .or(answer["error"].as_str())
                    .unwrap_or("no message");
                Err(format!(
                    "it answered {} with {told:.300}; check the address, the model and the key",
                    response.status()
                )
                .into())
            }
        }
    }
}
