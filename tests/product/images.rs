//! `scan` builds a whole project in a copy, and says why its image has grown.

use serde_json::Value;

use crate::support::home::{Home, Ran};
use crate::support::terminal::Terminal;

/// A suspect that unrolls loops, which a flag undoes.
pub const BUILDS: &str = "--suspect 'cc -O2 -funroll-loops' --reference 'cc -O2'";
pub const MAKE: &str = "--make '{cc} -Iinclude main.c src/mix.c -o app' --image app";

const MAIN: &str = "#include \"mix.h\"\nint main(int count, char **words) { return mix(words[0], count) == 12345; }\n";
const MIX: &str = "#include \"mix.h\"\nunsigned mix(const char *text, int length) {\n  unsigned hash = SEED;\n  \
    for (int at = 0; at < length; at++) hash = hash * 31 + text[at];\n  return hash;\n}\n";

pub fn project() -> Home {
    let home = Home::new();
    home.write("my project/main.c", MAIN);
    home.write("my project/src/mix.c", MIX);
    home.write(
        "my project/include/mix.h",
        "#define SEED 7\nunsigned mix(const char *, int);\n",
    );
    home
}

/// Scans the project, and checks that its tree is as it was.
fn scan(home: &Home, flags: &str) -> Ran {
    let snapshot = || {
        home.shell("find 'my project' -printf '%p %s %T@\\n' | sort")
            .out
    };

    let before = snapshot();
    let scanned = home.json(&format!("scan {flags}"));
    assert_eq!(snapshot(), before);
    scanned
}

/// The summary's split, whose parts must add up to the growth of the image.
fn split_of(summary: &Value) -> &Value {
    let split = &summary["splits"][0];
    let causes = split["causes"].as_array().unwrap().iter();
    let parts = causes.chain(["libraries", "remainder", "shrank"].map(|part| &split[part]));

    let sum: i64 = parts.map(|part| part["bytes"].as_i64().unwrap()).sum();
    assert_eq!(sum, summary["totals"][0]["growth"], "{summary}");
    split
}

/// The judged size of the image that a shell command links, in a copy of the project.
fn size_by_hand(home: &Home, command: &str) -> Value {
    home.shell(&format!(
        "rm -rf copy && cp -r 'my project' copy && cd copy && {command} -o app"
    ));
    home.json("diff copy/app copy/app").last()["new"].clone()
}

#[test]
fn the_growth_is_put_down_to_its_cause_and_the_advice_holds_when_linked_by_hand() {
    let home = project();
    let scanned = scan(
        &home,
        &format!("'my project' {MAKE} {BUILDS} --test ./app --for 40s"),
    );
    let summary = scanned.last();
    assert_eq!(scanned.code, 1);

    let link = "cc -Iinclude main.c src/mix.c -O2 -funroll-loops";
    assert_eq!(summary["totals"][0]["suspect"], size_by_hand(&home, link));

    let cause = &split_of(&summary)["causes"][0];
    assert_eq!(cause["symbols"][0]["name"], "mix", "{summary}");
    assert!(
        cause["title"].as_str().unwrap().contains("unroll"),
        "{cause}"
    );

    let advice = &summary["advice"][0];
    let steps = advice["steps"].as_array().unwrap();
    let flags = steps
        .iter()
        .flat_map(|step| step["flags"].as_array().unwrap());
    let flags: Vec<&str> = flags.map(|flag| flag.as_str().unwrap()).collect();

    assert_eq!(
        steps.last().unwrap()["size"],
        size_by_hand(&home, &format!("{link} {}", flags.join(" ")))
    );
    assert_eq!(advice["tested"], true);
    home.assert_tidy();
}

#[test]
fn no_flag_is_advised_that_fails_the_users_test() {
    let home = project();
    home.shell("cd 'my project' && cc -Iinclude main.c src/mix.c -O2 -funroll-loops -o ../plain");
    let same_as_plain = format!("--test 'cmp app \"{}\"'", home.path("plain").display());

    let summary = scan(
        &home,
        &format!("'my project' {MAKE} {BUILDS} {same_as_plain} --for 10s"),
    )
    .last();

    assert_eq!(summary["advice"][0]["won_back"], 0, "{summary}");
    assert!(summary["advice"][0]["tried"].as_u64().unwrap() > 0);
}

#[test]
fn a_library_that_only_the_suspect_needs_is_named_with_lto_too() {
    let home = project();
    home.write(
        "my project/main.c",
        "int helper(int);\nint main(int count) { return BIG ? helper(count) : 0; }\n",
    );
    home.write(
        "helper.c",
        "int table[500] = {1};\nint helper(int at) { return table[at]; }\n",
    );
    home.shell("cc -c helper.c && ar rc 'my project/libvendor.a' helper.o");

    let builds = "--suspect 'cc -Os -flto -DBIG=1' --reference 'cc -Os -flto -DBIG=0'";
    let line = format!(
        "'my project' --make '$CC -w main.c libvendor.a -o app' --image app {builds} --no-triage"
    );
    let summary = scan(&home, &line).last();

    let largest = &split_of(&summary)["libraries"]["symbols"][0];
    assert_eq!(
        (&largest["name"], &largest["growth"]),
        (&"table".into(), &2000.into()),
        "{summary}"
    );

    assert_eq!(summary["not_rebuilt"][0], "libvendor.a");

    assert_eq!(scan(&home, &format!("{line} --max-growth 4K")).code, 0);
    assert_eq!(scan(&home, &format!("{line} --max-growth 1K")).code, 1);
}

#[test]
fn each_mishap_of_a_build_gets_one_message() {
    let home = project();
    home.write("my project/app", "left from before");
    let own_path = format!(
        "--make 'cd \"{}\"' --image app",
        home.path("my project").display()
    );

    home.shell("mkdir elsewhere && ln -s ../elsewhere 'my project/out' && ln -s 'my project' link");
    let by_link = format!(
        "--make 'make \"-C{}\"' --image app",
        home.path("link").display()
    );

    for (flags, message) in [
        (
            "--make 'cc -Iinclude main.c src/mix.c -o app' --image app",
            "was not rebuilt with `cc -O2",
        ),
        (
            "--make '{cc} -Iinclude main.c src/mix.c -o other' --image app",
            "made no file app",
        ),
        ("--make '{cc} main.c -o app' --image app", "mix.h"),
        (
            "--make '{cc} -Iinclude -c main.c; head -c 99 main.o >app' --image app",
            "cut short",
        ),
        ("--make true --image ../app", "is not within"),
        (
            "--make '{cc} -Iinclude main.c src/mix.c -o out/app' --image out/app",
            "a link leads",
        ),
        (&by_link, "must not be changed"),
        ("--make true", "both --make and --image"),
        (&format!("{MAKE} --test false"), "the test fails"),
        (&own_path, "must not be changed"),
    ] {
        let refused = scan(&home, &format!("'my project' {flags} {BUILDS}"));

        assert_eq!(refused.code, 2, "{flags}");
        assert!(
            format!("{}{}", refused.out, refused.err).contains(message),
            "{flags}: {}",
            refused.err
        );
    }
}

/// The project has been built before, with other flags, so all that is in it looks up to date.
fn check_build_system(home: &Home, first_build: &str, flags: &str) {
    home.shell(&format!("cd 'my project' && {first_build}"));

    let summary = scan(home, &format!("'my project' {flags} {BUILDS} --no-triage")).last();

    assert_eq!(summary["units"], 2, "{summary}");
    assert_eq!(split_of(&summary)["remainder"]["symbols"][0]["name"], "mix");
    assert!(!summary.to_string().contains("bloathound-"), "{summary}");
}

#[test]
#[ignore = "needs make"]
fn make_builds_again_what_is_up_to_date() {
    let home = project();
    home.write(
        "my project/Makefile",
        "CFLAGS = -O0 -Iinclude\napp: main.o src/mix.o\n\t$(CC) $^ -o $@\n",
    );

    check_build_system(&home, "make", "--make make --image app");
}

#[test]
#[ignore = "needs cmake and g++-12"]
fn cmake_never_goes_back_to_the_users_tree() {
    const BUILD: &str = "cmake -B build && cmake --build build";
    let home = project();
    home.write(
        "my project/CMakeLists.txt",
        "project(app C CXX)\ninclude_directories(include)\nadd_executable(app main.c src/mix.c)\n",
    );

    check_build_system(&home, BUILD, &format!("--make '{BUILD}' --image build/app"));

    // Run among the sources, it leaves a Makefile that would configure them again.
    home.shell("cd 'my project' && cmake . && touch CMakeLists.txt");
    assert_eq!(
        scan(
            &home,
            &format!("'my project' --make make --image app {BUILDS}")
        )
        .code,
        2
    );
}

#[test]
fn a_crate_is_built_with_compilers_or_with_profiles() {
    const MANIFEST: &str = "[package]\nname = 'my-app'\nversion = '0.1.0'\nedition = '2021'\n\
        [workspace]\n[profile.small]\ninherits = 'release'\nopt-level = 'z'\n";
    const SOURCE: &str = "#[inline(never)]\nfn total(bytes: &[u8]) -> u32 { bytes.iter().map(|&byte| u32::from(byte) * 3).sum() }\n\
        fn main() { for word in std::env::args() { println!(\"{}\", total(word.as_bytes())); } }\n";

    let home = Home::new();
    home.write("my project/Cargo.toml", MANIFEST);
    home.write("my project/src/main.rs", SOURCE);

    let totals = [
        "--suspect 'rustc -Copt-level=3' --reference 'rustc -Copt-level=z'",
        "--suspect 'cargo build --release' --reference 'cargo build --profile small'",
    ]
    .map(|builds| {
        let summary = scan(
            &home,
            &format!("'my project/Cargo.toml' {builds} --no-triage"),
        )
        .last();

        assert!(
            split_of(&summary)["remainder"]
                .to_string()
                .contains("my_app::total"),
            "{summary}"
        );
        summary["totals"][0]["suspect"].clone()
    });
    assert!(totals[0].as_u64().unwrap() > 100_000);
    assert_eq!(totals[0], totals[1]);
}

/// The one cause of a scan's split, and the source that its best finding has been reduced to.
fn only_cause(home: &Home, summary: &Value) -> (Value, String) {
    let cause = split_of(summary)["causes"][0].clone();
    let id = cause["cause"]
        .as_str()
        .unwrap_or_else(|| panic!("{summary}"));

    (cause.clone(), home.run(&format!("show {id}")).out)
}

#[test]
fn growth_that_only_lto_brings_gets_a_cause_and_a_reproducer_of_one_file() {
    let home = Home::new();
    home.write(
        "my project/main.c",
        "extern int rounds;\nvoid send(unsigned *, int);\nunsigned words[96];\nint main(void) { for (;;) send(words, rounds); }\n",
    );
    home.write(
        "my project/port.c",
        "volatile int port;\nint rounds = 15;\nint unrelated(int x) { return x / 7; }\n\
         void send(unsigned *from, int count) { for (int at = 0; at < count; at++) port = from[at] * 3; }\n",
    );

    // The loop's count is known only across both files, and only then is it unrolled.
    let make = "--make '{cc} -flto main.c port.c -o app' --image app";
    let builds = "--suspect 'cc -O2 -fpeel-loops' --reference 'cc -O2'";
    let summary = scan(&home, &format!("'my project' {make} {builds} --for 60s")).last();

    let (cause, shown) = only_cause(&home, &summary);
    assert_eq!(cause["symbols"][0]["name"], "main", "{summary}");
    assert!(
        shown.contains("-flto") && shown.contains("volatile"),
        "{shown}"
    );
    assert!(!shown.contains("unrelated"), "{shown}");

    let id = cause["cause"].as_str().unwrap();
    let reported = home.run(&format!("report {id} --no-triage -o out")).out;
    assert!(
        reported.contains("-O2 gives more code with -fpeel-loops ("),
        "{reported}"
    );
    home.shell("sh out/repro.sh; test $? = 1");
}

#[test]
#[ignore = "needs gcc for RISC-V"]
fn growth_that_only_the_linker_brings_gets_its_cause_too() {
    const GCC: &str = "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -Os";

    let home = Home::new();
    home.write("my project/start.c", "void put(int);\nvoid _start(void) { for (;;) { put(1); put(2); put(3); put(4); put(5); } }\n");
    home.write(
        "my project/port.c",
        "volatile int port;\nvoid put(int word) { port = word; }\n",
    );

    let make = "--make '{cc} -nostdlib start.c port.c -o app' --image app";
    let builds = format!("--suspect '{GCC} -mno-relax' --reference '{GCC}'");
    let summary = scan(&home, &format!("'my project' {make} {builds} --for 30s")).last();

    // Each of the five calls has eight bytes, and two once it is relaxed.
    let (cause, _) = only_cause(&home, &summary);
    assert_eq!(cause["symbols"][0]["growth"], 5 * 6, "{summary}");
    assert!(
        cause["title"].as_str().unwrap().ends_with("relax"),
        "{cause}"
    );
}

#[test]
fn a_function_of_a_crate_gets_a_cause_though_others_need_a_dependency() {
    let manifest =
        |name: &str| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let home = Home::new();
    home.write(
        "my project/Cargo.toml",
        manifest("app") + "[workspace]\n[dependencies]\nwords.path = 'words'\n",
    );
    home.write("my project/words/Cargo.toml", manifest("words"));
    home.write(
        "my project/words/src/lib.rs",
        "pub fn all() -> &'static [u8] { std::hint::black_box(b\"text\") }\n",
    );
    home.write(
        "my project/src/main.rs",
        "mod sums;\nuse words::all;\nfn main() { println!(\"{}\", sums::total(all())); }\n",
    );
    home.write(
        "my project/src/sums.rs",
        "#[inline(never)]\npub fn total(bytes: &[u8]) -> u32 { bytes.iter().map(|&byte| u32::from(byte) * 3).sum() }\n",
    );

    let builds = "--suspect 'rustc -Copt-level=3' --reference 'rustc -Copt-level=z'";
    let summary = scan(
        &home,
        &format!("'my project/Cargo.toml' {builds} --for 60s"),
    )
    .last();

    let (cause, shown) = only_cause(&home, &summary);
    assert_eq!(cause["symbols"][0]["name"], "app::sums::total", "{summary}");
    assert!(
        shown.contains("fn total") && !shown.contains("words"),
        "{shown}"
    );
}

#[test]
fn the_explorer_asks_how_the_project_is_built() {
    let home = project();
    let line = format!("open 'my project/src/mix.c' {BUILDS} --no-triage");
    home.write(
        "my project/src/mix.c",
        MIX.replace("#include \"mix.h\"", "#define SEED 7"),
    );
    let mut terminal = Terminal::start(&home, &line, (160, 48));

    terminal
        .see("paused")
        .press("Bmy project\r")
        .see("make CC={cc}");
    terminal.press("\x15{cc} -Iinclude main.c src/mix.c -o app\rapp\r\r");
    terminal
        .see("the remainder, for which no cause is known")
        .see("mix +");
}
