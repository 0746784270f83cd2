//! The rules of `docs/architecture.md`, checked on the source.

use std::path::Path;

use regex::Regex;

/// From the bottom up. A module may use only those before it, so there is no cycle.
const MODULES: &str = "domain config process size language http llm conda registry slurm toolchain
    judge validate date bisect scan suite mutate generate explain witness reduce report corpus guard triage
    store campaign commands tui cli lib main";

/// The same for the parts of `campaign`.
const CAMPAIGN: &str =
    "coverage plan task scheduler batch coordinator releases resume recorder worker mod";

/// Words that only some files may have. Each rule has its reason, a pattern, the folders or files
/// that it holds in, and those among them that are let off.
const RULES: &[(&str, &str, &[&str], &[&str])] = &[
    (
        "front ends don't open the store",
        r"\bstore::|\bStore\b",
        &["cli", "tui"],
        &[],
    ),
    (
        "only the store knows SQL",
        r"\brusqlite\b",
        &[""],
        &["store"],
    ),
    (
        "only `conda` knows conda's libraries",
        r"\brattler",
        &[""],
        &["conda"],
    ),
    (
        "domain types are no storage format, and do no I/O",
        r"\bserde|std::(fs|io|env|process)\b",
        &["domain"],
        &[],
    ),
    (
        "the scheduler reads no clock, takes no lock and runs nothing",
        r"\b(Instant|SystemTime|Timestamp|Mutex|RwLock|Lab|store::Store|process::|std::(fs|thread))\b",
        &["campaign/scheduler"],
        &[],
    ),
    (
        "only a family's driver knows that family",
        r#"\b(gcc|clang|rustc|swiftc|go)::|"(gcc|clang|rustc|swiftc|go)""#,
        &[""],
        // The paper's experiment is about gcc, and a migration is about what format 1 held.
        &[
            "toolchain/family",
            "language",
            "domain/language",
            "commands/comparisons",
            "store/migrate",
        ],
    ),
    (
        "only `language` knows how the languages differ",
        r"\bLanguage::(C|Cpp|Rust|Swift|Go)\b|\blanguage::(c|cpp|rust|swift|go)::",
        &[""],
        // A driver names what it compiles, and a generator what it writes.
        &[
            "language",
            "domain/language",
            "toolchain/family",
            "generate/builtin",
            "generate/csmith",
            "generate/yarpgen",
        ],
    ),
    (
        "only `size` knows how the formats differ",
        r"\bFormat::(Elf|MachO|Wasm|GoListing)\b|\b(elf|mach_o|wasm|go_listing)::|readelf",
        &[""],
        // A driver names the format that it writes, and a migration what format 1 held.
        &["size", "toolchain/family", "store/migrate"],
    ),
    (
        "only `process` starts a child",
        r"std::process::Command|\bunsafe \{",
        &[""],
        &["process"],
    ),
    (
        "a command from outside runs only as an `Approved`",
        r"process::(run|run_confined|run_sandboxed)\(",
        &[""],
        // The first two take an `Approved`. The others run Slurm, and what we have linked ourselves.
        &["toolchain/lab", "reduce/external", "slurm", "validate/host"],
    ),
    (
        "only what bloathound itself has chosen needs no accepting",
        r"Build::own_tool|Lab::for_tests",
        &[""],
        &[
            "toolchain/discover",
            "generate/csmith",
            "generate/yarpgen",
            "validate/frama_c",
            "bisect/checkout",
            "scan/project",
        ],
    ),
];

struct Source {
    /// Its path within `src`, without the suffix.
    path: String,
    /// Its text, without comments and tests.
    code: String,
}

impl Source {
    fn is_in(&self, places: &[&str]) -> bool {
        places
            .iter()
            .any(|place| Path::new(&self.path).starts_with(place))
    }

    /// Its `depth`th folder, counted from 0, or its own name if it is not so deep.
    fn part(&self, depth: usize) -> &str {
        self.path.split('/').nth(depth).unwrap()
    }

    /// Every name that directly follows one of `prefixes`, also within braces.
    fn names_after(&self, prefixes: &str) -> Vec<&str> {
        let path = Regex::new(&format!(r"\b(?:{prefixes})::(\w+|\{{[^;]*;)")).unwrap();
        let tails = path
            .captures_iter(&self.code)
            .map(|found| found.get(1).unwrap().as_str());
        tails
            .flat_map(|tail| tail.split(|letter: char| !letter.is_alphanumeric()))
            .collect()
    }
}

fn sources() -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let test_module = Regex::new(r"#\[cfg\(test\)\]\n(pub\S* )?mod tests \{").unwrap();

    let mut sources = Vec::new();
    for file in walkdir::WalkDir::new(&root).into_iter().flatten() {
        let is_rust = file.path().extension().is_some_and(|suffix| suffix == "rs");
        let is_for_tests = ["tests.rs", "samples.rs"]
            .iter()
            .any(|name| file.file_name() == *name);
        if !is_rust || is_for_tests {
            continue;
        }

        let text = std::fs::read_to_string(file.path()).unwrap();
        let before_tests = test_module.split(&text).next().unwrap();
        let code: Vec<&str> = before_tests
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        let path = file.path().strip_prefix(&root).unwrap().with_extension("");
        sources.push(Source {
            path: path.to_str().unwrap().to_owned(),
            code: code.join("\n"),
        });
    }
    sources
}

fn place_in(order: &str, name: &str) -> Option<usize> {
    order.split_whitespace().position(|listed| listed == name)
}

#[test]
fn imports_point_down() {
    let layer = |module: &str| place_in(MODULES, module);
    let stages = layer("judge")..layer("store");

    let mut upward = Vec::new();
    for source in sources() {
        let own = source.part(0);
        assert!(layer(own).is_some(), "{own} has no layer");

        for used in source.names_after("crate") {
            // The stages must not know the store, and it must not know them.
            let is_stage_in_store = own == "store" && stages.contains(&layer(used));
            if layer(used) > layer(own) || is_stage_in_store {
                upward.push(format!("{} uses {used}", source.path));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn the_parts_of_a_campaign_form_no_cycle() {
    let mut upward = Vec::new();
    for source in sources()
        .iter()
        .filter(|source| source.is_in(&["campaign"]))
    {
        let own = place_in(CAMPAIGN, source.part(1));
        assert!(own.is_some(), "{} has no place", source.path);

        for used in source.names_after("super|campaign") {
            if place_in(CAMPAIGN, used) > own {
                upward.push(format!("{} uses {used}", source.path));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn each_kind_of_knowledge_stays_in_its_place() {
    let sources = sources();

    let mut breaches = Vec::new();
    for (reason, pattern, holds_in, let_off) in RULES {
        let pattern = Regex::new(pattern).unwrap();
        for source in sources
            .iter()
            .filter(|source| source.is_in(holds_in) && !source.is_in(let_off))
        {
            if let Some(found) = pattern.find(&source.code) {
                breaches.push(format!(
                    "{} has `{}`, but {reason}",
                    source.path,
                    found.as_str()
                ));
            }
        }
    }
    assert_eq!(breaches, [""; 0]);
}
