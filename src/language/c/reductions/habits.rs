//! Removes what a mutation writes to stay well defined, and a person would write only where it is needed.

use crate::domain::Language;
use crate::language::{Patch, tokens};

pub fn without_casts(_language: Language, source: &[u8]) -> Vec<Patch> {
    let tokens = tokens(source);
    let text = |place: usize| {
        tokens
            .get(place)
            .map_or(&[][..], |range| &source[range.clone()])
    };

    // In `void f(unsigned);` the same three tokens are a list of parameters.
    let is_cast = |&place: &usize| {
        [text(place), text(place + 1), text(place + 2)] == [b"(", &b"unsigned"[..], b")"]
            && !matches!(text(place + 3), b";" | b"{")
    };
    let cut = |place: usize| Patch::replace("tidy", tokens[place].start..tokens[place + 2].end, "");
    (0..tokens.len()).filter(is_cast).map(cut).collect()
}

/// `7u` becomes `7`.
pub fn without_suffixes(_language: Language, source: &[u8]) -> Vec<Patch> {
    let suffix_of = |token: std::ops::Range<usize>| {
        let digits = source[token.clone()].strip_suffix(b"u")?;
        let is_number = !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
        is_number.then(|| Patch::replace("tidy", token.end - 1..token.end, ""))
    };
    tokens(source).into_iter().filter_map(suffix_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn casts_and_suffixes_go_one_at_a_time_and_parameters_stay() {
        let source = b"void g(unsigned); g((unsigned)au % 7u);";
        let results =
            |patches: Vec<Patch>| Vec::from_iter(patches.iter().map(|patch| patch.apply(source)));

        assert_eq!(
            results(without_casts(Language::C, source)),
            [b"void g(unsigned); g(au % 7u);"]
        );
        assert_eq!(
            results(without_suffixes(Language::C, source)),
            [b"void g(unsigned); g((unsigned)au % 7);"]
        );
    }
}
