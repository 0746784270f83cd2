//! Imports point down, as `docs/architecture.md` says.

use std::path::Path;

/// From the bottom up. A module may use only those before it, so there is no cycle.
const MODULES: &str = "domain config process size language llm slurm toolchain
    judge validate mutate generate explain reduce scan report corpus guard
    store campaign commands tui cli lib main";

#[test]
fn imports_point_down() {
    let (source, import) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        regex::Regex::new(r"\bcrate::(\w+|\{[^;]*;)").unwrap(),
    );
    let layer = |module: &str| {
        MODULES
            .split_whitespace()
            .position(|listed| listed == module)
    };
    let mut upward = Vec::new();
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .flatten()
        .filter(|file| file.path().extension().is_some_and(|suffix| suffix == "rs"))
    {
        let path = file
            .path()
            .strip_prefix(&source)
            .unwrap()
            .with_extension("");
        let own = path.iter().next().unwrap().to_str().unwrap();
        // The stages must not know the store, and it must not know them.
        let is_barred = |used: &&str| {
            layer(used) > Some(layer(own).unwrap())
                || (own == "store" && (layer("judge")..layer("store")).contains(&layer(used)))
        };
        let text = std::fs::read_to_string(file.path()).unwrap();
        // A module's own tests may take their programs from a generator.
        let used = import
            .captures_iter(text.split("#[cfg(test)]\nmod tests {").next().unwrap())
            .flat_map(|found| {
                found
                    .get(1)
                    .unwrap()
                    .as_str()
                    .split(|c: char| !c.is_alphanumeric())
            });
        upward.extend(
            used.filter(is_barred)
                .map(|used| format!("{} uses {used}", path.display())),
        );
    }
    assert_eq!(upward, [""; 0]);
}
