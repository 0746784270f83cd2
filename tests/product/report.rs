use std::process::Command;

use base64::Engine;
use serde_json::{Value, json};

use crate::check::{ANY, SUM};
use crate::reduce::fragile;
use crate::support::home::{Home, ran};
use crate::triage::case;

fn report(home: &Home, check: &str) -> Value {
    let id = home.json(&format!("check --save {check}")).last()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    home.json(&format!(
        "report {id} -o 'the report' --no-triage --share --format markdown"
    ))
    .last()
}

fn reproduce(home: &Home, suspect: Option<&str>) -> i32 {
    let mut script = Command::new(home.path("the report/repro.sh"));
    ran(script
        .current_dir(home.path(""))
        .envs(suspect.map(|suspect| ("SUSPECT", suspect))))
    .code
}

#[test]
fn odd_text_stays_text_and_the_script_suits_git_bisect() {
    let (home, name) = (Home::new(), "it's $(touch owned) `x`.c");
    home.write(name, format!("/* ``` $(touch owned) \"| */\n{SUM}"));
    let row = report(&home, &format!("{} {ANY}", shlex::try_quote(name).unwrap()));
    let text = row["text"].as_str().unwrap();
    assert!(
        text.contains("````c\n/* ``` $(touch owned)")
            && text.contains("`` it's $(touch owned) `x`.c ``"),
        "{text}"
    );
    home.script("mended", "exec cc \"$@\" -Os");
    assert_eq!(
        [None, Some("./mended"), Some("./absent")].map(|suspect| reproduce(&home, suspect)),
        [1, 0, 125]
    );
    assert!(!home.path("owned").exists() && !home.path("the report/owned").exists());
}

#[test]
fn a_crash_is_reproduced() {
    let home = Home::new();
    home.write("f.c", SUM);
    report(&home, &format!("f.c {}", fragile(&home, "total")));
    assert_eq!(
        [None, Some("cc")].map(|suspect| reproduce(&home, suspect)),
        [1, 0]
    );
}

#[test]
fn the_index_lists_open_causes_and_no_other_folder_is_written_to() {
    let home = Home::new();
    home.write("f.c", SUM);
    let cause = report(&home, &format!("f.c {ANY}"))["cause"]
        .as_str()
        .unwrap()
        .to_owned();
    home.run(&format!("mark {cause} confirmed --note 'a | b'"));
    assert_eq!(home.json("report --all -o all").last()["reports"], 1);
    let index = std::fs::read_to_string(home.path("all/index.md")).unwrap();
    assert!(
        index.contains(&format!("({}/report.md)", &cause[..8])) && index.contains(r"a \| b"),
        "{index}"
    );
    assert!(
        home.run(&format!("report {cause} -o ."))
            .err
            .contains("holds other files")
    );
    let private = home.json(&format!("report {cause} --no-triage"));
    assert!(
        private.last()["compiler_explorer"].is_null()
            && !private.out.contains("godbolt")
            && private.err.contains("--share")
    );
}

#[test]
#[ignore = "needs gcc 11 and 12, clang-22, sanitizer runtimes and Landlock"]
fn it_names_good_and_bad_versions_and_links_both_builds() {
    let home = Home::new();
    home.write("f.c", case("byval_zero.c"));
    let row = report(&home, "f.c --suspect 'gcc-12 -Os' --reference 'gcc-11 -Os'");
    let text = row["text"].as_str().unwrap();
    assert!(
        text.contains("| gcc 11.3.0 | good |") && text.contains("| gcc 12.2.0 | bad |"),
        "{text}"
    );
    let state = row["compiler_explorer"]
        .as_str()
        .unwrap()
        .strip_prefix("https://godbolt.org/clientstate/")
        .unwrap();
    let state: Value = serde_json::from_slice(
        &base64::engine::general_purpose::URL_SAFE
            .decode(state)
            .unwrap(),
    )
    .unwrap();
    let compilers = &state["sessions"][0]["compilers"];
    assert_eq!(
        json!([
            compilers[0]["id"],
            compilers[1]["id"],
            compilers[0]["options"]
        ]),
        json!(["cg122", "cg113", "-Os"])
    );

    home.write("f.c", case("wrong_max_mul.c"));
    report(
        &home,
        "f.c --validate --suspect 'gcc-12 -O2' --reference 'clang-22 -O2'",
    );
    assert_eq!(
        [None, Some("clang-22")].map(|suspect| reproduce(&home, suspect)),
        [1, 0]
    );
}

#[test]
fn two_builds_of_one_version_are_named_by_their_commands() {
    let home = Home::new();
    home.write("f.c", crate::check::SUM);
    let saved = home
        .json(&format!(
            "check f.c --save --kind version {}",
            crate::check::ANY
        ))
        .last();
    let text = home
        .run(&format!(
            "report {} --no-triage --format plain",
            saved["id"].as_str().unwrap()
        ))
        .out;
    assert!(
        text.contains("'cc -O0' gives more code than 'cc -Os'")
            && !text.contains("since")
            && !text.contains("good"),
        "{text}"
    );
}
