//! Builds and runs a Go compiler that says which of its own statements a program reaches.

mod files;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use files::Layout;
use parking_lot::Mutex;

use super::{FAMILY, compile_flags, go_command};
use crate::domain::{Build, Counted, Hint, Language, Problem, Program};
use crate::language;
use crate::process::{Limits, Scratch};
use crate::toolchain::coverage::{Instrumented, Reach, Unit};
use crate::toolchain::{Lab, compile, diagnostics};

/// How the names start of the two files that a run writes.
const LAYOUT_FILE: &str = "covmeta";
const COUNTERS_FILE: &str = "covcounters";

/// The limits on building the compiler itself.
const BUILD_TIME: Duration = Duration::from_secs(3600);
const BUILD_MEMORY: u64 = 16 << 30;

/// Go's compiler, built with coverage.
pub struct CoveredGo {
    /// Its release and target. Units mean the same only under the same name.
    name: String,
    /// The user's build, whose settings and flags it takes.
    go: Build,
    binary: PathBuf,
    layout: Layout,
    /// A run writes several megabytes of layout unless it finds them in its folder, so the folders
    /// are used again.
    spare_folders: Mutex<Vec<Scratch>>,
}

impl CoveredGo {
    /// Builds it into `cache`, unless that has been done.
    pub fn build(lab: &Lab, go: &Build, cache: &Path) -> Result<Self> {
        let compiler = lab.identify(go)?;
        let name = format!("go-{}-{}", compiler.version(), compiler.machine());
        let binary = cache.join(&name);
        if !binary.exists() {
            build_binary(lab, go, cache, &binary)?;
        }

        let mut covered = Self {
            name,
            go: go.clone(),
            binary,
            layout: Layout::default(),
            spare_folders: Mutex::default(),
        };
        covered.layout = covered.learn_layout(lab)?;
        Ok(covered)
    }

    /// Compiles a sample, since the compiler writes its layout only when it runs.
    fn learn_layout(&self, lab: &Lab) -> Result<Layout> {
        let folder = Scratch::new()?;
        let sample = language::sample(Language::Go).context("there is no sample of Go")?;
        self.compile(lab, &sample, &folder)?;

        let file = find_file(&folder, LAYOUT_FILE).and_then(|path| fs::read(path).ok());
        let layout = file.and_then(|bytes| Layout::read(&bytes));
        layout.with_context(|| {
            let binary = self.binary.display();
            format!("{binary} writes no coverage that can be read; remove it")
        })
    }

    /// Compiles a program, and leaves the coverage in `coverage_folder`. Gives the CPU time that it
    /// took, or `None` if the program is refused.
    fn compile(
        &self,
        lab: &Lab,
        program: &Program,
        coverage_folder: &Scratch,
    ) -> Result<Option<Duration>> {
        let usual_command = compile::command(FAMILY, &self.go, program);
        let flags = compile_flags(&usual_command);

        let settings = self.go.env().count();
        let mut words = self.go.words()[..settings].to_vec();
        words.push(format!("GOCOVERDIR={}", coverage_folder.path().display()));
        words.push(self.binary.to_string_lossy().into_owned());
        // Nobody reads the listing of this compile.
        words.extend(flags.iter().filter(|&flag| flag != "-S").cloned());

        let command = usual_command.derive(words);
        let folder = compile::folder_for(lab, FAMILY, &self.go, program)?;
        let finished = lab.run(&command, &[], &folder, lab.limits)?;
        Ok(finished.succeeded().then_some(finished.cpu))
    }

    /// Reads the units that a run has reached, and removes its counters from the folder.
    fn take_counters(&self, folder: &Scratch) -> Result<Option<Vec<Unit>>> {
        let Some(path) = find_file(folder, COUNTERS_FILE) else {
            return Ok(None);
        };

        let file = fs::read(&path).ok();
        fs::remove_file(path)?;
        Ok(file.and_then(|bytes| self.layout.reached(&bytes)))
    }
}

impl Instrumented for CoveredGo {
    fn name(&self) -> &str {
        &self.name
    }

    fn counted(&self) -> Counted {
        Counted::Statements
    }

    fn takes(&self, language: Language) -> bool {
        language == Language::Go
    }

    fn total(&self) -> Option<u64> {
        Some(self.layout.statements.iter().copied().map(u64::from).sum())
    }

    /// A unit is a run of statements that is entered only at its start.
    fn weight(&self, unit: Unit) -> u64 {
        self.layout
            .statements
            .get(unit as usize)
            .copied()
            .map_or(0, u64::from)
    }

    fn part_of(&self, unit: Unit) -> String {
        let package = self.layout.package_of(unit);
        package
            .trim_start_matches("cmd/compile/internal/")
            .to_owned()
    }

    fn reach(&self, lab: &Lab, _suspect: &Build, program: &Program) -> Result<Option<Reach>> {
        let spare = self.spare_folders.lock().pop();
        let folder = match spare {
            Some(folder) => folder,
            None => Scratch::new()?,
        };

        let compile_time = self.compile(lab, program, &folder)?;
        let reading_started = Instant::now();
        let units = self.take_counters(&folder)?;
        self.spare_folders.lock().push(folder);

        Ok(units.zip(compile_time).map(|(units, compile)| Reach {
            units,
            compile,
            reading: reading_started.elapsed(),
        }))
    }
}

/// Fails if this Go can't be built with coverage.
pub fn check(lab: &Lab, go: &Build) -> Result<()> {
    let folder = Scratch::new()?;
    let finished = lab.run(&go_command(go), &["env", "GOROOT"], &folder, lab.limits)?;
    let printed = finished.text();
    let root = printed.trim();

    if !Path::new(root).join("src/cmd/compile/main.go").is_file() {
        bail!(Problem::new(
            format!(
                "the Go in {root} lacks its compiler's source, so coverage can't guide the search"
            ),
            "install Go with its `src` folder"
        ));
    }
    Ok(())
}

/// Builds the compiler under another name, so that `binary` is either whole or absent.
fn build_binary(lab: &Lab, go: &Build, cache: &Path, binary: &Path) -> Result<()> {
    check(lab, go)?;
    lab.control
        .report("building Go's compiler with coverage, once; it takes a few minutes");

    fs::create_dir_all(cache).hint(
        || format!("can't make {}", cache.display()),
        "set XDG_CACHE_HOME",
    )?;
    let draft_folder = Scratch::within(cache)?;
    let draft = draft_folder.path().join("compile");

    // The compiler is to run here, whatever it compiles for.
    let native_go = go.derive(vec!["GOARCH=".to_owned(), go.program().to_owned()]);
    let arguments = [
        "build",
        "-cover",
        "-covermode=set",
        "-coverpkg=cmd/compile/...",
        "-o",
        &draft.to_string_lossy(),
        "cmd/compile",
    ];
    let limits = Limits {
        cpu: BUILD_TIME,
        memory: BUILD_MEMORY,
        ..lab.limits
    };
    let finished = lab.run(&native_go, &arguments, &Scratch::new()?, limits);
    lab.control.report("");

    let finished = finished?;
    if !finished.succeeded() {
        let error = diagnostics::first_error(&finished.text());
        bail!("Go's compiler does not build with coverage: {error}");
    }
    Ok(fs::rename(draft, binary)?)
}

/// A file of the folder whose name starts with `prefix`.
fn find_file(folder: &Scratch, prefix: &str) -> Option<PathBuf> {
    let mut entries = folder.path().read_dir().ok()?.flatten();
    let entry = entries.find(|entry| entry.file_name().to_string_lossy().starts_with(prefix))?;
    Some(entry.path())
}
