use std::process::Command;

use bloathound::domain::{Build, Language, Program, Seed, Validity};
use bloathound::generate::builtin;
use bloathound::judge::screen::Screen;
use bloathound::toolchain::{self, Lab};
use bloathound::validate::{Host, Standard};
use bloathound::{language, mutate};
use serde_json::{Value, json};

use crate::support::home::{Home, ran};
use crate::support::mock::{Mock, streamed};
use crate::support::terminal::Terminal;
use crate::triage::case;

const RUSTC: &str = "--suspect 'rustc -Copt-level=z' --reference 'rustc -C opt-level=3'";

/// `each` programs of `builtin`, and as many steps by each mutation, must all compile.
fn assert_all_compile(language: Language, build: &str, each: u64) {
    let (lab, build) = (Lab::for_tests(), Build::parse(build).unwrap());
    let written = |seed| builtin::program_in(language, Seed(seed));
    let mut programs: Vec<Program> = (0..each * 8).map(written).collect();
    for (mutation, at) in language::mutations(language).iter().zip(0..) {
        let steps = (at * each..(at + 1) * each).map(|seed| {
            mutate::apply(&written(seed), mutation, Seed(seed))
                .unwrap_or_else(|| panic!("{}\n{}", mutation.name, written(seed).text()))
        });
        programs.extend(steps);
    }
    let refusals = lab.map(
        &programs
            .chunks(if language::batch::can_join(language) {
                100
            } else {
                1
            })
            .collect::<Vec<_>>(),
        |some| {
            let mut screen = Screen::new(some.iter().collect(), &Default::default());
            screen.estimate(&lab, &build, &(0..some.len()).collect::<Vec<_>>())?;
            // A crash is the compiler's fault.
            let refused = screen
                .measured()
                .iter()
                .filter(|(_, one)| one.outcome == bloathound::domain::Outcome::Rejected);
            Ok(refused
                .map(|(at, one)| {
                    format!(
                        "{}\n{}",
                        one.message.as_deref().unwrap_or_default(),
                        some[*at].text()
                    )
                })
                .collect::<Vec<_>>())
        },
    );
    let refusals = refusals.unwrap().concat();
    assert!(
        refusals.is_empty(),
        "{} of {}:\n{}",
        refusals.len(),
        programs.len(),
        refusals[..refusals.len().min(4)].join("\n")
    );
}

/// Reduces a file's finding and writes its report, whose script must reproduce it.
fn reduced_and_reported(home: &Home, file: &str, builds: &str) -> Value {
    let row = home.json(&format!("reduce {file} {builds}")).last();
    assert!(
        row["reduced"] == true
            && row["tokens"]["after"].as_u64() < row["tokens"]["before"].as_u64(),
        "{row}"
    );
    let text = home
        .json(&format!("report {} -o out", row["id"].as_str().unwrap()))
        .last()["text"]
        .to_string();
    let script = ran(&mut Command::new(home.path("out/repro.sh")));
    let sizes = format!(
        "suspect {} bytes, reference {} bytes",
        row["suspect"]["size"], row["reference"]["size"]
    );
    assert!(
        script.code == 1 && script.out.contains(&sizes) && text.contains("Assembly"),
        "{}{}",
        script.out,
        script.err
    );
    row
}

#[test]
fn rust_that_is_written_or_mutated_compiles() {
    assert_all_compile(Language::Rust, "rustc -Copt-level=1", 6);
}

#[test]
fn rust_gets_its_verdict_its_culprit_and_a_report() {
    let home = Home::new();
    home.write(
        "f.rs",
        [
            &case("rs_zip_fold.rs")[..],
            b"#[no_mangle]\npub fn other(a: u8) -> u8 {\n    a / 3\n}\n",
        ]
        .concat(),
    );
    let row = reduced_and_reported(&home, "f.rs", RUSTC);
    assert_eq!(
        [&row["language"], &row["kind"], &row["validity"]],
        ["rust", "pipeline", "clean"]
    );
    assert!(
        row["culprit"]["flags"][0]
            .as_str()
            .unwrap()
            .starts_with("-C")
            && !row["source"].as_str().unwrap().contains("other"),
        "{row}"
    );
    home.write("dropped.rs", "pub fn f(a: u8) -> u8 { a }\n");
    assert!(
        home.run(&format!("check dropped.rs {RUSTC}"))
            .err
            .contains("#[no_mangle]")
    );
}

#[test]
fn rustc_joins_a_campaign_and_the_explorer() {
    let home = Home::new();
    let summary = home
        .json("run --language rust --kind pipeline --programs 12 --seed 1 --no-triage")
        .last();
    assert!(
        summary["compiled"] == 12 && summary["findings"].as_u64() > Some(0),
        "{summary}"
    );
    let id = home.json("list").last()["best"]
        .as_str()
        .unwrap()
        .to_owned();
    let mut terminal = Terminal::start(&home, &format!("open {id} --language rust"), (160, 48));
    terminal
        .see("no_mangle")
        .press("Madd-option\r")
        .see("add-option: gap")
        .press("]")
        .see(" B f")
        .press("]]")
        .see("Oz")
        .press("q")
        .end();
}

#[test]
#[ignore = "needs g++-12, clang++-22, sanitizer runtimes and Landlock"]
fn cpp_that_is_written_or_mutated_compiles_and_runs_clean() {
    [
        "g++-12 -O0 -std=c++14 -pedantic-errors -Wno-vla",
        "clang++-22 -O0",
    ]
    .iter()
    .for_each(|build| assert_all_compile(Language::Cpp, build, 8));
    let lab = Lab::for_tests();
    let (host, compiler) = (
        Host::new(
            &toolchain::discover(&lab, Language::Cpp).unwrap(),
            Language::Cpp,
        ),
        lab.identify(&Build::parse("g++-12").unwrap()).unwrap(),
    );
    let validity = |program: &Program| {
        Standard::of(&lab, &host, program)
            .unwrap()
            .validation_for(&host, &compiler)
            .cloned()
            .unwrap()
    };
    for program in (0..8).map(|seed| builtin::program_in(Language::Cpp, Seed(seed))) {
        assert_eq!(
            validity(&program).validity,
            Validity::Clean,
            "{:?}\n{}",
            validity(&program),
            program.text()
        );
    }
    let wild = Program::single(
        Language::Cpp,
        "int f(const int &a) { int t[2] = {a, a}, *p = t; return p[2 + (a & 1)]; }",
        Default::default(),
    );
    assert_eq!(validity(&wild).validity, Validity::Undefined);
}

#[test]
#[ignore = "needs swiftc"]
fn swift_from_a_campaign_to_a_report() {
    assert_all_compile(Language::Swift, "swiftc -Onone", 2);
    let home = Home::new();
    home.run("run --language swift --generator builtin --programs 24 --seed 1 --no-triage");
    home.run(&format!(
        "show {} -o f.swift",
        home.json("list --sort shortest").rows()[0]["id"]
            .as_str()
            .unwrap()
    ));
    let id = reduced_and_reported(&home, "f.swift", "")["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let shown = home.run(&format!("show {id} --assembly")).out;
    assert!(shown.contains("f(_:") && !shown.contains("$s1m"), "{shown}");
}

#[test]
#[ignore = "needs go 1.26 and then go 1.21 on PATH"]
fn go_from_a_campaign_to_a_report() {
    assert_all_compile(Language::Go, "go", 6);
    let home = Home::new();
    home.write("bloathound.toml", "coverage = false\n");
    home.run(
        "run --language go --kind version --generator builtin --programs 80 --seed 1 --no-triage",
    );
    let cause = &home.json("list --sort shortest").rows()[0];
    assert!(
        cause["title"]
            .as_str()
            .unwrap()
            .starts_with("version go 1.26>1.21"),
        "{cause}"
    );
    let source = home
        .json(&format!("show {}", cause["id"].as_str().unwrap()))
        .last()["source"]
        .as_str()
        .unwrap()
        .to_owned();
    home.write(
        "f.go",
        source.replace("package main\n", "package main\n\nimport _ \"math/bits\"\n"),
    );
    assert_eq!(
        home.json("check f.go --kind version").last()["gap"],
        cause["gap"]
    );
    assert!(
        reduced_and_reported(&home, "f.go", "--kind version")["suspect"]["functions"]["main.F"]
            .is_u64()
    );
}

#[test]
#[ignore = "needs go 1.26 on PATH"]
fn coverage_guides_go_and_its_queue_survives_a_restart() {
    let home = Home::new();
    // The compiler with coverage takes minutes to build, so it is kept with the build's other files.
    let run = |line: &str| {
        ran(home
            .command(line)
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")))
        .last()["coverage"]
            .clone()
    };
    let line = "--json run --language go --kind pipeline --generator mutate --no-triage --seed 1 --programs";
    let [first, second] = [40, 1].map(|programs| run(&format!("{line} {programs}")));
    let share = |of: &Value| of["covered"].as_f64().unwrap() / of["statements"].as_f64().unwrap();
    assert!(
        (0.08..0.4).contains(&share(&first)) && first["queue"].as_u64() > Some(10),
        "{first}"
    );
    assert!(
        share(&second) >= share(&first) && second["queue"].as_u64() >= first["queue"].as_u64(),
        "{first} {second}"
    );
}

#[test]
#[ignore = "needs gfortran and Landlock"]
fn fortran_by_config_alone() {
    let home = Home::new();
    let source = |body: &str| {
        format!("integer function f(a)\n  integer :: a, i, unused\n  f = a\n{body}end function\n")
    };
    home.write("seeds/one.f90", source(""));
    home.script("shout", "for name; do echo \"${name%_} (Fortran)\"; done");
    home.write("f.toml", "[[language]]\nname = 'fortran'\nsuffix = '.f90'\nseeds = 'seeds'\ndemangler = './shout'\ncompile = 'gfortran -c {src} -o {obj}'\nsuspect = '-O0'\n");
    let mock = Mock::new(move |_, _| {
        streamed(&format!(
            "```fortran\n{}```",
            source("  do i = 1, 4\n    f = f + i\n  end do\n")
        ))
    });
    home.run(&format!(
        "run --config f.toml --language fortran --generator llm-chain --programs 1 --no-triage {}",
        mock.flags()
    ));
    let finding = home.json("list --findings").last();
    assert!(
        finding["language"] == "fortran" && mock.requests()[0].prompt().contains("```f90"),
        "{finding}"
    );
    assert!(
        home.run(&format!(
            "show {} -o g.f90",
            finding["id"].as_str().unwrap()
        ))
        .out
        .contains("f (Fortran)")
    );
    assert!(
        !reduced_and_reported(&home, "g.f90", "--config f.toml")["source"]
            .as_str()
            .unwrap()
            .contains("unused")
    );
}

#[test]
fn a_bad_language_is_named_and_the_rest_goes_on() {
    let home = Home::new();
    home.write("f.toml", "[[language]]\nname = 'ada'\nsufix = 'adb'\n[[language]]\nname = 'd'\nsuffix = 'd'\ncompile = 'absent-gdc {src} {obj}'\n");
    let report = home.run("doctor --config f.toml").out;
    assert!(
        report.contains("`ada` is left out: unknown field `sufix`")
            && report.contains("can't find the compiler `absent-gdc`"),
        "{report}"
    );
    assert_eq!(
        home.json("run --config f.toml --programs 2 --generator builtin --no-triage")
            .last()["programs"],
        2
    );
}

#[test]
fn a_corpus_counts_what_each_filter_takes() {
    let home = Home::new();
    let good = builtin::program_in(Language::Go, Seed(1))
        .text()
        .into_owned();
    let files = [
        ("a", good.clone()),
        (
            "again",
            format!("\u{feff}// A copy.\r\n{}", good.replace('\n', "\r\n")),
        ),
        ("broken", "package main\nfunc (".to_owned()),
        ("long", format!("{good}// {}\n", "x".repeat(10_000))),
        ("sparse", format!("package p\n// {}\n", "-".repeat(200))),
        (
            "inner",
            "package main\nimport \"internal/abi\"\n".to_owned(),
        ),
        ("wild", "package main\nimport \"unsafe\"\n".to_owned()),
        (
            "order",
            "package main\nfunc f(m map[int]int) {\n\tfor k := range m {\n\t\tprintln(k)\n\t}\n}\n"
                .to_owned(),
        ),
    ];
    files
        .iter()
        .for_each(|(name, text)| home.write(&format!("in/{name}.go"), text));
    let dropped = json!({ "too-long": 1, "syntax-error": 1, "few-alphanumerics": 1, "internal-import": 1, "undefined-behaviour": 2, "duplicate": 1 });
    assert_eq!(home.json("corpus in -o out").last()["dropped"], dropped);
    let example: Value =
        serde_json::from_str(&std::fs::read_to_string(home.path("out/train.jsonl")).unwrap())
            .unwrap();
    assert_eq!(
        ["prompt", "completion"]
            .map(|part| example[part].as_str().unwrap())
            .concat(),
        good
    );

    home.run(&format!(
        "run --programs 12 --generator mutate --no-triage {}",
        crate::check::ANY
    ));
    assert!(home.json("corpus --chains -o chains").last()["examples"].as_u64() > Some(0));
    assert!(
        std::fs::read_to_string(home.path("chains/train.jsonl"))
            .unwrap()
            .contains("Change this c program")
    );
}

#[test]
#[ignore = "needs trl on PATH, and a model's folder at TEST_MODEL"]
fn trl_reads_a_corpus() {
    let home = Home::new();
    (0..4).for_each(|seed| {
        home.write(
            &format!("in/{seed}.go"),
            builtin::program_in(Language::Go, Seed(seed)).source(),
        )
    });
    home.run("corpus in -o corpus");
    let line = "trl sft --model_name_or_path \"$TEST_MODEL\" --dataset_name corpus --output_dir tuned --max_steps 1 \
        --per_device_train_batch_size 1 --max_length 128 --learning_rate 1e-5 --use_cpu --bf16 false";
    let tuned = ran(Command::new("sh")
        .args(["-c", line])
        .current_dir(home.path(""))
        .envs(home.env()));
    assert!(
        home.path("tuned/model.safetensors").exists(),
        "{}",
        tuned.err
    );
}
