//! What a driver is asked, and answers, when a fault is to be handed to its compiler's maintainers.

use crate::domain::{Build, File, Finding, Kind, Pass, Program, Verdict, is_fair_part};

/// A finding, with the builds that have its fault and the ways to be rid of it.
pub struct Fault<'a> {
    pub finding: &'a Finding,
    /// What the reference compiles. For `dead-code` that is not the finding's own program.
    pub reference_program: &'a Program,
    /// The blamed build, and then the same on each other release that has the fault, the newest first.
    pub bad: Vec<Build>,
    /// The same on releases that don't have it, the nearest first.
    pub good: Vec<Build>,
    /// Each is the flags of a toggle that closes the gap when a bad build gets it.
    pub toggles: Vec<Vec<String>>,
    /// Whether there is time for an outside reducer.
    pub may_reduce: bool,
}

impl Fault<'_> {
    /// The pass where the builds part. A workspace can be a stranger's, so none of its words may
    /// reach a command line before a compiler has printed the same.
    pub(super) fn pass(&self) -> Option<&Pass> {
        self.finding.parting()?.identity.as_ref()
    }

    pub(super) fn is_crash(&self) -> bool {
        self.finding.judgement.verdict == Verdict::Crash
    }

    /// The reference of a gap between two builds of one compiler.
    pub(super) fn other_level(&self) -> Option<&Build> {
        let judgement = &self.finding.judgement;
        let is_pipeline =
            judgement.verdict == Verdict::Size && judgement.comparison.kind == Kind::Pipeline;
        is_pipeline.then_some(&judgement.reference.build)
    }

    /// Whether two sizes differ by enough to be this fault.
    pub(super) fn shows_in(&self, bad: u64, good: u64) -> bool {
        let gap = self.finding.judgement.gap().unwrap_or(0);
        bad > good && is_fair_part((bad - good) as i64, gap)
    }

    /// The path of its test within a report's folder.
    pub(super) fn test_file(&self, suffix: &str) -> String {
        let subject = match (self.is_crash(), self.pass()) {
            (true, _) => "crash".to_owned(),
            (false, None) => "code-size".to_owned(),
            (false, Some(pass)) => format!("{}-code-size", pass.optimisation),
        };

        let name = subject.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        format!("test/{name}.{suffix}")
    }
}

#[derive(Debug, Clone)]
pub struct Reproduction {
    /// The one to show comes first.
    pub reproducers: Vec<Reproducer>,
    /// The compiler's own dumps of the pass where the builds part.
    pub dumps: Vec<File>,
    /// The test, or why there is none.
    pub test: Result<RegressionTest, String>,
}

impl Reproduction {
    pub fn without_test(reason: impl Into<String>) -> Self {
        Self {
            reproducers: Vec::new(),
            dumps: Vec::new(),
            test: Err(reason.into()),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        let reproducers = self.reproducers.iter().map(|one| &one.file);
        let test = self.test.iter().map(|test| &test.file);
        reproducers.chain(&self.dumps).chain(test)
    }
}

/// Some IR that is valid by itself, and the command that shows the fault in it.
#[derive(Debug, Clone)]
pub struct Reproducer {
    pub file: File,
    /// Such as `the IR just before InstCombinePass`.
    pub what: String,
    pub command: String,
    /// Whether the command was seen to work.
    pub was_run: bool,
    /// The tool that has reduced it.
    pub reduced_by: Option<&'static str>,
}

/// A test that was seen to fail with the fault, and to pass without it.
#[derive(Debug, Clone)]
pub struct RegressionTest {
    pub file: File,
    /// Such as `lit`.
    pub runner: &'static str,
    pub fails: TestRun,
    /// There is at least one.
    pub passes: Vec<TestRun>,
}

/// One way in which a test was run.
#[derive(Debug, Clone, PartialEq)]
pub struct TestRun {
    /// Such as `gcc 14.2.0`.
    pub release: String,
    /// The compiler that ran, or the folder of the tools that did.
    pub tool: String,
    /// What was added to the test's own options.
    pub flags: Vec<String>,
    /// `None` for a crash.
    pub bytes: Option<u64>,
}
