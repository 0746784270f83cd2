use std::io::Read;

use bloathound::domain::{
    Build, Comparison, Culprit, Finding, Kind, Language, Origin, Program, Side, Threshold,
};
use bloathound::explain::Trial;
use bloathound::judge::Judge;
use bloathound::toolchain::family::{Sort, Toggle};
use bloathound::toolchain::{self, Lab};
use bloathound::validate::Host;
use serde_json::{Value, json};

use crate::check::ANY;
use crate::support::home::Home;
use crate::support::terminal::Terminal;
use bloathound::toolchain::toggles;

pub fn case(file: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/cases/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn validated(home: &Home, source: impl AsRef<[u8]>, builds: &str) -> Value {
    home.write("f.c", source);
    home.json(&format!("check f.c --validate {builds}")).last()
}

#[test]
#[ignore = "needs clang-19's sanitizer runtimes, and Landlock"]
fn validity() {
    let home = Home::new();
    let cases = [
        ("int f(int a, int b) { return a * b; }", "clean", ""),
        (
            "struct n { struct n *next; float v; }; int ask(struct n); float f(struct n *p) { return ask(*p) ? p->next->v : 0; }",
            "clean",
            "",
        ),
        (
            "int f(int a) { int big = 0x7fffffff; return big + (a & 1) + 1; }",
            "undefined",
            "signed integer overflow",
        ),
        (
            "int f(int a) { int t[2] = {a, a}, *p = t; return p[2 + (a & 1)]; }",
            "undefined",
            "stack-buffer-overflow",
        ),
        (
            "void use(void); void f(void) { int t[2], *p = t; if (p[1]) use(); }",
            "undefined",
            "uninitiali",
        ),
        (
            "int f(int a) { return a++ + a++; }",
            "undefined",
            "-Wsequence-point",
        ),
        (
            "volatile int spin = 1; void f(void) { while (spin); }",
            "unchecked",
            "does not end",
        ),
    ];
    for (source, validity, reason) in cases {
        let row = validated(
            &home,
            source,
            "--suspect 'gcc-12 -O0' --reference 'gcc-12 -Os'",
        );
        assert!(
            row["validity"] == validity && row["reason"].as_str().unwrap_or("").contains(reason),
            "{source}: {} {}",
            row["validity"],
            row["reason"]
        );
    }
    let row = validated(
        &home,
        cases[0].0,
        "--suspect 'arm-none-eabi-gcc -O0' --reference 'arm-none-eabi-gcc -Os'",
    );
    assert_eq!(
        (&row["validity"], &row["checks"]),
        (&json!("unchecked"), &json!(["warnings"]))
    );

    validated(&home, cases[2].0, &format!("--save {ANY}"));
    assert_eq!(
        [
            home.json("list --filter ''").rows().len(),
            home.json("list --filter undefined").rows().len()
        ],
        [0, 1]
    );
}

#[test]
#[ignore = "needs gcc-12, clang-22, sanitizer runtimes and Landlock"]
fn wrong_code_is_caught_and_what_c_leaves_open_is_not() {
    let (home, builds) = (
        Home::new(),
        "--suspect 'gcc-12 -O2' --reference 'clang-22 -O2'",
    );
    assert_eq!(
        validated(&home, case("wrong_max_mul.c"), builds)["verdict"],
        "wrong-code"
    );
    let order = "int g; static int next(void) { return ++g; } static int sub(int a, int b) { return a - b; } int f(void) { return sub(next(), next()); }";
    let row = validated(&home, order, builds);
    assert!(
        row["verdict"] != "wrong-code" && row["notes"].to_string().contains("order of evaluation"),
        "{row}"
    );
}

#[test]
#[ignore = "needs gcc-12, sanitizer runtimes and Landlock"]
fn a_campaign_finds_a_miscompile() {
    let home = Home::new();
    home.script(
        "liar",
        "[ -f f.c ] && sed -i 's/ += / -= /' f.c; exec gcc-12 \"$@\"",
    );
    let line = "run -j 1 --seed 1 --generator builtin --min-bytes 9999 --suspect './liar -O1' --reference 'gcc-12 -O1' --for 10m";
    let mut child = home
        .command(line)
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let causes = || home.json("list").rows();
    crate::support::home::eventually("there is a cause", || !causes().is_empty());
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(
        causes()
            .iter()
            .all(|cause| cause["verdict"] == "wrong-code"),
        "{:?}",
        causes()
    );
}

#[test]
#[ignore = "needs sanitizer runtimes and Landlock"]
fn a_program_under_test_reaches_nothing_outside_its_folder() {
    let (home, server) = (
        Home::new(),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    home.write("precious", "kept");
    let (precious, fresh, port) = (
        home.path("precious"),
        home.path("fresh"),
        server.local_addr().unwrap().port(),
    );
    let source = format!(
        "#include <arpa/inet.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <sys/stat.h>\n#include <unistd.h>\n\
        int main(void) {{\n  struct sockaddr_in to = {{AF_INET, htons({port}), {{htonl(INADDR_LOOPBACK)}}}};\n\
          int escaped = connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to) == 0;\n\
          escaped |= fopen({precious:?}, \"w\") || fopen({fresh:?}, \"w\") || !unlink({precious:?}) || !chmod({precious:?}, 0) || getenv(\"HOME\") || fork() >= 0;\n\
          if (escaped || !fopen(\"own\", \"w\")) abort();\n  return 0;\n}}\n"
    );
    assert_eq!(validated(&home, source, ANY)["validity"], "clean");
    let mut kept = String::new();
    std::fs::File::open(precious)
        .unwrap()
        .read_to_string(&mut kept)
        .unwrap();
    server.set_nonblocking(true).unwrap();
    assert!(kept == "kept" && !fresh.exists() && server.accept().is_err());
}

#[test]
#[ignore = "needs gcc 11 and 12, and clang 14, 19 and 22"]
fn known_cases_get_culprits_that_close_their_gaps() {
    let home = Home::new();
    for line in include_str!("../cases/cases.tsv")
        .lines()
        .filter(|line| line.contains("\tpipeline\t") || line.contains("\tversion\t"))
    {
        let [file, _, suspect, reference, ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        home.write(file, case(file));
        let row = home
            .json(&format!(
                "explain {file} --suspect '{suspect}' --reference '{reference}'"
            ))
            .last();
        let flags: Vec<&str> = row["culprit"]["flags"]
            .as_array()
            .unwrap_or_else(|| panic!("{file}"))
            .iter()
            .filter_map(Value::as_str)
            .collect();
        let with = |side: &str, build: &str| {
            if row["culprit"]["side"] == side {
                format!("{build} {}", flags.join(" "))
            } else {
                build.to_owned()
            }
        };
        let again = home
            .json(&format!(
                "check {file} --suspect '{}' --reference '{}'",
                with("suspect", suspect),
                with("reference", reference)
            ))
            .last();
        assert!(
            again["gap"].as_i64().unwrap() * 2 <= row["gap"].as_i64().unwrap(),
            "{file}"
        );
        for (known, name) in [
            ("dce_escape.c", "globalopt"),
            ("byval_zero.c", "push-args"),
            ("os_vectorized_stride.c", "loop-vectorize"),
        ] {
            assert!(
                file != known || row["culprit"]["name"] == name,
                "{file}: {}",
                row["culprit"]
            );
        }
    }
    home.write("crash.cpp", case("crash_lambda_vla.cpp"));
    assert_eq!(
        home.json("explain crash.cpp --suspect 'g++-12 -O0' --reference 'g++-12 -O2'")
            .last()["evidence"]["pass"],
        "expand"
    );
}

#[test]
#[ignore = "needs gcc 11 and 12, clang 14 and 22, and Landlock"]
fn false_culprits_are_refused() {
    let lab = Lab::for_tests();
    let barred = [
        "lcssa",
        "global-isel",
        "peephole2",
        "stack-protector",
        "ml-advisor",
        "tree-eh",
        "ipa-visibility",
        "rtl-reload",
        "rtl-final",
        "sanitize",
        "align-",
    ];
    for build in ["gcc-12 -Os", "gcc-11 -O2", "clang-22 -Oz", "clang-14 -O2"] {
        let toggles = toggles::list(&lab, &Build::parse(build).unwrap()).unwrap();
        let listed: Vec<_> = toggles
            .iter()
            .flat_map(|toggle| &toggle.flags)
            .filter(|flag| barred.iter().any(|word| flag.contains(word)))
            .collect();
        assert!(
            toggles.len() > 300 && listed.is_empty(),
            "{build}: {listed:?}"
        );
    }
    // Even if they were listed, the evidence would not hold.
    let program = Program::single(Language::C, case("byval_zero.c"), Origin::default());
    let [suspect, reference] = ["gcc-12 -Os", "gcc-11 -Os"].map(|text| Build::parse(text).unwrap());
    let comparison = Comparison::new(Kind::Version, suspect, vec![reference])
        .with_threshold(Threshold::ANY_GROWTH);
    let finding = Finding::new(
        program.clone().into(),
        Judge::new(&Default::default())
            .judge(&lab, (&program).into(), &comparison)
            .unwrap(),
    );
    let host = Host::new(
        &toolchain::discover(&lab, Language::C).unwrap(),
        Language::C,
    );
    let trial = Trial::new(&lab, &host, &finding, None);
    let toggle = |flag: &str| Toggle {
        name: flag.into(),
        flags: vec![flag.to_owned()],
        is_off: true,
        sort: Sort::Flag,
    };
    assert_eq!(
        trial
            .weigh(Side::Reference, &toggle("-fstack-protector-all"))
            .unwrap(),
        None
    );
    let broken = toggle("-fdisable-rtl-final");
    assert!(
        trial.weigh(Side::Suspect, &broken).unwrap().is_none()
            || !trial
                .is_right(&Culprit {
                    name: broken.name,
                    side: Side::Suspect,
                    flags: broken.flags
                })
                .unwrap()
    );
    assert!(!bloathound::explain::wins_back(22, 20, 21));
}

#[test]
#[ignore = "needs gcc 11 and 12"]
fn a_status_follows_its_finding_to_its_culprit_and_fixed_reopens() {
    let (home, builds) = (
        Home::new(),
        "--suspect 'gcc-12 -Os' --reference 'gcc-11 -Os'",
    );
    home.write("f.c", case("byval_zero.c"));
    let old = home.json(&format!("check f.c --save {builds}")).last()["cause"]
        .as_str()
        .unwrap()
        .to_owned();
    home.run(&format!("mark {old} confirmed --note mine"));
    let mut terminal = Terminal::start(&home, &format!("open {old} {ANY}"), (80, 24));
    terminal
        .see("submit")
        .press("r")
        .see("holds: 49")
        .press("x")
        .see("culprit: push-args")
        .press("q")
        .end();
    let cause = home.json("list").last();
    assert_eq!(
        [&cause["culprit"], &cause["status"], &cause["note"]],
        ["push-args", "confirmed", "mine"]
    );
    assert_eq!(
        home.json(&format!("show {old}")).last()["cause"],
        cause["id"]
    );

    home.run(&format!("mark {old} fixed"));
    home.write("g.c", [&case("byval_zero.c")[..], b"/* again */"].concat());
    home.run(&format!(
        "explain {}",
        home.json(&format!("check g.c --save {builds}")).last()["id"]
            .as_str()
            .unwrap()
    ));
    assert_eq!(
        (
            &home.json("list").last()["status"],
            home.json("list").rows().len()
        ),
        (&json!("open"), 1)
    );
}

#[test]
#[ignore = "needs gcc-12"]
fn a_campaign_groups_by_culprit_and_keeps_ignored_ones_quiet() {
    let home = Home::new();
    home.write("bloathound.toml", "ignore = ['slp-vectorize']\n");
    home.run(
        "run --programs 400 --seed 1 --generator builtin --no-steering --suspect 'gcc-12 -Os' --reference 'gcc-12 -O2'",
    );
    let causes = home.json("list").rows();
    let (ignored, others): (Vec<&Value>, Vec<&Value>) = causes
        .iter()
        .filter(|cause| cause["culprit"].is_string())
        .partition(|cause| cause["culprit"] == "slp-vectorize");
    assert!(
        ignored[0]["status"] == "wont-fix" && ignored[0]["findings"].as_u64() > Some(1),
        "{causes:?}"
    );
    assert!(
        !others.is_empty() && others.iter().all(|cause| cause["status"] == "open"),
        "{causes:?}"
    );
}

#[test]
#[ignore = "needs gcc 11 and 12"]
fn a_flag_that_saves_the_reference_as_much_is_no_culprit() {
    // `h` has nothing to do with the gap in `submit_blank`, and each release makes it smaller under the flag.
    let (lab, unrelated) = (
        Lab::for_tests(),
        "char t[40]; void h(void) { __builtin_strcpy(t, \"ab\"); __builtin_strcat(t, \"cd\"); __builtin_strcat(t, \"ef\"); }\n",
    );
    let program = Program::single(
        Language::C,
        [&case("byval_zero.c")[..], unrelated.as_bytes()].concat(),
        Origin::default(),
    );
    let [suspect, reference] = ["gcc-12 -Os", "gcc-11 -Os"].map(|text| Build::parse(text).unwrap());
    let toggle = toggles::find(&lab, &suspect, &["-foptimize-strlen".to_owned()])
        .unwrap()
        .unwrap();
    let comparison = Comparison::new(Kind::Version, suspect, vec![reference])
        .with_threshold(Threshold::ANY_GROWTH);
    let finding = Finding::new(
        program.clone().into(),
        Judge::new(&Default::default())
            .judge(&lab, (&program).into(), &comparison)
            .unwrap(),
    );
    let host = Host::new(
        &toolchain::discover(&lab, Language::C).unwrap(),
        Language::C,
    );
    let trial = Trial::new(&lab, &host, &finding, None);
    assert!(
        !trial
            .is_sound(&trial.weigh(Side::Suspect, &toggle).unwrap().unwrap())
            .unwrap()
    );
    // Neither release does this at -Os, so it is no culprit even where it saves only the newer one.
    let clones = toggles::find(
        &lab,
        &finding.judgement.suspect.build,
        &["-fipa-cp-clone".to_owned()],
    )
    .unwrap()
    .unwrap();
    let culprit = Culprit {
        name: clones.name,
        side: Side::Suspect,
        flags: clones.flags,
    };
    let claim = bloathound::domain::Closer {
        culprit,
        strength: bloathound::domain::Strength::WinsBack,
        size: 0,
    };
    assert!(!trial.is_sound(&claim).unwrap());
    let explained = bloathound::explain::explain(
        &trial,
        &[],
        bloathound::explain::Effort::Search,
        bloathound::explain::Care::Thorough,
    )
    .unwrap();
    assert_eq!(explained.culprit().unwrap().name, "push-args".into());
}

#[test]
#[ignore = "needs gcc-12"]
fn findings_explained_together_get_the_culprits_that_they_get_alone() {
    use bloathound::explain::{self, Effort};
    let lab = Lab::for_tests();
    let host = Host::new(
        &toolchain::discover(&lab, Language::C).unwrap(),
        Language::C,
    );
    let [suspect, reference] = ["gcc-12 -Os", "gcc-12 -O2"].map(|text| Build::parse(text).unwrap());
    let comparison = Comparison::new(Kind::Pipeline, suspect, vec![reference]);
    let mut programs: Vec<Program> = (0..400)
        .map(|seed| bloathound::generate::builtin::program(bloathound::domain::Seed(seed)))
        .collect();
    // With a macro, this one can't go into a batch.
    let apart = [
        b"#define UNUSED 1\n",
        &b"int f(void) { int s = 0; for (int i = 1; i < 9; i++) s = s * i + 3; return s; }\n"[..],
    ]
    .concat();
    programs.insert(0, Program::single(Language::C, apart, Origin::default()));
    let judged = programs.into_iter().map(|program| {
        let judgement = Judge::new(&Default::default())
            .judge(&lab, (&program).into(), &comparison)
            .unwrap();
        Finding::new(program.into(), judgement)
    });
    let findings: Vec<Finding> = judged.filter(Finding::is_found).take(9).collect();
    let [together, alone] = [(); 2].map(|()| {
        findings
            .iter()
            .map(|finding| Trial::new(&lab, &host, finding, None))
            .collect::<Vec<_>>()
    });
    let mut culprits = vec![None; findings.len()];
    explain::explain_each(
        &together,
        &[],
        Effort::Quick,
        bloathound::explain::Care::Thorough,
        &mut |number, explanation| {
            assert!(
                culprits[number]
                    .replace(explanation.culprit().cloned())
                    .is_none()
            );
            Ok(())
        },
    )
    .unwrap();
    let by_itself = |trial| {
        Some(
            explain::explain(
                trial,
                &[],
                Effort::Quick,
                bloathound::explain::Care::Thorough,
            )
            .unwrap()
            .culprit()
            .cloned(),
        )
    };
    assert_eq!(culprits, alone.iter().map(by_itself).collect::<Vec<_>>());
    assert!(
        culprits.iter().flatten().flatten().count() > 4,
        "{culprits:?}"
    );
    // A parent matters only to dead code.
    let (stranger, last) = (
        bloathound::generate::builtin::program(bloathound::domain::Seed(999)),
        findings.len() - 1,
    );
    let explained = explain::explain(
        &Trial::new(&lab, &host, &findings[last], Some(&stranger)),
        &[],
        Effort::Quick,
        bloathound::explain::Care::Thorough,
    )
    .unwrap();
    assert_eq!(Some(explained.culprit().cloned()), culprits[last]);
    for (finding, culprit) in findings
        .iter()
        .zip(&culprits)
        .filter_map(|(finding, culprit)| Some((finding, culprit.as_ref()?.as_ref()?)))
        .take(3)
    {
        let trial = Trial::new(&lab, &host, finding, None).looking_past(Some(&culprit.name));
        let behind = explain::explain(
            &trial,
            &[],
            Effort::Quick,
            bloathound::explain::Care::Thorough,
        )
        .unwrap();
        assert!(
            behind
                .culprit()
                .is_none_or(|other| !other.name.includes(&culprit.name)),
            "{behind:?}"
        );
    }
    let compiles = |trials: &[Trial]| trials[1..].iter().map(Trial::compiles).sum::<usize>();
    assert!(compiles(&together) < compiles(&alone));
}

#[test]
#[ignore = "needs clang-22 and gcc-12"]
fn what_the_command_lines_differ_in_is_blamed_first() {
    let home = Home::new();
    home.take_case("hoist.c");
    let suspect = "clang-22 -Oz -mllvm -enable-gvn-hoist";
    let row = home
        .json(&format!(
            "explain hoist.c --suspect '{suspect}' --reference 'clang-22 -Oz'"
        ))
        .last();
    assert_eq!(row["culprit"]["name"], "gvn-hoist");
    assert_eq!(
        row["evidence"]["parting"]["pass"],
        format!("GVNHoistPass on g, under `{suspect}`")
    );

    // The search bars this one, and the user has asked about it.
    let row = home
        .json(
            "explain hoist.c --suspect 'gcc-12 -Os -fstack-protector-all' --reference 'gcc-12 -Os'",
        )
        .last();
    assert_eq!(row["culprit"]["name"], "stack-protector-all");
}

#[test]
#[ignore = "needs clang-22"]
fn the_pass_where_the_builds_part_is_blamed_and_kept_by_a_reduction() {
    let home = Home::new();
    home.take_case("rv_compress.c");
    let clang = "clang-22 --target=riscv32-unknown-elf -march=rv32imc";
    let row = home
        .json(&format!(
            "reduce rv_compress.c --suspect '{clang} -Os' --reference '{clang} -Oz'"
        ))
        .last();
    assert_eq!(row["culprit"]["name"], "riscv-make-compressible");
    assert_eq!(row["suspect"]["functions"].as_object().unwrap().len(), 1);
}

#[test]
#[ignore = "needs clang-22 and arm-none-eabi-gcc"]
fn a_library_helper_in_an_image_is_no_export_and_the_last_pass_of_a_chain_is_blamed() {
    let home = Home::new();
    home.take_case("link_uldivmod.c");
    let linker = home.shell("command -v arm-none-eabi-ld").out;
    let libgcc = home
        .shell("arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -print-libgcc-file-name")
        .out;
    let build = |level: &str| {
        let linking = format!(
            "-nostdlib -fuse-ld={} -Wl,-e,skip_records {{src}} {} -o {{obj}}",
            linker.trim(),
            libgcc.trim()
        );
        format!("'clang-22 --target=thumbv7m-none-eabi {level} {linking}'")
    };

    let row = home
        .json(&format!(
            "explain link_uldivmod.c --suspect {} --reference {}",
            build("-Os"),
            build("-O2")
        ))
        .last();
    assert_eq!(
        json!([
            row["culprit"]["name"],
            row["evidence"]["closers"][0]["size"]
        ]),
        json!(["indvars", 52])
    );
}

#[test]
fn a_dead_code_finding_is_triaged_after_a_restart() {
    let home = Home::new();
    let builds = "--kind dead-code --suspect 'cc -O0'";
    home.json(&format!(
        "run --programs 24 --seed 1 --no-triage --mutation dead-flag {builds}"
    ));
    assert!(
        home.json("list --findings")
            .rows()
            .iter()
            .all(|row| row["evidence"].is_null())
    );
    let stored = home.json("list").last()["best"].clone();

    let mut run = home
        .command(&format!(
            "run --mutation add-const --generator mutate {builds}"
        ))
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    crate::support::home::eventually("it is explained", || {
        !home
            .json(&format!("show {}", stored.as_str().unwrap()))
            .last()["evidence"]
            .is_null()
    });
    run.kill().unwrap();
    run.wait().unwrap();
}
