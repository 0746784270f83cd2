//! Validation finds undefined behaviour and wrong code, and confines the program that it runs.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use super::case;
use crate::check::ANY;
use crate::support::home::{Home, eventually};

/// Checks a source with `--validate`, and gives its row.
fn validate(home: &Home, source: impl AsRef<[u8]>, builds: &str) -> Value {
    home.write("f.c", source);
    home.json(&format!("check f.c --validate {builds}")).last()
}

const MULTIPLIES: &str = "int f(int a, int b) { return a * b; }";
const OVERFLOWS: &str = "int f(int a) { int big = 0x7fffffff; return big + (a & 1) + 1; }";

/// Each is a source, its validity, and words that the reason must have.
const VALIDITY_CASES: [(&str, &str, &str); 7] = [
    (MULTIPLIES, "clean", ""),
    (
        "struct n { struct n *next; float v; }; int ask(struct n); \
         float f(struct n *p) { return ask(*p) ? p->next->v : 0; }",
        "clean",
        "",
    ),
    (OVERFLOWS, "undefined", "signed integer overflow"),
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

#[test]
#[ignore = "needs clang-19's sanitizer runtimes, avr-gcc and Landlock"]
fn validity() {
    let home = Home::new();
    let native = "--suspect 'gcc-12 -O0' --reference 'gcc-12 -Os'";
    let cross = "--suspect 'avr-gcc -O0' --reference 'avr-gcc -Os'";

    for (source, validity, words) in VALIDITY_CASES {
        let row = validate(&home, source, native);

        let reason = row["reason"].as_str().unwrap_or("");
        assert_eq!(row["validity"], validity, "{source}: {reason}");
        assert!(reason.contains(words), "{source}: {reason}");
    }

    // Code for AVR can't be run here, so only the warnings are checked.
    let row = validate(&home, MULTIPLIES, cross);
    assert_eq!(row["validity"], "unchecked");
    assert_eq!(row["checks"], json!(["warnings"]));

    // A finding with undefined behaviour is listed only when it is asked for.
    validate(&home, OVERFLOWS, &format!("--save {ANY}"));
    assert_eq!(home.json("list --filter ''").rows().len(), 0);
    assert_eq!(home.json("list --filter undefined").rows().len(), 1);
}

#[test]
#[ignore = "needs gcc-12, clang-22, sanitizer runtimes and Landlock"]
fn wrong_code_is_caught_and_what_c_leaves_open_is_not() {
    const DEPENDS_ON_ORDER: &str = "int g; static int next(void) { return ++g; } \
        static int sub(int a, int b) { return a - b; } \
        int f(void) { return sub(next(), next()); }";
    let home = Home::new();
    let builds = "--suspect 'gcc-12 -O2' --reference 'clang-22 -O2'";

    let miscompiled = validate(&home, case("wrong_max_mul.c"), builds);
    let unspecified = validate(&home, DEPENDS_ON_ORDER, builds);

    assert_eq!(miscompiled["verdict"], "wrong-code");
    assert_ne!(unspecified["verdict"], "wrong-code", "{unspecified}");
    let notes = unspecified["notes"].to_string();
    assert!(notes.contains("order of evaluation"), "{unspecified}");
}

#[test]
#[ignore = "needs gcc-12, sanitizer runtimes and Landlock"]
fn a_campaign_finds_a_miscompile() {
    const MISCOMPILER: &str = "[ -f f.c ] && sed -i 's/ += / -= /' f.c; exec gcc-12 \"$@\"";
    const RUN: &str = "run -j 1 --seed 1 --generator builtin --min-bytes 9999 \
        --suspect './liar -O1' --reference 'gcc-12 -O1' --for 10m";
    let home = Home::new();
    home.script("liar", MISCOMPILER);

    let mut campaign = home.command(RUN).stdout(Stdio::null()).spawn().unwrap();
    eventually("there is a cause", || !home.json("list").rows().is_empty());
    campaign.kill().unwrap();
    campaign.wait().unwrap();

    for cause in home.json("list").rows() {
        assert_eq!(cause["verdict"], "wrong-code", "{cause}");
    }
}

/// A program that aborts if it reaches anything outside its folder, or can't write inside it.
fn sandbox_probe(precious: &Path, fresh: &Path, port: u16) -> String {
    format!(
        "#include <arpa/inet.h>\n\
         #include <stdio.h>\n\
         #include <stdlib.h>\n\
         #include <sys/stat.h>\n\
         #include <unistd.h>\n\
         int main(void) {{\n  \
         struct sockaddr_in to = {{AF_INET, htons({port}), {{htonl(INADDR_LOOPBACK)}}}};\n\
         int escaped = connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to) == 0;\n\
         escaped |= fopen({precious:?}, \"w\") || fopen({fresh:?}, \"w\") \
             || !unlink({precious:?}) || !chmod({precious:?}, 0) \
             || getenv(\"HOME\") || fork() >= 0;\n\
         if (escaped || !fopen(\"own\", \"w\")) abort();\n  \
         return 0;\n\
         }}\n"
    )
}

#[test]
#[ignore = "needs sanitizer runtimes and Landlock"]
fn a_program_under_test_reaches_nothing_outside_its_folder() {
    let home = Home::new();
    home.write("precious", "kept");
    let precious = home.path("precious");
    let fresh = home.path("fresh");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();

    let row = validate(&home, sandbox_probe(&precious, &fresh, port), ANY);

    assert_eq!(row["validity"], "clean");
    assert_eq!(fs::read_to_string(precious).unwrap(), "kept");
    assert!(!fresh.exists());
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}
