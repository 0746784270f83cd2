//! Numbers and foreign text, as every front end shows them.

use std::borrow::Cow;

use unicode_width::UnicodeWidthChar;

const TAB_STOP: usize = 4;

/// `text` with nothing left that a terminal would act on. Line breaks stay.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut column = 0;
    for c in text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .chars()
    {
        let shown = match c {
            '\n' => {
                out.push(c);
                column = 0;
                continue;
            }
            '\t' => {
                let spaces = TAB_STOP - column % TAB_STOP;
                out.extend(std::iter::repeat_n(' ', spaces));
                column += spaces;
                continue;
            }
            // Unicode has a picture for each of these, such as ␛.
            '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or('\u{fffd}'),
            // The rest of the controls, and the marks that turn text round.
            '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
            _ => c,
        };
        column += shown.width().unwrap_or(0);
        out.push(shown);
    }
    out
}

/// Source code as text that compiles to the same. A byte that is no UTF-8 can only stand in a comment or a literal,
/// so it becomes an octal escape.
pub fn source_text(source: &[u8]) -> Cow<'_, str> {
    let escaped = |chunk: std::str::Utf8Chunk| {
        chunk
            .invalid()
            .iter()
            .fold(chunk.valid().to_owned(), |text, byte| {
                format!("{text}\\{byte:o}")
            })
    };
    str::from_utf8(source).map_or_else(
        |_| source.utf8_chunks().map(escaped).collect(),
        Cow::Borrowed,
    )
}

/// Whether `typed` is `name` but for its case and its marks, as `WontFix` and `won't-fix` are `wont-fix`.
pub fn is_spelling_of(typed: &str, name: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(['-', '_', '\'', ' '], "");
    letters(typed) == letters(name)
}

/// `41,230`
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 cause`, `2 causes`
pub fn counted(number: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(number),
        if number == 1 { "" } else { "s" }
    )
}

/// `+25`, `-8`, `0`
pub fn signed(number: i64) -> String {
    if number == 0 {
        "0".to_owned()
    } else {
        format!("{number:+}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_become_text() {
        assert_eq!(
            printable("\u{feff}a\tb\x1b[2J\r\n\tc\u{9b}\u{202e}\r"),
            "a   b␛[2J\n    c\u{fffd}\u{fffd}␍"
        );
    }
}
