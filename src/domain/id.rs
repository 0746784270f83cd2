use serde::{Deserialize, Serialize};

/// 64 bits of hash: a collision is not expected before billions of ids.
const HEX_DIGITS: usize = 16;
const SHOWN: usize = 8;

macro_rules! id {
    ($name:ident, $letter:literal) => {
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub const LETTER: char = $letter;

            pub fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
                Self(format!("{}{}", $letter, digest(parts)))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// The prefix that the screen shows.
            pub fn short(&self) -> &str {
                self.0.get(..SHOWN).unwrap_or(&self.0)
            }
        }

        impl From<String> for $name {
            fn from(stored: String) -> Self {
                Self(stored)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id!(ProgramId, 'p');
id!(FindingId, 'f');
id!(CauseId, 'c');

fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        // The length keeps ["ab", "c"] apart from ["a", "bc"].
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part.as_ref());
    }
    hasher.finalize().to_hex()[..HEX_DIGITS].to_owned()
}
