//! Numbers and foreign text, as every front end shows them.

use std::borrow::Cow;
use std::iter;

use indicatif::HumanCount;
use unicode_width::UnicodeWidthChar;

const TAB_STOP: usize = 4;

/// Some editors start a file with this.
pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// From here on, Unicode has a picture for each control character of ASCII, such as ␛.
const CONTROL_PICTURES: u32 = 0x2400;

/// `text` with nothing left that a terminal would act on. Line breaks stay, and tabs become spaces.
pub fn printable(text: &str) -> String {
    let text = text
        .trim_start_matches(BYTE_ORDER_MARK)
        .replace("\r\n", "\n");

    let mut printable = String::with_capacity(text.len());
    let mut column = 0;
    for character in text.chars() {
        match character {
            '\n' => {
                printable.push('\n');
                column = 0;
            }
            '\t' => {
                let spaces = TAB_STOP - column % TAB_STOP;
                printable.extend(iter::repeat_n(' ', spaces));
                column += spaces;
            }
            _ => {
                let shown = harmless(character);
                printable.push(shown);
                column += shown.width().unwrap_or(0);
            }
        }
    }
    printable
}

/// The character itself, or a visible stand-in if a terminal would act on it.
fn harmless(character: char) -> char {
    match character {
        '\0'..='\x1f' => char::from_u32(CONTROL_PICTURES + u32::from(character))
            .unwrap_or(char::REPLACEMENT_CHARACTER),
        // These are the other control characters, and the marks that change the direction of text.
        '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ => character,
    }
}

/// Source code as text that compiles to the same. A byte that is not UTF-8 can only stand in a
/// comment or a literal, so it becomes an octal escape.
pub fn source_text(source: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(source) {
        return Cow::Borrowed(text);
    }

    let mut text = String::new();
    for chunk in source.utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            text += &format!("\\{byte:o}");
        }
    }
    Cow::Owned(text)
}

/// Whether `typed` is `name` but for its case and its punctuation. For example, `WontFix` and
/// `won't-fix` are both spellings of `wont-fix`.
pub fn is_spelling_of(typed: &str, name: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(['-', '_', '\'', ' '], "");
    letters(typed) == letters(name)
}

/// A number with its digits in groups: `41,230`.
pub fn grouped(number: u64) -> String {
    HumanCount(number).to_string()
}

/// A number with its noun: `1 cause`, `2 causes`.
pub fn counted(number: u64, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", grouped(number))
}

/// A number with its sign: `+25`, `-8`, `0`.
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
