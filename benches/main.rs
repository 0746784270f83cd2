//! Prints the figures of `docs/figures.md`. `cargo bench -- NAME...` runs some of them.

mod common;
mod coverage;
mod culprits;
mod evidence;
mod explorer;
mod go;
mod hunt;
mod images;
mod kinds;
mod languages;
mod models;
mod paying;
mod pool;
mod real;
mod reduce;
mod releases;
mod reports;
mod screenshot;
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
    ("culprits", culprits::against_release),
    ("closers", triage::closers),
    ("reduce-small", reduce::small),
    ("reduce-large", reduce::large),
    ("reduce-yarpgen", reduce::yarpgen),
    ("reduce-scaling", reduce::scaling),
    ("first-report", reduce::first_report),
    ("six-gccs", releases::six_gccs),
    ("dating", releases::dating),
    ("edge", pool::edge),
    ("overhead", pool::overhead),
    ("rust", languages::rust_batches),
    ("coverage", coverage::study),
    ("go-coverage", go::coverage),
    ("go-completions", go::completions),
    ("models", models::chains_against_single_shots),
    ("model-seeds", models::as_seeds),
    ("scan", real::scan),
    ("scan-large", real::large_database),
    ("merge", real::merge),
    ("hunt", hunt::hunt),
    ("hunt-csmith", hunt::csmith),
    ("reports", reports::reports),
    ("witnesses", evidence::witnesses),
    ("compare", evidence::compare),
    ("diff", images::diff),
    ("littlefs", images::littlefs),
    ("upgrades", images::upgrades),
    ("paying", paying::paying),
    ("soak", hunt::soak),
    ("kills", hunt::kills),
    ("kinds", kinds::kinds),
    ("screenshot", screenshot::draw),
];

fn main() {
    // Cargo passes flags of its own, such as `--bench`.
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();

    for (name, bench) in BENCHES {
        let is_wanted = wanted.is_empty() || wanted.iter().any(|word| word == name);
        if is_wanted {
            println!("## {name}");
            bench();
        }
    }
}
