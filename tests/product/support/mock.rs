//! A model's server on loopback, whose every answer a test writes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

const STREAM_HEAD: &str =
    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";

pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// Listens on a free port. `answer` gives the bytes to send, from the request and its number.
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

        let requests = Arc::clone(&mock.requests);
        let answer = Arc::new(answer);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let requests = Arc::clone(&requests);
                let answer = Arc::clone(&answer);
                std::thread::spawn(move || serve(stream, &requests, answer.as_ref()));
            }
        });
        mock
    }

    /// The requests so far, in the order in which they came.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The flags that point bloathound at this server.
    pub fn flags(&self) -> String {
        format!("--llm-url {} --llm-model tiny", self.url)
    }
}

/// Records the one request of a connection, and answers it.
fn serve(
    mut stream: TcpStream,
    requests: &Mutex<Vec<Request>>,
    answer: &impl Fn(&Request, usize) -> String,
) {
    let request = Request::read(&stream);
    let number = {
        let mut requests = requests.lock().unwrap();
        requests.push(request.clone());
        requests.len() - 1
    };

    // The client may have hung up by now.
    let _ = stream.write_all(answer(&request, number).as_bytes());
}

#[derive(Clone)]
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
    /// When it came.
    pub at: Instant,
}

impl Request {
    fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);

        // An empty line ends the head.
        let mut head = String::new();
        while reader.read_line(&mut head).unwrap_or(0) > "\r\n".len() {}

        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
            .unwrap_or(0);
        let body = serde_json::from_reader(reader.take(length)).unwrap_or_default();

        Self {
            head,
            body,
            at: Instant::now(),
        }
    }

    /// The prompt of a completion, or the first message of a chat.
    pub fn prompt(&self) -> &str {
        self.body["prompt"]
            .as_str()
            .or(self.body["messages"][0]["content"].as_str())
            .unwrap_or_default()
    }
}

/// An answer that streams `text` to its end, and costs 30 tokens.
pub fn streamed(text: &str) -> String {
    let usage = json!({ "choices": [], "usage": { "prompt_tokens": 10, "completion_tokens": 20 } });
    format!("{}data: {usage}\n\ndata: [DONE]\n\n", broken(text))
}

/// An answer that streams `text` a word at a time, and breaks off before the event that ends it.
pub fn broken(text: &str) -> String {
    let mut answer = STREAM_HEAD.to_owned();
    for word in text.split_inclusive(' ') {
        let event = json!({ "choices": [{ "delta": { "content": word } }] });
        answer += &format!("data: {event}\n\n");
    }
    answer
}

/// An answer that is an HTTP error. `status` may have more headers after it.
pub fn error(status: &str, message: &str) -> String {
    let body = json!({ "error": { "message": message } });
    format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}")
}
