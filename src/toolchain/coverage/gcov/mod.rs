//! Says which lines of a program that was built with `--coverage` one run has reached.
//!
//! `gcov` takes many seconds to say that of a compiler, since it reads all the notes each time.

mod flow;
mod records;

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use flow::{Arc, Flow};
use records::Reader;

use super::Unit;

/// An arc with this flag has no counter.
const ON_TREE: u32 = 1;

/// The lines of the system's headers are no part of the program.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/include", "/usr/lib"];

/// A damaged file must not make us ask for more blocks or lines than any source has.
const MOST_IN_A_FILE: usize = 1 << 24;

/// Numbers the lines that have code. A line of a header is one line, however many objects have it.
#[derive(Default)]
pub struct Lines {
    files: Vec<SourceFile>,
    numbers_of_files: HashMap<PathBuf, usize>,
    /// The file of each unit.
    owners: Vec<u32>,
}

struct SourceFile {
    name: String,
    /// The unit of each line that has one.
    units: Vec<Option<Unit>>,
}

impl Lines {
    pub fn count(&self) -> usize {
        self.owners.len()
    }

    pub fn file_of(&self, unit: Unit) -> &str {
        self.owners
            .get(unit as usize)
            .map_or("", |&file| &self.files[file as usize].name)
    }

    /// `None` for a file of the system's.
    fn number_of_file(&mut self, path: &Path) -> Option<usize> {
        let mut plain = PathBuf::new();
        for component in path.components() {
            match component {
                Component::ParentDir if plain.pop() => {}
                _ => plain.push(component),
            }
        }
        if SYSTEM_FOLDERS
            .iter()
            .any(|folder| plain.starts_with(folder))
        {
            return None;
        }

        let name = plain.file_name()?.to_string_lossy().into_owned();
        Some(*self.numbers_of_files.entry(plain).or_insert_with(|| {
            self.files.push(SourceFile {
                name,
                units: Vec::new(),
            });
            self.files.len() - 1
        }))
    }

    fn unit_of(&mut self, file: usize, line: usize) -> Unit {
        let units = &mut self.files[file].units;
        if units.len() <= line {
            units.resize(line + 1, None);
        }

        *units[line].get_or_insert_with(|| {
            self.owners.push(file as u32);
            self.owners.len() as Unit - 1
        })
    }
}

/// The notes on one object file.
pub struct Object {
    functions: HashMap<FunctionId, Function>,
}

/// A function's number, and the checksums of its place and of its graph. Its counters have these too.
type FunctionId = [u32; 3];

fn function_id(mut record: Reader) -> Option<FunctionId> {
    Some([record.word()?, record.word()?, record.word()?])
}

struct Function {
    flow: Flow,
    /// Each block, with each of its lines.
    lines: Vec<(u32, Unit)>,
}

/// A function whose records are being read.
#[derive(Default)]
struct Draft {
    id: FunctionId,
    block_count: usize,
    arcs: Vec<Arc>,
    lines: Vec<(u32, Unit)>,
}

impl Object {
    /// Reads a file of notes, and adds its lines to `lines`. `None` if it is damaged.
    pub fn read(file: &[u8], lines: &mut Lines) -> Option<Self> {
        let mut notes = Reader::open(file, b"gcno")?;

        // The later formats name the folder of the compile, and have a flag that only `gcov` needs.
        let mut folder = PathBuf::new();
        if notes.release >= 9 {
            folder.push(&*String::from_utf8_lossy(notes.string()?));
        }
        if notes.release >= 8 {
            notes.word()?;
        }

        let mut files = FileNumbers {
            folder,
            known: HashMap::new(),
        };
        let mut drafts: Vec<Draft> = Vec::new();
        while let Some((tag, mut record)) = notes.record() {
            match tag {
                records::FUNCTION => drafts.push(Draft {
                    id: function_id(record)?,
                    ..Draft::default()
                }),
                records::BLOCKS if record.release >= 8 => {
                    drafts.last_mut()?.block_count = record.word()? as usize
                }
                records::BLOCKS => drafts.last_mut()?.block_count = record.words_left(),
                records::ARCS => drafts.last_mut()?.add_arcs(record)?,
                records::LINES => drafts.last_mut()?.add_lines(record, &mut files, lines)?,
                _ => {}
            }
        }

        let functions = drafts
            .into_iter()
            .map(Draft::finish)
            .collect::<Option<_>>()?;
        Some(Self { functions })
    }

    /// Marks the lines that a file of counters shows to have run. `None` if it is for other notes.
    pub fn mark_reached(&self, file: &[u8], is_reached: &mut [bool]) -> Option<()> {
        let mut counters = Reader::open(file, b"gcda")?;

        let mut id = None;
        while let Some((tag, mut record)) = counters.record() {
            match tag {
                records::FUNCTION => id = function_id(record),
                records::ARC_COUNTERS if !record.is_empty() => {
                    let function = self.functions.get(&id?)?;
                    let has_run = function
                        .flow
                        .blocks_run(std::iter::from_fn(|| record.counter()));

                    for &(block, unit) in &function.lines {
                        is_reached[unit as usize] |= has_run[block as usize];
                    }
                }
                _ => {}
            }
        }
        Some(())
    }
}

impl Draft {
    fn add_arcs(&mut self, mut record: Reader) -> Option<()> {
        let from = record.word()?;

        while let Some(to) = record.word() {
            let has_counter = record.word()? & ON_TREE == 0;
            self.arcs.push(Arc {
                from,
                to,
                has_counter,
            });
        }
        Some(())
    }

    /// After the block come its lines. A line of 0 is followed by the file that the next ones are in.
    fn add_lines<'a>(
        &mut self,
        mut record: Reader<'a>,
        files: &mut FileNumbers<'a>,
        lines: &mut Lines,
    ) -> Option<()> {
        let block = record.word()?;

        let mut file = None;
        while let Some(line) = record.word() {
            match (line as usize, file) {
                (0, _) => file = files.number_of(record.string()?, lines),
                (line @ ..MOST_IN_A_FILE, Some(file)) => {
                    self.lines.push((block, lines.unit_of(file, line)))
                }
                _ => {}
            }
        }
        Some(())
    }

    fn finish(self) -> Option<(FunctionId, Function)> {
        let block_count = Some(self.block_count).filter(|&count| count < MOST_IN_A_FILE)?;
        let flow = Flow::new(block_count, &self.arcs)?;

        let is_in_graph = self
            .lines
            .iter()
            .all(|&(block, _)| (block as usize) < block_count);
        is_in_graph.then_some((
            self.id,
            Function {
                flow,
                lines: self.lines,
            },
        ))
    }
}

/// The files that one object's notes name. They name one for every block.
struct FileNumbers<'a> {
    folder: PathBuf,
    known: HashMap<&'a [u8], Option<usize>>,
}

impl<'a> FileNumbers<'a> {
    fn number_of(&mut self, name: &'a [u8], lines: &mut Lines) -> Option<usize> {
        if name.is_empty() {
            return None;
        }

        let path = || self.folder.join(&*String::from_utf8_lossy(name));
        *self
            .known
            .entry(name)
            .or_insert_with(|| lines.number_of_file(&path()))
    }
}
