//! A campaign copes with servers that fail, go away, or lack a part of the API.

use std::net::TcpListener;
use std::process::Stdio;
use std::time::Duration;
use std::{env, thread};

use serde_json::Value;

use super::{reply_with, stats_of};
use crate::check::{ANY, SUM};
use crate::support::home::{Home, eventually};
use crate::support::mock::{Mock, Request, broken, error, streamed};

fn is_completion(request: &Request) -> bool {
    request.head.starts_with("POST /v1/completions")
}

#[test]
fn passing_faults_are_survived() {
    let home = Home::new();
    let mock = Mock::new(|_, number| match number {
        0 => error("429 Too Many Requests\r\nretry-after: 2", "slow down"),
        1 => error("503 Service Unavailable", "loading"),
        2 => broken("```c\nint f("),
        3 => {
            thread::sleep(Duration::from_secs(5));
            String::new()
        }
        _ => reply_with(SUM),
    });
    let url = &mock.url;
    let config = format!("[[model]]\nname = 'tiny'\nurl = '{url}'\ntimeout = '1s'\n");
    home.write("models.toml", config);

    let run = home.json(&format!(
        "run --programs 1 --generator llm-single --no-triage --config models.toml {ANY}"
    ));

    assert_eq!(run.code, 0);
    assert_eq!(run.last()["compiled"], 1);
    assert!(run.err.contains("broke off"), "{}", run.err);
    let requests = mock.requests();
    let first_wait = requests[1].at - requests[0].at;
    assert!(first_wait >= Duration::from_secs(2), "{}", run.err);
}

#[test]
fn other_generators_go_on_while_a_server_is_away() {
    let home = Home::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    drop(listener);
    let line = format!(
        "run --for 3m --generator builtin --generator llm-single --no-triage {ANY} \
         --llm-url {address} --llm-model tiny"
    );

    let mut campaign = home
        .command(&line)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("builtin finds something", || {
        !home.json("list").rows().is_empty()
    });

    let _mock = Mock::on(TcpListener::bind(address).unwrap(), |_, _| reply_with(SUM));
    eventually("the model is heard", || {
        home.json("stats").out.contains("llm-single")
    });

    campaign.kill().unwrap();
    campaign.wait().unwrap();
}

#[test]
fn a_completion_has_a_grammar_until_the_server_refuses_one() {
    let home = Home::new();
    let mock = Mock::new(|request, _| {
        if request.body["grammar"].is_string() {
            error("400 Bad Request", "unknown field")
        } else {
            streamed("  r += a * b;\n  if (r")
        }
    });
    let url = &mock.url;
    home.write(
        "m.toml",
        format!("[[model]]\nname = 'tiny'\nurl = '{url}'\ngrammar = true\n"),
    );
    let line =
        format!("run --programs 2 --generator llm-complete --no-triage {ANY} --config m.toml");

    let summary = home.json(&line).last();

    assert_eq!(summary["compiled"], 2);
    assert!(is_completion(&mock.requests()[0]));
}

#[test]
fn a_server_without_completions_stops_only_that_generator() {
    let home = Home::new();
    let mock = Mock::new(|request, _| {
        if is_completion(request) {
            error("404 Not Found", "this is a chat model")
        } else {
            reply_with(SUM)
        }
    });
    let model = mock.flags();

    let run = home.json(&format!(
        "run --programs 6 --generator llm-complete,llm-single --no-triage {ANY} {model}"
    ));

    assert_eq!(run.code, 0, "{}", run.err);
    assert_eq!(stats_of(&home, "llm-single")["programs"], 6, "{}", run.err);
    assert!(run.err.contains("/v1/completions"), "{}", run.err);
}

#[test]
fn fields_that_a_server_refuses_are_left_out() {
    const NO_MAX_TOKENS: &str =
        "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    const NO_TEMPERATURE: &str = "'temperature' does not support 0.8 with this model.";
    let home = Home::new();
    let mock = Mock::new(|request, _| {
        if request.body["max_tokens"].is_number() {
            error("400 Bad Request", NO_MAX_TOKENS)
        } else if request.body["temperature"].is_number() {
            error("400 Bad Request", NO_TEMPERATURE)
        } else {
            reply_with(SUM)
        }
    });
    let model = mock.flags();
    let line = format!("run --programs 3 --generator llm-single --no-triage {ANY} {model}");

    let summary = home.json(&line).last();

    assert_eq!(summary["compiled"], 3);
    for request in &mock.requests()[2..] {
        assert_eq!(request.body["max_completion_tokens"], 1024);
    }
}

/// How a short campaign against a real server ended.
struct RealRun {
    code: i32,
    /// The last row of `stats`, or null if there is none.
    stats: Value,
}

fn run_against(url: &str, name: &str, generator: &str) -> RealRun {
    let home = Home::new();
    let config = format!(
        "[[model]]\nname = '{name}'\nurl = '{url}'\nreply-tokens = 160\nin-flight = 1\ngrammar = true\n"
    );
    home.write("m.toml", config);

    let run = home.json(&format!(
        "run --programs 2 --for 10m --seed 1 --generator {generator} --no-triage \
         --config m.toml {ANY}"
    ));
    RealRun {
        code: run.code,
        stats: home.json("stats").rows().pop().unwrap_or_default(),
    }
}

#[test]
#[ignore = "needs Ollama and llama-server, with the model smol, at TEST_OLLAMA_URL and TEST_LLAMA_URL"]
fn real_servers() {
    let ollama = env::var("TEST_OLLAMA_URL").unwrap();
    let llama = env::var("TEST_LLAMA_URL").unwrap();

    for (url, generator) in [
        (&ollama, "llm-chain"),
        (&ollama, "llm-complete"),
        (&llama, "llm-single"),
    ] {
        let RealRun { code, stats } = run_against(url, "smol", generator);

        assert_eq!(code, 0, "{generator}: {stats}");
        assert_eq!(stats["programs"], 2, "{generator}: {stats}");
        assert!(stats["tokens"].as_u64() > Some(40), "{generator}: {stats}");
    }

    let completions = run_against(&llama, "smol", "llm-complete");
    assert_eq!(completions.stats["compiled"], 2);

    let unknown_model = run_against(&ollama, "absent", "llm-single");
    assert_eq!(unknown_model.code, 2);
}
