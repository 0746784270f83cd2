//! The facts about a compiler family that are plain data.

use std::path::Path;

use crate::domain::{Family, Language};

pub struct Profile {
    pub family: Family,
    /// Each language that it compiles, with the name of the program to install for that.
    pub compilers: &'static [(Language, &'static str)],
    /// Whether it takes the options of `cc`, such as `-E`, `-dM` and `-W...`.
    pub is_like_cc: bool,
    /// Whether one binary serves every target, by `--target`.
    pub has_every_target: bool,
    /// Whether its sanitizers see the source's own arithmetic, before any of it is folded.
    pub has_exact_sanitizers: bool,
    /// What it costs to compile a few lines, with gcc's cost as 1.
    pub cost_of_a_compile: f64,
    /// Variables that each run of a claimed build gets.
    pub environment: &'static [(&'static str, &'static str)],

    /// The levels that ask for small code. The one that its users choose comes first.
    pub size_levels: &'static [&'static str],
    /// The levels that a size level has to beat.
    pub other_levels: &'static [&'static str],
    /// What to call the level of a claimed build that names none.
    pub unnamed_level: &'static str,
    /// What goes before the source's name to ask for an object.
    pub object_flags: &'static [&'static str],
    /// The starts of the options that can change neither the compiler nor its target.
    pub tuning_options: &'static [&'static str],
    /// What stands before the name of an option, such as `-f`.
    pub option_prefixes: &'static [&'static str],
    /// The warnings of code that is undefined, or that no developer would want in a report.
    pub strict_warnings: &'static [&'static [&'static str]],
    /// With these flags, two correct builds agree where the language lets them differ, and where no
    /// sanitizer sees what is undefined.
    pub strict_flags: &'static [&'static str],
    /// The flags for code that is not optimised, and means the same as that of the other levels.
    pub unoptimised_flags: &'static [&'static str],
    /// The flags that make it show the code after each pass. It has none if it can't.
    pub trace_flags: &'static [&'static str],
    /// The same for what the passes say of their work.
    pub remark_flags: &'static [&'static str],
    /// The same, at less cost, for what each pass has changed, what it says of that, and its statistics.
    pub effect_flags: &'static [&'static str],
    /// The same for a table of the line that each instruction comes from.
    pub line_flags: &'static [&'static str],
    /// The flags that make it say all about itself that its maintainers ask for.
    pub banner_flags: &'static [&'static str],
    pub intended: &'static [Choice],
    /// The toggles that have made the suite smaller, one to a line and the best first. The benchmark `paying` prints them.
    pub paying_toggles: &'static str,
    /// The name of its disassembler, and then the options for that.
    pub objdump: &'static [&'static str],

    /// The flags for a few other targets, on which a regression is tried too.
    pub other_targets: &'static [&'static str],

    /// How `toolchain install` gets it, if it can.
    pub package: Option<&'static Package>,
    pub tracker: Option<Tracker>,
    /// For `repro.sh`: patterns for `grep -E`, of which one matches what it prints when it crashes.
    pub crash_words: &'static [&'static str],
}

impl Profile {
    /// The profile of a compiler that says nothing about itself. The others start from this.
    pub const OTHER: Self = Self {
        family: Family {
            name: "other",
            release_numbers: 1,
        },
        compilers: &[],
        is_like_cc: false,
        has_every_target: false,
        has_exact_sanitizers: false,
        cost_of_a_compile: 2.0,
        environment: &[],
        size_levels: &["-Os"],
        other_levels: &["-O2", "-O1", "-O3"],
        unnamed_level: "O0",
        object_flags: &["-c"],
        tuning_options: &["-f", "-W", "-pedantic"],
        option_prefixes: &["-Wl,", "-f", "-m"],
        strict_warnings: &[],
        strict_flags: &["-ffp-contract=off", "-fno-strict-aliasing"],
        unoptimised_flags: &["-O0"],
        trace_flags: &[],
        remark_flags: &[],
        effect_flags: &[],
        line_flags: &[],
        banner_flags: &[],
        intended: &[],
        paying_toggles: "",
        objdump: &[],
        other_targets: &[],
        package: None,
        tracker: None,
        crash_words: &[],
    };
}

/// A family's packages on conda-forge. They all have the compiler's version.
pub struct Package {
    /// What stands before the `@` of a spec.
    pub name: &'static str,
    pub compiler: &'static str,
    /// The packages that come with it where they exist, the most needed first.
    pub extras: &'static [&'static str],
    /// The name of each compiler, and its file in `bin`. A leading `*` stands for any text.
    pub programs: &'static [(&'static str, &'static str)],
    /// The starts of the names of the builds that another project has patched. They have the
    /// release's version, but need not make its code.
    pub forks: &'static [&'static str],
    /// Mends a new installation, which is in the first folder and will be moved to the second.
    pub adjust: fn(&Path, &Path) -> std::io::Result<()>,
}

impl Package {
    /// In a package's name, this stands for the kind of machine, such as `linux-64`.
    pub const PLATFORM: &str = "{platform}";
}

/// Where the family's bugs are filed.
pub struct Tracker {
    /// The address of its search, and the field that takes the words.
    pub search: &'static str,
    pub field: &'static str,
    /// The words that make it search closed reports too.
    pub scope: &'static str,
    pub takes_markdown: bool,
    /// What its maintainers say of a missed optimisation that only generated code shows.
    pub wants_real_code: Option<&'static str>,
}

impl Tracker {
    pub const fn on_github(issues: &'static str) -> Self {
        Self {
            search: issues,
            field: "q",
            scope: "is:issue",
            takes_markdown: true,
            wants_real_code: None,
        }
    }
}

/// Something that the family leaves undone on purpose at some levels, though it could save bytes.
pub struct Choice {
    pub culprit: &'static str,
    /// In short: `Os`.
    pub levels: &'static [&'static str],
    pub reason: &'static str,
    /// The place in the compiler's source that says so.
    pub source: &'static str,
}
