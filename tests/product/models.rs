use std::net::TcpListener;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::check::{ANY, SUM};
use crate::support::home::{Home, eventually, ran};
use crate::support::mock::{Mock, Request, broken, error, streamed};
use crate::support::terminal::Terminal;

const KEY: &str = "sk-9f2-not-to-be-seen";

fn fenced(code: &str) -> String {
    streamed(&format!("Here it is:\n```c\n{code}\n```"))
}

/// The prompt's program, with `added` at the start of its first function.
fn grown(request: &Request, added: &str) -> String {
    let source = request
        .prompt()
        .split("```")
        .nth(1)
        .map_or(SUM, |block| &block[2..]);
    fenced(&source.replacen("{\n", &format!("{{\n  {added}\n"), 1))
}

fn stats(home: &Home, generator: &str) -> Value {
    home.json("stats")
        .rows()
        .into_iter()
        .find(|row| row["generator"] == generator)
        .unwrap()
}

#[test]
fn a_chain_goes_on_until_a_finding_and_keeps_each_exchange() {
    let home = Home::new();
    home.write("config/bloathound/seeds/c/sum.c", SUM);
    let mock = Mock::new(|request, number| {
        grown(
            request,
            &format!("int step{number} = 1; (void)step{number};"),
        )
    });
    // Only a program with two steps in it gets more code.
    home.script(
        "picky",
        "[ \"$(grep -c step f.c 2>/dev/null)\" -ge 2 ] 2>/dev/null && exec cc \"$@\" -O0; exec cc \"$@\"",
    );
    home.run(&format!(
        "run --programs 12 --generator llm-chain --no-triage --suspect './picky -Os' --reference 'cc -Os' {}",
        mock.flags()
    ));
    let finding = home.json("list --findings").last();
    assert_eq!(
        [&finding["generator"], &finding["model"]],
        ["llm-chain", "tiny"]
    );
    let exchange = &finding["exchange"];
    assert!(
        exchange["prompt"].as_str().unwrap().contains("step")
            && exchange["reply"]
                .as_str()
                .unwrap()
                .starts_with("Here it is")
    );
    assert!(
        mock.requests()
            .iter()
            .all(|request| request.prompt().matches("int step").count() < 2)
    );
    let chain = home
        .json(&format!("show {} --chain", finding["id"].as_str().unwrap()))
        .last();
    assert_eq!(
        (
            chain["chain"].as_array().unwrap().len(),
            &exchange["reply_tokens"]
        ),
        (3, &json!(20))
    );
    assert_eq!(
        (
            &stats(&home, "llm-chain")["programs"],
            &stats(&home, "llm-chain")["tokens"]
        ),
        (&json!(12), &json!(360))
    );
}

#[test]
#[ignore = "needs sanitizer runtimes and Landlock"]
fn false_positives_are_filtered() {
    let home = Home::new();
    let mock = Mock::new(|request, number| match number % 4 {
        0 => fenced("int other(int a) { int b = a * 3; return b ? a : b + 1; }"),
        1 => grown(request, ""),
        2 => grown(request, "int zero = 0; volatile int bad = 1 / zero;"),
        _ => streamed("I can't help with that."),
    });
    let summary = home
        .json(&format!(
            "run --programs 8 --generator llm-chain --no-triage {ANY} {}",
            mock.flags()
        ))
        .last();
    assert_eq!([&summary["programs"], &summary["findings"]], [8, 0]);
    assert!(summary["compiled"].as_u64() < Some(8));
}

#[test]
#[ignore = "needs Landlock"]
fn dead_code_counts_only_where_coverage_agrees() {
    for (added, is_dead) in [
        ("if (a != a + 0) { b = b * 7 + 1; }", true),
        ("if (a > 2) { b = b * 7 + 1; }", false),
    ] {
        let (home, mock) = (
            Home::new(),
            Mock::new(move |request, _| grown(request, added)),
        );
        home.write("f.c", SUM);
        let ran = home.json(&format!(
            "mutate f.c --mutation llm-dead-condition --kind dead-code --suspect 'cc -O0' {}",
            mock.flags()
        ));
        assert_eq!(
            ran.last()["exchange"]["adds_dead_code"] == true,
            is_dead,
            "{}",
            ran.out
        );
    }
}

#[test]
fn passing_faults_are_survived() {
    let home = Home::new();
    let mock = Mock::new(|_, number| match number {
        0 => error("429 Too Many Requests\r\nretry-after: 2", "slow down"),
        1 => error("503 Service Unavailable", "loading"),
        2 => broken("```c\nint f("),
        3 => {
            std::thread::sleep(Duration::from_secs(5));
            String::new()
        }
        _ => fenced(SUM),
    });
    home.write(
        "models.toml",
        format!(
            "[[model]]\nname = 'tiny'\nurl = '{}'\ntimeout = '1s'\n",
            mock.url
        ),
    );
    let ran = home.json(&format!(
        "run --programs 1 --generator llm-single --no-triage --config models.toml {ANY}"
    ));
    assert_eq!((ran.code, &ran.last()["compiled"]), (0, &json!(1)));
    let requests = mock.requests();
    assert!(
        requests[1].at - requests[0].at >= Duration::from_secs(2) && ran.err.contains("broke off"),
        "{}",
        ran.err
    );
}

#[test]
fn other_generators_go_on_while_a_server_is_away() {
    let (home, address) = (
        Home::new(),
        TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap(),
    );
    let line = format!(
        "run --for 3m --generator builtin --generator llm-single --no-triage {ANY} --llm-url {address} --llm-model tiny"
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
    let _mock = Mock::on(TcpListener::bind(address).unwrap(), |_, _| fenced(SUM));
    eventually("the model is heard", || {
        home.json("stats").out.contains("llm-single")
    });
    campaign.kill().unwrap();
    campaign.wait().unwrap();
}

#[test]
fn a_wrong_key_or_name_gets_one_message_and_one_request() {
    for (status, hint) in [
        ("401 Unauthorized", "BLOATHOUND_LLM_KEY"),
        ("404 Not Found", "model's name"),
    ] {
        let (home, mock) = (
            Home::new(),
            Mock::new(move |_, _| error(status, &format!("no good: {KEY}"))),
        );
        let line = format!(
            "run --generator llm-chain --generator llm-single --generator llm-complete {ANY} {}",
            mock.flags()
        );
        let ran = ran(home.command(&line).env("BLOATHOUND_LLM_KEY", KEY));
        assert_eq!(
            (
                ran.code,
                mock.requests().len(),
                ran.err.matches(hint).count()
            ),
            (2, 1, 1),
            "{}",
            ran.err
        );
        assert!(
            ran.err.contains("no good: [key]")
                && mock.requests()[0].head.contains(&format!("Bearer {KEY}"))
        );
    }
}

#[test]
fn the_key_reaches_no_child_and_no_file_and_tokens_run_out() {
    let (home, mock) = (
        Home::new(),
        Mock::new(|_, number| fenced(&format!("/* {KEY} {number} */\n{SUM}"))),
    );
    home.script(
        "nosy",
        &format!("env >> {:?}; exec cc \"$@\"", home.path("seen")),
    );
    let model = |name| {
        format!(
            "[[model]]\nname = '{name}'\nurl = '{}'\nkey-env = 'MY_KEY'\ntoken-budget = 60\n",
            mock.url
        )
    };
    home.write("bloathound.toml", model("one") + &model("two"));
    let line = "run --generator llm-single --no-triage --suspect './nosy -O0' --reference 'cc -Os'";
    assert!(home.run(line).err.contains("bloathound trust") && mock.requests().is_empty());
    home.run("trust");
    let ran = ran(home.command(line).env("MY_KEY", KEY));
    assert_eq!((ran.code, mock.requests().len()), (0, 4), "{}", ran.err);
    assert_eq!(
        home.json("stats")
            .rows()
            .iter()
            .map(|row| row["model"].as_str().unwrap())
            .collect::<Vec<_>>(),
        ["one", "two"]
    );
    let stored = home.json("list --findings").out;
    assert!(
        stored.contains("[key]")
            && !stored.contains(KEY)
            && !std::fs::read_to_string(home.path("seen"))
                .unwrap()
                .contains(KEY)
    );
}

#[test]
#[ignore = "needs Landlock"]
fn a_models_code_can_include_no_file_of_the_users() {
    let home = Home::new();
    home.write("private.h", "int treasure = 42;\n");
    home.write("f.c", SUM);
    for (header, verdict) in [
        (home.path("private.h"), "none"),
        ("stdint.h".into(), "size"),
    ] {
        let mock = Mock::new(move |_, _| fenced(&format!("#include {header:?}\n{SUM}")));
        let ran = home.json(&format!(
            "mutate f.c --ask 'add a header' {ANY} {}",
            mock.flags()
        ));
        assert!(
            ran.rows()[0]["verdict"] == verdict && !ran.out.contains("treasure"),
            "{}",
            ran.out
        );
    }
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
    let summary = home
        .json(&format!(
            "run --programs 2 --generator llm-complete --no-triage {ANY} {}",
            mock.flags()
        ))
        .last();
    assert_eq!(
        (
            &summary["compiled"],
            mock.requests()[0].head.starts_with("POST /v1/completions")
        ),
        (&json!(2), true)
    );
}

#[test]
fn the_explorer_asks_before_sending_and_shows_the_step() {
    let (home, mock) = (
        Home::new(),
        Mock::new(|request, _| grown(request, "a ^= b >> 3;")),
    );
    home.write("f.c", SUM);
    let mut terminal = Terminal::start(
        &home,
        &format!("open f.c {ANY} {}", mock.flags()),
        (160, 48),
    );
    terminal
        .see("paused")
        .press("M")
        .see("llm-loop")
        .press("\rstir the bits\r")
        .see("Send your source?");
    assert!(mock.requests().is_empty());
    terminal
        .press("y")
        .see("llm-own: gap")
        .see("+  a ^= b >> 3;")
        .press("[")
        .see("stir the bits")
        .see("its reply, of 20 tokens");
    terminal.press("q").end();
}

#[test]
#[ignore = "needs Ollama and llama-server, with the model smol, at TEST_OLLAMA_URL and TEST_LLAMA_URL"]
fn real_servers() {
    let [ollama, llama] =
        ["TEST_OLLAMA_URL", "TEST_LLAMA_URL"].map(|name| std::env::var(name).unwrap());
    let run = |url: &str, name: &str, generator: &str| {
        let home = Home::new();
        home.write(
            "m.toml",
            format!(
                "[[model]]\nname = '{name}'\nurl = '{url}'\nreply-tokens = 160\nin-flight = 1\n"
            ),
        );
        let ran = home.json(&format!(
            "run --programs 2 --for 10m --seed 1 --generator {generator} --no-triage --config m.toml {ANY}"
        ));
        (
            ran.code,
            home.json("stats").rows().pop().unwrap_or_default(),
        )
    };
    for (url, generator) in [
        (&ollama, "llm-chain"),
        (&ollama, "llm-complete"),
        (&llama, "llm-single"),
    ] {
        let (code, row) = run(url, "smol", generator);
        assert!(
            code == 0 && row["programs"] == 2 && row["tokens"].as_u64() > Some(40),
            "{generator}: {row}"
        );
    }
    assert_eq!(run(&llama, "smol", "llm-complete").1["compiled"], 2);
    assert_eq!(run(&ollama, "absent", "llm-single").0, 2);
}

#[test]
fn a_server_without_completions_stops_only_that_generator() {
    let home = Home::new();
    let mock = Mock::new(
        |request, _| match request.head.starts_with("POST /v1/completions") {
            true => error("404 Not Found", "this is a chat model"),
            false => fenced(SUM),
        },
    );

    let line = format!(
        "run --programs 6 --generator llm-complete,llm-single --no-triage {ANY} {}",
        mock.flags()
    );
    let run = home.json(&line);
    assert_eq!(
        (run.code, &stats(&home, "llm-single")["programs"]),
        (0, &json!(6)),
        "{}",
        run.err
    );
    assert!(run.err.contains("/v1/completions"), "{}", run.err);
}

#[test]
fn fields_that_a_server_refuses_are_left_out() {
    let home = Home::new();
    let mock = Mock::new(|request, _| {
        match (&request.body["max_tokens"], &request.body["temperature"]) {
            (Value::Number(_), _) => error(
                "400 Bad Request",
                "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
            ),
            (_, Value::Number(_)) => error(
                "400 Bad Request",
                "'temperature' does not support 0.8 with this model.",
            ),
            _ => fenced(SUM),
        }
    });

    let summary = home
        .json(&format!(
            "run --programs 3 --generator llm-single --no-triage {ANY} {}",
            mock.flags()
        ))
        .last();
    assert_eq!(summary["compiled"], 3);
    assert!(
        mock.requests()[2..]
            .iter()
            .all(|request| request.body["max_completion_tokens"] == 1024)
    );
}

#[test]
fn a_reply_that_is_all_reasoning_is_no_program_and_gets_advice() {
    let home = Home::new();
    let thought = json!({ "choices": [{ "message": { "content": "", "reasoning_content": "Hm" }, "finish_reason": "length" }] });
    let mock =
        Mock::new(move |_, _| format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{thought}"));

    let run = home.json(&format!(
        "run --programs 50 --generator llm-single --no-triage {ANY} {}",
        mock.flags()
    ));
    assert_eq!((run.code, &run.rows()[0]["programs"]), (2, &json!(0)));
    assert!(
        run.err.contains("reasoning") && run.err.contains("reply-tokens"),
        "{}",
        run.err
    );

    home.write("f.c", SUM);
    let step = home.run(&format!("mutate f.c --ask more {ANY} {}", mock.flags()));
    assert!(
        step.code == 2 && step.err.contains("reply-tokens"),
        "{}",
        step.err
    );
}
