//! Fetching the suite, and the user's own projects.

use serde_json::Value;

use crate::support::home::{Home, Ran, ran};
use crate::support::mock::{self, Mock};

fn fetch_from(home: &Home, mirror: &str, names: &str) -> Ran {
    let config = format!(
        "[source.crates-io]\nreplace-with = 'm'\n[source.m]\nregistry = 'sparse+{mirror}/'\n"
    );
    home.write("cargo/config.toml", config);

    let mut command = home.command(&format!("--json suite fetch {names}"));
    ran(command.env("CARGO_HOME", home.path("cargo")))
}

fn fetched(home: &Home) -> Vec<Value> {
    let rows = home.json("suite list").rows().into_iter();
    rows.filter(|row| row["fetched"] == true).collect()
}

#[test]
fn the_list_needs_no_connection_and_writes_nothing() {
    let home = Home::new();
    let rows = home.json("suite list").rows();

    assert!(rows.len() >= 20);
    for language in ["c", "c++", "rust"] {
        assert!(rows.iter().any(|row| row["language"] == language));
    }
    assert!(fetched(&home).is_empty());
    assert!(!home.path(".cache").exists() && !home.path(".bloathound").exists());

    let refused = home.run("scan --suite");
    assert!(refused.code == 2 && refused.err.contains("suite fetch"));
}

#[test]
fn a_download_that_fails_or_is_wrong_leaves_nothing_and_stops_no_other() {
    let mirror = Mock::new(|request, _| {
        let ok = |body: &str| format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}");
        let host = request
            .head
            .lines()
            .find_map(|line| line.strip_prefix("host: "));

        if request.head.contains("config.json") {
            ok(&format!(r#"{{"dl": "http://{}/crates"}}"#, host.unwrap()))
        } else if request.head.contains("/crates/lua-src/") {
            ok("this is not lua")
        } else {
            mock::error("404 Not Found", "no such crate")
        }
    });
    let home = Home::new();
    let done = fetch_from(&home, &mirror.url, "lua ZLIB");

    let errors: Vec<String> = done
        .rows()
        .iter()
        .map(|row| row["error"].to_string())
        .collect();
    assert_eq!(done.code, 2);
    assert!(
        errors[0].contains("wrong checksum") && errors[1].contains("404"),
        "{errors:?}"
    );
    assert!(fetched(&home).is_empty());

    let unknown = fetch_from(&home, &mirror.url, "lua nothing");
    assert!(unknown.err.contains("no project `nothing`"));
    assert_eq!(mirror.requests().len(), 3);
}

#[test]
fn a_project_of_the_config_gets_only_harmless_flags() {
    let home = Home::new();
    let with = |entry: &str| {
        home.write(
            "bloathound.toml",
            format!("[[project]]\nname = 'own'\n{entry}\n"),
        );
        home.json("suite list")
    };

    let refused = with("path = '.'\nflags = ['-DX', '-fplugin=./evil.so']");
    assert!(refused.code == 2 && refused.err.contains("may only be"));

    let missing = with("path = 'gone'").rows().remove(0);
    assert!(missing["error"].as_str().unwrap().contains("gone"));
}

#[test]
#[ignore = "needs crates.io or a mirror, clang-19, arm-none-eabi-gcc and riscv64-unknown-elf-gcc"]
fn fetched_projects_compile_for_this_machine_and_for_microcontrollers() {
    let home = Home::new();
    assert_eq!(home.run("suite fetch littlefs libogg libm").code, 0);
    assert_eq!(fetched(&home).len(), 3);

    for (compiler, files) in [
        ("cc", 4),
        ("arm-none-eabi-gcc -mcpu=cortex-m4", 2),
        ("riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32", 2),
        ("clang-19 --target=thumbv7em-none-eabi", 2),
    ] {
        let builds = format!("--suspect '{compiler} -O1' --reference '{compiler} -Os'");
        let summary = home
            .json(&format!("compare --generator suite --no-triage {builds}"))
            .last();

        let count = |field: &str| summary[field].as_u64().unwrap();
        assert!(
            count("larger") + count("smaller") + count("unchanged") >= files,
            "{summary}"
        );
        assert!(count("reference") > 10_000, "{summary}");
    }

    let rust = "--suspect 'rustc -Copt-level=2' --reference 'rustc -Copt-level=z'";
    let mut command = home.command(&format!(
        "--json compare --generator suite --no-triage {rust}"
    ));
    let rustup = std::env::var_os("RUSTUP_HOME")
        .map_or(std::env::home_dir().unwrap().join(".rustup"), Into::into);
    assert_eq!(ran(command.env("RUSTUP_HOME", rustup)).last()["larger"], 1);

    let scanned = home
        .json("scan --suite --no-triage --suspect 'cc -O1' --reference 'cc -Os'")
        .last();
    assert_eq!(
        (&scanned["units"], &scanned["skipped"]),
        (&4.into(), &1.into())
    );
}
