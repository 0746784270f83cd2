//! Reads a user's file as a program, with the headers that lie beside it.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::bytes::Regex;

use crate::domain::{File, Hint, Language, Origin, Problem, Program};

/// For a file with its local headers. SQLite, preprocessed, is a tenth of this.
pub const LARGEST_SOURCE: usize = 32 << 20;

static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"#[ \t]*include[ \t]*(["<])([^">\r\n]+)"#).expect("a fixed pattern")
});

pub fn load(path: &Path, language: Option<Language>, context: Vec<String>) -> Result<Program> {
    let mut room = LARGEST_SOURCE;
    let main = tidy(&std::path::absolute(path).hint(
        || format!("can't read `{}`", path.display()),
        "check the path",
    )?);
    let bytes = read(path, &mut room)?;
    let suffix = path
        .extension()
        .and_then(|suffix| suffix.to_str())
        .unwrap_or_default();
    let by_suffix = language
        .into_iter()
        .chain(Language::BUILT_IN)
        .find(|language| language.has_suffix(suffix));
    let Some(language) = language.or(by_suffix) else {
        bail!(Problem::new(
            format!(
                "the suffix of {} names no language that bloathound knows",
                path.display()
            ),
            "name it with --language, or describe it in a [[language]] of the config"
        ));
    };
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        bail!(Problem::new(
            format!("{} is UTF-16, which compilers don't read", path.display()),
            "save it as UTF-8"
        ));
    }

    let folders = include_folders(&context);
    let mut headers: BTreeMap<PathBuf, Vec<u8>> = BTreeMap::new();
    let mut open = if super::is_like_c(language) {
        included(&main, &bytes, &folders)
    } else {
        Vec::new()
    };
    while let Some(header) = open.pop() {
        if header != main && !headers.contains_key(&header) && header.is_file() {
            let text = read(&header, &mut room)?;
            open.extend(included(&header, &text, &folders));
            headers.insert(header, text);
        }
    }
    // Names start at the folder that holds them all, so that `../x.h` still leads to its file.
    let root = main
        .ancestors()
        .skip(1)
        .find(|root| headers.keys().all(|header| header.starts_with(root)))
        .unwrap_or(Path::new("/"));
    let name = |path: &Path| {
        path.strip_prefix(root)
            .unwrap_or(path)
            .to_string_lossy()
            .into_owned()
    };
    // The compiler, too, goes by the suffix.
    let main_name = if by_suffix == Some(language) {
        name(&main)
    } else {
        name(&main.with_extension(language.suffix()))
    };
    // The copies are searched first. The user's own folders stay for what only a macro includes.
    let holds_copies = |folder: &&PathBuf| {
        folder.starts_with(root) && headers.keys().any(|header| header.starts_with(folder))
    };
    let copies = folders
        .iter()
        .filter(holds_copies)
        .map(|folder| format!("-I./{}", name(folder)));
    let context = copies.chain(context).collect();
    let headers = headers
        .iter()
        .map(|(path, bytes)| File::new(name(path), bytes.clone()))
        .collect();
    Ok(Program::new(
        language,
        File::new(main_name, bytes),
        headers,
        context,
        Origin::default(),
    ))
}

fn read(path: &Path, room: &mut usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(*room as u64 + 1).read_to_end(&mut bytes));
    read.hint(
        || format!("can't read {}", path.display()),
        "check the path",
    )?;
    let too_large = || {
        Problem::new(
            format!(
                "{} takes the source past the limit of {} MB",
                path.display(),
                LARGEST_SOURCE >> 20
            ),
            "split it",
        )
    };
    *room = room.checked_sub(bytes.len()).ok_or_else(too_large)?;
    Ok(bytes)
}

/// The `-I` folders, but for the system's.
fn include_folders(context: &[String]) -> Vec<PathBuf> {
    let apart = context
        .windows(2)
        .filter(|pair| pair[0] == "-I")
        .map(|pair| pair[1].as_str());
    let named = context
        .iter()
        .filter_map(|word| word.strip_prefix("-I"))
        .chain(apart);
    named
        .filter(|folder| folder.starts_with('/') && !folder.starts_with("/usr/"))
        .map(|folder| tidy(Path::new(folder)))
        .collect()
}

fn included(file: &Path, text: &[u8], folders: &[PathBuf]) -> Vec<PathBuf> {
    let find = |found: regex::bytes::Captures| {
        let name = Some(String::from_utf8_lossy(&found[2]).into_owned())
            .filter(|name| !name.starts_with('/'))?;
        let beside = file.parent().filter(|_| &found[1] == b"\"");
        beside
            .into_iter()
            .chain(folders.iter().map(PathBuf::as_path))
            .map(|folder| tidy(&folder.join(&name)))
            .find(|path| path.is_file())
    };
    INCLUDE.captures_iter(text).filter_map(find).collect()
}

/// Resolves `..` by name alone, since the copy has no links.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            part => tidy.push(part),
        }
    }
    tidy
}
