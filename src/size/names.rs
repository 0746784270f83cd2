//! Makes mangled symbols readable.

use cpp_demangle::DemangleOptions;

use crate::domain::function_of;

/// A readable name for a symbol of C++ or Rust. Other symbols stay as they are.
pub fn demangle(symbol: &str) -> String {
    try_demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}

fn try_demangle(symbol: &str) -> Option<String> {
    let is_mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
    if !is_mangled {
        return None;
    }

    // Rust goes first, since its older symbols are also valid C++. The `#` leaves out their hash.
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return Some(format!("{name:#}"));
    }
    cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()
}

/// The name that a symbol shares with its clones and with the other instances of its template or
/// generic. It has no hash, no parameters and no arguments in angle brackets.
pub fn short_name(symbol: &str) -> String {
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        let name = format!("{name:#}");
        return without_arguments(name.split(".llvm.").next().unwrap_or_default());
    }

    let plain = Some(function_of(symbol))
        .filter(|name| !name.is_empty())
        .unwrap_or(symbol);
    let options = DemangleOptions::new().no_params().no_return_type();
    let readable = plain.starts_with("_Z").then(|| {
        cpp_demangle::Symbol::new(plain)
            .ok()?
            .demangle_with_options(&options)
            .ok()
    });

    readable
        .flatten()
        .map_or_else(|| plain.to_owned(), |name| without_arguments(&name))
}

/// Empties each pair of angle brackets that follows a name. The first pair of `<Vec<T> as Drop>::drop`
/// follows none, and stays.
fn without_arguments(name: &str) -> String {
    if !name.contains('<') {
        return name.to_owned();
    }

    let mut short = String::new();
    let mut depth = 0_usize;
    let mut before = ' ';

    for letter in name.chars() {
        let is_in_operator = short
            .trim_end_matches(['<', '>', '=', '-'])
            .ends_with("operator");
        let follows_a_name =
            before.is_alphanumeric() || matches!(before, '_' | ':') || short.ends_with("< ");

        match letter {
            '<' if depth > 0 => depth += 1,
            '>' if depth > 0 && before != '-' => depth -= 1,
            _ if depth > 0 => {}
            '<' if follows_a_name && !is_in_operator => {
                short.truncate(short.trim_end_matches([':', ' ']).len());
                short += "<>";
                depth = 1;
            }
            _ => short.push(letter),
        }
        before = letter;
    }
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instances_and_clones_share_a_short_name() {
        let cases = [
            ("parse.isra.0", "parse"),
            ("counter.3", "counter"),
            (".L.str.1", ".L.str.1"),
            ("_Z3maxIiET_S0_S0_", "max<>"),
            ("_Z3maxIdET_S0_S0_.cold", "max<>"),
            (
                "_ZNSt6vectorIiSaIiEE9push_backERKi",
                "std::vector<>::push_back",
            ),
            ("_ZN3BoxIiEltERKS0_", "Box<>::operator<"),
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
            (
                "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.42",
                "core::ptr::drop_in_place<>",
            ),
        ];
        for (symbol, short) in cases {
            assert_eq!(short_name(symbol), short);
        }
    }

    #[test]
    fn a_trait_keeps_the_type_that_it_is_for() {
        assert_eq!(
            without_arguments("<alloc::vec::Vec<fn() -> u8> as core::ops::Drop>::drop::<u8>"),
            "<alloc::vec::Vec<> as core::ops::Drop>::drop<>"
        );
    }
}
