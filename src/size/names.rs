//! Makes mangled symbols readable.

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
