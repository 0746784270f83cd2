//! Joins a function with what it uses in the other files of its project, as LTO and the linker see it.

use std::collections::{BTreeMap, HashSet, VecDeque};

use rayon::prelude::*;

use super::items::{self, Form};
use super::{Cut, File};

/// The preprocessed files of a project.
pub struct Joiner<'a> {
    files: Vec<File<'a>>,
    has_lto: bool,
}

/// Without LTO, no function is inlined into another file.
const APART: &str = "__attribute__((noinline))";

/// An item, by the numbers of its file and of its place there.
type Place = (usize, usize);

impl<'a> Joiner<'a> {
    /// The sources must have no directives.
    pub fn new(sources: &'a [String], has_lto: bool) -> Self {
        let files = sources
            .par_iter()
            .map(|source| File::new(items::split(source)));
        Self {
            files: files.collect(),
            has_lto,
        }
    }

    /// The number of the first file that has this function's body.
    pub fn file_of(&self, function: &str) -> Option<usize> {
        (0..self.files.len()).find(|&file| {
            let place = self.definition_in(file, function);
            place.is_some_and(|place| self.files[file].items[place].is_function)
        })
    }

    /// One source with the function, and with the definition of each name that it reaches and that
    /// `is_wanted`. The nearest come first, until they fill `most_bytes`.
    pub fn join(
        &self,
        function: &str,
        is_wanted: impl Fn(&str) -> bool,
        most_bytes: usize,
    ) -> Option<String> {
        let home = self.file_of(function)?;
        let mut first = Cut::new(&self.files[home], function);
        first.need(self.definition_in(home, function)?, Form::Exported);
        first.settle();

        let mut queue: VecDeque<(usize, String)> =
            only_declared(&first).map(|name| (home, name)).collect();
        let mut cuts = BTreeMap::from([(home, first)]);
        let mut seen = HashSet::from([function.to_owned()]);
        let mut room = most_bytes;
        let mut kept_apart = HashSet::new();

        while let Some((user, name)) = queue.pop_front() {
            if !seen.insert(name.clone()) || !is_wanted(&name) {
                continue;
            }
            let Some((file, place)) = self.definition_for(user, &name) else {
                continue;
            };
            let Some(room_left) = room.checked_sub(self.files[file].items[place].bytes()) else {
                continue;
            };
            room = room_left;

            let item = &self.files[file].items[place];
            if item.is_function && file != user && !self.has_lto {
                kept_apart.insert(item.text(Form::Verbatim));
            }

            let cut = cuts
                .entry(file)
                .or_insert_with(|| Cut::new(&self.files[file], function));
            define(cut, &name, place);
            queue.extend(
                only_declared(cut)
                    .filter(|name| !seen.contains(name))
                    .map(|name| (file, name)),
            );
        }

        // What the files have from one header is written once.
        let mut written = HashSet::new();
        let mut texts: Vec<String> = cuts.values().flat_map(Cut::texts).collect();
        texts.retain(|text| written.insert(text.clone()));

        for text in texts.iter_mut().filter(|text| kept_apart.contains(*text)) {
            *text = format!("{APART} {text}");
        }
        Some(texts.join("\n") + "\n")
    }

    /// What a name means in the file `user`: its own definition, or else one that another file exports.
    fn definition_for(&self, user: usize, name: &str) -> Option<Place> {
        let item = |(file, place): Place| &self.files[file].items[place];
        let is_visible = |&found: &Place| {
            let (file, _) = found;
            let mut declarations = self.files[file].by_name[name].iter();
            file == user || !declarations.any(|&place| item((file, place)).is_static())
        };

        let all =
            (0..self.files.len()).filter_map(|file| Some((file, self.definition_in(file, name)?)));
        all.filter(is_visible).max_by_key(|&found| {
            (
                found.0 == user && item(found).is_static(),
                item(found).claim_to_define(),
            )
        })
    }

    fn definition_in(&self, file: usize, name: &str) -> Option<usize> {
        let file = &self.files[file];
        let claim = |place: &usize| file.items[*place].claim_to_define();

        let places = file.by_name.get(name)?.iter().copied();
        places.filter(|place| claim(place) > 0).max_by_key(claim)
    }
}

/// The declarations come too, since one of them may be what makes the name `static`.
fn define(cut: &mut Cut, name: &str, definition: usize) {
    cut.joined.insert(definition);

    for &place in &cut.file.by_name[name] {
        cut.need(place, Form::Verbatim);
    }
    cut.settle();
}

/// The functions and variables that a cut uses, and may not define.
fn only_declared<'c>(cut: &'c Cut) -> impl Iterator<Item = String> + 'c {
    let declared = cut.forms.iter().filter(|(_, form)| **form < Form::Verbatim);

    declared
        .map(|(&place, _)| &cut.file.items[place])
        .filter(|item| !item.is_typedef())
        .flat_map(|item| item.names.iter().cloned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str =
        "typedef struct Table { int size; } Table;\nint grow(Table *);\nextern int step;\n";

    fn join(is_wanted: impl Fn(&str) -> bool, most_bytes: usize) -> String {
        let sources = [
            format!("{HEADER}int fill(Table *table) {{ return grow(table) + table->size; }}"),
            "static int step = 9;".to_owned(),
            format!(
                "{HEADER}int step = 3;\nint grow(Table *table) {{ return table[1].size + step; }}\nint idle(void) {{ return 0; }}"
            ),
        ];
        Joiner::new(&sources, false)
            .join("fill", is_wanted, most_bytes)
            .unwrap()
    }

    #[test]
    fn a_function_is_joined_with_what_other_files_export_to_it() {
        assert_eq!(
            join(|_| true, 1000),
            "typedef struct Table { int size; } Table;
extern int grow(Table *);
int fill(Table *table) { return grow(table) + table->size; }
int grow(Table *);
extern int step;
int step = 3;
__attribute__((noinline)) int grow(Table *table) { return table[1].size + step; }
"
        );
    }

    #[test]
    fn what_is_unwanted_or_too_long_stays_declared() {
        assert!(!join(|name| name == "grow", 1000).contains("step = "));
        assert!(!join(|_| true, 20).contains("table[1]"));
    }
}
