//! Tells what sort of instruction a line of LLVM's IR, or of its machine code, is.

use crate::toolchain::family::capture;
use crate::toolchain::family::work::replace;

/// These become no code, and come and go between releases.
const FREE_CALLS: [&str; 5] = [
    "llvm.lifetime",
    "llvm.dbg",
    "llvm.assume",
    "llvm.experimental.noalias",
    "llvm.invariant",
];

const FREE_MACHINE_OPCODES: [&str; 7] = [
    "CFI_INSTRUCTION",
    "DBG_",
    "EH_LABEL",
    "IMPLICIT_DEF",
    "KILL",
    "LIFETIME_",
    "BUNDLE",
];

/// Such as `mul`, `vector add`, or `call llvm.memcpy`.
pub fn of_ir(line: &str) -> Option<String> {
    if line.starts_with('@') {
        let is_defined = !line.contains("= external ");
        let sort = capture!(r" (global|constant) ", line).filter(|_| is_defined);
        return sort.map(String::from);
    }

    let opcode = opcode(line)?;
    if let Some(callee) = callee(line) {
        let is_free = FREE_CALLS.iter().any(|start| callee.starts_with(start));
        return (!is_free).then(|| format!("call {callee}"));
    }

    let is_on_vectors = capture!(r"(<)(?:vscale x )?\d+ x ", line).is_some();
    match opcode {
        // Before release 15, most of these only change the type of a pointer.
        "bitcast" => None,
        "br" if line.contains("br i1") => Some("conditional br".to_owned()),
        _ if is_on_vectors => Some(format!("vector {opcode}")),
        _ => Some(opcode.to_owned()),
    }
}

/// The first word of an instruction, after any name for its result.
pub fn opcode(line: &str) -> Option<&str> {
    let instruction = line.strip_prefix("  ")?;
    let after_result = match instruction.split_once(" = ") {
        Some((result, rest)) if result.starts_with('%') => rest,
        _ => instruction,
    };

    let is_marker = |word: &&str| matches!(*word, "tail" | "musttail" | "notail");
    let word = after_result.split(' ').find(|word| !is_marker(word))?;
    word.starts_with(|letter: char| letter.is_ascii_lowercase())
        .then_some(word)
}

/// The function that a line calls by name. An intrinsic's name is without its types.
pub fn callee(line: &str) -> Option<&str> {
    if !matches!(opcode(line)?, "call" | "invoke") {
        return None;
    }
    let name = capture!(r#"@"?([^ ("]+)"?\("#, line)?;
    let without_types = capture!(r"^(llvm\..*?)(?:\.(?:[ifp]|v|nxv)\d\w*)*$", name);
    Some(without_types.unwrap_or(name))
}

/// Such as `MOV32rr`.
pub fn of_machine_code(line: &str) -> Option<String> {
    let instruction = line.strip_prefix("  ")?;
    let after_results = instruction
        .split_once(" = ")
        .map_or(instruction, |(_, rest)| rest);

    // Flags such as `nsw` and `frame-setup` come first, and have no capital.
    let mut words = after_results.split([' ', ',']);
    let opcode = words.find(|word| word.contains(|letter: char| letter.is_ascii_uppercase()))?;
    if FREE_MACHINE_OPCODES
        .iter()
        .any(|start| opcode.starts_with(start))
    {
        return None;
    }

    // Since release 17, x86 picks the width of a constant only when it writes the object.
    Some(replace!(r"(\d[rm]*i)\d+$", opcode, "$1").into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_is_known_by_its_sort_alone() {
        let ir = [
            ("  %4 = add nsw i32 %3, 1", Some("add")),
            ("  %v = add <4 x i32> %a, %b", Some("vector add")),
            ("  br i1 %c, label %a, label %b", Some("conditional br")),
            (
                "  tail call void @llvm.memcpy.p0.p0.i64(ptr %a)",
                Some("call llvm.memcpy"),
            ),
            ("  call void @llvm.lifetime.end.p0(ptr %a)", None),
            ("    i32 1, label %one", None),
            ("@t = internal global i32 0", Some("global")),
            ("for.body:", None),
        ];
        for (line, expected) in ir {
            assert_eq!(of_ir(line).as_deref(), expected, "{line}");
        }

        let machine = [
            ("  %1:gr32 = nsw ADD32ri8 %0:gr32, 1", Some("ADD32ri")),
            ("  frame-setup tPUSH 14, $noreg", Some("tPUSH")),
            ("  frame-setup CFI_INSTRUCTION def_cfa_offset 16", None),
        ];
        for (line, expected) in machine {
            assert_eq!(of_machine_code(line).as_deref(), expected, "{line}");
        }
    }
}
