//! Reads a user's file as a program, with the headers that lie beside it.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::bytes::Regex;

use super::is_like_c;
use crate::domain::{File, Hint, Language, Origin, Problem, Program};

/// The most bytes of a file and its local headers. SQLite, preprocessed, is a tenth of this.
pub const LARGEST_SOURCE: usize = 32 << 20;

const UTF16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

/// The text of each header, by its absolute path.
type Headers = BTreeMap<PathBuf, Vec<u8>>;

/// Reads the program whose main file is at `path`. With no `language`, the suffix decides.
pub fn load(path: &Path, language: Option<Language>, context: Vec<String>) -> Result<Program> {
    let absolute = std::path::absolute(path).hint(
        || format!("can't read `{}`", path.display()),
        "check the path",
    )?;
    let main_path = tidy(&absolute);

    let mut room = LARGEST_SOURCE;
    let text = read(path, &mut room)?;
    let language = match language {
        Some(language) => language,
        None => language_by_suffix(path)?,
    };
    refuse_utf16(path, &text)?;

    let folders = include_folders(&context);
    let headers = if is_like_c(language) {
        read_headers(&main_path, &text, &folders, room)?
    } else {
        Headers::new()
    };
    let root = common_root(&main_path, &headers);

    // The compiler, too, goes by the suffix.
    let main_name = if language.has_suffix(suffix_of(path)) {
        name_within(root, &main_path)
    } else {
        name_within(root, &main_path.with_extension(language.suffix()))
    };

    // The copies are searched first. The user's own folders stay for what only a macro includes.
    let mut full_context = flags_for_copies(root, &folders, &headers);
    full_context.extend(context);

    let main = File::new(main_name, text);
    let headers = headers
        .into_iter()
        .map(|(path, text)| File::new(name_within(root, &path), text))
        .collect();
    Ok(Program::new(
        language,
        main,
        headers,
        full_context,
        Origin::default(),
    ))
}

/// Reads a file, and takes its size off `room`, which is the bytes that the program may still have.
fn read(path: &Path, room: &mut usize) -> Result<Vec<u8>> {
    // One byte more shows that the file is too large, without reading all of it.
    let most_bytes = *room as u64 + 1;

    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(most_bytes).read_to_end(&mut bytes))
        .hint(
            || format!("can't read {}", path.display()),
            "check the path",
        )?;

    if bytes.len() > *room {
        let message = format!(
            "{} takes the source past the limit of {} MB",
            path.display(),
            LARGEST_SOURCE >> 20
        );
        bail!(Problem::new(message, "split it"));
    }
    *room -= bytes.len();
    Ok(bytes)
}

fn suffix_of(path: &Path) -> &str {
    let suffix = path.extension().and_then(|suffix| suffix.to_str());
    suffix.unwrap_or_default()
}

fn language_by_suffix(path: &Path) -> Result<Language> {
    for language in Language::BUILT_IN {
        if language.has_suffix(suffix_of(path)) {
            return Ok(language);
        }
    }
    bail!(Problem::new(
        format!(
            "the suffix of {} names no language that bloathound knows",
            path.display()
        ),
        "name it with --language, or describe it in a [[language]] of the config"
    ))
}

fn refuse_utf16(path: &Path, text: &[u8]) -> Result<()> {
    if UTF16_MARKS.iter().any(|mark| text.starts_with(mark)) {
        bail!(Problem::new(
            format!("{} is UTF-16, which compilers don't read", path.display()),
            "save it as UTF-8"
        ));
    }
    Ok(())
}

/// The `-I` folders of a context, but for the system's.
fn include_folders(context: &[String]) -> Vec<PathBuf> {
    let joined = context.iter().filter_map(|word| word.strip_prefix("-I"));
    let separate = context
        .windows(2)
        .filter(|pair| pair[0] == "-I")
        .map(|pair| pair[1].as_str());

    joined
        .chain(separate)
        .filter(|folder| folder.starts_with('/') && !folder.starts_with("/usr/"))
        .map(|folder| tidy(Path::new(folder)))
        .collect()
}

/// Reads the local headers that the main file includes, directly or through others.
fn read_headers(
    main_path: &Path,
    main_text: &[u8],
    folders: &[PathBuf],
    mut room: usize,
) -> Result<Headers> {
    let mut headers = Headers::new();
    let mut pending = included(main_path, main_text, folders);

    while let Some(path) = pending.pop() {
        let is_new = path != main_path && !headers.contains_key(&path);
        if is_new && path.is_file() {
            let text = read(&path, &mut room)?;
            pending.extend(included(&path, &text, folders));
            headers.insert(path, text);
        }
    }
    Ok(headers)
}

/// The files that the `#include`s of `file` lead to, beside it or in one of `folders`.
fn included(file: &Path, text: &[u8], folders: &[PathBuf]) -> Vec<PathBuf> {
    static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"#[ \t]*include[ \t]*(["<])([^">\r\n]+)"#).expect("a fixed pattern")
    });

    let mut paths = Vec::new();
    for include in INCLUDE.captures_iter(text) {
        let (_, [delimiter, name]) = include.extract();
        let name = String::from_utf8_lossy(name);
        if name.starts_with('/') {
            continue;
        }

        // Only a name in quotes is looked for beside the file.
        let own_folder = if delimiter == b"\"" {
            file.parent()
        } else {
            None
        };
        let search_path = own_folder
            .into_iter()
            .chain(folders.iter().map(PathBuf::as_path));

        let mut candidates = search_path.map(|folder| tidy(&folder.join(&*name)));
        paths.extend(candidates.find(|path| path.is_file()));
    }
    paths
}

/// The deepest folder that holds all the files. Their names start there, so that `../x.h` still
/// leads to its file.
fn common_root<'a>(main_path: &'a Path, headers: &Headers) -> &'a Path {
    let holds_headers = |folder: &&Path| headers.keys().all(|header| header.starts_with(folder));

    let mut folders = main_path.ancestors().skip(1);
    folders.find(holds_headers).unwrap_or(Path::new("/"))
}

fn name_within(root: &Path, path: &Path) -> String {
    let relative = path.strip_prefix(root).unwrap_or(path);
    relative.to_string_lossy().into_owned()
}

/// An `-I` for the program's own copy of each folder that has given it a header.
fn flags_for_copies(root: &Path, folders: &[PathBuf], headers: &Headers) -> Vec<String> {
    let mut flags = Vec::new();
    for folder in folders {
        let has_header = headers.keys().any(|header| header.starts_with(folder));
        if has_header && folder.starts_with(root) {
            flags.push(format!("-I./{}", name_within(root, folder)));
        }
    }
    flags
}

/// Resolves `..` by name alone, since the program's copy of the files has no links.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy
}
