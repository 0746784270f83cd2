//! Cuts each function out of a preprocessed file, with only what it needs to compile alone.
//!
//! Its callees become prototypes, unless they are short enough to be inlined. A struct that it only
//! points to loses its fields. The rules go by names, so now and then a cut does not compile.

mod items;
mod join;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use items::{Form, Item, is_tag_keyword};
pub use join::Joiner;

/// The name of each function that is not `inline`, with a source that holds little else. A function
/// whose cut would have more than `most_bytes` is left out.
pub fn functions(preprocessed: &str, most_bytes: usize) -> Vec<(String, String)> {
    let source = without_directives(preprocessed);
    let file = File::new(items::split(&source));
    let mut cuts = Vec::new();
    for (place, item) in file.items.iter().enumerate() {
        if item.is_function
            && !item.is_inline()
            && let Some(name) = item.names.first().filter(|name| *name != "main")
            && let Some(cut) = Cut::new(&file, name).around(place, most_bytes)
        {
            cuts.push((name.clone(), cut));
        }
    }
    cuts
}

pub fn without_directives(preprocessed: &str) -> String {
    let is_directive = |line: &&str| line.trim_start().starts_with('#');
    let lines = preprocessed
        .lines()
        .filter(|line| !is_directive(line) && !line.trim().is_empty());
    lines.collect::<Vec<_>>().join("\n")
}

/// A file's items, and the places of those that declare or define each name.
struct File<'a> {
    items: Vec<Item<'a>>,
    by_name: HashMap<String, Vec<usize>>,
    by_enumerator: HashMap<String, usize>,
    by_tag: HashMap<&'a str, usize>,
}

impl<'a> File<'a> {
    fn new(items: Vec<Item<'a>>) -> Self {
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        let mut by_enumerator = HashMap::new();
        let mut by_tag = HashMap::new();

        for (place, item) in items.iter().enumerate() {
            for name in &item.names {
                by_name.entry(name.clone()).or_default().push(place);
            }
            by_enumerator.extend(item.enumerators.iter().map(|name| (name.clone(), place)));
            by_tag.extend(item.tags.iter().map(|&tag| (tag, place)));
        }
        Self {
            items,
            by_name,
            by_enumerator,
            by_tag,
        }
    }
}

/// What one function needs, as that is worked out.
struct Cut<'f, 'a> {
    file: &'f File<'a>,
    function: &'f str,
    /// The form of each item that is needed, by its place.
    forms: BTreeMap<usize, Form>,
    /// The items whose tokens have yet to be followed.
    unread: Vec<usize>,
    /// The keyword and the tag of each struct and union that is named.
    tags: BTreeSet<(&'a str, &'a str)>,
    /// Those of them that a list of parameters names. Unless declared before, each would be a new type there.
    in_parameters: BTreeSet<&'a str>,
    /// The fields that some code reads or writes.
    fields_in_use: HashSet<&'a str>,
    /// The definitions that a `Joiner` has added, which need as much as the function itself.
    joined: HashSet<usize>,
    never_inlined: HashSet<usize>,
}

impl<'f, 'a> Cut<'f, 'a> {
    fn new(file: &'f File<'a>, function: &'f str) -> Self {
        Self {
            file,
            function,
            forms: BTreeMap::new(),
            unread: Vec::new(),
            tags: BTreeSet::new(),
            in_parameters: BTreeSet::new(),
            fields_in_use: HashSet::new(),
            joined: HashSet::new(),
            never_inlined: HashSet::new(),
        }
    }

    fn around(mut self, definition: usize, most_bytes: usize) -> Option<String> {
        self.need(definition, Form::Exported);
        self.settle();

        let text = self.texts().join("\n") + "\n";
        (text.len() <= most_bytes).then_some(text)
    }

    /// Adds all that the items so far need.
    fn settle(&mut self) {
        while !self.unread.is_empty() {
            while let Some(place) = self.unread.pop() {
                self.follow(place);
            }
            self.complete_structs_in_use();
        }
    }

    /// Each declaration and definition of the cut, in order.
    fn texts(&self) -> Vec<String> {
        let tags = self
            .tags
            .iter()
            .filter(|(_, tag)| self.in_parameters.contains(tag));
        let forward = tags.map(|(keyword, tag)| format!("{keyword} {tag};"));

        let items = self.forms.iter().map(|(place, &form)| {
            let text = self.file.items[*place].text(form);
            if self.never_inlined.contains(place) {
                format!("__attribute__((noinline)) {text}")
            } else {
                text
            }
        });
        forward.chain(items).collect()
    }

    fn need(&mut self, place: usize, form: Form) {
        if self.forms.get(&place).is_none_or(|known| *known < form) {
            self.forms.insert(place, form);
            self.unread.push(place);
        }
    }

    /// Adds all that an item names.
    fn follow(&mut self, place: usize) {
        let item = &self.file.items[place];
        let form = self.forms[&place];
        let tokens = item.tokens(form);

        // A typedef that is only pointed to needs no more of the type that it stands for.
        let needs_no_values = item.is_typedef() && form == Form::Declared && item.fields.is_empty();
        let is_declared_struct =
            form == Form::Declared && !item.tags.is_empty() && item.enumerators.is_empty();

        for (at, &token) in tokens.iter().enumerate() {
            let before = at.checked_sub(1).map_or("", |at| tokens[at]);
            let after = tokens[at + 1..]
                .iter()
                .find(|next| !matches!(**next, "const" | "volatile"));

            // The function itself may do arithmetic on any pointer that it declares.
            let is_value = form == Form::Exported
                || self.joined.contains(&place)
                || (after != Some(&"*") && !needs_no_values && !is_declared_struct);

            if matches!(before, "." | "->") {
                self.fields_in_use.insert(token);
            } else if is_tag_keyword(before) && token != "{" {
                self.need_tag(before, token, is_value);

                let count = |bracket| {
                    tokens[..at]
                        .iter()
                        .filter(|other| **other == bracket)
                        .count()
                };
                if count("(") > count(")") {
                    self.in_parameters.insert(token);
                }
            } else if !item.is_function && item.fields.iter().any(|field| field == token) {
                // A field can have the name of a function, which is not needed for that.
                self.need_typedef(token, is_value);
            } else {
                self.need_name(token, is_value);
            }
        }
    }

    fn need_tag(&mut self, keyword: &'a str, tag: &'a str, is_value: bool) {
        if keyword != "enum" {
            self.tags.insert((keyword, tag));
        }
        if let Some(&place) = self.file.by_tag.get(tag)
            && (is_value || keyword == "enum")
        {
            self.need(place, Form::Complete);
        }
    }

    fn need_typedef(&mut self, name: &str, is_value: bool) {
        let first = self
            .file
            .by_name
            .get(name)
            .and_then(|places| places.first());

        if let Some(&place) = first.filter(|&&place| self.file.items[place].is_typedef()) {
            self.need(
                place,
                if is_value {
                    Form::Complete
                } else {
                    Form::Declared
                },
            );
        }
    }

    fn need_name(&mut self, name: &str, is_value: bool) {
        let file = self.file;
        if let Some(&place) = file.by_enumerator.get(name) {
            self.need(place, Form::Complete);
        }

        let Some(places) = file.by_name.get(name) else {
            return;
        };
        let items = || places.iter().map(|&place| &file.items[place]);
        if items().any(Item::is_typedef) {
            return self.need_typedef(name, is_value);
        }

        let is_verbatim = name != self.function && items().any(Item::is_needed_verbatim);
        let form = if is_verbatim {
            Form::Verbatim
        } else {
            Form::Complete
        };
        for (number, &place) in places.iter().enumerate() {
            let repeats_a_prototype = number > 0 && file.items[place].is_function && !is_verbatim;
            if !repeats_a_prototype {
                self.need(place, form);
            }
        }
    }

    /// A struct that is only pointed to still needs its fields if one of them is used.
    fn complete_structs_in_use(&mut self) {
        let file = self.file;
        let tagged = self
            .tags
            .iter()
            .filter_map(|(_, tag)| file.by_tag.get(tag).copied());
        let is_in_use = |place: &usize| {
            let mut fields = file.items[*place].fields.iter();
            fields.any(|field| self.fields_in_use.contains(field.as_str()))
        };

        for place in tagged.filter(is_in_use).collect::<Vec<_>>() {
            self.need(place, Form::Complete);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = r#"
#pragma GCC diagnostic push
typedef struct Table { int size; struct Heap *heap; } Table;
struct Heap { long used; };
typedef struct Lock { int held; } Lock;
enum Mode { FAST, SLOW };
extern int (lock) (Lock *) __attribute__ ((__nothrow__ , __leaf__));
static int counter = 3, unused;
static const char digits[] = "0;}";
static int twice(int x) { return 2 * x; }
static int grow(Table *table, struct Heap *);
static int size_of(Table *table) { lock(0); return twice(table->size) + digits[counter] + SLOW + grow(table, 0); }
static inline int unrelated(void) { return 1; }
int main(void) { return 0; }
"#;

    fn cut(name: &str) -> String {
        let mut cuts = functions(FILE, 4096).into_iter();
        cuts.find(|(own, _)| own == name).unwrap().1
    }

    #[test]
    fn a_function_takes_only_what_it_needs() {
        assert_eq!(
            cut("size_of"),
            r#"struct Heap;
typedef struct Table { int size; struct Heap *heap; } Table;
typedef struct Lock Lock;
enum Mode { FAST, SLOW };
extern int (lock) (Lock *) __attribute__ ((__nothrow__ , __leaf__));
extern int counter, unused;
static const char digits[] = "0;}";
static int twice(int x) { return 2 * x; }
extern int grow(Table *table, struct Heap *);
int size_of(Table *table) { lock(0); return twice(table->size) + digits[counter] + SLOW + grow(table, 0); }
"#
        );
        assert_eq!(cut("twice"), "int twice(int x) { return 2 * x; }\n");
    }

    #[test]
    fn main_and_inline_functions_and_long_ones_are_left_out() {
        let names = |most| {
            functions(FILE, most)
                .into_iter()
                .map(|(name, _)| name)
                .collect::<Vec<_>>()
        };

        assert_eq!(names(4096), ["twice", "size_of"]);
        assert_eq!(names(100), ["twice"]);
    }

    #[test]
    fn text_that_is_no_c_gives_no_cut() {
        for text in [
            "",
            "}}}) ; { (",
            "é ; \"",
            "struct { ; ) { }",
            "__attribute__ ( ) { }",
        ] {
            assert_eq!(functions(text, 4096), []);
        }
    }
}
