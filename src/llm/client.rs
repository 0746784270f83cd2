//! Sends a request to a model's server, and blocks until it is answered, fails or is cancelled.

use std::time::Instant;

use reqwest::{Method, Response};
use serde_json::Value;

use super::fault::Rejection;
use super::reply::without_reasoning;
use super::response::{self, Ending, Reply};
use super::{Fault, Model, Question, http, request};
use crate::domain::Exchange;
use crate::process::{CANCEL_CHECK_INTERVAL, Control, scrub_for_log};

/// A whole reply may take this many times as long as the longest wait for one of its parts.
const WHOLE_REPLY_FACTOR: u32 = 10;

/// The usual size of a token, for servers that do not count them.
const BYTES_PER_TOKEN: usize = 4;

/// A server's count of tokens is capped at this, so that no sum of counts can overflow.
const MOST_TOKENS: u64 = 1 << 32;

const MODELS_PATH: &str = "models";

impl Model {
    /// Asks one question. `on_text` gets the whole reply so far, each time that it grows.
    pub fn ask(
        &self,
        question: &Question,
        control: &Control,
        on_text: &dyn Fn(&str),
    ) -> Result<Exchange, Fault> {
        let started = Instant::now();
        let reply = self.block_on(control, async {
            let response = self.send_question(question).await?;
            response::read_reply(self, response, on_text).await
        });
        let answer = reply.and_then(|reply| self.to_exchange(question, &reply, started));

        let outcome = answer
            .as_ref()
            .map(|exchange| exchange.prompt_tokens + exchange.reply_tokens);
        self.log_request(question.endpoint().path(), outcome, started);
        answer
    }

    /// The names of all the models that this one's server has.
    pub fn siblings(&self, control: &Control) -> Result<Vec<String>, Fault> {
        let started = Instant::now();
        let body = self.block_on(control, async {
            let response = self.send(Method::GET, MODELS_PATH, None).await?;
            if !response.status().is_success() {
                return Err(Rejection::read(self, response).await.to_fault(self, None));
            }
            response::read_body(self, response).await
        });
        self.log_request(MODELS_PATH, body.as_ref().map(|_| 0), started);

        let list: Value = serde_json::from_str(&body?).unwrap_or_default();
        let Some(models) = list["data"].as_array() else {
            return Ok(Vec::new());
        };
        let names = models.iter().filter_map(|model| model["id"].as_str());
        Ok(names.map(String::from).collect())
    }

    /// Runs `request` on this thread until it is done, is cancelled, or has taken too long.
    fn block_on<T>(
        &self,
        control: &Control,
        request: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let runtime = http::runtime().map_err(|error| Fault::from_connection(self, &error))?;
        runtime.block_on(async {
            tokio::select! {
                result = request => result,
                () = until_cancelled(control) => Err(Fault::Cancelled),
                () = tokio::time::sleep(self.patience * WHOLE_REPLY_FACTOR) => {
                    Err(Fault::passing(format!("the reply from {} does not end", self.url)))
                }
            }
        })
    }

    /// Returns a successful response. If the server refuses a field that the request can do without, the question is
    /// sent again, and that field is left out from then on.
    async fn send_question(&self, question: &Question) -> Result<Response, Fault> {
        let endpoint = question.endpoint();
        loop {
            let body = request::body(self, question);
            let response = self
                .send(Method::POST, endpoint.path(), Some(&body))
                .await?;
            if response.status().is_success() {
                return Ok(response);
            }

            let rejection = Rejection::read(self, response).await;
            let fault = rejection.to_fault(self, Some(endpoint));
            if !matches!(fault, Fault::Refused { .. }) {
                return Err(fault);
            }
            let Some(field) = request::refused_field(&rejection.complaint, endpoint, &body) else {
                return Err(fault);
            };

            self.refused_fields.lock().insert(field);
            tracing::debug!(
                model = %scrub_for_log(&self.name),
                field,
                "asking again without a field that the server refused"
            );
        }
    }

    /// Sends a request, and waits for the head of its response, whatever its status is.
    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response, Fault> {
        let to_fault = |error: reqwest::Error| Fault::from_connection(self, &error);

        let client = http::client_for(self).map_err(to_fault)?;
        let mut request = client.request(method, format!("{}/{path}", self.url));
        if let Some(body) = body {
            request = request.json(body);
        }
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.reveal());
        }
        request.send().await.map_err(to_fault)
    }

    /// Makes the record of a question and its reply. A reply that never got past its reasoning is a fault.
    fn to_exchange(
        &self,
        question: &Question,
        reply: &Reply,
        started: Instant,
    ) -> Result<Exchange, Fault> {
        let exchange = Exchange {
            prompt: question.prompt.clone(),
            reply: self.scrub(&reply.text),
            prompt_tokens: token_count(reply.prompt_tokens, &question.prompt),
            reply_tokens: token_count(reply.reply_tokens, &reply.text),
            seconds: started.elapsed().as_secs_f64(),
            ..Exchange::default()
        };

        let is_cut_off = reply.ending == Ending::OutOfTokens;
        if is_cut_off && without_reasoning(&exchange.reply).trim().is_empty() {
            // The model used its whole allowance, even if the server neither showed nor counted the reasoning.
            let reply_tokens = exchange.reply_tokens.max(self.reply_tokens);
            let tokens_spent = exchange.prompt_tokens + reply_tokens;
            return Err(Fault::no_answer(self, tokens_spent));
        }
        Ok(exchange)
    }

    /// `outcome` is the number of tokens that the request cost, or its fault.
    fn log_request(&self, path: &str, outcome: Result<u64, &Fault>, started: Instant) {
        let tokens = match outcome {
            Ok(tokens) | Err(&Fault::NoAnswer(_, tokens)) => tokens,
            Err(_) => 0,
        };
        let describe_outcome = || match outcome {
            Ok(_) => "answered".to_owned(),
            Err(fault) => scrub_for_log(&fault.to_string()),
        };

        tracing::debug!(
            model = %scrub_for_log(&self.name),
            host = %scrub_for_log(self.url.host()),
            path,
            outcome = describe_outcome(),
            tokens,
            time = ?started.elapsed(),
            "a request to a model ended"
        );
    }
}

async fn until_cancelled(control: &Control) {
    while !control.is_cancelled() {
        tokio::time::sleep(CANCEL_CHECK_INTERVAL).await;
    }
}

/// The server's count of the tokens in `text`, or an estimate if it gave none.
fn token_count(reported: u64, text: &str) -> u64 {
    if reported == 0 {
        text.len().div_ceil(BYTES_PER_TOKEN) as u64
    } else {
        reported.min(MOST_TOKENS)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use std::io::{BufRead, BufReader, Read, Write};
    use std::net::{TcpListener, TcpStream};

    use super::*;
    use crate::llm::Base;

    const PATIENCE: Duration = Duration::from_secs(30);

    fn server_and_model() -> (TcpListener, Model) {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Model {
            needs_grammar: false,
            name: "tiny".to_owned(),
            url: Base::parse(&server.local_addr().unwrap().to_string()).unwrap(),
            key: None,
            key_variable: String::new(),
            reply_tokens: 100,
            temperature: 0.0,
            patience: PATIENCE,
            in_flight: 1,
            tokens: 1000,
            refused_fields: Default::default(),
        };
        (server, model)
    }

    /// Accepts a connection, and reads the head of a request from it.
    fn accept_request(server: &TcpListener) -> TcpStream {
        let (connection, _) = server.accept().unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        for line in BufReader::new(&connection).lines() {
            if line.unwrap().is_empty() {
                break;
            }
        }
        connection
    }

    #[test]
    fn cancelling_hangs_up_on_the_server() {
        let (server, model) = server_and_model();
        let control = Control::default();

        std::thread::scope(|scope| {
            let request = scope.spawn(|| model.siblings(&control));
            let mut connection = accept_request(&server);
            control.cancel();

            assert!(matches!(request.join().unwrap(), Err(Fault::Cancelled)));
            assert_eq!(connection.read(&mut [0]).unwrap(), 0);
        });
    }

    #[test]
    fn a_connection_that_the_server_no_longer_serves_is_not_used_again() {
        let (server, model) = server_and_model();
        std::thread::spawn(move || {
            let body = r#"{"data": [{"id": "tiny"}]}"#;
            let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}", body.len());

            // Each connection stays open, but gets only one answer.
            let mut stale = Vec::new();
            loop {
                let mut connection = accept_request(&server);
                write!(connection, "{head}\r\n\r\n{body}").unwrap();
                stale.push(connection);
            }
        });

        for _ in 0..3 {
            assert_eq!(model.siblings(&Control::default()).unwrap(), ["tiny"]);
        }
    }
}
