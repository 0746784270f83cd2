//! What a user types to name releases of a compiler: `gcc@13`, `clang@17..23` or `rust@latest`.

use std::str::FromStr;

use crate::domain::{Family, Problem, version_numbers};
use crate::toolchain::family;

const EXAMPLES: &str = "write it like gcc@13, gcc@13.2.0, clang@17..23, rust@1.85 or gcc@latest";

#[derive(Debug, Clone, PartialEq)]
pub struct Spec {
    pub family: Family,
    pub wanted: Wanted,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Wanted {
    Latest,
    /// A release whose version starts with these numbers.
    Release(Vec<u32>),
    /// Each major release from the first to the second.
    Range(Vec<u32>, Vec<u32>),
}

impl Spec {
    pub fn of_release(family: Family, version: &str) -> Self {
        Self {
            family,
            wanted: Wanted::Release(version_numbers(version)),
        }
    }

    /// Whether a version is among those that it names. `latest` names none by itself.
    pub fn includes(&self, version: &str) -> bool {
        let numbers = version_numbers(version);
        let major = &numbers[..numbers.len().min(self.family.release_numbers)];

        match &self.wanted {
            Wanted::Latest => false,
            Wanted::Release(start) => numbers.starts_with(start),
            Wanted::Range(first, last) => (&first[..]..=&last[..]).contains(&major),
        }
    }
}

impl FromStr for Spec {
    type Err = Problem;

    fn from_str(typed: &str) -> Result<Self, Problem> {
        let text = typed.trim().to_lowercase();
        let malformed = || Problem::new(format!("`{typed}` names no release"), EXAMPLES);

        // `gcc-13` is what the compiler is called once it is there.
        let (name, releases) = text.split_once(['@', '-']).ok_or_else(malformed)?;
        let family = family_called(name)?;

        let wanted = match releases.split_once("..") {
            None if releases == "latest" => Wanted::Latest,
            None => {
                let start = numbers(releases).filter(|start| start.len() >= family.release_numbers);
                Wanted::Release(start.ok_or_else(malformed)?)
            }
            Some((first, last)) => {
                let major = |text| numbers(text).filter(|end| end.len() == family.release_numbers);
                let (first, last) = major(first).zip(major(last)).ok_or_else(malformed)?;
                if first > last {
                    let message = format!("`{typed}` ends before it starts");
                    return Err(Problem::new(message, "put the older release first"));
                }
                Wanted::Range(first, last)
            }
        };
        Ok(Self { family, wanted })
    }
}

impl std::fmt::Display for Spec {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let dotted = |numbers: &[u32]| {
            let parts: Vec<String> = numbers.iter().map(u32::to_string).collect();
            parts.join(".")
        };
        let package = family::profile(self.family).package;
        let name = package.map_or(self.family.name, |package| package.name);

        match &self.wanted {
            Wanted::Latest => write!(f, "{name}@latest"),
            Wanted::Release(start) => write!(f, "{name}@{}", dotted(start)),
            Wanted::Range(first, last) => write!(f, "{name}@{}..{}", dotted(first), dotted(last)),
        }
    }
}

/// `None` unless the text is only numbers with dots between them.
pub(super) fn numbers(text: &str) -> Option<Vec<u32>> {
    text.split('.').map(|part| part.parse().ok()).collect()
}

/// A family goes by its package's name, and by that of each of its programs.
fn family_called(name: &str) -> Result<Family, Problem> {
    let is_called = |package: &family::Package| {
        package.name == name || package.programs.iter().any(|(own, _)| *own == name)
    };

    match super::packaged().find(|(_, package)| is_called(package)) {
        Some((family, _)) => Ok(family),
        None => {
            let names: Vec<&str> = super::packaged().map(|(_, package)| package.name).collect();
            Err(Problem::new(
                format!("bloathound can't install `{name}`"),
                format!("choose from {}", names.join(", ")),
            ))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn specs_are_read_as_people_type_them() {
        let cases = [
            ("gcc@13", Some("gcc@13")),
            (" GCC@13.2.0 ", Some("gcc@13.2.0")),
            ("g++-13", Some("gcc@13")),
            ("clang@17..23", Some("clang@17..23")),
            ("rustc@1.80..1.85", Some("rust@1.80..1.85")),
            ("rust@Latest", Some("rust@latest")),
            ("gcc", None),
            ("gcc@", None),
            ("gcc@16..11", None),
            ("gcc@13.1..14", None),
            ("gcc@13/../x", None),
            ("gcc@99999999999", None),
            ("rust@1", None),
            ("tcc@1", None),
        ];

        for (typed, expected) in cases {
            let read = typed.parse::<Spec>().ok().map(|spec| spec.to_string());
            assert_eq!(read.as_deref(), expected, "{typed}");
        }
    }

    #[test]
    fn versions_match_by_whole_numbers() {
        let cases = [
            ("gcc@1", "13.2.0", false),
            ("gcc@13", "13.2.0", true),
            ("gcc@9..13", "13.2.0", true),
            ("gcc@9..13", "8.5.0", false),
            ("rust@1.8", "1.85.0", false),
            ("rust@1.9..1.85", "1.85.1", true),
        ];

        for (spec, version, expected) in cases {
            assert_eq!(spec.parse::<Spec>().unwrap().includes(version), expected);
        }
    }
}
