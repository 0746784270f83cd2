//! Generators that are other programs: the user's own, Csmith, CsmithEdge and YARPGen.

use std::collections::BTreeSet;
use std::process::Command;

use bloathound::domain::{Build, Language, Program, Seed};
use bloathound::generate::csmith::{Csmith, edge, wrappers::Seen};
use bloathound::toolchain::{self, Lab};
use bloathound::validate::{Behaviour, Host, Platform, Rig};
use serde_json::{Value, json};

use crate::check::ANY;
use crate::support::home::{Home, ran};
use crate::support::terminal::Terminal;
use crate::triage::case;

#[test]
fn the_users_own_command_is_a_generator() {
    const CONFIG: &str =
        "[[generator]]\r\nname = \"mine\"\r\ncommand = \"./gen --seed {seed}\"\r\n";

    let home = Home::new();
    home.script("gen", "echo \"int f(int a) { int b = a ^ $2; return b; }\"");
    home.write("bloathound.toml", CONFIG);
    let search = format!("run --programs 5 --generator mine --no-triage {ANY}");

    // It runs only once it is trusted.
    assert!(home.run(&search).err.contains("bloathound trust"));
    home.run("trust");
    assert_eq!(home.json(&search).last()["findings"], 5);

    let finding = home.json("list --findings").last();
    let source = finding["source"].as_str().unwrap();
    assert_eq!(finding["generator"], "mine");
    assert!(source.contains(&finding["seed"].to_string()));

    // It has statistics, on the command line and in the explorer.
    let csv = home.run("stats --csv").out;
    assert!(csv.starts_with("generator,model,programs,"), "{csv}");
    assert!(csv.contains("\nmine,,5,"), "{csv}");
    assert!(home.run("stats").out.contains("100.0%"), "{csv}");

    let open = format!("open {} --generator mine", finding["id"].as_str().unwrap());
    let mut terminal = Terminal::start(&home, &open, (80, 24));
    terminal.see("paused");
    terminal.press("S").see("Programs an hour").see("mine █");
    terminal.press("qq").end();

    // When it fails, its own words are shown.
    home.script("gen", "echo 'no such module' >&2; exit 3");
    let failed = home.run(&search);
    let message = "exited with 3: no such module";
    assert_eq!(failed.code, 2, "{}", failed.err);
    assert!(failed.err.contains(message), "{}", failed.err);
}

#[test]
fn a_generator_that_is_not_installed_says_what_it_needs() {
    let refused = Home::new().run(&format!("run --generator llm-chain {ANY}"));

    let message = "llm-chain needs an endpoint";
    assert_eq!(refused.code, 2, "{}", refused.err);
    assert!(refused.err.contains(message), "{}", refused.err);
}

/// A generator's findings, once the first has been seen to compile again from the workspace alone.
fn findings_of(generator: &str) -> Vec<Value> {
    let home = Home::new();
    home.run(&format!(
        "run --programs 3 --seed 1 --generator {generator} --no-triage {ANY}"
    ));

    let findings = home.json("list --findings").rows();
    let [first, second, ..] = &findings[..] else {
        panic!("{generator} has fewer than two findings")
    };
    assert_ne!(first["options"], second["options"], "{generator}");

    let id = first["id"].as_str().unwrap();
    home.run(&format!("show {id} -o again.c"));
    let again = home.json(&format!("check again.c {ANY}")).last();
    assert_eq!(again["gap"], first["gap"]);

    home.assert_tidy();
    findings
}

#[test]
#[ignore = "needs csmith, sanitizer runtimes and Landlock"]
fn csmith_findings_keep_their_headers() {
    let findings = findings_of("csmith");
    let files = findings[0]["files"].as_array().unwrap();
    assert!(files.contains(&json!("csmith.h")));

    for finding in findings_of("csmith-edge") {
        assert_ne!(finding["validity"], "undefined");
        assert!(finding["relaxations"].is_array());
    }
}

#[test]
#[ignore = "needs csmith and clang-22"]
fn csmith_needs_no_c_library() {
    const BARE_METAL: &str = "clang-22 --target=thumbv7em-none-eabi";
    let search = format!(
        "run --programs 4 --seed 1 --generator csmith --no-triage \
         --suspect '{BARE_METAL} -Oz' --reference '{BARE_METAL} -O1'"
    );

    let summary = Home::new().json(&search).last();

    assert_eq!(summary["compiled"], 4);
}

#[test]
#[ignore = "needs yarpgen"]
fn yarpgen_findings_keep_their_headers() {
    let findings = findings_of("yarpgen");

    let expected = json!(["func.c", "init.h", "own-driver.c"]);
    assert_eq!(findings[0]["files"], expected);
}

#[test]
#[ignore = "needs csmith, sanitizer runtimes and Landlock"]
fn a_finding_records_the_relaxations_that_it_needs() {
    /// This compiler crashes on the casts that stand in place of a guard of arithmetic.
    const FRAGILE: &str = "grep -qs ')((int32_t)(' f.c && kill -SEGV $$; exec cc \"$@\"";
    const SEARCH: &str = "run --programs 6 --seed 1 --generator csmith-edge --no-triage \
        --suspect './fragile -O0' --reference 'cc -O0'";

    let home = Home::new();
    home.script("fragile", FRAGILE);

    home.run(SEARCH);

    let needed = home.json("list --findings").last()["relaxations"].to_string();
    assert!(needed.contains("arithmetic"), "{needed}");
    assert!(!needed.contains("null"), "{needed}");
    assert!(!needed.contains("initial"), "{needed}");
}

/// Compiles a program without optimising, and runs it.
fn behaviour(lab: &Lab, host: &Host, program: &Program) -> Vec<Behaviour> {
    let rig = Rig::new(lab, host, &Platform::Native, program)
        .unwrap()
        .unwrap();
    let build = Build::parse("cc -O0").unwrap();
    let object = lab.compile(&build, program).unwrap();
    rig.behaviour(lab, &object, &rig.inputs).unwrap().unwrap()
}

#[test]
#[ignore = "needs csmith and Landlock"]
fn relaxing_what_never_runs_changes_no_checksum() {
    let lab = Lab::for_tests();
    let csmith = Csmith::find(true).unwrap();
    let compilers = toolchain::discover(&lab, Language::C).unwrap();
    let host = Host::new(&compilers, Language::C);

    let programs: Vec<_> = (0..60)
        .filter_map(|seed| edge::write(&csmith, &lab, &host, Seed(seed)).ok())
        .collect();

    let mut sites = programs.iter().flat_map(|written| &written.sites);
    assert!(sites.any(|&seen| seen == Seen::Ran));

    let mut drawn = BTreeSet::new();
    for written in &programs {
        let candidate = &written.candidate;
        let names: Vec<&str> = candidate
            .relaxations
            .iter()
            .map(|(name, _)| *name)
            .collect();

        // Each program compiles and links, but one that is weakened where it runs may do anything.
        let relaxed = behaviour(&lab, &host, &candidate.program);
        if !written.is_bold && !names.contains(&edge::DANGLING_POINTERS) {
            assert_eq!(relaxed, behaviour(&lab, &host, &written.plain), "{names:?}");
            drawn.extend(names);
        }
    }

    let expected = [
        "argument-addresses",
        "arithmetic",
        "array-bounds",
        "effects",
        "index-expressions",
        "initialisation",
        "jumps-past-initialisers",
        "macros",
        "null-pointers",
    ];
    assert_eq!(Vec::from_iter(drawn), expected);
}

#[test]
#[ignore = "needs frama-c, sanitizer runtimes and Landlock"]
fn frama_c_has_the_last_word_on_wrong_code() {
    const MISCOMPILING: &str = "exec cc \"$@\" -DSHOWN=2";
    let whole_program = |statement: &str| {
        format!(
            "#include <stdio.h>\n#ifndef SHOWN\n#define SHOWN 1\n#endif\nint *p, q;\n\
             int main(void) {{ {statement} printf(\"%d\\n\", SHOWN); return 0; }}\n"
        )
    };
    let home = Home::new();
    home.script("bad", MISCOMPILING);
    let check = |statement| {
        home.write("f.c", whole_program(statement));
        home.json("check f.c --validate --suspect './bad -O0' --reference 'cc -Os'")
            .last()
    };

    let defined = check("p = &q;");
    assert_eq!(defined["verdict"], "wrong-code", "{defined}");
    assert!(
        defined["checks"].to_string().contains("frama-c"),
        "{defined}"
    );

    // No sanitizer minds a dangling pointer that is only compared.
    let dangling = check("{ int local; p = &local; } q = p != 0;");
    assert_ne!(dangling["verdict"], "wrong-code", "{dangling}");
    assert_eq!(dangling["validity"], "undefined", "{dangling}");
    assert!(
        dangling["reason"].to_string().contains("Frama-C"),
        "{dangling}"
    );
}

#[test]
#[ignore = "needs gcc-12 and csmith"]
fn the_papers_rule_is_the_text_column_of_a_linked_program() {
    /// `size` prints six headings, and then the figure under `text`.
    const TEXT_FIGURE: usize = 6;

    let home = Home::new();
    let searched =
        home.json("run --preset paper --programs 4 --generator builtin --suspect gcc-12");
    assert_eq!(searched.last()["compiled"], 4);

    home.write("f.c", case("byval_zero.c"));
    let checked = home.json("check f.c --preset paper --suspect gcc-12");
    let suspect = &checked.last()["suspect"];

    let by_hand = format!("{} && size out.o", suspect["line"].as_str().unwrap());
    let table = ran(Command::new("sh")
        .args(["-c", &by_hand])
        .current_dir(home.path("")));
    let text_size = table.out.split_whitespace().nth(TEXT_FIGURE).unwrap();
    assert_eq!(text_size, suspect["size"].to_string());
}
