//! How much of a compiler the programs of a campaign reach.

use std::collections::BTreeMap;

use super::grouped;

/// The numbers of some units of coverage, under the part of the compiler that each is in.
pub type UnitsByPart = BTreeMap<String, Vec<u32>>;

/// What coverage is counted in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Counted {
    /// Those of Go's compiler.
    #[default]
    Statements,
    /// Those of a compiler that the user has built with coverage.
    Lines,
    /// The sorts of thing that the passes of a stock compiler do.
    Effects,
}

impl Counted {
    pub fn title(self) -> &'static str {
        match self {
            Self::Statements => "Statements of Go's compiler",
            Self::Lines => "Lines of the guide",
            Self::Effects => "Effects of passes",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Coverage {
    pub counted: Counted,
    /// How much there is to reach. `None` for effects, which nobody has listed.
    pub total: Option<u64>,
    /// What any program has reached.
    pub covered: u64,
    /// What one program of this run reaches, on average.
    pub mean: f64,
    /// The number of programs that reached something new, and that others may start from.
    pub queue: u64,
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}: {} reached",
            self.counted.title(),
            grouped(self.covered)
        )?;
        if let Some(total) = self.total {
            let percent = self.covered as f64 * 100.0 / total.max(1) as f64;
            write!(f, " of {} ({percent:.2}%)", grouped(total))?;
        }

        // A run that has just resumed has measured no program yet.
        if self.mean > 0.0 {
            let mean = grouped(self.mean.round() as u64);
            write!(f, ", {mean} by a program on average")?;
        }
        write!(f, "; {} in the queue", self.queue)
    }
}

/// What the programs of one generator have reached.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GeneratorCoverage {
    pub covered: u64,
    /// What no other generator's programs have reached.
    pub alone: u64,
    /// The parts of the compiler that have the most of that, each with its share.
    pub alone_in: BTreeMap<String, u64>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_is_no_average_before_a_program_is_measured() {
        let words = |mean| {
            Coverage {
                counted: Counted::Effects,
                total: None,
                covered: 522,
                mean,
                queue: 8,
            }
            .to_string()
        };

        assert_eq!(words(0.0), "Effects of passes: 522 reached; 8 in the queue");
        assert_eq!(
            words(111.2),
            "Effects of passes: 522 reached, 111 by a program on average; 8 in the queue"
        );
    }
}
