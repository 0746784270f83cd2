//! Parses the values of flags as people type them.

use std::ffi::OsStr;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PathBufValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{ParseError, VariantNames};

use crate::config::{Seconds, duration};
use crate::domain::is_spelling_of;
use crate::{generate, toolchain};

/// Parses one of the names of `T`, in any case, and with or without its hyphens.
#[derive(Clone)]
pub struct OneOf<T>(PhantomData<T>);

pub fn one_of<T>() -> OneOf<T> {
    OneOf(PhantomData)
}

impl<T> TypedValueParser for OneOf<T>
where
    T: VariantNames + FromStr<Err = ParseError> + Clone + Send + Sync + 'static,
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        typed: &OsStr,
    ) -> Result<T, clap::Error> {
        let text = typed.to_string_lossy();
        let name = T::VARIANTS.iter().find(|name| is_spelling_of(&text, name));

        // An unknown name goes to clap as it was typed, so that clap words the error.
        let value = name.map_or(typed, OsStr::new);
        let exact_parser = PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse());
        exact_parser.parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(T::VARIANTS.iter().map(PossibleValue::new)))
    }
}

/// Parses a path and expands its `~`, which a shell leaves alone in `--dir=~/work`.
pub fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| match path.to_str() {
        Some(text) => toolchain::with_home(text),
        None => path,
    })
}

/// Parses the path of a folder to write to, which standard output can't be.
pub fn folder() -> impl TypedValueParser<Value = PathBuf> {
    path().try_map(|path| {
        if is_standard_output(&path) {
            Err("a folder is written here, so name one")
        } else {
            Ok(path)
        }
    })
}

/// Whether this value of `-o` stands for standard output.
pub fn is_standard_output(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Parses a time limit, within the same bounds as one in the config.
pub fn timeout(text: &str) -> Result<Duration, String> {
    let time = duration(text).map_err(|error| error.to_string())?;
    let Seconds(limit) = Seconds::try_from(time.as_secs_f64())?;
    Ok(limit)
}

/// The name of a built-in generator, which may be typed in any case. Any other name is one of the
/// config's, and stays as it was typed.
pub fn generator(typed: &str) -> String {
    let typed = typed.trim();
    let built_in = generate::built_in_names().find(|name| name.eq_ignore_ascii_case(typed));
    built_in.unwrap_or(typed).to_owned()
}
