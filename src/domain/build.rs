//! A compiler's command line, and which of its words came from outside bloathound.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Problem;

/// A compiler's command line. Leading `NAME=value` words are its environment.
///
/// A build remembers the words that it was made from, if a user, a config or a workspace supplied
/// them. Each build that is derived from it inherits those, so `toolchain::Trust` can approve
/// `gcc -Os -fno-tree-ch` by asking whether the user has accepted `gcc -Os`.
#[derive(Debug, Clone)]
pub struct Build {
    /// The line as the user wrote it.
    text: String,
    /// The line as it runs, with its relative paths made absolute.
    words: Vec<String>,
    outside: Vec<Arc<[String]>>,
}

/// What a build says that it makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Object,
    /// The build links, which it states by naming its output `{image}`.
    Image,
    /// The build places `{src}` itself and has no `-c`. Only its artifact can tell what it makes.
    Unstated,
}

impl Build {
    /// The places that a command line can keep for the source file and for its output.
    pub const SOURCE: &str = "{src}";
    pub const OBJECT: &str = "{obj}";
    pub const IMAGE: &str = "{image}";

    /// Reads a line as a shell would split it. The user must accept it before it runs.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let example = "write a compiler and its flags, such as 'gcc-12 -Os'";
        let Some(words) = shlex::split(text) else {
            return Err(Problem::new(
                format!("the build `{text}` has an open quote"),
                example,
            ));
        };

        let build = Self::from_outside(text.trim().to_owned(), words);
        if build.argv().is_empty() {
            return Err(Problem::new(
                format!("the build `{text}` names no compiler"),
                example,
            ));
        }
        Ok(build)
    }

    /// A build whose words came from outside. The user must accept them before it runs.
    pub fn from_outside(text: String, words: Vec<String>) -> Self {
        let outside = vec![words.as_slice().into()];
        Self {
            text,
            words,
            outside,
        }
    }

    /// A tool that bloathound itself has chosen or found on this machine. It needs no accepting,
    /// so no word of it may come from a config or a workspace.
    pub fn own_tool(program: impl Into<String>) -> Self {
        let words = vec![program.into()];
        Self {
            text: Self::quote(&words),
            words,
            outside: Vec::new(),
        }
    }

    /// A build that is made out of this one, and may run wherever this one may.
    pub fn derive(&self, words: Vec<String>) -> Self {
        Self {
            text: Self::quote(&words),
            words,
            outside: self.outside.clone(),
        }
    }

    /// This build with `flags` at its end. They must be bloathound's own, or ones that the
    /// compiler has listed.
    pub fn with(&self, flags: &[impl AsRef<str>]) -> Self {
        let mut longer = self.clone();
        if flags.is_empty() {
            return longer;
        }

        let flags: Vec<String> = flags.iter().map(|flag| flag.as_ref().to_owned()).collect();
        longer.text = format!("{} {}", self.text, Self::quote(&flags));
        longer.words.extend(flags);
        longer
    }

    /// This build with a program's context at its end. The user must accept that too.
    pub fn with_context(&self, context: &[String]) -> Self {
        let mut longer = self.with(context);
        if !context.is_empty() {
            longer.outside.push(context.into());
        }
        longer
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// The runs of words that the user must have accepted for this build to run.
    pub fn outside_words(&self) -> impl Iterator<Item = &[String]> {
        self.outside.iter().map(|words| &**words)
    }

    pub fn env(&self) -> impl Iterator<Item = (&str, &str)> {
        self.words.iter().map_while(|word| as_setting(word))
    }

    /// The compiler and its arguments, without the environment.
    pub fn argv(&self) -> &[String] {
        &self.words[self.env().count()..]
    }

    /// The program that starts, as the line spells it: `/opt/bin/gcc-12`.
    pub fn program(&self) -> &str {
        self.argv().first().map_or("", String::as_str)
    }

    /// The file name of that program: `gcc-12`.
    pub fn name(&self) -> &str {
        self.program().rsplit('/').next().unwrap_or_default()
    }

    /// The words before its first flag, which may be several as in `ccache gcc`, and the rest.
    pub fn driver_and_flags(&self) -> (&[String], &[String]) {
        let first_flag = self.words.iter().position(|word| word.starts_with('-'));
        self.words.split_at(first_flag.unwrap_or(self.words.len()))
    }

    /// Whether one of its words keeps a place for `slot`, such as [`Build::SOURCE`].
    pub fn places(&self, slot: &str) -> bool {
        self.words.iter().any(|word| word.contains(slot))
    }

    pub fn product(&self) -> Product {
        let asks_for_object = self.words.iter().any(|word| word == "-c");

        if self.places(Self::IMAGE) {
            Product::Image
        } else if self.places(Self::SOURCE) && !asks_for_object {
            Product::Unstated
        } else {
            Product::Object
        }
    }

    /// Joins words into one line that a shell reads back as the same words.
    pub fn quote(words: &[String]) -> String {
        let settings = words.iter().map_while(|word| as_setting(word));
        let mut quoted: Vec<String> = settings
            .map(|(name, value)| format!("{name}={}", quote_word(value)))
            .collect();

        let arguments = &words[quoted.len()..];
        quoted.extend(arguments.iter().map(|word| quote_word(word)));
        quoted.join(" ")
    }
}

/// Quotes only what needs it, so that `-std=c11` stays as people write it.
fn quote_word(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=+./,:@%".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }

    shlex::try_quote(word).map_or_else(|_| word.to_owned(), |quoted| quoted.into_owned())
}

/// The name and the value, if a shell would read `word` as setting a variable.
fn as_setting(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let starts_well =
        name.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_');
    let is_one_word = name
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || letter == '_');

    (starts_well && is_one_word).then_some((name, value))
}

/// Two builds are the same if they read and run the same, wherever their words came from.
impl PartialEq for Build {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.words == other.words
    }
}

impl Eq for Build {}

impl Hash for Build {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.words.hash(hasher);
    }
}

impl std::fmt::Display for Build {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_come_before_the_compiler() {
        let build = Build::parse("A=1 B='x y' '/opt/my cc/gcc' -DC=2 -O2 -Os").unwrap();

        assert_eq!(build.env().collect::<Vec<_>>(), [("A", "1"), ("B", "x y")]);
        assert_eq!(build.program(), "/opt/my cc/gcc");
        assert_eq!(Build::quote(build.words()), build.text());
    }

    #[test]
    fn broken_builds_are_refused() {
        for text in ["", "  ", "A=1", "gcc '-Os"] {
            assert!(Build::parse(text).is_err(), "{text:?}");
        }
    }

    #[test]
    fn only_a_build_that_says_so_links() {
        let cases = [
            ("gcc -Os", Product::Object),
            ("gcc -c {src} -o {obj}", Product::Object),
            ("gcc -Os -o {image}", Product::Image),
            ("./wrapper {src} {obj}", Product::Unstated),
        ];

        for (text, product) in cases {
            assert_eq!(Build::parse(text).unwrap().product(), product, "{text}");
        }
    }

    #[test]
    fn a_derived_build_keeps_the_words_that_came_from_outside() {
        let typed = Build::parse("./cc -Os").unwrap();
        let context = ["-include".to_owned(), "x.h".to_owned()];

        let derived = typed
            .derive(vec!["./cc".to_owned()])
            .with(&["-E"])
            .with_context(&context);

        assert_eq!(
            derived.outside_words().collect::<Vec<_>>(),
            [typed.words(), &context]
        );
    }
}
