//! Bisecting, in a small repository whose compiler is a wrapper round `cc`.

use serde_json::Value;

use crate::support::home::{Home, eventually, interrupt};
use crate::support::terminal::Terminal;

/// Each commit adds a line to `flags`. The build fails on a line that says so.
const BUILD: &str = r#"echo build >>"$HOME/builds"
[ ! -e "$HOME/stall" ] || [ "$(wc -l <"$HOME/builds")" -lt 4 ] || sleep 300
[ "$(tail -n 1 flags)" != '# broken' ] || exit 1
mkdir -p out && grep -v '^#' flags >out/flags
printf '#!/bin/sh\nexec cc "$@" $(cat "%s/out/flags")\n' "$PWD" >out/cc && chmod +x out/cc
"#;

pub const RECIPE: &str =
    "--repo repo --good good --bad HEAD --build 'sh build.sh' --compiler out/cc";

/// A program that grows when `MACRO` is defined.
fn program(name: &str) -> String {
    format!("#ifdef {name}\nint table[20] = {{1}};\n#endif\nint f(void) {{ return 1; }}\n")
}

/// A user with `a.c` and `b.c`, and a repository with a commit for each of `lines`.
pub fn with_history(lines: &[&str]) -> Home {
    let home = Home::new();
    home.write("a.c", program("A"));
    home.write("b.c", program("B"));
    home.write("repo/build.sh", BUILD);
    home.write("repo/flags", "-w\n");

    let commit = "git -c user.name=test -c user.email=test@example.org commit -q";
    home.shell(&format!(
        "cd repo && git init -q && git add . && {commit} -m start && git tag good"
    ));
    for line in lines {
        home.shell(&format!(
            "cd repo && echo '{line}' >>flags && {commit} -am 'Add {line}'"
        ));
    }
    home
}

fn builds(home: &Home) -> usize {
    let log = std::fs::read_to_string(home.path("builds"));
    log.map_or(0, |log| log.lines().count())
}

fn subject(row: &Value) -> &Value {
    &row["commit"]["subject"]
}

pub const TWO_FAULTS: [&str; 12] = [
    "# 1", "# 2", "-DA", "# 4", "# 5", "# broken", "# 7", "# 8", "-DB", "# 10", "# 11", "# 12",
];

#[test]
#[ignore = "needs git"]
fn builds_are_shared_and_kept_and_the_users_checkout_is_left_alone() {
    let home = with_history(&TWO_FAULTS);
    home.write("repo/flags", "the user's work in progress");
    let state = || {
        home.shell("cd repo && git status -s && git worktree list && git reflog")
            .out
    };
    let before = state();

    let first = home.json(&format!("bisect a.c {RECIPE}"));
    assert_eq!(subject(&first.last()), "Add -DA", "{}", first.err);
    let for_one = builds(&home);

    let both = home.json(&format!("bisect a.c b.c {RECIPE}")).rows();
    assert_eq!(
        [subject(&both[0]), subject(&both[1])],
        ["Add -DA", "Add -DB"]
    );
    let for_both = builds(&home);
    assert!(for_both - for_one <= 3, "{for_one}, and then {for_both}");

    assert_eq!(home.json(&format!("bisect a.c b.c {RECIPE}")).rows(), both);
    assert_eq!(builds(&home), for_both);
    assert_eq!(state(), before);
    assert_eq!(
        both[1]["commit"]["hash"],
        home.shell("git -C repo rev-parse HEAD~3").out.trim()
    );
}

#[test]
#[ignore = "needs git"]
fn it_goes_on_where_it_was_stopped() {
    let home = with_history(&TWO_FAULTS);
    home.write("stall", "");
    let mut stopped = home
        .command(&format!("bisect b.c {RECIPE}"))
        .spawn()
        .unwrap();
    eventually("the fourth build has begun", || builds(&home) == 4);
    interrupt(&stopped);
    assert_eq!(stopped.wait().unwrap().code(), Some(130));

    home.shell("rm stall builds");
    let resumed = home.json(&format!("bisect b.c {RECIPE}")).last();

    assert_eq!(subject(&resumed), "Add -DB");
    assert!(builds(&home) <= 4);
    home.assert_tidy();
}

#[test]
#[ignore = "needs git"]
fn it_names_no_commit_where_it_can_not_know() {
    let home = with_history(&["# 1", "# broken", "-DA", "# 4"]);

    let hidden = home.json(&format!("bisect a.c {RECIPE}")).last();
    let candidates = hidden["candidates"].as_array().unwrap();
    assert_eq!(hidden["commit"], Value::Null);
    assert_eq!(
        [&candidates[0]["subject"], &candidates[1]["subject"]],
        ["Add # broken", "Add -DA"]
    );

    let mistakes = [
        (format!("b.c {RECIPE}"), "b.c: not in this range"),
        (
            format!("a.c {}", RECIPE.replace("HEAD", "HEAD~2")),
            "fails, or makes no program",
        ),
        (
            format!("a.c {}", RECIPE.replace("HEAD", "good")),
            "does not come after",
        ),
        (
            format!("a.c {}", RECIPE.replace("HEAD", "nowhere")),
            "has no commit `nowhere`",
        ),
        (
            format!("a.c {}", RECIPE.replace("out/cc", "/bin/cc")),
            "not within the checkout",
        ),
    ];
    for (line, words) in mistakes {
        let refused = home.run(&format!("bisect {line}"));
        assert_eq!(refused.code, 2, "{line}");
        assert!(refused.err.contains(words), "{line}: {}", refused.err);
    }
}

#[test]
#[ignore = "needs git"]
fn causes_of_one_commit_and_culprit_are_joined_and_the_report_names_it() {
    let home = with_history(&["-finline", "-fno-inline", "# 3"]);
    home.write(
        "f.c",
        "static int g(int x) { return x + 1; }\nint f(int x) { return g(g(x)); }\n",
    );
    for kind in ["pipeline", "cross"] {
        let builds = format!("--kind {kind} --suspect 'cc -Os -fno-inline' --reference 'cc -Os'");
        let id = home.json(&format!("check f.c --save {builds}")).id();
        home.run(&format!("explain {id}"));
    }
    assert_eq!(home.json("list").rows().len(), 2);

    // The checkout's compiler undoes the suspect's flag until the bad commit.
    let bisected = home.json(&format!(
        "bisect --all {}",
        RECIPE.replace("--good good", "--good HEAD~2")
    ));

    let [row] = home.json("list").rows().try_into().expect(&bisected.out);
    assert_eq!(subject(&row), "Add -fno-inline");
    let report = home.run(&format!(
        "report {} --no-triage --format plain",
        row["id"].as_str().unwrap()
    ));
    assert!(
        report.out.contains(row["commit"]["hash"].as_str().unwrap()),
        "{}",
        report.out
    );
}

#[test]
#[ignore = "needs git and clang 19"]
fn a_finding_of_another_compiler_gets_no_commit() {
    let home = with_history(&["# 1", "-DA", "# 3"]);
    let builds = "--suspect 'clang-19 -O0' --reference 'clang-19 -Os'";
    let id = home.json(&format!("check a.c --save {builds}")).id();

    let refused = home.run(&format!("bisect {id} {RECIPE}"));

    assert!(
        refused.err.contains("the checkout builds gcc"),
        "{}",
        refused.err
    );
    assert_eq!(
        home.json(&format!("show {id}")).last()["commit"],
        Value::Null
    );
}

#[test]
#[ignore = "needs git"]
fn a_good_commit_on_a_branch_gives_way_to_its_fork_and_says_so() {
    let home = with_history(&["-DA", "# 2"]);
    let commit = "git -c user.name=test -c user.email=test@example.org commit -q";
    home.shell(&format!(
        "cd repo && git checkout -q -b release HEAD~ && echo -w >flags && {commit} -am Mend && git checkout -q -"
    ));

    let recipe = RECIPE.replace("--good good", "--good release");
    let refused = home.run(&format!("bisect a.c {recipe}"));

    assert!(
        refused.err.contains("(Add -DA), where your branch forked"),
        "{}",
        refused.err
    );
}

#[test]
#[ignore = "needs git"]
fn the_explorer_bisects_the_finding_that_it_shows() {
    let home = with_history(&["# 1", "-DA", "# 3"]);
    let mut terminal = Terminal::start(
        &home,
        "open a.c --suspect 'cc -Os' --reference 'cc -O2'",
        (100, 30),
    );

    terminal
        .see("int f(void)")
        .press("H")
        .see("bisect")
        .press("bisect\r");
    terminal
        .see("Your checkout")
        .press("repo\rgood\rHEAD\rsh build.sh\rout/cc\r");
    terminal.see("first bad commit").see("(Add -DA)");
}
