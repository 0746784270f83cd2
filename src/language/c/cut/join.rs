//! Joins a function with what it uses in the other files of its project, as LTO and the linker see it.

use std::collections::{BTreeMap, HashSet, VecDeque};

use rayon::prelude::*;

use super::items::{self, Form};
use super::{Cut, File};
use crate::language::tokens;

/// The preprocessed files of a project.
pub struct Joiner<'a> {
    files: Vec<File<'a>>,
    /// Without LTO, no function is inlined into another file.
    has_lto: bool,
}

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
        let body = self.definition_in(home, function)?;
        let mut first = Cut::new(&self.files[home], function);
        first.need(body, Form::Exported);
        first.settle();

        let mut queue: VecDeque<(usize, String)> =
            only_declared(&first).map(|name| (home, name)).collect();
        let mut cuts = BTreeMap::from([(home, first)]);
        let mut asked = HashSet::new();
        let mut defined = HashSet::from([(home, body)]);
        let mut room = most_bytes;

        while let Some((user, name)) = queue.pop_front() {
            if !asked.insert((user, name.clone())) || !is_wanted(&name) {
                continue;
            }
            let Some((file, place)) = self.definition_for(user, &name) else {
                continue;
            };
            let item = &self.files[file].items[place];
            if item.bytes() > room || !defined.insert((file, place)) {
                continue;
            }
            room -= item.bytes();

            let cut = cuts
                .entry(file)
                .or_insert_with(|| Cut::new(&self.files[file], function));
            if item.is_function && file != user && !self.has_lto {
                cut.never_inlined.insert(place);
            }
            define(cut, &name, place);
            queue.extend(only_declared(cut).map(|name| (file, name)));
        }
        Some(as_one_source(&cuts, home))
    }

    /// What a name means in the file `user`: its own definition, or else one that another file exports.
    fn definition_for(&self, user: usize, name: &str) -> Option<Place> {
        let item = |(file, place): Place| &self.files[file].items[place];
        let is_visible = |&(file, _): &Place| file == user || !is_static(&self.files[file], name);

        let all =
            (0..self.files.len()).filter_map(|file| Some((file, self.definition_in(file, name)?)));
        all.filter(is_visible).max_by_key(|&found| {
            (
                found.0 == user && is_static(&self.files[user], name),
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

fn is_static(file: &File, name: &str) -> bool {
    let mut declarations = file.by_name.get(name).into_iter().flatten();
    declarations.any(|&place| file.items[place].is_static())
}

/// A `static` whose name another file has too gets its own file's number after that name.
fn as_one_source(cuts: &BTreeMap<usize, Cut>, home: usize) -> String {
    let mut texts = Vec::new();

    for (&number, cut) in cuts {
        let others = cuts.iter().filter(|(other, _)| **other != number);
        let elsewhere: HashSet<&String> = others.flat_map(|(_, other)| names_in(other)).collect();

        let is_the_function = |name: &str| number == home && name == cut.function;
        let clashing = names_in(cut).filter(|name| {
            elsewhere.contains(name) && is_static(cut.file, name) && !is_the_function(name)
        });
        let clashing: HashSet<&str> = clashing.map(String::as_str).collect();

        for mut text in cut.texts() {
            for token in tokens(text.as_bytes()).into_iter().rev() {
                if text
                    .get(token.clone())
                    .is_some_and(|word| clashing.contains(word))
                {
                    text.insert_str(token.end, &format!("_{number}"));
                }
            }
            texts.push(text);
        }
    }

    // What the files have from one header is written once.
    let mut written = HashSet::new();
    texts.retain(|text| written.insert(text.clone()));
    texts.join("\n") + "\n"
}

fn names_in<'c>(cut: &'c Cut) -> impl Iterator<Item = &'c String> {
    cut.forms
        .keys()
        .flat_map(|&place| &cut.file.items[place].names)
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
    fn two_statics_of_one_name_stay_two() {
        let sources = [
            "static int port = 1;\nint get(void);\nint task(void) { return port + get(); }",
            "static int port = 2;\nint get(void) { return port; }",
        ]
        .map(String::from);
        let joined = Joiner::new(&sources, true)
            .join("task", |_| true, 1000)
            .unwrap();

        for line in [
            "static int port_0 = 1;",
            "{ return port_0 + get(); }",
            "static int port_1 = 2;",
            "{ return port_1; }",
        ] {
            assert!(joined.contains(line), "{joined}");
        }
    }

    #[test]
    fn what_is_unwanted_or_too_long_stays_declared() {
        assert!(!join(|name| name == "grow", 1000).contains("step = "));
        assert!(!join(|_| true, 20).contains("table[1]"));
    }
}
