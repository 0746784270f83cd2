//! Prints the figures of `docs/figures.md`. `cargo bench -- NAME...` runs some of them.

mod explorer;
mod hunt;
mod kinds;
mod languages;
mod pool;
mod real;
mod reduce;
mod search;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/product/support/mod.rs"]
mod support;
mod triage;

const BENCHES: &[(&str, fn())] = &[
    ("yield", search::against_csmith),
    ("workers", search::workers),
    ("screen", search::screen),
    ("builtin", search::builtin),
    ("mutations", search::mutations),
    ("explorer", explorer::responsiveness),
    ("step", explorer::step),
    ("explain", triage::explain),
    ("steered", triage::steered),
    ("unsteered", triage::unsteered),
    ("reduce-small", reduce::small),
    ("reduce-large", reduce::large),
    ("reduce-scaling", reduce::scaling),
    ("first-report", reduce::first_report),
    ("edge", pool::edge),
    ("overhead", pool::overhead),
    ("rust", languages::rust_batches),
    ("go-coverage", languages::go_coverage),
    ("scan", real::scan),
    ("scan-large", real::large_database),
    ("merge", real::merge),
    ("hunt", hunt::hunt),
    ("hunt-csmith", hunt::csmith),
    ("soak", hunt::soak),
    ("kills", hunt::kills),
    ("kinds", kinds::kinds),
];

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, bench) in BENCHES
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        println!("## {name}");
        bench();
    }
}
