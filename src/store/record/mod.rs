//! The records of the current format: how each domain type is written in a JSON column.
//!
//! Every stored name is spelt out in this folder. So a domain type can be renamed or reshaped and
//! the workspace stays as it is, whereas any change to a string here is a new format.

mod campaign;
mod finding;
mod history;
mod program;
mod witness;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A value that the store can hold.
pub trait Stored: Sized {
    type Record: Serialize + DeserializeOwned;

    fn to_record(&self) -> Self::Record;

    fn from_record(record: Self::Record) -> Self;
}

/// Stores a struct as an object. Each line has a stored name, then the field and its type.
macro_rules! object {
    ($domain:ident { $($stored:literal => $field:ident: $type:ty),* $(,)? }) => {
        const _: () = {
            #[derive(serde::Serialize, serde::Deserialize)]
            pub struct Record {
                $(#[serde(rename = $stored)] $field: <$type as Stored>::Record),*
            }

            impl Stored for $domain {
                type Record = Record;

                fn to_record(&self) -> Record {
                    Record { $($field: self.$field.to_record()),* }
                }

                fn from_record(record: Record) -> Self {
                    Self { $($field: Stored::from_record(record.$field)),* }
                }
            }
        };
    };
}

/// Stores an enum whose variants hold nothing as one word for each.
macro_rules! words {
    ($domain:ident { $($stored:literal => $variant:ident),* $(,)? }) => {
        const _: () = {
            #[derive(serde::Serialize, serde::Deserialize, PartialEq, Eq, PartialOrd, Ord)]
            pub enum Record {
                $(#[serde(rename = $stored)] $variant),*
            }

            impl Stored for $domain {
                type Record = Record;

                fn to_record(&self) -> Record {
                    match self {
                        $(Self::$variant => Record::$variant),*
                    }
                }

                fn from_record(record: Record) -> Self {
                    match record {
                        $(Record::$variant => Self::$variant),*
                    }
                }
            }
        };
    };
}

use {object, words};

/// These are their own records.
macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            type Record = Self;

            fn to_record(&self) -> Self {
                self.to_owned()
            }

            fn from_record(record: Self) -> Self {
                record
            }
        }
    )*};
}

plain!(
    bool,
    u32,
    u64,
    usize,
    f64,
    String,
    std::path::PathBuf,
    std::time::SystemTime
);

impl<T: Stored> Stored for Option<T> {
    type Record = Option<T::Record>;

    fn to_record(&self) -> Self::Record {
        self.as_ref().map(T::to_record)
    }

    fn from_record(record: Self::Record) -> Self {
        record.map(T::from_record)
    }
}

impl<T: Stored> Stored for Arc<T> {
    type Record = T::Record;

    fn to_record(&self) -> Self::Record {
        T::to_record(self)
    }

    fn from_record(record: Self::Record) -> Self {
        Self::new(T::from_record(record))
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Record = Vec<T::Record>;

    fn to_record(&self) -> Self::Record {
        self.iter().map(T::to_record).collect()
    }

    fn from_record(record: Self::Record) -> Self {
        record.into_iter().map(T::from_record).collect()
    }
}

impl<T: Stored> Stored for [T; 2] {
    type Record = [T::Record; 2];

    fn to_record(&self) -> Self::Record {
        self.each_ref().map(T::to_record)
    }

    fn from_record(record: Self::Record) -> Self {
        record.map(T::from_record)
    }
}

impl<K: Stored<Record: Ord> + Ord, V: Stored> Stored for BTreeMap<K, V> {
    type Record = BTreeMap<K::Record, V::Record>;

    fn to_record(&self) -> Self::Record {
        self.iter()
            .map(|(key, value)| (key.to_record(), value.to_record()))
            .collect()
    }

    fn from_record(record: Self::Record) -> Self {
        record
            .into_iter()
            .map(|(key, value)| (K::from_record(key), V::from_record(value)))
            .collect()
    }
}
