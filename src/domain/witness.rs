//! Functions of real code that suffer from a finding's fault.

use std::collections::HashSet;

use super::{counted, grouped};

/// One function of a real project.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RealFunction {
    /// The project's name with its version, such as `lua 5.4.7`.
    pub project: String,
    pub licence: Option<String>,
    /// Whether the project is the user's own, and so may be private.
    pub is_own: bool,
    pub file: String,
    /// It is empty where the whole file is meant.
    pub name: String,
}

impl RealFunction {
    /// A function in a header is the same one in each file that includes it.
    pub fn is_same(&self, other: &Self) -> bool {
        self.project == other.project && self.name == other.name
    }
}

impl std::fmt::Display for RealFunction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.name.is_empty() {
            write!(f, "{} in ", self.name)?;
        }
        write!(f, "{} of {}", self.file, self.project)?;

        match &self.licence {
            Some(licence) => write!(f, " (licence: {licence})"),
            None => Ok(()),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Witness {
    pub function: RealFunction,
    /// The bytes that it loses where it stands, in its own file.
    pub gap: u64,
}

/// How far the search for a finding's witnesses has come.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Testimony {
    /// The first bad release that the witnesses share with the finding, if it is a regression.
    pub since: Option<String>,
    /// The projects that have been searched.
    pub searched: Vec<String>,
    /// The largest gap comes first.
    pub witnesses: Vec<Witness>,
    /// Why no witness can be told, if that has turned out to be so.
    pub obstacle: Option<String>,
    pub net: Option<NetEffect>,
}

impl Testimony {
    /// `None` if there is no witness.
    pub fn toll(&self) -> Option<Toll> {
        let witnesses = self.witnesses.iter();
        let projects: HashSet<&String> =
            witnesses.clone().map(|one| &one.function.project).collect();

        (!projects.is_empty()).then(|| Toll {
            bytes: witnesses.fold(0, |sum, one| one.gap.saturating_add(sum)),
            functions: self.witnesses.len() as u64,
            projects: projects.len() as u64,
        })
    }

    /// Whether searching one of these projects could add to it.
    pub fn lacks_any(&self, projects: &[String]) -> bool {
        self.obstacle.is_none() && projects.iter().any(|name| !self.searched.contains(name))
    }
}

/// What a fault costs real code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Toll {
    pub bytes: u64,
    pub functions: u64,
    pub projects: u64,
}

impl std::fmt::Display for Toll {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "costs {} bytes in {} of {}",
            grouped(self.bytes),
            counted(self.functions, "function"),
            counted(self.projects, "project")
        )
    }
}

/// What a culprit's toggle does to all of the suite, whether or not that has to do with the fault.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct NetEffect {
    /// The projects with a file that compiles both ways. Only such files count.
    pub projects: u64,
    /// Their bytes without the toggle, and with it.
    pub plain: u64,
    pub toggled: u64,
    /// How many functions the toggle makes smaller, and how many larger.
    pub smaller: u64,
    pub larger: u64,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::witness;

    #[test]
    fn the_toll_counts_each_project_once() {
        let testimony = Testimony {
            witnesses: vec![
                witness("lua", "f", 1000),
                witness("lua", "g", 11),
                witness("zlib", "f", 4),
            ],
            ..Testimony::default()
        };

        assert_eq!(
            testimony.toll().unwrap().to_string(),
            "costs 1,015 bytes in 3 functions of 2 projects"
        );
        assert_eq!(Testimony::default().toll(), None);
    }
}
