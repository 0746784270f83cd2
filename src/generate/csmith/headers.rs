//! Finds the headers that Csmith's programs include, and makes them compile without a C library.

use std::path::{Path, PathBuf};

use crate::domain::{File, Language};
use crate::language;

const MAIN_HEADER: &str = "csmith.h";
/// The main header includes others too, but only under settings that no program here has.
const USED_HEADERS: [&str; 3] = ["random_inc.h", "platform_generic.h", "safe_math.h"];

/// The C library's headers that Csmith includes, each with a stand-in for the part that it uses.
const LIBRARY_STAND_INS: [(&str, &str); 4] = [
    (
        "assert.h",
        "#define assert(test) ((test) ? (void)0 : __builtin_trap())",
    ),
    ("math.h", "float fabsf(float);\ndouble fabs(double);"),
    ("stdio.h", "int printf(const char *, ...);"),
    ("string.h", "int strcmp(const char *, const char *);"),
];

/// Loads the headers that were installed with this Csmith binary.
pub fn load(binary: &Path) -> Option<Vec<File>> {
    let path = find_main_header(binary)?;
    let loaded = language::load(&path, Some(Language::C), Vec::new()).ok()?;

    let mut headers = vec![with_library_optional(MAIN_HEADER, loaded.source())];
    for header in loaded.headers() {
        if USED_HEADERS.contains(&header.name.as_str()) {
            headers.push(with_library_optional(&header.name, &header.bytes));
        }
    }
    Some(headers)
}

/// Loads the macro form of the wrappers, if this Csmith has it.
pub fn load_macros(binary: &Path) -> Option<File> {
    const NAME: &str = "safe_math_macros.h";

    let header = std::fs::read_to_string(find_main_header(binary)?.with_file_name(NAME)).ok()?;
    Some(File::new(NAME, super::wrappers::renamed_macros(&header)))
}

/// For `/usr/bin/csmith`, this is `/usr/include/csmith.h` or `/usr/include/csmith*/csmith.h`.
fn find_main_header(binary: &Path) -> Option<PathBuf> {
    let prefix = binary.parent()?.parent()?;
    let entries = prefix.join("include").read_dir().ok()?;

    for entry in entries.flatten() {
        if !entry.file_name().to_string_lossy().starts_with(super::NAME) {
            continue;
        }

        let mut path = entry.path();
        if path.is_dir() {
            path.push(MAIN_HEADER);
        }
        if path.ends_with(MAIN_HEADER) && path.is_file() {
            return Some(path);
        }
    }
    None
}

/// Gives each `#include` of the C library a stand-in, since a bare-metal toolchain may have none.
fn with_library_optional(name: &str, header: &[u8]) -> File {
    let mut text = String::from_utf8_lossy(header).into_owned();

    for (library_header, stand_in) in LIBRARY_STAND_INS {
        let include = format!("#include <{library_header}>");
        let guarded =
            format!("#if __has_include(<{library_header}>)\n{include}\n#else\n{stand_in}\n#endif");
        text = text.replace(&include, &guarded);
    }
    File::new(name, text)
}
