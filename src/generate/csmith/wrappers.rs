//! The calls of Csmith's `safe_*` wrappers: watching them run, and making plain operators of them.
//!
//! A wrapper such as `safe_div_func_int8_t_s_s(a, b)` has a guard, which skips the operation where
//! it would be undefined. Each call of one is a site, and sites are numbered in the source's order.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::domain::File;
use crate::language::Patch;

/// The name of the source file that [`instrument`] makes.
pub const INSTRUMENTED: &str = "watched.c";
/// An instrumented program prints this as it ends, and then a digit for each site.
const REPORT_PREFIX: &str = "sites:";

/// The middle of a wrapper's name.
const FUNCTION_MARK: &str = "_func_";
const MACRO_MARK: &str = "_macro_";

/// What a run showed of one site.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seen {
    NeverRan,
    Ran,
    GuardFired,
}

/// Puts the plain operator at each site whose guard did not fire.
pub fn relax(source: &[u8], seen: &[Seen]) -> Vec<u8> {
    let mut edits = Vec::new();

    for (site, &seen) in find_sites(source).into_iter().zip(seen) {
        if seen == Seen::GuardFired {
            continue;
        }

        edits.push((site.head, site.wrapper.plain_opening()));
        if let Some(comma) = site.comma {
            edits.push((comma..comma + 1, site.wrapper.plain_operator()));
        }
        edits.push((site.close..site.close + 1, "))".to_owned()));
    }
    Patch::new("", edits).apply(source)
}

/// Makes a macro of each site for which `is_drawn` says so. `header` is the file that defines those.
///
/// A macro is no site, so it keeps its guard. That is then inlined before any pass sees it.
pub fn as_macros(source: &[u8], header: &str, mut is_drawn: impl FnMut() -> bool) -> Vec<u8> {
    const MAIN_INCLUDE: &str = "#include \"csmith.h\"\n";

    let text = String::from_utf8_lossy(source);
    let renamed = find_sites(source)
        .into_iter()
        .filter(|_| is_drawn())
        .map(|site| {
            (
                site.head.clone(),
                text[site.head].replace(FUNCTION_MARK, MACRO_MARK),
            )
        });
    let include = text.find(MAIN_INCLUDE).map(|start| {
        let end = start + MAIN_INCLUDE.len();
        (end..end, format!("#include \"{header}\"\n"))
    });

    Patch::new("", renamed.chain(include)).apply(source)
}

/// Turns the macros back into calls.
pub fn as_functions(source: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(source)
        .replace(MACRO_MARK, FUNCTION_MARK)
        .into_bytes()
}

/// Csmith's macros have the names and the include guard of its functions. This gives their header
/// others, so that one program can have both.
pub fn renamed_macros(header: &str) -> String {
    header
        .replace(FUNCTION_MARK, MACRO_MARK)
        .replace("SAFE_MATH_H", "SAFE_MACROS_H")
}

/// Makes a program that reports on each site as it ends, and the header that it needs.
pub fn instrument(source: &[u8]) -> [File; 2] {
    let sites = find_sites(source);

    // With `LOG_WRAPPERS`, Csmith's wrappers take one more argument: a number to be logged under.
    let numbers = sites
        .iter()
        .enumerate()
        .map(|(number, site)| (site.close..site.close, format!(", {number}")));
    let mut instrumented = b"#define LOG_WRAPPERS\n".to_vec();
    instrumented.extend(Patch::new("", numbers).apply(source));

    let reporter = format!(
        r#"__attribute__((destructor)) static void report_sites(void) {{
  printf("\n{REPORT_PREFIX}");
  for (int at = 0; at < N_WRAP; at++) putchar('0' + __executed_checks[at] + __failed_checks[at]);
}}
"#
    );
    instrumented.extend(reporter.bytes());

    [
        File::new(INSTRUMENTED, instrumented),
        File::new("wrapper.h", format!("#define N_WRAP {}\n", sites.len())),
    ]
}

/// Reads the report at the end of an instrumented program's output, such as `sites:120`.
pub fn parse_report(stdout: &[u8]) -> Vec<Seen> {
    let stdout = String::from_utf8_lossy(stdout);
    let Some((_, digits)) = stdout.rsplit_once(REPORT_PREFIX) else {
        return Vec::new();
    };

    digits
        .chars()
        .map(|digit| match digit {
            '0' => Seen::NeverRan,
            '1' => Seen::Ran,
            _ => Seen::GuardFired,
        })
        .collect()
}

/// One call of a wrapper, with its byte offsets in the source.
struct Site {
    wrapper: Wrapper,
    /// The wrapper's name, with its opening bracket.
    head: Range<usize>,
    /// The comma between the arguments, if there are two.
    comma: Option<usize>,
    /// The closing bracket.
    close: usize,
}

/// Matches a wrapper's name with its opening bracket, or else a bracket or a comma.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let operations = "add|sub|mul|div|mod|lshift|rshift|unary_minus";
    let head =
        format!(r"safe_(?<operation>{operations})_func_(?<type>u?int\d+_t)_[su_]*(?<sign>[su])\(");
    Regex::new(&format!("(?-u){head}|[(),]")).expect("a fixed pattern")
});

fn find_sites(source: &[u8]) -> Vec<Site> {
    let mut sites: Vec<Site> = Vec::new();
    // For each bracket that is open, this has the index of its site, if it belongs to one.
    let mut open_brackets: Vec<Option<usize>> = Vec::new();

    for token in TOKEN.find_iter(source) {
        match token.as_bytes() {
            b"(" => open_brackets.push(None),
            b"," => {
                if let Some(&Some(index)) = open_brackets.last() {
                    sites[index].comma = Some(token.start());
                }
            }
            b")" => {
                if let Some(Some(index)) = open_brackets.pop() {
                    sites[index].close = token.start();
                }
            }
            head => {
                let Some(wrapper) = Wrapper::parse(head) else {
                    continue;
                };
                open_brackets.push(Some(sites.len()));
                sites.push(Site {
                    wrapper,
                    head: token.range(),
                    comma: None,
                    close: token.end(),
                });
            }
        }
    }
    sites
}

/// The parts of a name such as `safe_lshift_func_int8_t_s_u`.
///
/// The plain form of a call is `(int8_t)((int8_t)(a) << (unsigned)(b))`. Its casts do what the
/// wrapper's parameters and result did.
struct Wrapper {
    operation: String,
    ty: String,
    last_operand_is_signed: bool,
}

impl Wrapper {
    fn parse(head: &[u8]) -> Option<Self> {
        let captures = TOKEN.captures(head)?;
        let text = |group: &str| String::from_utf8_lossy(&captures[group]).into_owned();

        Some(Self {
            operation: text("operation"),
            ty: text("type"),
            last_operand_is_signed: &captures["sign"] == b"s",
        })
    }

    /// What takes the place of the wrapper's name and opening bracket.
    fn plain_opening(&self) -> String {
        let ty = &self.ty;
        let prefix = match self.operation.as_str() {
            "unary_minus" => "-",
            // The product of two `uint16_t` would overflow an `int`.
            "mul" if ty == "uint16_t" => "(unsigned)",
            _ => "",
        };
        format!("({ty})({prefix}({ty})(")
    }

    /// What takes the place of the comma.
    fn plain_operator(&self) -> String {
        let ty = self.ty.as_str();
        let shift_amount_type = if self.last_operand_is_signed {
            "int"
        } else {
            "unsigned"
        };

        let (operator, right_type) = match self.operation.as_str() {
            "add" => ("+", ty),
            "sub" => ("-", ty),
            "mul" => ("*", ty),
            "div" => ("/", ty),
            "mod" => ("%", ty),
            "lshift" => ("<<", shift_amount_type),
            _ => (">>", shift_amount_type),
        };
        format!(") {operator} ({right_type})(")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_keeps_its_guard() {
        let source =
            b"#include \"csmith.h\"\nsafe_add_func_int8_t_s_s(safe_div_func_int8_t_s_s(a,b),c)";
        let mut draws = [false, true].into_iter();

        let mixed = as_macros(source, "m.h", || draws.next().unwrap());

        assert_eq!(
            String::from_utf8(relax(&mixed, &[Seen::Ran])).unwrap(),
            "#include \"csmith.h\"\n#include \"m.h\"\n\
             (int8_t)((int8_t)(safe_div_macro_int8_t_s_s(a,b)) + (int8_t)(c))"
        );
    }

    #[test]
    fn only_a_guard_that_fired_stays() {
        let source =
            b"(safe_mul_func_uint16_t_u_u((a,b),(safe_div_func_int8_t_s_s(c,safe_unary_minus_func_int32_t_s(d)))))";
        let seen = parse_report(b"checksum = 1\nsites:120");

        assert_eq!(
            String::from_utf8(relax(source, &seen)).unwrap(),
            "((uint16_t)((unsigned)(uint16_t)((a,b)) * (uint16_t)((safe_div_func_int8_t_s_s(c,(int32_t)(-(int32_t)(d)))))))"
        );
    }
}
