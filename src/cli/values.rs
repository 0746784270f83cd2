//! Values as people type them.

use std::ffi::OsStr;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::config::{Seconds, duration};
use crate::domain::is_spelling_of;
use crate::toolchain;

/// One of the names of `T`, in any case, and with or without its hyphens.
#[derive(Clone)]
pub struct OneOf<T>(PhantomData<T>);

pub fn one_of<T>() -> OneOf<T> {
    OneOf(PhantomData)
}

impl<T> TypedValueParser for OneOf<T>
where
    T: strum::VariantNames
        + std::str::FromStr<Err = strum::ParseError>
        + Clone
        + Send
        + Sync
        + 'static,
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        typed: &OsStr,
    ) -> Result<T, clap::Error> {
        let name = T::VARIANTS
            .iter()
            .find(|name| is_spelling_of(&typed.to_string_lossy(), name));
        let exact = PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse());
        exact.parse_ref(command, argument, name.map_or(typed, OsStr::new))
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(T::VARIANTS.iter().map(PossibleValue::new)))
    }
}

/// A shell leaves the `~` of `--dir=~/work` alone.
pub fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| path.to_str().map(toolchain::with_home).unwrap_or(path))
}

/// For a folder to write to, which standard output can't be.
pub fn folder() -> impl TypedValueParser<Value = PathBuf> {
    path().try_map(|path| match path.as_os_str() == super::STANDARD_OUTPUT {
        true => Err("a folder is written here, so name one"),
        false => Ok(path),
    })
}

pub fn timeout(text: &str) -> Result<Duration, String> {
    let seconds = duration(text)
        .map_err(|error| error.to_string())?
        .as_secs_f64();
    Ok(Seconds::try_from(seconds)?.0)
}

/// A built-in generator's name in any case, or else one of the config's as it was typed.
pub fn generator(typed: &str) -> String {
    let built_in =
        crate::generate::built_in_names().find(|name| name.eq_ignore_ascii_case(typed.trim()));
    built_in.unwrap_or(typed.trim()).to_owned()
}
