//! Small files that would cost much, and large ones.

use bloathound::domain::{Language, Origin, Program, Seed};
use bloathound::language::c::driver;
use bloathound::mutate;

use crate::check::{ANY, SUM};
use crate::support::home::Home;

#[test]
fn types_that_double_with_each_line_are_no_trouble() {
    let typedefs: String = (0..60)
        .map(|at| format!("typedef void (*t{})(t{at}, t{at});\n", at + 1))
        .collect();
    let program = Program::single(
        Language::C,
        format!("typedef int t0;\n{typedefs}{SUM}"),
        Origin::default(),
    );
    assert!(mutate::step(&program, Some("add-if"), Seed(1), |_| 1.0).is_ok());

    let records: String = (0..60)
        .map(|at| format!("struct s{} {{ struct s{at} a, b; }};\n", at + 1))
        .collect();
    let source = format!("struct s0 {{ float x; }};\n{records}void f(struct s60 *p) {{}}\n");
    assert!(driver::part(source.as_bytes(), 0, str::to_owned).is_none());
}

#[test]
fn what_is_past_a_limit_is_refused_with_the_limit() {
    let home = Home::new();
    home.write("huge.c", format!("char all[70 << 20] = {{1}};\n{SUM}"));
    home.write("seeds/long.c", SUM.repeat(2000));
    for (line, limit) in [
        ("check huge.c", "64 MB"),
        ("run --programs 1 --seeds seeds", "80000 bytes"),
    ] {
        let refused = home.run(&format!("{line} {ANY}"));
        assert!(
            refused.code == 2 && refused.err.contains(limit),
            "{line}: {}",
            refused.err
        );
    }
}

#[test]
fn a_very_long_command_is_reported_whole() {
    let (home, long) = (Home::new(), format!("-DX={}", "7".repeat(70_000)));
    home.write("f.c", SUM);
    let saved = home
        .json(&format!("check f.c --save {ANY} -- {long}"))
        .last();
    let report = home.run(&format!(
        "report {} --no-triage --format plain",
        saved["id"].as_str().unwrap()
    ));
    assert!(
        report.code == 0 && report.out.contains(&long),
        "{}",
        report.err
    );
}

#[test]
fn a_warning_after_many_others_still_counts() {
    let home = Home::new();
    let noise: String = (0..400).map(|at| format!("  int unused{at};\n")).collect();
    home.write(
        "f.c",
        format!("void noisy(void) {{\n{noise}}}\nint f(int a) {{ return a++ + a++; }}\n"),
    );
    assert_eq!(
        home.json(&format!("check f.c --validate {ANY}")).last()["validity"],
        "undefined"
    );
}
