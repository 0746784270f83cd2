//! Tells what sort of instruction a line of gcc's GIMPLE, or of its RTL, is.

use crate::toolchain::family::capture;
use crate::toolchain::family::work::replace;

/// Such as `+`, `load`, `vector store` or `call memcpy`.
pub fn of_gimple(line: &str) -> Option<String> {
    let statement = line.strip_prefix("  ")?;
    let is_free = statement.starts_with([' ', '<', '/']) || statement.contains("{CLOBBER");
    if is_free || statement.starts_with("# DEBUG") {
        return None;
    }

    if statement.contains("= PHI <") {
        return Some("PHI".to_owned());
    }
    if let Some(keyword) = capture!(r"^(if|switch|return|goto|else|resx|__asm__)\b", statement) {
        return (!matches!(keyword, "goto" | "else")).then(|| keyword.to_owned());
    }
    if let Some(callee) = callee(statement) {
        return Some(format!("call {callee}"));
    }

    let (target, value) = statement.split_once(" =")?;
    let value = value.trim_start_matches("{v}").trim().trim_end_matches(';');
    let sort = if is_register(target) {
        sort_of_value(value)
    } else {
        "store"
    };

    let is_on_vectors = statement.contains("vect_") || statement.contains("vector(");
    Some(format!(
        "{}{sort}",
        if is_on_vectors { "vector " } else { "" }
    ))
}

/// A clone such as `f.constprop.0` counts as its original.
pub fn callee(statement: &str) -> Option<&str> {
    capture!(r"^(?:\S.*? = )?(\.?[A-Za-z_]\w*)[\w.]* \(.*\);", statement)
}

fn sort_of_value(value: &str) -> &str {
    let operator = capture!(r"^\S+ ([-+*/%&|^<>=!?rhw]{1,3}(?:\[\w+\])?) ", value);
    let named = capture!(r"^([A-Z_]+_(?:EXPR|REF)) ?<", value);

    match operator.or(named) {
        Some(operator) => operator,
        None if value.starts_with('(') && is_register(value.rsplit(' ').next().unwrap_or("")) => {
            "conversion"
        }
        None if value.starts_with(['-', '~']) && is_register(&value[1..]) => &value[..1],
        None if value.starts_with('&') => "address",
        None if value.starts_with('{') => "constructor",
        None if is_register(value)
            || value.starts_with(|letter: char| !letter.is_alphabetic() && letter != '*') =>
        {
            "copy"
        }
        None => "load",
    }
}

/// Whether it is a name of SSA form, such as `_3` or `n_8(D)`.
fn is_register(name: &str) -> bool {
    capture!(r"^([\w.$]*_\d+)(?:\(D\))?$", name).is_some()
}

/// An instruction's pattern, with only the mode of each register and no numbers: `SI=SI+N`.
pub fn of_rtl(line: &str) -> Option<String> {
    const FREE: [&str; 6] = ["NOTE_INSN", "barrier", "use ", "clobber ", "debug ", "loc "];

    let pattern = line.strip_prefix("  ")?;
    if pattern.ends_with(':') || FREE.iter().any(|start| pattern.starts_with(start)) {
        return None;
    }

    let without_clobbers = replace!(r"(?:clobber|use) [^;]*;|[{};]", pattern, "");
    let modes = replace!(r"\w+:(CC)\w*|\w+:([A-Z]\w*)", &without_clobbers, "$1$2");
    Some(replace!(r"-?\b(?:0x[\da-f]+|L?\d+)\b|`[^']*'", &modes, "N").into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_is_known_by_its_sort_alone() {
        let cases = [
            ("  # s_2 = PHI <0(2), s_11(3)>", Some("PHI")),
            ("  _9 = n_8(D) * n_8(D);", Some("*")),
            ("  _1 = t[i_3];", Some("load")),
            ("  _1 = *p_2(D);", Some("load")),
            ("  *p_2(D) = _1;", Some("store")),
            ("  _4 = (long unsigned int) i_3;", Some("conversion")),
            ("  _4 = MIN_EXPR <a_1, b_2>;", Some("MIN_EXPR")),
            ("  _4 = ~a_1;", Some("~")),
            ("  _4 = -1;", Some("copy")),
            ("  _5 = g.constprop (s_2);", Some("call g")),
            ("  g (s_2); [tail call]", Some("call g")),
            ("  if (i_3 != 4)", Some("if")),
            ("    goto <bb 3>;", None),
            ("  k ={v} {CLOBBER(eol)};", None),
        ];

        for (line, expected) in cases {
            assert_eq!(of_gimple(line).as_deref(), expected, "{line}");
        }
    }

    #[test]
    fn an_instruction_is_the_same_before_and_after_it_gets_its_registers() {
        let before = of_rtl("  {r83:DI=r83:DI+0x4;clobber flags:CC;}");

        assert_eq!(before.as_deref(), Some("DI=DI+N"));
        assert_eq!(of_rtl("  ax:DI=ax:DI+0x8"), before);
        assert_eq!(of_rtl("  L14:"), None);
    }
}
