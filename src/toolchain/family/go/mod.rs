//! Go's compiler. A build such as `go -N` stands for `go tool compile -N`.

mod coverage;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::{Ask, Collected, Driver, Level, Profile, Sort, Toggle, Tracker, capture};
use crate::domain::{Build, Compiler, Family, Language, Program};
use crate::process::{Finished, Limits, Scratch};
use crate::toolchain::coverage::Instrumented;
use crate::toolchain::{Lab, OUTPUT, discover};
use crate::{language, size};

const NAME: &str = "go";

/// The flag that switches optimisation off.
const UNOPTIMISED: &str = "-N";

pub const FAMILY: Family = Family {
    name: "go",
    release_numbers: 2,
};

const PROFILE: Profile = Profile {
    family: FAMILY,
    compilers: &[(Language::Go, NAME)],
    // It must fetch neither another release of itself nor any module.
    environment: &[
        ("GOTOOLCHAIN", "local"),
        ("GOPROXY", "off"),
        ("GOFLAGS", ""),
        ("CGO_ENABLED", "0"),
    ],
    // It has no level for size, and optimises unless it is told not to.
    size_levels: &[""],
    other_levels: &[UNOPTIMISED],
    unnamed_level: "opt",
    tuning_options: &["-d="],
    tracker: Some(Tracker::on_github("https://github.com/golang/go/issues")),
    crash_words: &["panic"],
    ..Profile::OTHER
};

/// The file that tells the compiler where the imported packages are.
const IMPORTS: &str = "importcfg";

/// The arguments that print the lines of that file.
const LIST_IMPORTS: [&str; 6] = [
    "list",
    "-e",
    "-export",
    "-deps",
    "-f",
    "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}",
];

/// Listing a package for the first time compiles it.
const LISTING_TIME: Duration = Duration::from_secs(600);

/// The passes that only optimise. Switching off any other breaks the code, or is refused.
const PASSES: [&str; 15] = [
    "short_circuit",
    "zero_arg_cse",
    "generic_cse",
    "phiopt",
    "nilcheckelim",
    "prove",
    "early_fuse",
    "branchelim",
    "sccp",
    "dse",
    "memcombine",
    "addressing_modes",
    "lowered_cse",
    "late_nilcheck",
    "loop_rotate",
];

pub struct Go;

impl Driver for Go {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn is_compiler_name(&self, name: &str) -> bool {
        name == NAME
    }

    /// A release that `go install` has fetched has a name such as `go1.21.13`.
    fn claims(&self, build: &Build) -> bool {
        build.name() == NAME || build.name().starts_with("go1.")
    }

    fn find(&self, _language: Language) -> Vec<String> {
        let sdk = std::env::home_dir().unwrap_or_default().join("sdk");
        discover::releases_named(NAME, &[sdk, PathBuf::from("/usr/lib")])
    }

    fn version_command(&self, build: &Build) -> Build {
        go_command(build).with(&["version"])
    }

    fn version(&self, banner: &str) -> Option<String> {
        capture!(r"^go version (?:devel )?go(\d+\.\d+(?:\.\d+)?)", banner).map(String::from)
    }

    fn target(&self, _lab: &Lab, build: &Build, banner: &str) -> Result<Option<String>> {
        let host = capture!(r"(\w+/\w+)\s*$", banner);
        let Some((system, host_arch)) = host.and_then(|host| host.split_once('/')) else {
            return Ok(None);
        };

        let in_build = build
            .env()
            .find(|(name, _)| *name == "GOARCH")
            .map(|(_, arch)| arch);
        let inherited = std::env::var("GOARCH").ok();
        let arch = match in_build.or(inherited.as_deref()).unwrap_or(host_arch) {
            "amd64" => "x86_64",
            "arm64" => "aarch64",
            arch => arch,
        };
        Ok(Some(format!("{arch}-{system}")))
    }

    fn language(&self, _build: &Build) -> Language {
        Language::Go
    }

    fn level_in(&self, build: &Build, word: &str) -> Option<Level> {
        let is_level = word == UNOPTIMISED && self.claims(build);
        is_level.then(|| Level {
            flag: UNOPTIMISED.to_owned(),
            short: "N".to_owned(),
            follows: None,
        })
    }

    fn is_harmless_flag(&self, flag: &str) -> bool {
        flag == UNOPTIMISED
    }

    fn command(&self, build: &Build, program: &Program, source: &str) -> Build {
        let mut command = go_command(build)
            .with(&["tool", "compile"])
            .with(compile_flags(build))
            .with_context(program.context())
            .with(&["-p", "main", "-S", "-o", OUTPUT]);

        if !language::imports(program).is_empty() {
            command = command.with(&["-importcfg", IMPORTS]);
        }
        command.with(&[source])
    }

    fn prepare(
        &self,
        lab: &Lab,
        build: &Build,
        program: &Program,
        folder: &mut Scratch,
    ) -> Result<()> {
        // It needs no sandbox, since a source in Go can't make the compiler read a file. It would
        // not work in one either, since the packages are in the user's cache.
        folder.is_foreign = false;

        let imports = language::imports(program);
        if !imports.is_empty() {
            let listing = go_command(build).with(&LIST_IMPORTS).with(&imports);
            let limits = Limits {
                cpu: LISTING_TIME,
                ..lab.limits
            };
            folder.write(IMPORTS, lab.ask_once(build, &listing, limits)?.as_bytes())?;
        }
        Ok(())
    }

    fn collect(&self, _build: &Build, finished: &Finished, _folder: &Path) -> Collected {
        let listing = String::from_utf8_lossy(&finished.stdout);
        Collected {
            artifact: Some(size::go_listing::artifact(&listing)),
            messages: String::from_utf8_lossy(&finished.stderr).into_owned(),
        }
    }

    fn crash_title(&self, output: &str) -> Option<String> {
        let internal_error = capture!(r"(?m)internal compiler error: (?:'[^']*': )?(.*)", output);
        let panic = capture!(r"(?m)^(?:panic|fatal error): (.*)", output);

        internal_error.or(panic).map(String::from)
    }

    fn toggles(&self, _compiler: &Compiler, ask: &Ask) -> Result<Vec<Toggle>> {
        let listed = ask(&["-d=ssa/help"])?;

        let mut toggles = Vec::new();
        for pass in PASSES.into_iter().filter(|pass| listed.contains(pass)) {
            let flag = format!("-d=ssa/{pass}/off");
            toggles.push(Toggle::new(
                &pass.replace('_', "-"),
                &flag,
                true,
                Sort::Usual,
            ));
        }
        toggles.push(Toggle::new("inline", "-l", true, Sort::Usual));
        Ok(toggles)
    }

    fn check_coverage(&self, lab: &Lab, build: &Build) -> Result<()> {
        coverage::check(lab, build)
    }

    fn with_coverage(
        &self,
        lab: &Lab,
        build: &Build,
        cache: &Path,
    ) -> Result<Option<Box<dyn Instrumented>>> {
        let compiler = coverage::CoveredGo::build(lab, build, cache)?;
        Ok(Some(Box::new(compiler)))
    }

    fn script_to_compile(
        &self,
        program: &Program,
        arguments: &[String],
        invoke: &dyn Fn(&[String]) -> String,
    ) -> String {
        let compile = invoke(arguments) + " >listing || { status=$?; cat listing; exit $status; }";

        let imports = language::imports(program);
        if imports.is_empty() {
            return compile;
        }

        let listing: Vec<String> = LIST_IMPORTS
            .into_iter()
            .map(String::from)
            .chain(imports)
            .collect();
        let seconds = LISTING_TIME.as_secs();
        format!(
            "(LIMIT={seconds}; {}) >{IMPORTS}\n  {compile}",
            invoke(&listing)
        )
    }
}

/// The `go` command alone, with the build's environment.
fn go_command(build: &Build) -> Build {
    let through_program = build.env().count() + 1;
    build.derive(
        build
            .words()
            .iter()
            .take(through_program)
            .cloned()
            .collect(),
    )
}

/// The build's flags are those of `go tool compile`, whether or not it spells that out.
fn compile_flags(build: &Build) -> &[String] {
    match build.argv() {
        [_, tool, compile, flags @ ..] if tool == "tool" && compile == "compile" => flags,
        [_, flags @ ..] => flags,
        [] => &[],
    }
}
