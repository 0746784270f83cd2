//! What batches save in Rust.

use bloathound::domain::{Language, Program, ProgramId, Seed};
use bloathound::generate::builtin;
use bloathound::toolchain::Lab;

use crate::common::{cpu_seconds, pipeline, screen_hits};

pub fn rust_batches() {
    let programs: Vec<Program> = (0..200)
        .map(|seed| builtin::program_in(Language::Rust, Seed(seed)))
        .collect();

    let alone = screen_rust(&programs, 1);
    let together = screen_rust(&programs, 100);

    let is_shared = |id: &&ProgramId| together.hits.contains(id);
    println!(
        "200 programs: {:.1} CPU s alone, {:.1} in batches: {:.1}x; \
         the screen has {} of {} findings",
        alone.cpu_seconds,
        together.cpu_seconds,
        alone.cpu_seconds / together.cpu_seconds,
        alone.hits.iter().filter(is_shared).count(),
        alone.hits.len()
    );
}

/// The programs that the screen picked, and what that cost.
struct Screened {
    hits: Vec<ProgramId>,
    cpu_seconds: f64,
}

fn screen_rust(programs: &[Program], batch_size: usize) -> Screened {
    let lab = Lab::for_tests();
    let comparison = pipeline("rustc -Copt-level=z", "rustc -Copt-level=3");
    let batches: Vec<&[Program]> = programs.chunks(batch_size).collect();

    let hits_by_batch = lab.map(&batches, |batch| {
        let hits = screen_hits(&lab, batch, &comparison)?;
        let ids: Vec<ProgramId> = hits.iter().map(|&hit| batch[hit].id().clone()).collect();
        Ok(ids)
    });

    Screened {
        hits: hits_by_batch.unwrap().concat(),
        cpu_seconds: cpu_seconds(&lab),
    }
}
