//! Tells whether two preprocessed sources make the same code.
//!
//! Their texts often differ to no effect: glibc's headers define more inline functions at `-O2`
//! than at `-Os`, and most files call none of them.

use std::collections::HashSet;

use crate::language::tokens;

/// Whether the sources differ in nothing but prototypes and `gnu_inline` definitions of functions
/// that are never used.
pub fn differ_only_in_unused(one: &[u8], other: &[u8]) -> bool {
    let our_items = items(one);
    let their_items = items(other);
    let ours: HashSet<&Item> = our_items.iter().collect();
    let theirs: HashSet<&Item> = their_items.iter().collect();

    let shared = our_items.iter().filter(|item| theirs.contains(item));
    let shared_in_their_order = their_items.iter().filter(|item| ours.contains(item));
    if !shared.clone().eq(shared_in_their_order) {
        return false;
    }

    let used_words: HashSet<Token> = shared.flat_map(Item::body).copied().collect();
    ours.symmetric_difference(&theirs)
        .all(|item| item.makes_no_code() && item.is_unused_function(&used_words))
}

type Token<'a> = &'a [u8];

/// A declaration or definition at file scope.
#[derive(Default, PartialEq, Eq, Hash)]
struct Item<'a> {
    tokens: Vec<Token<'a>>,
}

fn items(source: &[u8]) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    let mut item = Item::default();
    let mut depth: usize = 0;

    for range in tokens(source) {
        let token = &source[range];
        item.tokens.push(token);
        match token {
            b"{" => depth += 1,
            b"}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && matches!(token, b";" | b"}") {
            items.push(std::mem::take(&mut item));
        }
    }

    if !item.tokens.is_empty() {
        items.push(item);
    }
    items
}

impl<'a> Item<'a> {
    /// What comes before the item's body or initialiser.
    fn head(&self) -> &[Token<'a>] {
        let starts_body = |token: &Token| matches!(*token, b"{" | b"=");
        self.tokens.split(starts_body).next().unwrap_or_default()
    }

    /// The item's body or initialiser. A prototype has none.
    fn body(&self) -> &[Token<'a>] {
        &self.tokens[self.head().len()..]
    }

    /// Whether the item is an `extern` declaration, or a definition that serves only for inlining.
    fn makes_no_code(&self) -> bool {
        let head = self.head();
        let says = |word: &[u8]| head.contains(&word);

        // A `#pragma` may change the items that follow, and an alias defines a symbol.
        let has_other_effect = says(b"#") || says(b"alias") || says(b"__alias__");
        let has_no_definition = match self.body().first() {
            None => true,
            Some(&opening) => opening == b"{" && says(b"__gnu_inline__"),
        };
        says(b"extern") && has_no_definition && !has_other_effect
    }

    /// Any word before a bracket may be the function's name, so none of them may be used.
    fn is_unused_function(&self, used_words: &HashSet<Token>) -> bool {
        let possible_names: Vec<Token> = self
            .head()
            .windows(2)
            .filter(|pair| pair[1] == b"(")
            .map(|pair| pair[0])
            .filter(|&word| word != b"__attribute__" && word != b"(")
            .collect();

        let is_function = !possible_names.is_empty();
        is_function && !possible_names.iter().any(|name| used_words.contains(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_unused_and_makes_no_code_may_differ() {
        let start =
            "extern int atoi (const char *); extern int n; int f(void) { return atol(\"1\") + n; }";
        let inline = "extern __inline __attribute__ ((__gnu_inline__)) int";
        let cases = [
            (
                format!("{inline} atoi (const char *s) {{ return strtol (s, 0, 10); }}"),
                true,
            ),
            ("extern int absent (void);".to_owned(), true),
            (
                format!("{inline} atol (const char *s) {{ return strtol (s, 0, 10); }}"),
                false,
            ),
            ("extern int g (void) { return 1; }".to_owned(), false),
            ("extern char n;".to_owned(), false),
            ("int table[9] = {1};".to_owned(), false),
            (
                "#pragma pack(1)\nextern int absent (void);".to_owned(),
                false,
            ),
        ];

        for (more, expected) in cases {
            let longer = format!("{more}\n{start}");
            let is_same_code = differ_only_in_unused(start.as_bytes(), longer.as_bytes());
            assert_eq!(is_same_code, expected, "{more}");
        }
    }
}
