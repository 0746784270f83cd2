//! Makes the relative paths in a command absolute, since compilers run in a temporary folder.

use std::path::{Path, PathBuf};

use crate::domain::Build;

/// Options whose value is a path, joined to them or in the next word.
const PATH_OPTIONS: [&str; 17] = [
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-include",
    "-imacros",
    "--sysroot=",
    "--gcc-toolchain=",
    "--config=",
    "-specs=",
    "--specs=",
    "-fplugin=",
    "-fpass-plugin=",
    "-fprofile-use=",
    "-I",
    "-B",
    "@",
];

/// Options whose next word is no path, even where a file has that name.
const WORD_OPTIONS: [&str; 7] = ["-x", "-D", "-U", "-target", "-mllvm", "-Xllvm", "--param"];

/// `build`, changed so that it runs anywhere as it would in the folder `base`.
pub fn anchor(build: Build, base: &Path) -> Build {
    let settings = build.env().count();
    let mut words = build.words()[..settings].to_vec();

    // A program with no slash in its name is looked up on PATH.
    let program = build.program();
    if program.contains('/') {
        words.push(absolute(program, base));
    } else {
        words.push(program.to_owned());
    }

    words.extend(anchor_arguments(&build.argv()[1..], base));
    Build::from_outside(build.text().to_owned(), words)
}

/// `arguments`, with each path that exists under `base` made absolute.
pub fn anchor_arguments(arguments: &[String], base: &Path) -> Vec<String> {
    let mut anchored = Vec::new();
    let mut previous = "";
    for word in arguments {
        anchored.push(anchor_word(word, previous, base).unwrap_or_else(|| word.clone()));
        previous = word;
    }
    anchored
}

/// Expands the `~` of a path that no shell has seen, as it was quoted or typed in the explorer.
pub fn with_home(path: &str) -> PathBuf {
    let within_home = match path {
        "~" => Some(""),
        _ => path.strip_prefix("~/"),
    };

    if let Some(within_home) = within_home
        && let Some(home) = std::env::home_dir()
    {
        return home.join(within_home);
    }
    PathBuf::from(path)
}

/// `word` with its path made absolute, or `None` if it holds no path.
fn anchor_word(word: &str, previous: &str, base: &Path) -> Option<String> {
    let option = PATH_OPTIONS
        .into_iter()
        .find(|option| word.starts_with(option))
        .unwrap_or_default();
    let path = &word[option.len()..];
    if path.is_empty() || path.starts_with('-') || WORD_OPTIONS.contains(&previous) {
        return None;
    }

    // A word that belongs to no option is a wrapper's script, or the name of the next command.
    // A folder with that name is a coincidence.
    let belongs_to_option = !option.is_empty() || previous.starts_with('-');
    let is_found = if belongs_to_option {
        base.join(path).exists()
    } else {
        base.join(path).is_file()
    };
    is_found.then(|| format!("{option}{}", absolute(path, base)))
}

fn absolute(path: &str, base: &Path) -> String {
    let joined = base.join(with_home(path));
    let absolute = std::path::absolute(&joined).unwrap_or(joined);
    absolute.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_are_anchored() {
        let base = tempfile::tempdir().unwrap();
        for name in ["inc", "c", "gcc"] {
            std::fs::create_dir(base.path().join(name)).unwrap();
        }
        std::fs::write(base.path().join("flags"), "").unwrap();

        let text = "A=inc ./cc gcc -Iinc -isystem inc @flags -x c -Imissing -Os";
        let build = anchor(Build::parse(text).unwrap(), base.path());
        let words = build
            .words()
            .join(" ")
            .replace(base.path().to_str().unwrap(), "BASE");
        assert_eq!(
            words,
            "A=inc BASE/cc gcc -IBASE/inc -isystem BASE/inc @BASE/flags -x c -Imissing -Os"
        );
        assert_eq!(build.text(), text);
    }
}
