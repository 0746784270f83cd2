//! Compilers run in a temporary folder, so relative paths in a command are first made absolute.

use std::path::Path;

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
const WORD_OPTIONS: [&str; 6] = ["-x", "-D", "-U", "-target", "-mllvm", "--param"];

/// `build`, to run as if in the folder `base`.
pub fn anchor(build: Build, base: &Path) -> Build {
    let settings = build.env().count();
    let mut words = build.words()[..settings].to_vec();
    let driver = build.program();
    words.push(if driver.contains('/') {
        absolute(driver, base)
    } else {
        driver.to_owned()
    });
    words.extend(anchor_arguments(&build.argv()[1..], base));
    Build::from_outside(build.text().to_owned(), words)
}

pub fn anchor_arguments(arguments: &[String], base: &Path) -> Vec<String> {
    let mut previous = "";
    let anchored = arguments.iter().map(|word| {
        let after = std::mem::replace(&mut previous, word);
        let option = PATH_OPTIONS
            .iter()
            .find(|&&option| word.starts_with(option))
            .map_or("", |&option| option);
        let path = &word[option.len()..];
        let could_be_path =
            !path.is_empty() && !path.starts_with('-') && !WORD_OPTIONS.contains(&after);
        // A bare word is a wrapper's script or the next command's name; a folder of that name is chance.
        let expected = !option.is_empty() || after.starts_with('-');
        let found = if expected {
            base.join(path).exists()
        } else {
            base.join(path).is_file()
        };
        if could_be_path && found {
            format!("{option}{}", absolute(path, base))
        } else {
            word.clone()
        }
    });
    anchored.collect()
}

fn absolute(path: &str, base: &Path) -> String {
    let joined = base.join(with_home(path));
    std::path::absolute(&joined)
        .unwrap_or(joined)
        .to_string_lossy()
        .into_owned()
}

/// For a path that was quoted, or typed in the explorer, so that no shell has seen its `~`.
pub fn with_home(path: &str) -> std::path::PathBuf {
    let rest = path.strip_prefix("~/").or((path == "~").then_some(""));
    rest.zip(std::env::home_dir())
        .map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_are_anchored() {
        let base = tempfile::tempdir().unwrap();
        ["inc", "c", "gcc"]
            .iter()
            .for_each(|name| std::fs::create_dir(base.path().join(name)).unwrap());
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
