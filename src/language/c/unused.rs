//! Whether two preprocessed sources make the same code. glibc's headers define more inline functions at `-O2` than
//! at `-Os`, and most files call none of them.

use std::collections::HashSet;

use crate::language::tokens;

type Item<'a> = Vec<&'a [u8]>;

/// It says yes only if they differ in nothing but prototypes and `gnu_inline` definitions of functions that are never used.
pub fn differ_only_in_unused(one: &[u8], other: &[u8]) -> bool {
    let [one, other] = [one, other].map(items);
    let [ours, theirs] = [&one, &other].map(|items| items.iter().collect::<HashSet<_>>());
    let shared = || one.iter().filter(|item| theirs.contains(item));
    let used: HashSet<&[u8]> = shared()
        .flat_map(|item| &item[head(item).len()..])
        .copied()
        .collect();
    let is_unused = |item: &&Item| {
        let head = head(item);
        let has = |word: &[u8]| head.contains(&word);
        let called = head
            .windows(2)
            .filter(|pair| pair[1] == b"(" && pair[0] != b"__attribute__" && pair[0] != b"(");
        let names: Vec<&[u8]> = called.map(|pair| pair[0]).collect();
        let makes_no_code =
            head.len() == item.len() || (has(b"__gnu_inline__") && item[head.len()] == b"{");
        has(b"extern")
            && !has(b"#")
            && !has(b"alias")
            && !has(b"__alias__")
            && makes_no_code
            && !names.is_empty()
            && names.iter().all(|name| !used.contains(name))
    };
    shared().eq(other.iter().filter(|item| ours.contains(item)))
        && ours.symmetric_difference(&theirs).all(is_unused)
}

/// Each declaration or definition at file scope, as its tokens.
fn items(source: &[u8]) -> Vec<Item<'_>> {
    let (mut items, mut item, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    for word in tokens(source).into_iter().map(|token| &source[token]) {
        item.push(word);
        depth = (depth + usize::from(word == b"{")).saturating_sub(usize::from(word == b"}"));
        if depth == 0 && (word == b";" || word == b"}") {
            items.push(std::mem::take(&mut item));
        }
    }
    items.extend((!item.is_empty()).then_some(item));
    items
}

/// What comes before its body or its first value.
fn head<'i, 'a>(item: &'i Item<'a>) -> &'i [&'a [u8]] {
    &item[..item
        .iter()
        .position(|&word| word == b"{" || word == b"=")
        .unwrap_or(item.len())]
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
            assert_eq!(
                differ_only_in_unused(start.as_bytes(), format!("{more}\n{start}").as_bytes()),
                expected,
                "{more}"
            );
        }
    }
}
