use serde::{Deserialize, Serialize};

use super::Problem;

/// A compiler command line, with optional leading `NAME=value` words.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Build {
    /// As the user wrote it.
    text: String,
    /// As it runs.
    words: Vec<String>,
}

impl Build {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let example = "write a compiler and its flags, such as 'gcc-12 -Os'";
        let words = shlex::split(text).ok_or_else(|| {
            Problem::new(format!("the build `{text}` has an open quote"), example)
        })?;
        let build = Self {
            text: text.trim().to_owned(),
            words,
        };
        if build.argv().is_empty() {
            return Err(Problem::new(
                format!("the build `{text}` names no compiler"),
                example,
            ));
        }
        Ok(build)
    }

    pub fn from_words(words: Vec<String>) -> Self {
        Self {
            text: Self::quote(&words),
            words,
        }
    }

    /// Words as one line that a shell reads back as the same words.
    pub fn quote(words: &[String]) -> String {
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_=+./,:@%".contains(c);
        let quoted = |word: &str| match shlex::try_quote(word) {
            Ok(quoted) if word.is_empty() || !word.chars().all(plain) => quoted.into_owned(),
            _ => word.to_owned(),
        };
        let settings = words.iter().map_while(|word| setting(word)).count();
        let line = words
            .iter()
            .enumerate()
            .map(|(at, word)| match setting(word) {
                Some((name, value)) if at < settings => format!("{name}={}", quoted(value)),
                _ => quoted(word),
            });
        line.collect::<Vec<_>>().join(" ")
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn env(&self) -> impl Iterator<Item = (&str, &str)> {
        self.words.iter().map_while(|word| setting(word))
    }

    /// The compiler and its arguments.
    pub fn argv(&self) -> &[String] {
        &self.words[self.env().count()..]
    }

    pub fn driver(&self) -> &str {
        self.argv().first().map_or("", String::as_str)
    }

    /// Whether it makes a whole program, and not an object.
    pub fn links(&self) -> bool {
        self.words.iter().any(|word| word.contains("{src}"))
            && self.words.iter().all(|word| word != "-c")
    }

    /// The same text, run as other words.
    pub fn run_as(self, words: Vec<String>) -> Self {
        Self { words, ..self }
    }

    /// This build with `flags` at the end.
    pub fn with(&self, flags: &[impl AsRef<str>]) -> Self {
        let flags: Vec<String> = flags.iter().map(|flag| flag.as_ref().to_owned()).collect();
        if flags.is_empty() {
            return self.clone();
        }
        let text = format!("{} {}", self.text, Self::quote(&flags));
        Self {
            text,
            words: [self.words.clone(), flags].concat(),
        }
    }

    /// The name of its compiler's file.
    pub fn name(&self) -> &str {
        self.driver().rsplit('/').next().unwrap_or_default()
    }

    /// Go's driver is asked everything in words of its own, so it is known by its name.
    pub fn is_go(&self) -> bool {
        self.name() == "go" || self.name().starts_with("go1.")
    }

    /// The flag for the optimisation level that counts, such as `-Os`, as one word.
    pub fn level_flag(&self) -> Option<String> {
        let last = self.argv().iter().rfind(|word| self.is_level(word))?;
        Some(
            last.find("opt-level=")
                .map_or_else(|| last.clone(), |at| format!("-C{}", &last[at..])),
        )
    }

    fn is_level(&self, word: &str) -> bool {
        word.starts_with("-O") || word.contains("opt-level=") || (word == "-N" && self.is_go())
    }

    /// The same in short, such as `Os`.
    pub fn level(&self) -> String {
        let unset = || if self.is_go() { "opt" } else { "O0" }.to_owned();
        self.level_flag()
            .map_or_else(unset, |flag| flag[1..].replace("Copt-level=", "O"))
    }

    /// The compiler with its target flags: no level, and no place for the source or the object.
    pub fn bare(&self) -> Self {
        let mut words: Vec<String> = Vec::new();
        for word in &self.words {
            if word.contains("{src}") || word.contains("{obj}") {
                words.pop_if(|last| last == "-o");
            } else if self.is_level(word) {
                words.pop_if(|last| last == "-C" && word.starts_with("opt-level"));
            } else if word != "-c" {
                words.push(word.clone());
            }
        }
        Self::from_words(words)
    }
}

fn setting(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    (starts_well && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        .then_some((name, value))
}

impl std::fmt::Display for Build {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Family {
    Gcc,
    Clang,
    Rustc,
    Swiftc,
    Go,
    /// Takes `-c FILE -o FILE`, and says nothing more about itself.
    Other,
}

/// What a build says about itself.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Compiler {
    pub family: Family,
    pub version: Option<String>,
    pub target: Option<String>,
}

impl Family {
    /// These take the same options, more or less.
    pub fn is_like_cc(self) -> bool {
        matches!(self, Self::Gcc | Self::Clang)
    }
}

impl Compiler {
    pub fn version(&self) -> &str {
        self.version.as_deref().unwrap_or("?")
    }

    /// The version as numbers, for ordering.
    pub fn release(&self) -> Vec<u32> {
        self.version()
            .split(|c: char| !c.is_ascii_digit())
            .map_while(|part| part.parse().ok())
            .collect()
    }

    /// The part of the version that names a release.
    pub fn major(&self) -> &str {
        let parts = if matches!(self.family, Family::Rustc | Family::Go | Family::Swiftc) {
            2
        } else {
            1
        };
        self.version()
            .match_indices('.')
            .nth(parts - 1)
            .map_or(self.version(), |(end, _)| &self.version()[..end])
    }

    /// The target without its vendor, which gcc and clang spell differently.
    pub fn machine(&self) -> String {
        let vendors = [
            "pc", "unknown", "none", "conda", "redhat", "suse", "alpine", "gnu",
        ];
        let parts = self.target.as_deref().unwrap_or("?").split('-');
        parts
            .filter(|part| !vendors.contains(part))
            .collect::<Vec<_>>()
            .join("-")
    }

    pub fn arch(&self) -> &str {
        self.target
            .as_deref()
            .and_then(|target| target.split('-').next())
            .unwrap_or("?")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_come_before_the_compiler() {
        let build = Build::parse("A=1 B='x y' '/opt/my cc/gcc' -DC=2 -O2 -Os").unwrap();
        assert_eq!(build.env().collect::<Vec<_>>(), [("A", "1"), ("B", "x y")]);
        assert_eq!(build.driver(), "/opt/my cc/gcc");
        assert_eq!(build.level(), "Os");
        assert_eq!(Build::quote(build.words()), build.text());
    }

    #[test]
    fn a_bare_build_keeps_only_target_flags() {
        let build = Build::parse("gcc -m32 -Os -c {src} -o {obj}").unwrap();
        assert_eq!(build.bare().text(), "gcc -m32");
    }

    #[test]
    fn broken_builds_are_refused() {
        for text in ["", "  ", "A=1", "gcc '-Os"] {
            assert!(Build::parse(text).is_err(), "{text:?}");
        }
    }
}
