//! Go's compiler, built to say which of its own statements a program reaches.

mod files;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use files::Layout;
use parking_lot::Mutex;

use super::{FAMILY, compile_flags, go_command};
use crate::domain::{Build, Hint, Language, Problem, Program};
use crate::process::{Limits, Scratch};
use crate::toolchain::coverage::{Instrumented, Reach};
use crate::toolchain::{Lab, compile, diagnostics};

pub struct CoveredGo {
    /// Its release and target. Units mean the same only under the same name.
    name: String,
    go: Build,
    binary: PathBuf,
    layout: Layout,
    /// A run writes several megabytes of layout unless it finds them there, so its folders are used again.
    folders: Mutex<Vec<Scratch>>,
}

/// An error if this Go can't be built with coverage.
pub fn check(lab: &Lab, go: &Build) -> Result<()> {
    let root = lab
        .run(
            &go_command(go),
            &["env", "GOROOT"],
            &Scratch::new()?,
            lab.limits,
        )?
        .text();
    if !Path::new(root.trim())
        .join("src/cmd/compile/main.go")
        .is_file()
    {
        bail!(Problem::new(
            format!(
                "the Go in {} lacks its compiler's source, so coverage can't guide the search",
                root.trim()
            ),
            "install Go with its `src` folder"
        ));
    }
    Ok(())
}

impl CoveredGo {
    /// Builds it into `cache`, unless that has been done.
    pub fn build(lab: &Lab, go: &Build, cache: &Path) -> Result<Self> {
        let compiler = lab.identify(go)?;
        let name = format!("go-{}-{}", compiler.version(), compiler.machine());
        let binary = cache.join(&name);
        if !binary.exists() {
            check(lab, go)?;
            lab.control
                .report("building Go's compiler with coverage, once; it takes a few minutes");
            std::fs::create_dir_all(cache).hint(
                || format!("can't make {}", cache.display()),
                "set XDG_CACHE_HOME",
            )?;
            let built = Scratch::within(cache)?;
            let draft = built.path().join("compile");
            let arguments = [
                "build",
                "-cover",
                "-covermode=set",
                "-coverpkg=cmd/compile/...",
                "-o",
                &draft.to_string_lossy(),
                "cmd/compile",
            ];
            // It is to run here, whatever it compiles for.
            let native = go.derive(vec!["GOARCH=".to_owned(), go.program().to_owned()]);
            let limits = Limits {
                cpu: Duration::from_secs(3600),
                memory: 16 << 30,
                ..lab.limits
            };
            let finished = lab.run(&native, &arguments, &Scratch::new()?, limits);
            lab.control.report("");
            let finished = finished?;
            anyhow::ensure!(
                finished.succeeded(),
                "Go's compiler does not build with coverage: {}",
                diagnostics::first_error(&finished.text())
            );
            std::fs::rename(draft, &binary)?;
        }
        let mut built = Self {
            name,
            go: go.clone(),
            binary,
            layout: Layout::default(),
            folders: Mutex::default(),
        };
        let (folder, sample) = (
            Scratch::new()?,
            crate::language::sample(Language::Go).context("there is no sample of Go")?,
        );
        built.run(lab, &sample, &folder)?;
        let layout =
            named(&folder, "covmeta").and_then(|path| Layout::read(&std::fs::read(path).ok()?));
        built.layout = layout.with_context(|| {
            format!(
                "{} writes no coverage that can be read; remove it",
                built.binary.display()
            )
        })?;
        Ok(built)
    }

    fn run(&self, lab: &Lab, program: &Program, folder: &Scratch) -> Result<Option<Duration>> {
        let plain = compile::command(FAMILY, &self.go, program);
        let own = [
            format!("GOCOVERDIR={}", folder.path().display()),
            self.binary.to_string_lossy().into_owned(),
        ];
        let settings = self.go.words()[..self.go.env().count()].iter();
        let words = settings
            .chain(&own)
            .chain(compile_flags(&plain).iter().filter(|&flag| flag != "-S"))
            .cloned()
            .collect();
        let finished = lab.run(
            &plain.derive(words),
            &[],
            &compile::folder_for(lab, FAMILY, &self.go, program)?,
            lab.limits,
        )?;
        Ok(finished.succeeded().then_some(finished.cpu))
    }
}

impl Instrumented for CoveredGo {
    fn name(&self) -> &str {
        &self.name
    }

    fn language(&self) -> Language {
        Language::Go
    }

    fn statements(&self) -> &[u32] {
        &self.layout.statements
    }

    fn reach(&self, lab: &Lab, program: &Program) -> Result<Option<Reach>> {
        let spare = self.folders.lock().pop();
        let folder = spare.map_or_else(Scratch::new, Ok)?;
        let (compile, started) = (self.run(lab, program, &folder)?, Instant::now());
        let counters = named(&folder, "covcounters");
        let units = counters
            .as_ref()
            .and_then(|path| self.layout.reached(&std::fs::read(path).ok()?));
        counters.into_iter().try_for_each(std::fs::remove_file)?;
        self.folders.lock().push(folder);
        Ok(units.zip(compile).map(|(units, compile)| Reach {
            units,
            compile,
            reading: started.elapsed(),
        }))
    }
}

fn named(folder: &Scratch, start: &str) -> Option<PathBuf> {
    folder
        .path()
        .read_dir()
        .ok()?
        .flatten()
        .find(|entry| entry.file_name().to_string_lossy().starts_with(start))
        .map(|entry| entry.path())
}
