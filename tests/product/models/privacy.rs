//! The user's key, files and source go nowhere that the user has not agreed to.

use std::fs;

use super::{reply_adding, reply_with};
use crate::check::{ANY, SUM};
use crate::support::home::{Home, ran};
use crate::support::mock::{Mock, error};
use crate::support::terminal::Terminal;

const KEY: &str = "sk-9f2-not-to-be-seen";

#[test]
fn a_wrong_key_or_name_gets_one_message_and_one_request() {
    const RUN: &str = "run --generator llm-chain --generator llm-single --generator llm-complete";
    for (status, hint) in [
        ("401 Unauthorized", "BLOATHOUND_LLM_KEY"),
        ("404 Not Found", "model's name"),
    ] {
        let home = Home::new();
        let mock = Mock::new(move |_, _| error(status, &format!("no good: {KEY}")));
        let line = format!("{RUN} {ANY} {}", mock.flags());

        let run = ran(home.command(&line).env("BLOATHOUND_LLM_KEY", KEY));

        assert_eq!(run.code, 2, "{}", run.err);
        assert_eq!(run.err.matches(hint).count(), 1, "{}", run.err);
        assert!(run.err.contains("no good: [key]"), "{}", run.err);
        let requests = mock.requests();
        assert_eq!(requests.len(), 1, "{}", run.err);
        assert!(requests[0].head.contains(&format!("Bearer {KEY}")));
    }
}

/// The settings of a model whose key is in `MY_KEY`, and whose budget pays for two replies.
fn model_with_budget(name: &str, url: &str) -> String {
    format!("[[model]]\nname = '{name}'\nurl = '{url}'\nkey-env = 'MY_KEY'\ntoken-budget = 60\n")
}

#[test]
fn the_key_reaches_no_child_and_no_file_and_tokens_run_out() {
    const RUN: &str =
        "run --generator llm-single --no-triage --suspect './nosy -O0' --reference 'cc -Os'";
    let home = Home::new();
    let mock = Mock::new(|_, number| reply_with(&format!("/* {KEY} {number} */\n{SUM}")));
    let compilers_env = home.path("seen");
    home.script("nosy", &format!("env >> {compilers_env:?}; exec cc \"$@\""));
    let models = ["one", "two"].map(|name| model_with_budget(name, &mock.url));
    home.write("bloathound.toml", models.concat());

    // Nothing is sent until the user trusts the config.
    assert!(home.run(RUN).err.contains("bloathound trust"));
    assert!(mock.requests().is_empty());

    home.run("trust");
    let run = ran(home.command(RUN).env("MY_KEY", KEY));

    assert_eq!(run.code, 0, "{}", run.err);
    assert_eq!(mock.requests().len(), 4, "{}", run.err);
    let stats = home.json("stats").rows();
    let names: Vec<_> = stats.iter().map(|row| &row["model"]).collect();
    assert_eq!(names, ["one", "two"]);

    let stored = home.json("list --findings").out;
    assert!(stored.contains("[key]"));
    assert!(!stored.contains(KEY));
    assert!(!fs::read_to_string(compilers_env).unwrap().contains(KEY));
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
        let mock = Mock::new(move |_, _| reply_with(&format!("#include {header:?}\n{SUM}")));
        let model = mock.flags();

        let step = home.json(&format!("mutate f.c --ask 'add a header' {ANY} {model}"));

        assert_eq!(step.rows()[0]["verdict"], verdict, "{}", step.out);
        assert!(!step.out.contains("treasure"), "{}", step.out);
    }
}

#[test]
fn the_explorer_asks_before_sending_and_shows_the_step() {
    let home = Home::new();
    home.write("f.c", SUM);
    let mock = Mock::new(|request, _| reply_adding(request, "a ^= b >> 3;"));
    let line = format!("open f.c {ANY} {}", mock.flags());
    let mut terminal = Terminal::start(&home, &line, (160, 48));

    terminal.see("paused");
    terminal.press("M").see("llm-loop");
    terminal.press("\rstir the bits\r").see("Send your source?");
    assert!(mock.requests().is_empty());

    terminal.press("y").see("llm-own: gap");
    terminal.see("+  a ^= b >> 3;");
    terminal.press("[[[").see("[Log]").see("stir the bits");
    terminal.see("its reply, of 20 tokens");
    terminal.press("q").end();
}

#[test]
fn a_campaign_sends_a_model_nothing_of_the_users_own() {
    const SECRET: &str = "int secret(int a, int b) {\n  int c = a * b;\n  return c ? a : b;\n}\n";
    let home = Home::new();
    home.write("own/f.c", SECRET);
    home.run(&format!("check own/f.c {ANY}"));

    let mock = Mock::new(|request, _| reply_adding(request, ""));
    let url = &mock.url;
    home.write(
        "m.toml",
        format!(
            "[[model]]\nname = 'tiny'\nurl = '{url}'\n[[project]]\nname = 'own'\npath = 'own'\n"
        ),
    );
    home.run(&format!(
        "run --programs 80 --generator suite,mutate,llm-chain,llm-complete --config m.toml {ANY}"
    ));

    let requests = mock.requests();
    assert!(requests.len() > 2);
    assert!(
        requests
            .iter()
            .all(|request| !request.body.to_string().contains("secret"))
    );
}
