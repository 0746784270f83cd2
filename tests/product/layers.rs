//! Imports point down, as `docs/architecture.md` says.

use std::path::Path;

/// From the bottom up. A module may use those of its own line, and those before.
const LAYERS: [&[&str]; 8] = [
    &["domain"],
    &["config", "process"],
    &["toolchain", "size", "language", "llm", "slurm"],
    &["generate", "mutate", "judge", "validate", "explain", "reduce", "report", "scan", "corpus", "guard"],
    &["store"],
    &["campaign"],
    &["commands"],
    &["cli", "tui", "main", "lib"],
];

#[test]
fn imports_point_down() {
    let (source, import) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), regex::Regex::new(r"\bcrate::(\w+|\{[^;]*;)").unwrap());
    let layer = |module: &str| LAYERS.iter().position(|modules| modules.contains(&module));
    let mut upward = Vec::new();
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .flatten()
        .filter(|file| file.path().extension().is_some_and(|suffix| suffix == "rs"))
    {
        let path = file.path().strip_prefix(&source).unwrap().with_extension("");
        let own = path.iter().next().unwrap().to_str().unwrap();
        // The stages must not know the store, and it must not know them.
        let is_barred =
            |used: &&str| layer(used) > Some(layer(own).unwrap()) || (own == "store" && layer(used) == layer("judge"));
        let text = std::fs::read_to_string(file.path()).unwrap();
        let used = import
            .captures_iter(&text)
            .flat_map(|found| found.get(1).unwrap().as_str().split(|c: char| !c.is_alphanumeric()));
        upward.extend(used.filter(is_barred).map(|used| format!("{} uses {used}", path.display())));
    }
    assert_eq!(upward, [""; 0]);
}
