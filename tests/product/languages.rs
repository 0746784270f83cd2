//! The languages other than C, from generating a program to reporting it or training on it.

use std::fs;
use std::process::Command;

use bloathound::domain::{Build, Language, Outcome, Program, Seed, Validity};
use bloathound::generate::builtin;
use bloathound::judge::screen::Screen;
use bloathound::toolchain::{self, Lab};
use bloathound::validate::{self, Host, Standard};
use bloathound::{language, mutate};
use serde_json::{Value, json};

use crate::check::ANY;
use crate::support::home::{Home, ran};
use crate::support::mock::{Mock, streamed};
use crate::support::terminal::Terminal;
use crate::triage::case;

/// Eight times `count` programs of `builtin`, and `count` steps by each mutation.
fn written_and_mutated(language: Language, count: u64) -> Vec<Program> {
    let written = |seed| builtin::program_in(language, Seed(seed));
    let mut programs: Vec<Program> = (0..count * 8).map(written).collect();

    for (mutation, number) in language::mutations(language).iter().zip(0..) {
        for seed in number * count..(number + 1) * count {
            let parent = written(seed);
            let Some(step) = mutate::apply(&parent, mutation, Seed(seed)) else {
                panic!("{}\n{}", mutation.name, parent.text())
            };
            programs.push(step);
        }
    }
    programs
}

/// The compiler's message and the source, for each program of a batch that it rejects.
fn rejections_in(lab: &Lab, build: &Build, batch: &[Program]) -> Vec<String> {
    let mut screen = Screen::new(batch.iter().collect(), &Default::default());
    let all: Vec<usize> = (0..batch.len()).collect();
    screen.estimate(lab, build, &all).unwrap();

    let mut rejections = Vec::new();
    for (number, measurement) in screen.measured() {
        // A crash does not count, since it is the compiler's fault.
        if measurement.outcome == Outcome::Rejected {
            let message = measurement.message.as_deref().unwrap_or_default();
            rejections.push(format!("{message}\n{}", batch[*number].text()));
        }
    }
    rejections
}

/// Checks that the build accepts every program of `written_and_mutated`.
fn assert_all_compile(language: Language, build: &str, count: u64) {
    let lab = Lab::for_tests();
    let build = Build::parse(build).unwrap();
    let programs = written_and_mutated(language, count);
    let can_join = language::batch::can_join(language);
    let batch_size = if can_join { 100 } else { 1 };
    let batches: Vec<&[Program]> = programs.chunks(batch_size).collect();

    let by_batch = lab.map(&batches, |batch| Ok(rejections_in(&lab, &build, batch)));

    let rejections = by_batch.unwrap().concat();
    assert!(
        rejections.is_empty(),
        "{} of {}:\n{}",
        rejections.len(),
        programs.len(),
        rejections[..rejections.len().min(4)].join("\n")
    );
}

/// Reduces a file's finding and writes its report, whose script must reproduce it.
fn reduce_and_report(home: &Home, file: &str, builds: &str) -> Value {
    let row = home.json(&format!("reduce {file} {builds}")).last();
    let tokens = &row["tokens"];
    assert_eq!(row["reduced"], true, "{row}");
    assert!(
        tokens["after"].as_u64() < tokens["before"].as_u64(),
        "{row}"
    );

    let id = row["id"].as_str().unwrap();
    let report = home.json(&format!("report {id} -o out")).last();
    assert!(report["text"].to_string().contains("Assembly"), "{report}");

    let script = ran(&mut Command::new(home.path("out/repro.sh")));
    let sizes = format!(
        "suspect {} bytes, reference {} bytes",
        row["suspect"]["size"], row["reference"]["size"]
    );
    assert_eq!(script.code, 1, "{}{}", script.out, script.err);
    assert!(script.out.contains(&sizes), "{}{}", script.out, script.err);
    row
}

#[test]
fn rust_that_is_written_or_mutated_compiles() {
    assert_all_compile(Language::Rust, "rustc -Copt-level=1", 6);
}

#[test]
fn rust_gets_its_verdict_its_culprit_and_a_report() {
    const UNRELATED: &[u8] = b"#[no_mangle]\npub fn other(a: u8) -> u8 {\n    a / 3\n}\n";
    let builds = "--suspect 'rustc -Copt-level=z' --reference 'rustc -C opt-level=3'";
    let home = Home::new();
    home.write("f.rs", [&case("rs_zip_fold.rs")[..], UNRELATED].concat());

    let row = reduce_and_report(&home, "f.rs", builds);

    assert_eq!(row["language"], "rust");
    assert_eq!(row["kind"], "pipeline");
    assert_eq!(row["validity"], "clean");
    let flag = row["culprit"]["flags"][0].as_str().unwrap();
    assert!(flag.starts_with("-C"), "{row}");
    assert!(!row["source"].as_str().unwrap().contains("other"), "{row}");

    // rustc makes no code for this function, so the message says how to keep it.
    home.write("dropped.rs", "pub fn f(a: u8) -> u8 { a }\n");
    let refused = home.run(&format!("check dropped.rs {builds}"));
    assert!(refused.err.contains("#[no_mangle]"));
}

/// A rustc that miscompiles `wrapping_sub` in what it optimises for size.
const BAD_RUSTC: &str = "case \"$*\" in *opt-level=z*) sed -i s/wrapping_sub/wrapping_add/ ./*.rs ;; esac; exec rustc \"$@\"";
const AGAINST_BAD_RUSTC: &str =
    "--suspect './rustc-bad -Copt-level=z' --reference 'rustc -Copt-level=1'";

#[test]
#[ignore = "needs Landlock"]
fn wrong_code_in_rust_is_reduced_and_reported() {
    const SOURCE: &str = "#[no_mangle]\npub fn f(a: u32, s: &[u8], out: &mut [u32; 2]) {\n    \
        out[1] = s.len() as u32;\n    out[0] = a.wrapping_sub(7);\n}\n";
    let home = Home::new();
    home.script("rustc-bad", BAD_RUSTC);

    // A panic is a result like any other, and only an unoptimised build checks for overflow.
    home.write(
        "right.rs",
        "#[no_mangle]\npub fn f(a: u8, s: &[u8]) -> u8 {\n    s[30] + a\n}\n",
    );
    for builds in [
        AGAINST_BAD_RUSTC,
        "--suspect 'rustc -Copt-level=0' --reference 'rustc -Copt-level=1'",
    ] {
        let right = home
            .json(&format!("check right.rs --validate {builds}"))
            .last();
        assert_ne!(right["verdict"], "wrong-code", "{right}");
        assert_eq!(right["checks"], json!(["safe-subset", "outputs"]));
    }

    home.write("f.rs", SOURCE);
    let checked = home
        .json(&format!("check f.rs --validate --save {AGAINST_BAD_RUSTC}"))
        .last();
    assert_eq!(checked["verdict"], "wrong-code", "{checked}");

    let reduced = home
        .json(&format!("reduce {}", checked["id"].as_str().unwrap()))
        .last();
    let source = reduced["source"].as_str().unwrap();
    assert!(
        source.contains("wrapping_sub") && !source.contains("len()"),
        "{source}"
    );

    home.run(&format!(
        "report {} -o out",
        reduced["id"].as_str().unwrap()
    ));
    let script = ran(&mut Command::new(home.path("out/repro.sh")));
    assert_eq!(script.code, 1, "{}{}", script.out, script.err);
    let mended = ran(Command::new(home.path("out/repro.sh")).env("SUSPECT", "rustc"));
    assert_eq!(mended.code, 0, "{}{}", mended.out, mended.err);
}

#[test]
#[ignore = "needs Landlock"]
fn a_batch_of_rust_is_run_in_one_binary() {
    let home = Home::new();
    home.script("rustc-bad", BAD_RUSTC);
    let lab = Lab::for_tests();
    let host = Host::new(
        &toolchain::discover(&lab, Language::Rust).unwrap(),
        Language::Rust,
    );
    let programs: Vec<Program> = (0..30)
        .map(|seed| builtin::program_in(Language::Rust, Seed(seed)))
        .collect();

    let disagreeing = |suspect: &str| {
        let builds = [&format!("{suspect} -Copt-level=z"), "rustc -Copt-level=1"]
            .map(|line| Build::parse(line).unwrap());
        validate::disagreeing(&lab, &host, builds.each_ref(), &Vec::from_iter(&programs)).unwrap()
    };

    assert_eq!(disagreeing("rustc").len(), 0);
    let miscompiled = disagreeing(&format!("{:?}", home.path("rustc-bad")));
    assert!(!miscompiled.is_empty());
    assert!(
        miscompiled
            .iter()
            .all(|&number| programs[number].text().contains("wrapping_sub"))
    );
}

#[test]
fn rustc_joins_a_campaign_and_the_explorer() {
    let home = Home::new();
    let line = "run --language rust --kind pipeline --programs 12 --seed 1 --no-triage";

    let summary = home.json(line).last();
    assert_eq!(summary["compiled"], 12, "{summary}");
    assert!(summary["findings"].as_u64() > Some(0), "{summary}");

    let cause = home.json("list").last();
    let id = cause["best"].as_str().unwrap();
    let mut terminal = Terminal::start(&home, &format!("open {id} --language rust"), (160, 48));
    terminal.see("no_mangle");
    terminal.press("Madd-option\r").see("add-option: gap");
    terminal.press("]").see(" B f");
    terminal.press("]]").see("Oz");
    terminal.press("q").end();
}

#[test]
#[ignore = "needs g++-12, clang++-22, sanitizer runtimes and Landlock"]
fn cpp_that_is_written_or_mutated_compiles_and_runs_clean() {
    const STRICT_GCC: &str = "g++-12 -O0 -std=c++14 -pedantic-errors -Wno-vla";
    const OUT_OF_BOUNDS: &str =
        "int f(const int &a) { int t[2] = {a, a}, *p = t; return p[2 + (a & 1)]; }";
    assert_all_compile(Language::Cpp, STRICT_GCC, 8);
    assert_all_compile(Language::Cpp, "clang++-22 -O0", 8);

    let lab = Lab::for_tests();
    let installed = toolchain::discover(&lab, Language::Cpp).unwrap();
    let host = Host::new(&installed, Language::Cpp);
    let validate = |program: &Program| {
        let standard = Standard::of_source(&lab, &host, program).unwrap();
        standard.validation().cloned().unwrap()
    };

    for seed in 0..8 {
        let program = builtin::program_in(Language::Cpp, Seed(seed));
        let result = validate(&program);
        let source = program.text();
        assert_eq!(result.validity, Validity::Clean, "{result:?}\n{source}");
    }

    let undefined = Program::single(Language::Cpp, OUT_OF_BOUNDS, Default::default());
    assert_eq!(validate(&undefined).validity, Validity::Undefined);
}

#[test]
#[ignore = "needs swiftc"]
fn swift_from_a_campaign_to_a_report() {
    assert_all_compile(Language::Swift, "swiftc -Onone", 2);

    let home = Home::new();
    home.run("run --language swift --generator builtin --programs 24 --seed 1 --no-triage");
    let shortest = home.json("list --sort shortest").rows().remove(0);
    let cause_id = shortest["id"].as_str().unwrap();
    home.run(&format!("show {cause_id} -o f.swift"));

    let reduced = reduce_and_report(&home, "f.swift", "");

    let flags = reduced["culprit"]["flags"].to_string();
    assert!(flags.contains("-Xllvm"), "{reduced}");

    // The assembly has demangled names.
    let id = reduced["id"].as_str().unwrap();
    let assembly = home.run(&format!("show {id} --assembly")).out;
    assert!(assembly.contains("f(_:"), "{assembly}");
    let is_of_a_section = |line: &str| line.trim_start().starts_with(".text.");
    let mut mangled = assembly.lines().filter(|line| line.contains("$s1m"));
    assert!(mangled.all(is_of_a_section), "{assembly}");
}

#[test]
#[ignore = "needs go 1.26 and then go 1.21 on PATH"]
fn go_from_a_campaign_to_a_report() {
    const RUN: &str =
        "run --language go --kind version --generator builtin --programs 80 --seed 1 --no-triage";
    assert_all_compile(Language::Go, "go", 6);

    let home = Home::new();
    home.write("bloathound.toml", "coverage = false\n");
    home.run(RUN);
    let cause = home.json("list --sort shortest").rows().remove(0);
    let title = cause["title"].as_str().unwrap();
    assert!(title.starts_with("version go 1.26>1.21"), "{cause}");

    // An import does not change the gap.
    let id = cause["id"].as_str().unwrap();
    let shown = home.json(&format!("show {id}")).last();
    let source = shown["source"].as_str().unwrap();
    let importing = source.replace("package main\n", "package main\n\nimport _ \"math/bits\"\n");
    home.write("f.go", importing);
    let checked = home.json("check f.go --kind version").last();
    assert_eq!(checked["gap"], cause["gap"]);

    let reduced = reduce_and_report(&home, "f.go", "--kind version");
    assert!(reduced["suspect"]["functions"]["main.F"].is_u64());
}

/// Runs a Go campaign of so many programs, and gives the `coverage` of its summary.
fn coverage_after(home: &Home, programs: u32) -> Value {
    let mut command = home.command(&format!(
        "--json run --language go --kind pipeline --generator mutate --no-triage --seed 1 \
         --programs {programs}"
    ));
    // The compiler with coverage takes minutes to build, so it is kept with cargo's own files.
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    ran(&mut command).last()["coverage"].clone()
}

fn covered_share(coverage: &Value) -> f64 {
    coverage["covered"].as_f64().unwrap() / coverage["statements"].as_f64().unwrap()
}

#[test]
#[ignore = "needs go 1.26 on PATH"]
fn coverage_guides_go_and_its_queue_survives_a_restart() {
    let home = Home::new();

    let first = coverage_after(&home, 40);
    let second = coverage_after(&home, 1);

    assert!(home.run("stats").out.contains(" in ssa"));

    let both = format!("{first} {second}");
    assert!((0.08..0.4).contains(&covered_share(&first)), "{first}");
    assert!(first["queue"].as_u64() > Some(10), "{first}");
    assert!(covered_share(&second) >= covered_share(&first), "{both}");
    assert!(
        second["queue"].as_u64() >= first["queue"].as_u64(),
        "{both}"
    );
}

const FORTRAN_CONFIG: &str = "\
[[language]]
name = 'fortran'
suffix = '.f90'
seeds = 'seeds'
demangler = './shout'
compile = 'gfortran -c {src} -o {obj}'
suspect = '-O0'
";

fn fortran_function(body: &str) -> String {
    format!("integer function f(a)\n  integer :: a, i, unused\n  f = a\n{body}end function\n")
}

#[test]
#[ignore = "needs gfortran and Landlock"]
fn fortran_by_config_alone() {
    let home = Home::new();
    home.write("seeds/one.f90", fortran_function(""));
    home.script("shout", "for name; do echo \"${name%_} (Fortran)\"; done");
    home.write("f.toml", FORTRAN_CONFIG);
    let with_loop = fortran_function("  do i = 1, 4\n    f = f + i\n  end do\n");
    let mock = Mock::new(move |_, _| streamed(&format!("```fortran\n{with_loop}```")));

    home.run(&format!(
        "run --config f.toml --language fortran --generator llm-chain --programs 1 --no-triage {}",
        mock.flags()
    ));
    let finding = home.json("list --findings").last();
    assert_eq!(finding["language"], "fortran", "{finding}");
    assert!(mock.requests()[0].prompt().contains("```f90"), "{finding}");

    let id = finding["id"].as_str().unwrap();
    let shown = home.run(&format!("show {id} -o g.f90")).out;
    assert!(shown.contains("f (Fortran)"));

    let reduced = reduce_and_report(&home, "g.f90", "--config f.toml");
    assert!(!reduced["source"].as_str().unwrap().contains("unused"));
}

/// The first language has a misspelt field, and the second has no compiler.
const BAD_LANGUAGES: &str = "\
[[language]]
name = 'ada'
sufix = 'adb'
[[language]]
name = 'd'
suffix = 'd'
compile = 'absent-gdc {src} {obj}'
";

#[test]
fn a_bad_language_is_named_and_the_rest_goes_on() {
    let home = Home::new();
    home.write("f.toml", BAD_LANGUAGES);

    let report = home.run("doctor --config f.toml").out;
    for words in [
        "`ada` is left out: unknown field `sufix`",
        "can't find the compiler `absent-gdc`",
    ] {
        assert!(report.contains(words), "{report}");
    }

    let run = home.json("run --config f.toml --programs 2 --generator builtin --no-triage");
    assert_eq!(run.last()["programs"], 2);
}

/// Fills the folder `in` with one good Go file, and seven that the filters of a corpus drop.
fn write_corpus_input(home: &Home, good: &str) {
    const RANGES_OVER_MAP: &str =
        "package main\nfunc f(m map[int]int) {\n\tfor k := range m {\n\t\tprintln(k)\n\t}\n}\n";
    let copy = format!("\u{feff}// A copy.\r\n{}", good.replace('\n', "\r\n"));
    let long = format!("{good}// {}\n", "x".repeat(10_000));
    let sparse = format!("package p\n// {}\n", "-".repeat(200));

    home.write("in/a.go", good);
    home.write("in/again.go", copy);
    home.write("in/broken.go", "package main\nfunc (");
    home.write("in/long.go", long);
    home.write("in/sparse.go", sparse);
    home.write("in/inner.go", "package main\nimport \"internal/abi\"\n");
    home.write("in/wild.go", "package main\nimport \"unsafe\"\n");
    home.write("in/order.go", RANGES_OVER_MAP);
}

#[test]
fn a_corpus_counts_what_each_filter_takes() {
    let home = Home::new();
    let good = builtin::program_in(Language::Go, Seed(1));
    write_corpus_input(&home, &good.text());

    let summary = home.json("corpus in -o out").last();

    let dropped = json!({
        "too-long": 1,
        "syntax-error": 1,
        "few-alphanumerics": 1,
        "internal-import": 1,
        "undefined-behaviour": 2,
        "duplicate": 1,
    });
    assert_eq!(summary["dropped"], dropped);
    let examples = fs::read_to_string(home.path("out/train.jsonl")).unwrap();
    let only_example: Value = serde_json::from_str(&examples).unwrap();
    let prompt = only_example["prompt"].as_str().unwrap();
    let completion = only_example["completion"].as_str().unwrap();
    assert_eq!(format!("{prompt}{completion}"), good.text());

    // The chains of a workspace make a corpus too.
    let search = format!("run --programs 12 --generator mutate --no-triage {ANY}");
    home.run(&search);
    let summary = home.json("corpus --chains -o chains").last();
    assert!(summary["examples"].as_u64() > Some(0));
    let examples = fs::read_to_string(home.path("chains/train.jsonl")).unwrap();
    assert!(examples.contains("Change this c program"));
}

#[test]
#[ignore = "needs trl on PATH, and a model's folder at TEST_MODEL"]
fn trl_reads_a_corpus() {
    const FINE_TUNE: &str = "trl sft --model_name_or_path \"$TEST_MODEL\" --dataset_name corpus \
        --output_dir tuned --max_steps 1 --per_device_train_batch_size 1 --max_length 128 \
        --learning_rate 1e-5 --use_cpu --bf16 false";
    let home = Home::new();
    for seed in 0..4 {
        let program = builtin::program_in(Language::Go, Seed(seed));
        home.write(&format!("in/{seed}.go"), program.source());
    }
    home.run("corpus in -o corpus");

    let tuning = ran(Command::new("sh")
        .args(["-c", FINE_TUNE])
        .current_dir(home.path(""))
        .envs(home.env()));

    let weights = home.path("tuned/model.safetensors");
    assert!(weights.exists(), "{}", tuning.err);
}
