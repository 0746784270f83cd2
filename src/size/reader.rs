//! What the reader of each format must be able to tell.

use std::collections::{BTreeMap, BTreeSet};

use super::{Instruction, Unmeasurable};
use crate::domain::{Measure, ObjdumpLine, Sizes, Symbol};

/// The lines of the toolchain's `objdump`, by section.
pub type Objdump = BTreeMap<String, Vec<ObjdumpLine>>;

/// One artifact, parsed. The functions of `size` say what each question means.
///
/// A format that leaves out the optional methods is still measured, shown, explained and reduced.
/// Its programs are only not batched.
pub trait Reader {
    /// Its sections and its functions.
    fn sizes(&self) -> Result<Sizes, Unmeasurable>;

    fn code(&self) -> Vec<u8>;

    fn functions(&self, measure: &Measure, objdump: &Objdump) -> Vec<Function>;

    fn read_objdump(&self, _printed: &str, _measure: &Measure) -> Objdump {
        Objdump::new()
    }

    fn lines(&self, _source: &str) -> Lines {
        Lines::default()
    }

    fn is_linked(&self) -> bool {
        false
    }

    fn symbols(&self) -> Vec<String> {
        Vec::new()
    }

    fn exports(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    fn calls(&self) -> Calls {
        Calls::default()
    }

    fn shares(
        &self,
        _programs: usize,
        _measure: &Measure,
        _owner: fn(&str) -> Option<usize>,
    ) -> Option<Vec<Share>> {
        None
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Function {
    pub symbol: Symbol,
    /// The instructions run up to the next function, so any padding is among them.
    pub instructions: Vec<Instruction>,
    /// The functions of this artifact that it branches to with no relocation, once for each branch.
    pub(super) branches_to: Vec<String>,
}

/// For each function, the offsets at which its code goes on to another line of the source.
#[derive(Debug, Clone, Default)]
pub struct Lines(pub(super) BTreeMap<Symbol, BTreeMap<u64, Option<usize>>>);

impl Lines {
    /// The line of the instruction at this offset of a function, counted from 1.
    pub fn at(&self, function: &Symbol, offset: u64) -> Option<usize> {
        let (_, line) = self.0.get(function)?.range(..=offset).next_back()?;
        *line
    }

    /// Gives each line another number, or none.
    pub fn renumber(&mut self, new_number: impl Fn(usize) -> Option<usize>) {
        for line in self.0.values_mut().flat_map(BTreeMap::values_mut) {
            *line = line.and_then(&new_number);
        }
    }
}

#[derive(Debug, Default)]
pub struct Calls {
    /// The names of the caller and the callee, once for each call or other use of its address.
    pub sites: Vec<(String, String)>,
    /// Whether calls may be missing, because those that need no relocation could not be decoded.
    pub is_partial: bool,
}

/// An estimate, from a batch, of what one program would measure alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Share {
    pub size: u64,
    /// A hash of its code.
    pub code: u64,
    /// Whether it has parts whose distances and padding may be different when it is alone.
    pub is_rough: bool,
}
