//! Choices that a compiler makes on purpose, though they can cost bytes.

use super::{CauseKey, Role, Verdict};

/// One such choice.
#[derive(Debug, Clone, PartialEq)]
pub struct Intention {
    /// The name of a family. With none, it holds for all.
    pub family: Option<String>,
    pub culprit: String,
    /// The levels at which the choice is made, in short: `Os`. An empty list means all.
    pub levels: Vec<String>,
    pub reason: String,
    /// Where the compiler's makers say so.
    pub source: Option<String>,
    /// Whether it comes with bloathound. Such an entry says how two levels differ, and so does not
    /// excuse a regression, or a gap between two builds that both make the choice.
    pub is_shipped: bool,
}

/// The list that comes with bloathound, and the user's own entries.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Intentions(pub Vec<Intention>);

/// What is needed of a cause or a finding to tell whether it is intended.
pub struct Circumstances<'a> {
    pub key: &'a CauseKey,
    pub role: Option<Role>,
    pub levels: &'a LevelPair,
    pub is_regression: bool,
}

/// The levels of a finding's builds, in short.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LevelPair {
    pub suspect: String,
    /// `None` if the reference is of another family, whose levels mean other things.
    pub reference: Option<String>,
}

impl Intentions {
    pub fn find(&self, circumstances: &Circumstances) -> Option<&Intention> {
        self.0.iter().find(|one| one.covers(circumstances))
    }
}

impl Intention {
    fn covers(&self, circumstances: &Circumstances) -> bool {
        let Circumstances { key, levels, .. } = circumstances;
        let holds_at = |level: &String| self.levels.is_empty() || self.levels.contains(level);

        let is_named = key.verdict == Verdict::Size
            && (key.reason.culprit()).is_some_and(|name| name.to_string() == self.culprit)
            && (self.family.as_ref()).is_none_or(|name| name == key.family.name)
            && holds_at(&levels.suspect);
        if !self.is_shipped {
            return is_named;
        }

        is_named
            && !circumstances.is_regression
            && circumstances.role != Some(Role::Workaround)
            && !levels.reference.as_ref().is_some_and(holds_at)
    }
}

impl std::fmt::Display for Intention {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.source {
            Some(source) => write!(f, "{} ({source})", self.reason),
            None => f.write_str(&self.reason),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Kind, samples};

    fn is_intended(is_shipped: bool, levels: [&str; 2], role: Role, is_regression: bool) -> bool {
        let list = Intentions(vec![Intention {
            family: Some("gcc".to_owned()),
            culprit: "slp".to_owned(),
            levels: vec!["Os".to_owned()],
            reason: "it is off".to_owned(),
            source: None,
            is_shipped,
        }]);
        let circumstances = Circumstances {
            key: &samples::cause("12.2", Kind::Pipeline, "slp", 0.0).key,
            role: Some(role),
            levels: &LevelPair {
                suspect: levels[0].to_owned(),
                reference: Some(levels[1].to_owned()),
            },
            is_regression,
        };
        list.find(&circumstances).is_some()
    }

    #[test]
    fn a_shipped_entry_excuses_only_what_tells_two_levels_apart() {
        assert!(is_intended(true, ["Os", "O2"], Role::Cause, false));

        assert!(!is_intended(true, ["O1", "O2"], Role::Cause, false));
        assert!(!is_intended(true, ["Os", "Os"], Role::Cause, false));
        assert!(!is_intended(true, ["Os", "O2"], Role::Workaround, false));
        assert!(!is_intended(true, ["Os", "O2"], Role::Cause, true));
    }

    #[test]
    fn a_users_entry_holds_wherever_it_says() {
        assert!(is_intended(false, ["Os", "Os"], Role::Workaround, true));
        assert!(!is_intended(false, ["O1", "Os"], Role::Cause, false));
    }
}
