//! The calls of Csmith's `safe_*` wrappers: watching them run, and putting plain operators in their place.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::domain::File;
use crate::language::Patch;

pub const INSTRUMENTED: &str = "watched.c";
const MARK: &str = "sites:";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seen {
    NeverRan,
    Ran,
    GuardFired,
}

struct Site {
    /// The wrapper's name, with its opening bracket.
    head: Range<usize>,
    comma: Option<usize>,
    close: usize,
    /// What takes the place of the head, and of the comma.
    plain: [String; 2],
}

fn sites(source: &[u8]) -> Vec<Site> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)safe_(add|sub|mul|div|mod|lshift|rshift|unary_minus)_func_(u?int\d+_t)_[su_]*([su])\(|[(),]")
            .expect("a fixed pattern")
    });
    let (mut sites, mut open): (Vec<Site>, Vec<Option<usize>>) = (Vec::new(), Vec::new());
    for part in PART.find_iter(source) {
        match (part.as_bytes(), open.last().copied().flatten()) {
            (b"(", _) => open.push(None),
            (b",", site) => site
                .into_iter()
                .for_each(|site| sites[site].comma = Some(part.start())),
            (b")", _) => open
                .pop()
                .flatten()
                .into_iter()
                .for_each(|site| sites[site].close = part.start()),
            (call, _) => {
                let Some(words) = PART.captures(call).map(|found| {
                    [1, 2, 3].map(|group| String::from_utf8_lossy(&found[group]).into_owned())
                }) else {
                    continue;
                };
                open.push(Some(sites.len()));
                sites.push(Site {
                    head: part.range(),
                    comma: None,
                    close: part.end(),
                    plain: plain(&words[0], &words[1], &words[2]),
                });
            }
        }
    }
    sites
}

/// The casts do what the wrapper's parameters and result did.
fn plain(operation: &str, ty: &str, last_sign: &str) -> [String; 2] {
    let count = if last_sign == "s" { "int" } else { "unsigned" };
    let (operator, right) = match operation {
        "add" => ("+", ty),
        "sub" => ("-", ty),
        "mul" => ("*", ty),
        "div" => ("/", ty),
        "mod" => ("%", ty),
        "lshift" => ("<<", count),
        _ => (">>", count),
    };
    let lead = match operation {
        "unary_minus" => "-",
        // The product of two `uint16_t` would overflow an `int`.
        "mul" if ty == "uint16_t" => "(unsigned)",
        _ => "",
    };
    [
        format!("({ty})({lead}({ty})("),
        format!(") {operator} ({right})("),
    ]
}

/// Csmith's headers log each wrapper under a number that it is passed, which is here its site's.
pub fn instrument(source: &[u8]) -> [File; 2] {
    let sites = sites(source);
    let numbered = Patch::new(
        "",
        sites
            .iter()
            .enumerate()
            .map(|(number, site)| (site.close..site.close, format!(", {number}"))),
    );
    let report = format!(
        "__attribute__((destructor)) static void report_sites(void) {{\n  printf(\"\\n{MARK}\");\n  \
         for (int at = 0; at < N_WRAP; at++) putchar('0' + __executed_checks[at] + __failed_checks[at]);\n}}\n"
    );
    [
        File::new(
            INSTRUMENTED,
            [
                b"#define LOG_WRAPPERS\n",
                &numbered.apply(source)[..],
                report.as_bytes(),
            ]
            .concat(),
        ),
        File::new("wrapper.h", format!("#define N_WRAP {}\n", sites.len())),
    ]
}

pub fn seen(printed: &[u8]) -> Vec<Seen> {
    let printed = String::from_utf8_lossy(printed);
    let digits = printed
        .rsplit_once(MARK)
        .map_or("", |(_, digits)| digits)
        .chars();
    digits
        .map(|digit| match digit {
            '0' => Seen::NeverRan,
            '1' => Seen::Ran,
            _ => Seen::GuardFired,
        })
        .collect()
}

pub fn relax(source: &[u8], seen: &[Seen]) -> Vec<u8> {
    let safe = sites(source)
        .into_iter()
        .zip(seen)
        .filter(|(_, seen)| **seen != Seen::GuardFired);
    let edits = safe.flat_map(
        |(
            Site {
                head,
                comma,
                close,
                plain: [start, middle],
            },
            _,
        )| {
            [
                Some((head, start)),
                comma.map(|at| (at..at + 1, middle)),
                Some((close..close + 1, "))".to_owned())),
            ]
        },
    );
    Patch::new("", edits.flatten()).apply(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_guard_that_fired_stays() {
        let source =
            b"(safe_mul_func_uint16_t_u_u((a,b),(safe_div_func_int8_t_s_s(c,safe_unary_minus_func_int32_t_s(d)))))";
        assert_eq!(
            String::from_utf8(relax(source, &seen(b"checksum = 1\nsites:120"))).unwrap(),
            "((uint16_t)((unsigned)(uint16_t)((a,b)) * (uint16_t)((safe_div_func_int8_t_s_s(c,(int32_t)(-(int32_t)(d)))))))"
        );
    }
}
