//! Reads a model's reply from a response, whether that is a stream of events or one JSON document.

use futures_util::{Stream, StreamExt};
use reqwest::{Response, header};
use serde_json::Value;
use sse_stream::SseStream;

use super::fault::quote_error;
use super::{Fault, Model};

/// The most bytes of a reply's text that are kept.
const LONGEST_REPLY: usize = 256 << 10;

/// The most bytes of a response that are read. This is far more than the text, since a stream wraps each token in a
/// few hundred bytes.
const LARGEST_BODY: usize = 16 << 20;

/// The data of the last event in a stream.
const END_OF_STREAM: &str = "[DONE]";

/// A reply, or as much of one as has come.
#[derive(Default)]
pub(super) struct Reply {
    /// The text is not scrubbed yet, so it may hold the key.
    pub text: String,
    /// The server's count of the tokens in the prompt, or 0 if it gave none.
    pub prompt_tokens: u64,
    /// The server's count of the tokens in the reply, or 0 if it gave none.
    pub reply_tokens: u64,
    pub ending: Ending,
}

/// Why a reply ended. Where its parts disagree, the variant that is listed later counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ending {
    #[default]
    NotStated,
    Done,
    OutOfTokens,
}

/// Reads a successful response. If it is a stream, `on_text` gets the whole text so far after each part.
pub(super) async fn read_reply(
    model: &Model,
    response: Response,
    on_text: &dyn Fn(&str),
) -> Result<Reply, Fault> {
    if is_event_stream(&response) {
        return read_events(model, response, on_text).await;
    }

    // A server may ignore that a stream was asked for.
    let body = read_body(model, response).await?;
    let mut reply = Reply::default();
    reply.add_part(&parse_part(model, &body)?);
    Ok(reply)
}

/// Reads a whole response as text. One that is too large is cut off.
pub(super) async fn read_body(model: &Model, mut response: Response) -> Result<String, Fault> {
    let mut body = Vec::new();
    while body.len() < LARGEST_BODY {
        match response.chunk().await {
            Ok(Some(chunk)) => body.extend_from_slice(&chunk),
            Ok(None) => break,
            Err(error) => return Err(Fault::from_connection(model, &error)),
        }
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}

fn is_event_stream(response: &Response) -> bool {
    let content_type = response.headers().get(header::CONTENT_TYPE);
    content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream"))
}

async fn read_events(
    model: &Model,
    response: Response,
    on_text: &dyn Fn(&str),
) -> Result<Reply, Fault> {
    let chunks = up_to_largest_body(response.bytes_stream());
    let mut events = std::pin::pin!(SseStream::from_bytes_stream(chunks));

    let mut reply = Reply::default();
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| Fault::from_connection(model, &error))?;
        let Some(data) = event.data else {
            continue;
        };
        if data.trim() == END_OF_STREAM || reply.text.len() >= LONGEST_REPLY {
            return Ok(reply);
        }

        reply.add_part(&parse_part(model, &data)?);
        show_unfinished(model, &reply.text, on_text);
    }

    // A stream may lack its last event, as long as one of its parts has said that the reply is over.
    if reply.ending == Ending::NotStated {
        let message = format!("the stream from {} broke off", model.url);
        return Err(Fault::passing(message));
    }
    Ok(reply)
}

/// Ends a stream of chunks once it has grown too large.
fn up_to_largest_body<Chunk: AsRef<[u8]>>(
    chunks: impl Stream<Item = reqwest::Result<Chunk>>,
) -> impl Stream<Item = reqwest::Result<Chunk>> {
    let mut received = 0;
    chunks.take_while(move |chunk| {
        if let Ok(chunk) = chunk {
            received += chunk.as_ref().len();
        }
        std::future::ready(received < LARGEST_BODY)
    })
}

/// Passes on a text that is still growing, without the key and without what could be the start of it.
fn show_unfinished(model: &Model, text: &str, on_text: &dyn Fn(&str)) {
    match &model.key {
        Some(key) => on_text(key.hold_back(&key.scrub(text))),
        None => on_text(text),
    }
}

/// Parses one part of a reply. A part can be an error, even though the status of the response was a success.
fn parse_part(model: &Model, data: &str) -> Result<Value, Fault> {
    let Ok(part) = serde_json::from_str::<Value>(data) else {
        let message = format!("{} sent no JSON: {}", model.url, quote_error(model, data));
        return Err(Fault::Refused {
            message,
            blames_the_name: false,
        });
    };
    if !part["error"].is_null() {
        let message = format!("{} says: {}", model.url, quote_error(model, data));
        return Err(Fault::passing(message));
    }
    Ok(part)
}

impl Reply {
    fn add_part(&mut self, part: &Value) {
        let choice = &part["choices"][0];
        let streamed_chat = &choice["delta"]["content"];
        let whole_chat = &choice["message"]["content"];
        let completion = &choice["text"];
        for text in [streamed_chat, whole_chat, completion] {
            self.text += text.as_str().unwrap_or_default();
        }
        let longest = self.text.ceil_char_boundary(LONGEST_REPLY);
        self.text.truncate(longest);

        if let Some(tokens) = part["usage"]["prompt_tokens"].as_u64() {
            self.prompt_tokens = tokens;
        }
        if let Some(tokens) = part["usage"]["completion_tokens"].as_u64() {
            self.reply_tokens = tokens;
        }

        let ending = match choice["finish_reason"].as_str() {
            None => Ending::NotStated,
            Some("length") => Ending::OutOfTokens,
            Some(_) => Ending::Done,
        };
        self.ending = self.ending.max(ending);
    }
}
