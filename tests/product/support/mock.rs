//! A model's server on loopback, whose every answer a test writes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Request {
    pub head: String,
    pub body: Value,
    pub at: Instant,
}

impl Request {
    pub fn prompt(&self) -> &str {
        self.body["prompt"]
            .as_str()
            .or(self.body["messages"][0]["content"].as_str())
            .unwrap_or_default()
    }
}

pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// `answer` gives the bytes to send, from the request and its number.
    pub fn new(answer: impl Fn(&Request, usize) -> String + Send + Sync + 'static) -> Self {
        Self::on(TcpListener::bind("127.0.0.1:0").unwrap(), answer)
    }

    pub fn on(
        listener: TcpListener,
        answer: impl Fn(&Request, usize) -> String + Send + Sync + 'static,
    ) -> Self {
        let mock = Self {
            url: format!("http://{}/v1", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let (requests, answer) = (Arc::clone(&mock.requests), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (requests, answer) = (Arc::clone(&requests), Arc::clone(&answer));
                std::thread::spawn(move || {
                    let (mut reader, mut head) = (BufReader::new(&stream), String::new());
                    while reader.read_line(&mut head).unwrap_or(0) > 2 {}
                    let length = head
                        .lines()
                        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                    let body = serde_json::from_reader(reader.take(length.unwrap_or(0)))
                        .unwrap_or_default();
                    let request = Request {
                        head,
                        body,
                        at: Instant::now(),
                    };
                    let number = {
                        let mut requests = requests.lock().unwrap();
                        requests.push(request.clone());
                        requests.len() - 1
                    };
                    let _ = stream.write_all(answer(&request, number).as_bytes());
                });
            }
        });
        mock
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn flags(&self) -> String {
        format!("--llm-url {} --llm-model tiny", self.url)
    }
}

/// A stream with no end.
pub fn broken(text: &str) -> String {
    let events = text.split_inclusive(' ').map(|part| {
        format!(
            "data: {}\n\n",
            json!({ "choices": [{ "delta": { "content": part } }] })
        )
    });
    format!(
        "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n{}",
        events.collect::<String>()
    )
}

/// It costs 30 tokens.
pub fn streamed(text: &str) -> String {
    let usage = json!({ "choices": [], "usage": { "prompt_tokens": 10, "completion_tokens": 20 } });
    format!("{}data: {usage}\n\ndata: [DONE]\n\n", broken(text))
}

/// `status` may have more headers after it.
pub fn error(status: &str, message: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{}",
        json!({ "error": { "message": message } })
    )
}
