//! What language models write, and what `mutate` makes of it.
//!
//! `LLM_URL` is a server, `LLM_MODELS` names some of its models with blanks between them, and
//! `LLM_TIME` is the length of each campaign.

use std::collections::{BTreeMap, BTreeSet};
use std::env;

use bloathound::domain::{CauseId, Finding, Validity};
use bloathound::store::Store;
use regex::Regex;

use crate::support::home::{Home, ran};

const COMPARISONS: &str = "\
[[comparison]]\nsuspect = 'gcc-12 -Os'\nreference = 'gcc-12 -O2'\n\
[[comparison]]\nsuspect = 'clang-22 -Oz'\nreference = 'clang-22 -O2'\n";

pub fn names() -> Vec<String> {
    let names = env::var("LLM_MODELS").expect("LLM_MODELS should name some models");
    names.split_whitespace().map(String::from).collect()
}

pub fn url() -> String {
    env::var("LLM_URL").expect("LLM_URL should name a server")
}

fn time() -> String {
    env::var("LLM_TIME").unwrap_or("1h".to_owned())
}

fn config_of(model: &str) -> String {
    format!(
        "[[model]]\nname = '{model}'\nurl = '{}'\nin-flight = 4\nreply-tokens = 256\ntemperature = 0.6\n",
        url()
    )
}

/// The experiment of Ricardo and others.
pub fn chains_against_single_shots() {
    for model in names() {
        let home = Home::new();
        // Chains may start from the queue of coverage and try again, as they do by default.
        home.write(
            "model.toml",
            format!(
                "triage = true\nsteering = true\nchain-retries = 3\n{}",
                config_of(&model)
            ),
        );
        let search = format!(
            "run --preset paper --suspect gcc-12 --generator llm-chain,llm-single --config model.toml --seed 1 --for {}",
            time()
        );

        let mut command = home.command(&search);
        ran(command
            .env("BLOATHOUND_LOG", "debug")
            .env("BLOATHOUND_LOG_FILE", home.path("log")));

        print!("{}", home.run("stats").out);
        print_growth(&home.read("log"));
    }
}

/// How many steps at each place of a chain compiled, and were a mutation of their parent.
fn print_growth(log: &str) {
    let step = Regex::new(r"a model has taken a step place=(\d+) counts=(\w+)").unwrap();

    let mut by_place: BTreeMap<u32, (u32, u32)> = BTreeMap::new();
    for found in step.captures_iter(log) {
        let (counting, all) = by_place.entry(found[1].parse().unwrap()).or_default();
        *counting += u32::from(&found[2] == "true");
        *all += 1;
    }

    for (place, (counting, all)) in by_place {
        println!("step {place}: {counting} of {all} compile and grow");
    }
}

/// The causes that began with a model's program, and that as long a campaign with `builtin` lacks.
pub fn as_seeds() {
    let model = config_of(&names()[0]);
    let with_model = explained(&model, "llm-chain,llm-single,llm-complete,mutate");
    let with_builtin = explained("", "builtin,mutate");

    let causes_of = |findings: &[Finding]| -> BTreeSet<CauseId> {
        findings.iter().map(Finding::cause).collect()
    };
    let of_model: Vec<Finding> = with_model
        .into_iter()
        .filter(|finding| finding.program.origin.model.is_some())
        .collect();
    let only_of_model = &causes_of(&of_model) - &causes_of(&with_builtin);

    for cause in &only_of_model {
        let finding = of_model
            .iter()
            .find(|finding| finding.cause() == *cause)
            .unwrap();
        let culprit = &finding.culprit().unwrap().name;
        println!(
            "{} {culprit}, by {:?}",
            finding.key().family,
            finding.program.origin.author.label()
        );
    }
    println!(
        "{} causes began with the model, builtin has {}, and it lacks {} of the model's",
        causes_of(&of_model).len(),
        causes_of(&with_builtin).len(),
        only_of_model.len()
    );
}

/// The findings of one campaign that have a culprit, and are not undefined.
fn explained(model: &str, generators: &str) -> Vec<Finding> {
    let home = Home::new();
    home.write("both.toml", format!("{COMPARISONS}{model}"));
    home.run(&format!(
        "run --generator {generators} --config both.toml --seed 1 --for {}",
        time()
    ));
    print!("{}", home.run("stats").out);

    let store = Store::open(&home.path(".bloathound")).unwrap().unwrap();
    let causes = store.causes().unwrap();
    let rows = causes
        .iter()
        .flat_map(|cause| store.findings_of(&cause.id).unwrap());

    rows.map(|row| store.finding(&row.id).unwrap())
        .filter(|finding| {
            finding.culprit().is_some() && finding.validation.validity != Validity::Undefined
        })
        .collect()
}
