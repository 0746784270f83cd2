//! Hands a reproducer to `llvm-reduce`.

use std::time::Duration;

use anyhow::Result;

use super::inputs;
use super::recipe::{Bench, Recipe, Setup};
use super::tools::Tools;
use crate::domain::Build;
use crate::process::Limits;
use crate::size;

pub const TOOL: &str = "llvm-reduce";

/// The source was reduced under sanitizers already. The passes that remove instructions could make
/// the IR undefined with nothing to notice, so only those that remove what is around them are used.
const DELTA_PASSES: [&str; 5] = [
    "functions",
    "global-variables",
    "named-metadata",
    "metadata",
    "attributes",
];

/// Without these the IR would no longer ask for small code.
const KEPT_WORDS: [&str; 3] = ["minsize", "optsize", "nounwind"];

/// The tool puts these in the place of what it removes.
const STAND_INS: [&str; 3] = ["poison", "undef", "null"];

const PATIENCE: Duration = Duration::from_secs(5);

/// What must stay true of the IR: that one setup gives so many bytes more than another.
pub struct Growth<'a> {
    pub recipe: &'a Recipe,
    pub bad: &'a Setup,
    pub good: &'a Setup,
    pub bytes: u64,
}

/// The smallest IR that the tool reaches in its time, if it is installed. An older release can't read
/// what a newer one writes, so `tools` are those of the release that wrote `ir`.
pub fn reduce(bench: &Bench, tools: &Tools, growth: &Growth, ir: &str) -> Result<Option<String>> {
    let Some(tool) = tools.find(TOOL) else {
        return Ok(None);
    };
    bench.lab.control.report(TOOL);

    let listed = bench.lab.ask(&tool, &["--print-delta-passes"])?;
    let is_listed = |name: &&str| listed.split_whitespace().any(|word| word == *name);
    let delta_passes: Vec<&str> = DELTA_PASSES.into_iter().filter(is_listed).collect();

    bench.folder.write("start.ll", ir.as_bytes())?;
    bench
        .folder
        .write("test.sh", script(bench, growth, ir).as_bytes())?;
    let arguments = [
        "start.ll",
        "--test=/bin/sh",
        "--test-arg=test.sh",
        &format!("--delta-passes={}", delta_passes.join(",")),
        "-o",
        "reduced.ll",
    ];
    let limits = Limits {
        cpu: PATIENCE,
        ..bench.lab.limits
    };

    // It writes each step as it goes, so there is a result even if it is stopped.
    bench.lab.run(&tool, &arguments, bench.folder, limits)?;
    let reduced = std::fs::read_to_string(bench.folder.path().join("reduced.ll"));
    Ok(reduced.ok().map(|reduced| inputs::tidied(&reduced)))
}

/// The test of a candidate, which is its argument.
fn script(bench: &Bench, growth: &Growth, ir: &str) -> String {
    let has_word = |word: &&str| ir.split([' ', ',', ')', '\n']).any(|own| own == *word);
    let mut script = String::new();

    for word in KEPT_WORDS.into_iter().filter(has_word) {
        script += &format!("grep -qw {word} \"$1\" || exit 1\n");
    }
    for word in STAND_INS.into_iter().filter(|word| !has_word(word)) {
        script += &format!("grep -qw {word} \"$1\" && exit 1\n");
    }

    let classes: Vec<String> = bench
        .measure
        .classes
        .iter()
        .map(ToString::to_string)
        .collect();
    script += &format!("work=. judged='{}'\n", classes.join(" "));
    script += size::shell(bench.format).sections.size_of;

    for (name, setup) in [("bad", growth.bad), ("good", growth.good)] {
        let opt = growth.recipe.opt(setup);
        let opt = opt.map_or("cat".to_owned(), |opt| Build::quote(opt.words()));
        let llc = Build::quote(growth.recipe.llc(setup, bench.bad_tools).words());

        script += &format!("{opt} <\"$1\" >{name}.ll || exit 1\n");
        script += &format!("{llc} -filetype=obj {name}.ll -o {name}.o || exit 1\n");
    }
    script
        + &format!(
            "[ $(($(size_of bad.o) - $(size_of good.o))) -ge {} ]\n",
            growth.bytes
        )
}
