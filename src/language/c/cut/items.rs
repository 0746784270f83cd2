//! Splits preprocessed C into what it declares at file scope.
//!
//! The split goes by brackets, and each item is then parsed alone. A tree of a whole amalgamation
//! would take hundreds of megabytes, and one construct that the grammar lacks would spoil its neighbours.

use std::ops::Range;

use crate::language::c::{Source, children, fields, types};
use crate::language::tokens;

const INLINE_WORDS: [&str; 3] = ["inline", "__inline", "__inline__"];

/// Each of these is followed by something in brackets, which says nothing of what is declared.
const ANNOTATIONS: [&str; 4] = ["__attribute__", "__attribute", "__asm__", "__asm"];

/// A `static` function of at most these bytes is likely to be inlined, so its callers keep it.
const SHORT_FUNCTION: usize = 300;

/// A constant of at most these bytes keeps its value.
const SHORT_CONSTANT: usize = 1000;

/// One declaration or definition.
pub struct Item<'a> {
    /// The functions, variables and typedefs that it declares.
    pub names: Vec<String>,
    /// What only its whole form defines: tags, as in `struct S { ... }`, and enumerators.
    pub tags: Vec<&'a str>,
    pub enumerators: Vec<String>,
    pub fields: Vec<String>,
    text: &'a str,
    words: Vec<Word<'a>>,
    /// The places among the words of a function's body, or else of the fields of a tagged struct.
    body: Option<Range<usize>>,
    pub is_function: bool,
}

/// A token. Its place is relative to its item.
#[derive(Clone)]
struct Word<'a> {
    text: &'a str,
    start: usize,
    /// How many brackets of any sort are open around it. A bracket is outside its own pair.
    depth: usize,
    is_annotation: bool,
}

/// How much of an item goes into a cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// It only says that the thing exists in some other file.
    Declared,
    /// The same, but a struct has its fields.
    Complete,
    Verbatim,
    /// A function with its body, which other files can call.
    Exported,
}

pub fn split(source: &str) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    let mut words: Vec<Word> = Vec::new();
    let mut depth = 0_usize;

    for range in tokens(source.as_bytes()) {
        let Some(text) = source.get(range.clone()) else {
            continue;
        };
        depth = depth.saturating_sub(usize::from(matches!(text, ")" | "]" | "}")));
        let is_annotation = ANNOTATIONS.contains(&text)
            || words
                .last()
                .is_some_and(|last| continues_annotation(&words, last, text));
        words.push(Word {
            text,
            start: range.start,
            depth,
            is_annotation,
        });
        depth += usize::from(matches!(text, "(" | "[" | "{"));

        let function_body = (depth == 0 && text == "}")
            .then(|| function_body(&words))
            .flatten();
        if function_body.is_some() || (depth == 0 && text == ";") {
            items.extend(Item::new(source, std::mem::take(&mut words), function_body));
        }
    }
    items
}

/// Whether the word after `last` is still within the brackets of an annotation.
fn continues_annotation(words: &[Word], last: &Word, next: &str) -> bool {
    if !last.is_annotation {
        return false;
    }
    if ANNOTATIONS.contains(&last.text) {
        return next == "(";
    }

    let keyword = words.iter().rfind(|word| ANNOTATIONS.contains(&word.text));
    let has_closed = last.text == ")" && keyword.is_some_and(|keyword| keyword.depth == last.depth);
    !has_closed
}

/// The braces that end `words`, if they are a function's.
fn function_body(words: &[Word]) -> Option<Range<usize>> {
    let open = words
        .iter()
        .rposition(|word| word.depth == 0 && word.text == "{")?;
    let mut head = words[..open]
        .iter()
        .filter(|word| word.depth == 0 && !word.is_annotation);

    let follows_parameters = head.next_back()?.text == ")";
    (follows_parameters && head.all(|word| word.text != "=")).then_some(open..words.len())
}

impl<'a> Item<'a> {
    fn new(
        source: &'a str,
        mut words: Vec<Word<'a>>,
        function_body: Option<Range<usize>>,
    ) -> Option<Self> {
        let start = words.first()?.start;
        let text = &source[start..words.last()?.start + 1];
        words.iter_mut().for_each(|word| word.start -= start);

        let mut item = Self {
            names: Vec::new(),
            tags: Vec::new(),
            enumerators: Vec::new(),
            fields: Vec::new(),
            text,
            words,
            is_function: function_body.is_some(),
            body: function_body,
        };
        if !item.is_function {
            item.find_tags();
        }
        item.find_names();
        Some(item)
    }

    fn find_tags(&mut self) {
        let plain: Vec<(usize, &Word)> = self
            .words
            .iter()
            .enumerate()
            .filter(|(_, word)| !word.is_annotation)
            .collect();

        for run in plain.windows(3) {
            let [(_, keyword), (_, tag), (open, brace)] = *run else {
                continue;
            };
            if !is_tag_keyword(keyword.text) || brace.text != "{" {
                continue;
            }
            self.tags.push(tag.text);

            if brace.depth == 0 && keyword.text != "enum" {
                let length = self.words[open + 1..]
                    .iter()
                    .position(|word| word.depth == 0);
                self.body = length.map(|length| open..open + length + 2);
            }
        }
    }

    fn find_names(&mut self) {
        let form = if self.is_function {
            Form::Declared
        } else {
            Form::Complete
        };
        let kept = self
            .words_of(form)
            .filter(|word| !word.is_annotation && word.text != "__extension__");
        let plain = kept.map(|word| word.text).collect::<Vec<_>>().join(" ") + ";";
        // The keyword makes the grammar read `T *(f)(int);` as a declaration.
        let plain = if self.has_word("typedef") || self.has_word("extern") {
            plain
        } else {
            format!("extern {plain}")
        };

        let Some(source) = Source::parse(plain.as_bytes()) else {
            return;
        };
        let declarators = children(source.root())
            .into_iter()
            .flat_map(|node| fields(node, "declarator"));
        let names = declarators
            .filter_map(types::declared_name)
            .map(|name| source.text(name));

        // A name that the parser has had to assume is empty.
        self.names = names
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect();

        let enumerators = source.nodes_of_kind("enumerator");
        self.enumerators = enumerators
            .map(|node| source.field_text(node, "name").to_owned())
            .collect();
        let fields = source.nodes_of_kind("field_identifier");
        self.fields = fields.map(|node| source.text(node).to_owned()).collect();
    }

    fn has_word(&self, wanted: &str) -> bool {
        self.words
            .iter()
            .any(|word| word.depth == 0 && word.text == wanted)
    }

    pub fn is_typedef(&self) -> bool {
        self.has_word("typedef")
    }

    pub fn is_static(&self) -> bool {
        self.has_word("static")
    }

    /// How surely it defines its names: 2 with a body or a value, 1 if it may, and 0 if it does not.
    pub fn claim_to_define(&self) -> u8 {
        if self.is_function || self.has_word("=") {
            2
        } else {
            u8::from(!self.is_typedef() && !self.has_word("extern"))
        }
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn is_inline(&self) -> bool {
        INLINE_WORDS.iter().any(|word| self.has_word(word))
    }

    /// Whether the code of those who use it would be other code if it were only declared.
    pub fn is_needed_verbatim(&self) -> bool {
        if self.is_function {
            self.is_inline() || (self.has_word("static") && self.text.len() <= SHORT_FUNCTION)
        } else {
            self.has_word("const") && self.has_word("=") && self.text.len() <= SHORT_CONSTANT
        }
    }

    /// The tokens of one of its forms.
    pub fn tokens(&self, form: Form) -> Vec<&'a str> {
        let words = self.words_of(form).filter(|word| !word.is_annotation);
        words.map(|word| word.text).collect()
    }

    fn words_of(&self, form: Form) -> impl Iterator<Item = &Word<'a>> {
        let has_body = match form {
            Form::Declared => false,
            Form::Complete => !self.is_function,
            Form::Verbatim | Form::Exported => true,
        };
        let left_out = self.body.clone().filter(|_| !has_body).unwrap_or_default();
        let mut is_in_initialiser = false;

        let is_kept = move |(place, word): &(usize, &Word)| {
            if word.depth == 0 && matches!(word.text, "=" | "," | ";") {
                is_in_initialiser = word.text == "=";
            }
            let makes_it_local =
                word.depth == 0 && (word.text == "static" || INLINE_WORDS.contains(&word.text));

            form == Form::Verbatim
                || !(is_in_initialiser || makes_it_local || left_out.contains(place))
        };
        self.words
            .iter()
            .enumerate()
            .filter(is_kept)
            .map(|(_, word)| word)
    }

    /// One of its forms, laid out as it was.
    pub fn text(&self, form: Form) -> String {
        let mut text = String::new();
        for word in self.words_of(form) {
            let before = &self.text[..word.start];
            text += &before[before.trim_end().len()..];
            text += word.text;
        }
        let text = text.trim_start();

        let is_only_declared = form <= Form::Complete;
        let is_variable = !self.is_function && !self.is_typedef() && !self.names.is_empty();
        if is_only_declared && self.is_function {
            format!("{text};")
        } else if is_only_declared && is_variable && !self.has_word("extern") {
            format!("extern {}", text.trim_start_matches("__extension__"))
        } else {
            text.to_owned()
        }
    }
}

pub fn is_tag_keyword(word: &str) -> bool {
    matches!(word, "struct" | "union" | "enum")
}
