//! Shortens the declarations that macros such as `min` leave: `__typeof__(x + 1) a = (x + 1);`.
//!
//! The grammar can't read an expression in `__typeof__`, and each nested use of such a macro doubles
//! the source. `__auto_type` says the same with no copy.

use std::ops::Range;

use crate::language::tokens;

const KEYWORDS: [&[u8]; 2] = [b"__typeof__", b"typeof"];

/// The source with `__auto_type` wherever a variable has the type of its own initialiser.
pub fn with_auto_types(source: &[u8]) -> Vec<u8> {
    let places: Vec<Range<usize>> = tokens(source);
    let words: Vec<&[u8]> = places.iter().map(|place| &source[place.clone()]).collect();

    let mut shorter = Vec::new();
    let mut copied = 0;
    let mut next = 0;
    while next < words.len() {
        let Some(length) = repeated_type(&words[next..]) else {
            next += 1;
            continue;
        };

        shorter.extend(&source[copied..places[next].start]);
        shorter.extend(b"__auto_type ");
        next += length;
        copied = places[next].start;
    }
    shorter.extend(&source[copied..]);
    shorter
}

/// If `words` start with `__typeof__ (E) name = (E);`, how many of them come before the name.
fn repeated_type(words: &[&[u8]]) -> Option<usize> {
    let (keyword, rest) = words.split_first()?;
    if !KEYWORDS.contains(keyword) {
        return None;
    }

    let (bracketed, after) = rest.split_at(bracketed_length(rest)?);
    let [_name, b"=", initialiser @ ..] = after else {
        return None;
    };
    let ends_there = initialiser.strip_prefix(bracketed)?.first()? == b";";
    ends_there.then_some(1 + bracketed.len())
}

/// How many of `words` it takes to close the bracket that the first opens.
fn bracketed_length(words: &[&[u8]]) -> Option<usize> {
    let mut depth = 0_usize;
    for (place, word) in words.iter().enumerate() {
        match *word {
            b"(" => depth += 1,
            b")" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return (place > 0).then_some(place + 1);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(source: &str, expected: &str) {
        let shorter = with_auto_types(source.as_bytes());
        assert_eq!(String::from_utf8(shorter).unwrap(), expected);
    }

    #[test]
    fn the_copy_of_an_initialiser_goes_at_any_depth() {
        let inner = "({ typeof (x) b = (x); b; })";
        check(
            &format!("__typeof__ ({inner}) a = ({inner});"),
            "__auto_type a = (({ __auto_type b = (x); b; }));",
        );
    }

    #[test]
    fn any_other_type_stays() {
        for source in [
            "typeof (x) a = (y);",
            "typeof (x) a = (x) + 1.5;",
            "typeof (x) *a = (x);",
            "typeof (x) a;",
            "typeof (x",
            "typeof )",
            "typeof",
        ] {
            check(source, source);
        }
    }
}
