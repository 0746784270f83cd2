//! One request, with its reply streamed.

use std::time::{Duration, Instant};

use futures_util::StreamExt;
use reqwest::{RequestBuilder, Response, StatusCode, header};
use serde_json::{Value, json};

use super::{Model, reply};
use crate::domain::{Exchange, Problem, Seed, locked};
use crate::process::Control;

/// A stream wraps each token in a few hundred bytes.
const LARGEST_BODY: usize = 16 << 20;
const LONGEST_REPLY: usize = 256 << 10;
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone)]
pub struct Question {
    pub prompt: String,
    /// Whether the model is to continue the prompt, and not to answer it.
    pub is_start: bool,
    pub grammar: Option<String>,
    pub seed: Seed,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum Fault {
    /// It may pass, after the wait if the server names one.
    #[error("{0}")]
    Passing(String, Option<Duration>),
    /// This request can't be answered, and another may be.
    #[error("{0}")]
    Refused(String),
    /// The server does not continue a text, though it may chat.
    #[error(transparent)]
    NoCompletions(Problem),
    /// No request will be answered.
    #[error(transparent)]
    Lasting(Problem),
    /// The model spent its whole reply on reasoning, at the cost of so many tokens.
    #[error("{}", .0.line())]
    NoAnswer(Problem, u64),
    #[error("cancelled")]
    Cancelled,
}

/// Why a reply ended, as far as one of its parts says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    NotYet,
    Done,
    OutOfTokens,
}

impl Model {
    /// `on_text` hears of the whole reply so far, each time that it grows.
    pub fn ask(
        &self,
        question: &Question,
        control: &Control,
        on_text: &dyn Fn(&str),
    ) -> Result<Exchange, Fault> {
        let path = if question.is_start {
            "completions"
        } else {
            "chat/completions"
        };
        let started = Instant::now();
        let mut exchange = Exchange {
            prompt: question.prompt.clone(),
            ..Exchange::default()
        };

        let ending = self.call(control, async {
            loop {
                let body = self.body(question);
                match self
                    .send(|client| client.post(format!("{}/{path}", self.url)).json(&body))
                    .await
                {
                    Err(Fault::Refused(message)) if self.learns_from(&message, &body) => {}
                    response => return self.read(response?, &mut exchange, on_text).await,
                }
            }
        })?;

        // A token is about four bytes, where the server doesn't count them.
        let counted = |tokens: u64, text: &str| {
            if tokens == 0 {
                text.len().div_ceil(4) as u64
            } else {
                tokens.min(1 << 32)
            }
        };
        let exchange = Exchange {
            prompt_tokens: counted(exchange.prompt_tokens, &exchange.prompt),
            reply_tokens: counted(exchange.reply_tokens, &exchange.reply),
            reply: self.scrub(&exchange.reply),
            seconds: started.elapsed().as_secs_f64(),
            ..exchange
        };

        if ending == Ending::OutOfTokens
            && reply::without_reasoning(&exchange.reply).trim().is_empty()
        {
            let problem = Problem::new(
                format!(
                    "`{}` used all its {} tokens on reasoning, and wrote no answer",
                    self.name, self.reply_tokens
                ),
                "raise `reply-tokens` in its [[model]], or choose a model that does not reason",
            );
            return Err(Fault::NoAnswer(
                problem,
                exchange.prompt_tokens + exchange.reply_tokens.max(self.reply_tokens),
            ));
        }
        Ok(exchange)
    }

    fn body(&self, question: &Question) -> Value {
        let mut body = json!({
            "model": self.name,
            "max_tokens": self.reply_tokens,
            "temperature": self.temperature,
            "seed": question.seed.0 % (1 << 31),
            "stream": true,
            "stream_options": { "include_usage": true },
        });
        if question.is_start {
            body["prompt"] = json!(question.prompt);
            body["stop"] = json!(["\n}\n"]);
        } else {
            body["messages"] = json!([{ "role": "user", "content": question.prompt }]);
        }
        if let Some(grammar) = &question.grammar {
            body["grammar"] = json!(grammar);
        }

        let refused = locked(&self.refused_fields);
        // The newer name is not known to `/completions`, and Ollama ignores it.
        if refused.contains("max_tokens") && !question.is_start {
            body["max_completion_tokens"] = json!(self.reply_tokens);
        }
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|name, _| {
                !refused.contains(name.as_str()) || (name == "max_tokens" && question.is_start)
            });
        }
        body
    }

    /// Notes a field of `body` that a server's refusal names, so that it is sent no more. Says whether there was one.
    fn learns_from(&self, refusal: &str, body: &Value) -> bool {
        let said = refusal.split_once("`: ").map_or(refusal, |(_, said)| said);
        let is_chat = !body["messages"].is_null();
        // `max_tokens` is also named when its value is too large, which no other name would mend.
        let signs = [
            (
                "max_tokens",
                is_chat && said.contains("max_completion_tokens"),
            ),
            ("temperature", said.contains("temperature")),
            ("seed", said.contains("seed")),
            ("stream_options", said.contains("stream_options")),
        ];
        let named = signs
            .into_iter()
            .find(|(field, is_named)| *is_named && !body[field].is_null());
        named
            .inspect(|(field, _)| _ = locked(&self.refused_fields).insert(field))
            .is_some()
    }

    /// The models that its server has.
    pub fn siblings(&self, control: &Control) -> Result<Vec<String>, Fault> {
        let listed = self.call(control, async {
            self.whole(
                self.send(|client| client.get(format!("{}/models", self.url)))
                    .await?,
            )
            .await
        })?;
        let listed: Value = serde_json::from_str(&listed).unwrap_or_default();
        Ok(listed["data"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|model| Some(model["id"].as_str()?.to_owned()))
            .collect())
    }

    fn call<T>(
        &self,
        control: &Control,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| self.broken(&error))?;
        let cancelled = async {
            while !control.is_cancelled() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        let result = runtime.block_on(async {
            tokio::select! {
                result = work => result,
                () = cancelled => Err(Fault::Cancelled),
                () = tokio::time::sleep(self.patience * 10) => Err(Fault::Passing(format!("the reply from {} does not end", self.url), None)),
            }
        });
        // Looking a name up can't be interrupted.
        runtime.shutdown_background();
        result
    }

    async fn send(
        &self,
        request: impl FnOnce(reqwest::Client) -> RequestBuilder,
    ) -> Result<Response, Fault> {
        #[expect(
            deprecated,
            reason = "it lacks post-quantum key exchange, but the other provider adds minutes to the build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would lead to an address that the user has not named.
        let mut client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .read_timeout(self.patience);
        if self.url.is_local() {
            client = client.no_proxy();
        }
        if self.url.0.scheme() == "http" {
            client = client.tls_certs_only([]);
        }
        let mut request = request(client.build().map_err(|error| self.broken(&error))?);
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.reveal());
        }
        let response = request.send().await.map_err(|error| self.broken(&error))?;
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(self.refusal(response).await)
        }
    }

    async fn whole(&self, mut response: Response) -> Result<String, Fault> {
        let mut body = Vec::new();
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(|error| self.broken(&error))?
            .filter(|_| body.len() < LARGEST_BODY)
        {
            body.extend_from_slice(&chunk);
        }
        Ok(String::from_utf8_lossy(&body).into_owned())
    }

    async fn read(
        &self,
        response: Response,
        exchange: &mut Exchange,
        on_text: &dyn Fn(&str),
    ) -> Result<Ending, Fault> {
        if response
            .headers()
            .get(header::CONTENT_TYPE)
            .is_none_or(|kind| !kind.as_bytes().starts_with(b"text/event-stream"))
        {
            return self.take(&self.whole(response).await?, exchange);
        }
        let mut room = LARGEST_BODY;
        let bytes = response.bytes_stream().take_while(move |chunk| {
            room = room.saturating_sub(chunk.as_ref().map_or(0, |bytes| bytes.len()));
            std::future::ready(room > 0)
        });
        let mut events = std::pin::pin!(sse_stream::SseStream::from_bytes_stream(bytes));
        let mut ending = Ending::NotYet;
        while let Some(event) = events.next().await {
            let Some(data) = event.map_err(|error| self.broken(&error))?.data else {
                continue;
            };
            if data.trim() == "[DONE]" || exchange.reply.len() >= LONGEST_REPLY {
                return Ok(ending);
            }
            ending = ending.max(self.take(&data, exchange)?);
            let shown = self.scrub(&exchange.reply);
            on_text(
                self.key
                    .as_ref()
                    .map_or(&shown, |key| key.hold_back(&shown)),
            );
        }
        match ending {
            Ending::NotYet => Err(Fault::Passing(
                format!("the stream from {} broke off", self.url),
                None,
            )),
            _ => Ok(ending),
        }
    }

    /// Adds one part of a reply.
    fn take(&self, data: &str, exchange: &mut Exchange) -> Result<Ending, Fault> {
        let part: Value = serde_json::from_str(data).map_err(|_| {
            Fault::Refused(format!("{} sent no JSON: {}", self.url, self.quote(data)))
        })?;
        if !part["error"].is_null() {
            return Err(Fault::Passing(
                format!("{} says: {}", self.url, self.quote(data)),
                None,
            ));
        }
        let (choice, usage) = (&part["choices"][0], &part["usage"]);
        exchange.reply.extend(
            [
                &choice["delta"]["content"],
                &choice["message"]["content"],
                &choice["text"],
            ]
            .map(Value::as_str)
            .into_iter()
            .flatten(),
        );
        exchange
            .reply
            .truncate(exchange.reply.ceil_char_boundary(LONGEST_REPLY));
        exchange.prompt_tokens = usage["prompt_tokens"]
            .as_u64()
            .unwrap_or(exchange.prompt_tokens);
        exchange.reply_tokens = usage["completion_tokens"]
            .as_u64()
            .unwrap_or(exchange.reply_tokens);
        Ok(match choice["finish_reason"].as_str() {
            None => Ending::NotYet,
            Some("length") => Ending::OutOfTokens,
            Some(_) => Ending::Done,
        })
    }

    async fn refusal(&self, response: Response) -> Fault {
        let continues_text = response.url().path().ends_with("/completions")
            && !response.url().path().ends_with("/chat/completions");
        let (status, wait) = (
            response.status(),
            response
                .headers()
                .get(header::RETRY_AFTER)
                .and_then(|value| retry_after(value.to_str().ok()?)),
        );
        let message = format!(
            "{} answers {status} for `{}`: {}",
            self.url,
            self.name,
            self.quote(&self.whole(response).await.unwrap_or_default())
        );
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Fault::Lasting(Problem::new(
                message,
                format!("set {} to the right key", self.key_variable),
            )),
            StatusCode::NOT_FOUND
            | StatusCode::METHOD_NOT_ALLOWED
            | StatusCode::NOT_IMPLEMENTED
                if continues_text =>
            {
                let hint = "llm-complete needs a server with /v1/completions; if it has that, check the model's name";
                Fault::NoCompletions(Problem::new(message, hint))
            }
            _ if status == StatusCode::NOT_FOUND || status.is_redirection() => {
                Fault::Lasting(Problem::new(
                    message,
                    "check the model's name, and that the address ends in /v1",
                ))
            }
            StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT => {
                Fault::Passing(message, wait)
            }
            _ if status.is_server_error() => Fault::Passing(message, wait),
            _ => Fault::Refused(message),
        }
    }

    fn broken(&self, error: &(dyn std::error::Error + 'static)) -> Fault {
        let root = std::iter::successors(Some(error), |error| error.source())
            .last()
            .unwrap_or(error);
        Fault::Passing(
            format!(
                "can't hear from {}: {}",
                self.url,
                self.scrub(&root.to_string())
            ),
            None,
        )
    }

    /// The message in a server's error.
    fn quote(&self, body: &str) -> String {
        let error: Value = serde_json::from_str(body).unwrap_or_default();
        let message = [
            &error["error"]["message"],
            &error["error"],
            &error["message"],
        ]
        .into_iter()
        .find_map(Value::as_str);
        self.scrub(message.unwrap_or(body))
            .trim()
            .replace('\n', " ")
            .chars()
            .take(200)
            .collect()
    }

    fn scrub(&self, text: &str) -> String {
        self.key
            .as_ref()
            .map_or_else(|| text.to_owned(), |key| key.scrub(text))
    }
}

/// Seconds, or a date.
fn retry_after(value: &str) -> Option<Duration> {
    let until_date = || {
        jiff::fmt::rfc2822::parse(value).ok().map(|date| {
            date.timestamp()
                .duration_since(jiff::Timestamp::now())
                .as_secs_f64()
        })
    };
    let seconds = value.trim().parse().ok().or_else(until_date)?;
    Duration::try_from_secs_f64(seconds)
        .ok()
        .map(|wait| wait.min(LONGEST_WAIT))
}
