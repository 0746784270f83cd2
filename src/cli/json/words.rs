//! The words that the JSON has for the values of enums. None may ever change.

use crate::domain::{
    Author, Change, Check, Class, CulpritName, GeneratorState, Kind, Outcome, Recheck, Role, Side,
    Status, Strength, Validity, Verdict,
};

pub trait Word: Copy {
    fn word(self) -> &'static str;
}

macro_rules! words {
    ($domain:ident { $($variant:ident: $word:literal),* $(,)? }) => {
        impl Word for $domain {
            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),*
                }
            }
        }
    };
}

words!(Verdict {
    Crash: "crash",
    Hang: "hang",
    WrongCode: "wrong-code",
    Size: "size",
    None: "none",
});

words!(Kind {
    Version: "version",
    Pipeline: "pipeline",
    DeadCode: "dead-code",
    Cross: "cross",
});

words!(Side {
    Suspect: "suspect",
    Reference: "reference",
});

words!(Class {
    Code: "code",
    Rodata: "rodata",
    Data: "data",
    Bss: "bss",
    Unwind: "unwind",
    Other: "other",
});

words!(Outcome {
    Compiled: "compiled",
    Rejected: "rejected",
    Crashed: "crashed",
    TimedOut: "timed-out",
});

words!(Validity {
    Unchecked: "unchecked",
    Clean: "clean",
    Undefined: "undefined",
});

words!(Check {
    Warnings: "warnings",
    Asan: "asan",
    Ubsan: "ubsan",
    Msan: "msan",
    FramaC: "frama-c",
    Outputs: "outputs",
    SafeSubset: "safe-subset",
});

words!(Strength {
    WinsBack: "wins-back",
    SameCode: "same-code",
    Weak: "weak",
});

words!(Role {
    Cause: "cause",
    Workaround: "workaround",
});

words!(Recheck {
    Holds: "holds",
    Changed: "changed",
    Fixed: "fixed",
});

words!(Status {
    Open: "open",
    Confirmed: "confirmed",
    Reported: "reported",
    Duplicate: "duplicate",
    WontFix: "wont-fix",
    Fixed: "fixed",
});

pub fn list<T: Word>(values: &[T]) -> Vec<&'static str> {
    values.iter().map(|value| value.word()).collect()
}

pub fn author(author: &Author) -> Option<&str> {
    match author {
        Author::User => None,
        Author::RealCode => Some("scan"),
        Author::Generator(id) => Some(&id.name),
    }
}

pub fn change(change: &Change) -> String {
    match change {
        Change::Mutation(name) => name.clone(),
        Change::Edit => "edit".to_owned(),
        Change::Reduction(pass) => format!("reduce: {pass}"),
    }
}

pub fn culprit_name(name: &CulpritName) -> String {
    name.parts().join("+")
}

pub fn generator_state(state: &GeneratorState) -> &'static str {
    match state {
        GeneratorState::Running => "running",
        GeneratorState::Paused => "paused",
        GeneratorState::Idle | GeneratorState::NeedsModel | GeneratorState::Needs(_) => "unable",
    }
}
