//! LLVM's IR is a language of its own.

use crate::support::home::Home;

fn sizes(home: &Home, suspect: &str, reference: &str) -> [u64; 2] {
    let row = home
        .json(&format!(
            "check --save avr_rotate.ll --suspect '{suspect}' --reference '{reference}'"
        ))
        .last();

    assert_eq!(row["language"], "llvm");
    ["suspect", "reference"].map(|side| row[side]["size"].as_u64().unwrap())
}

#[test]
#[ignore = "needs clang-14, clang-22 and LLVM 22's tools"]
fn clang_opt_and_llc_each_compile_it() {
    let home = Home::new();
    home.take_case("avr_rotate.ll");

    let [old, new] =
        [14, 22].map(|release| format!("clang-{release} --target=avr -mmcu=atmega328p -Os"));
    assert_eq!(sizes(&home, &old, &new), [22, 8]);

    let [by_opt, by_llc] = sizes(&home, "opt-22 -O2", "llc-22 -O2");
    assert!(by_opt > 0 && by_opt == by_llc);
}

#[test]
#[ignore = "needs LLVM 22's tools"]
fn a_gap_under_opt_is_reduced_and_reproduced_by_its_script() {
    let home = Home::new();
    home.write(
        "f.ll",
        "target triple = \"x86_64-linux-gnu\"\n\
         define i32 @f(i32 %a) {\n  %p = alloca i32\n  store i32 %a, ptr %p\n  %b = load i32, ptr %p\n  ret i32 %b\n}\n",
    );

    let id = home
        .json("check --save f.ll --suspect 'opt-22 -O0' --reference 'opt-22 -O2'")
        .id();
    let report = home.json(&format!("report {id} -o report")).last();

    assert!(report["tracker"].as_str().unwrap().contains("llvm-project"));
    home.shell("report/repro.sh; test $? = 1");
}

#[test]
fn a_configs_own_language_of_that_suffix_still_counts() {
    let home = Home::new();
    home.write("f.ll", "int f(int a) { return a * 3 + 1; }\n");
    home.write(
        "mine.toml",
        "[[language]]\nname = 'llvm'\nsuffix = 'll'\ncompile = 'cc -x c -c {src} -o {obj}'\n\
         suspect = '-O0'\nreference = '-O2'\n",
    );

    let row = home.json("check --config mine.toml f.ll").last();
    assert_eq!(row["verdict"], "size");
    assert_eq!(row["suspect"]["command"], "cc -x c -c {src} -o {obj} -O0");
}
