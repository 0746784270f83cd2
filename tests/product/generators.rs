use bloathound::domain::{Build, Language, Program, Seed};
use bloathound::generate::csmith::{Csmith, edge, wrappers::Seen};
use bloathound::toolchain::{self, Lab};
use bloathound::validate::{Host, Rig};
use serde_json::{Value, json};

use crate::check::ANY;
use crate::support::home::{Home, ran};
use crate::support::terminal::Terminal;

#[test]
fn the_users_own_command_is_a_generator() {
    let home = Home::new();
    home.script("gen", "echo \"int f(int a) { int b = a ^ $2; return b; }\"");
    home.write(
        "bloathound.toml",
        "[[generator]]\r\nname = \"mine\"\r\ncommand = \"./gen --seed {seed}\"\r\n",
    );
    let line = format!("run --programs 5 --generator mine --no-triage {ANY}");
    assert!(home.run(&line).err.contains("bloathound trust"));
    home.run("trust");
    assert_eq!(home.json(&line).last()["findings"], 5);
    let finding = home.json("list --findings").last();
    assert!(
        finding["generator"] == "mine"
            && finding["source"]
                .as_str()
                .unwrap()
                .contains(&finding["seed"].to_string())
    );

    let csv = home.run("stats --csv").out;
    assert!(
        csv.starts_with("generator,model,programs,")
            && csv.contains("\nmine,,5,")
            && home.run("stats").out.contains("100.0%"),
        "{csv}"
    );
    let mut terminal = Terminal::start(
        &home,
        &format!("open {} --generator mine", finding["id"].as_str().unwrap()),
        (80, 24),
    );
    terminal
        .see("paused")
        .press("S")
        .see("Programs an hour")
        .see("mine █")
        .press("qq")
        .end();

    home.script("gen", "echo 'no such module' >&2; exit 3");
    let failed = home.run(&line);
    assert!(
        failed.code == 2 && failed.err.contains("exited with 3: no such module"),
        "{}",
        failed.err
    );
}

#[test]
fn a_generator_that_is_not_installed_says_what_it_needs() {
    let refused = Home::new().run(&format!("run --generator llm-chain {ANY}"));
    assert!(
        refused.code == 2 && refused.err.contains("llm-chain needs an endpoint"),
        "{}",
        refused.err
    );
}

/// Its findings, once each has been seen to compile again from the workspace alone.
fn findings_of(generator: &str) -> Vec<Value> {
    let home = Home::new();
    home.run(&format!(
        "run --programs 3 --seed 1 --generator {generator} --no-triage {ANY}"
    ));
    let findings = home.json("list --findings").rows();
    assert!(
        findings.len() >= 2 && findings[0]["options"] != findings[1]["options"],
        "{generator}"
    );
    home.run(&format!(
        "show {} -o again.c",
        findings[0]["id"].as_str().unwrap()
    ));
    assert_eq!(
        home.json(&format!("check again.c {ANY}")).last()["gap"],
        findings[0]["gap"]
    );
    home.assert_tidy();
    findings
}

#[test]
#[ignore = "needs csmith, sanitizer runtimes and Landlock"]
fn csmith_findings_keep_their_headers() {
    assert!(
        findings_of("csmith")[0]["files"]
            .as_array()
            .unwrap()
            .contains(&json!("csmith.h"))
    );
    assert!(
        findings_of("csmith-edge")
            .iter()
            .all(|finding| finding["validity"] != "undefined" && finding["relaxations"].is_array())
    );
}

#[test]
#[ignore = "needs csmith and clang-22"]
fn csmith_needs_no_c_library() {
    let build = "clang-22 --target=thumbv7em-none-eabi";
    let line = format!(
        "run --programs 4 --seed 1 --generator csmith --no-triage --suspect '{build} -Oz' --reference '{build} -O1'"
    );
    assert_eq!(Home::new().json(&line).last()["compiled"], 4);
}

#[test]
#[ignore = "needs yarpgen"]
fn yarpgen_findings_keep_their_headers() {
    assert_eq!(
        findings_of("yarpgen")[0]["files"],
        json!(["func.c", "init.h", "own-driver.c"])
    );
}

#[test]
#[ignore = "needs csmith, sanitizer runtimes and Landlock"]
fn a_finding_records_the_relaxations_that_it_needs() {
    let home = Home::new();
    home.script(
        "fragile",
        "grep -qs ')((int32_t)(' f.c && kill -SEGV $$; exec cc \"$@\"",
    );
    home.run(
        "run --programs 6 --seed 1 --generator csmith-edge --no-triage --suspect './fragile -O0' --reference 'cc -O0'",
    );
    let needed = home.json("list --findings").last()["relaxations"].to_string();
    assert!(
        needed.contains("arithmetic") && !needed.contains("null") && !needed.contains("initial"),
        "{needed}"
    );
}

#[test]
#[ignore = "needs csmith and Landlock"]
fn relaxing_changes_no_checksum() {
    let (lab, csmith) = (Lab::for_tests(), Csmith::find(true).unwrap());
    let host = Host::new(
        &toolchain::discover(&lab, Language::C).unwrap(),
        Language::C,
    );
    let output = |program: &Program| {
        let (rig, object) = (
            Rig::new(&lab, &host, program).unwrap().unwrap(),
            lab.compile(&Build::parse("cc -O0").unwrap(), program)
                .unwrap()
                .artifact,
        );
        rig.behaviour(&lab, &object, &rig.inputs).unwrap().unwrap()
    };
    let written: Vec<_> = (0..12)
        .filter_map(|seed| edge::write(&csmith, &lab, &host, Seed(seed)).ok())
        .collect();
    // With a weakening, it may be undefined before it is relaxed.
    let unweakened: Vec<_> = written
        .iter()
        .map(|one| &one.candidate)
        .filter(|one| one.relaxations.len() == 1)
        .collect();
    assert!(unweakened.len() >= 2 && written.iter().any(|one| one.sites.contains(&Seen::Ran)));
    for candidate in unweakened {
        assert_eq!(
            output(&candidate.program),
            output(candidate.relaxations[0].1.as_ref().unwrap())
        );
    }
}

#[test]
#[ignore = "needs gcc-12 and csmith"]
fn the_papers_rule_is_the_text_column_of_a_linked_program() {
    let home = Home::new();
    let summary = home
        .json("run --preset paper --programs 4 --generator builtin --suspect gcc-12")
        .last();
    assert_eq!(summary["compiled"], 4);
    home.write("f.c", crate::triage::case("byval_zero.c"));
    let row = home
        .json("check f.c --preset paper --suspect gcc-12")
        .last();
    let line = format!("{} && size out.o", row["suspect"]["line"].as_str().unwrap());
    let listed = ran(std::process::Command::new("sh")
        .args(["-c", &line])
        .current_dir(home.path("")))
    .out;
    assert_eq!(
        listed.split_whitespace().nth(6).unwrap(),
        row["suspect"]["size"].to_string()
    );
}
