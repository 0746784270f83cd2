//! What a build's predefined macros say: whether two builds aim at the same machine, and whether this one can run its code.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::{Lab, Levels, family};
use crate::domain::{Build, Note};

pub(super) type Macros = BTreeMap<String, String>;

/// Settings that vendors choose, and the macros that show each to be on.
const SWITCHES: [(&str, &str); 5] = [
    ("PIE", "__PIE__"),
    ("PIC", "__PIC__"),
    ("CET", "__CET__"),
    ("the stack protector", "__SSP__ __SSP_STRONG__ __SSP_ALL__"),
    ("source fortification", "_FORTIFY_SOURCE"),
];

/// What a target consists of. Only macros are listed that gcc and clang define alike, in every release that has the feature.
const TARGET: [(&str, &str); 3] = [
    (
        "FPU",
        "__ARM_FP __ARM_NEON __ARM_FEATURE_MVE __riscv_flen __SSE_MATH__ __mips_soft_float _SOFT_FLOAT",
    ),
    (
        "ABI",
        "__ARM_PCS_VFP __ARM_SIZEOF_MINIMAL_ENUM __riscv_float_abi_soft __riscv_float_abi_single __riscv_float_abi_double \
         __riscv_cmodel_medany __CHAR_UNSIGNED__ __SIZEOF_INT__ __SIZEOF_LONG__ __SIZEOF_POINTER__ __SIZEOF_DOUBLE__ \
         __SIZEOF_LONG_DOUBLE__ __BYTE_ORDER__",
    ),
    (
        "architecture",
        "__x86_64__ __i386__ __SSE2__ __SSE3__ __SSSE3__ __SSE4_1__ __SSE4_2__ __AVX__ __AVX2__ __AVX512F__ __BMI__ \
         __BMI2__ __POPCNT__ __FMA__ __aarch64__ __ARM_ARCH __thumb__ __thumb2__ __ARM_FEATURE_DSP __ARM_FEATURE_IDIV \
         __ARM_FEATURE_SVE __ARM_FEATURE_BTI_DEFAULT __ARM_FEATURE_PAC_DEFAULT __riscv_xlen __riscv_compressed __riscv_mul \
         __riscv_atomic __riscv_vector __riscv_zba __riscv_zbb __riscv_zbs __riscv_zcb __riscv_zcmp __AVR_ARCH__ __mips \
         __ARM_FEATURE_UNALIGNED __ARM_ARCH_PROFILE __mips_isa_rev __HEXAGON_ARCH__ __ARCH__ _ARCH_PWR8 _ARCH_PWR9",
    ),
];

/// Empty for a compiler that is not like gcc or clang.
fn macros(lab: &Lab, build: &Build) -> Result<Arc<Macros>> {
    let probe = lab.probe(build)?;
    if !family::profile(probe.compiler.family).is_like_cc {
        return Ok(Arc::default());
    }

    // Some vendors fortify only when optimising.
    let asked = build
        .bare()
        .with(&["-O2", "-dM", "-E", "-x", "c", "/dev/null"]);
    probe.macros.get_or(asked.clone(), || {
        let printed = lab.ask(&asked, &[])?;
        let definitions = printed
            .lines()
            .filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        Ok(Arc::new(
            definitions
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
        ))
    })
}

/// A warning for each way in which two builds differ that changes the code, and is no optimisation.
pub fn unfairness(lab: &Lab, builds: [&Build; 2]) -> Result<Vec<Note>> {
    let ours = macros(lab, builds[0])?;
    let theirs = macros(lab, builds[1])?;
    if ours.is_empty() || theirs.is_empty() {
        return Ok(Vec::new());
    }

    let mut warnings = Vec::new();
    for (setting, signs) in SWITCHES {
        let is_on = |macros: &Macros| {
            signs
                .split(' ')
                .any(|sign| macros.get(sign).is_some_and(|value| value != "0"))
        };
        // PIE is a sort of PIC, and one warning will do for both.
        if is_on(&ours) != is_on(&theirs) && (setting != "PIC" || warnings.is_empty()) {
            let [on, off] = if is_on(&ours) {
                builds
            } else {
                [builds[1], builds[0]]
            };
            warnings.push(format!("{setting} is on in `{on}` and off in `{off}`"));
        }
    }

    for (aspect, signs) in TARGET {
        let Some(sign) = signs
            .split(' ')
            .find(|sign| meaning(&ours, sign) != meaning(&theirs, sign))
        else {
            continue;
        };
        let [first, second] =
            [&ours, &theirs].map(|macros| macros.get(sign).map_or("undefined", String::as_str));
        let [suspect, reference] = builds;
        warnings.push(format!(
            "the {aspect} differs, as {sign} is {first} in `{suspect}` and {second} in `{reference}`"
        ));
    }
    Ok(warnings.into_iter().map(Note::Unfair).collect())
}

/// The extensions that a build for this machine may use, and that its CPU does not have.
pub fn missing_extensions(lab: &Lab, build: &Build) -> Result<Vec<String>> {
    let chooses_cpu = |word: &&String| word.starts_with("-m") && *word != "-mllvm";
    if !build.words().iter().any(|word| chooses_cpu(&word)) {
        return Ok(Vec::new());
    }

    let plain = build.derive(
        build
            .words()
            .iter()
            .filter(|word| !chooses_cpu(word))
            .cloned()
            .collect(),
    );
    let native = macros(lab, &plain.with(&["-march=native"]))?;
    if native.is_empty() {
        return Ok(Vec::new());
    }

    let missing = macros(lab, build)?;
    let missing = missing
        .iter()
        .filter(|(name, value)| *value == "1" && !native.contains_key(*name));
    Ok(missing
        .filter_map(|(name, _)| extension(name))
        .map(String::from)
        .collect())
}

/// A macro's value, in a form that is the same whichever compiler spells it.
fn meaning(macros: &Macros, name: &str) -> Option<String> {
    let value = macros.get(name)?;
    // For these the value is the version of the extension, or the compiler's own way to say yes.
    if name.starts_with("__riscv_z") || name == "_SOFT_FLOAT" {
        return Some(String::new());
    }
    let number = match value.as_bytes() {
        // gcc writes ARM's profile as 77, and clang as 'M'.
        [b'\'', letter, b'\''] => Some(u64::from(*letter)),
        _ => value
            .strip_prefix("0x")
            .and_then(|hex| u64::from_str_radix(hex, 16).ok()),
    };
    Some(number.map_or_else(|| value.clone(), |number| number.to_string()))
}

/// `XOP` for `__XOP__`, if the macro is that of an extension of x86 or ARM.
fn extension(name: &str) -> Option<&str> {
    if let Some(feature) = name.strip_prefix("__ARM_FEATURE_") {
        // Branch protection uses instructions that older cores ignore.
        return (!feature.ends_with("_DEFAULT")).then_some(feature);
    }
    let feature = name.strip_prefix("__")?.strip_suffix("__")?;
    let is_setting = ["LONG_DOUBLE", "ILP32", "SSP", "CET"]
        .iter()
        .any(|start| feature.starts_with(start));
    (!is_setting && !feature.contains(char::is_lowercase)).then_some(feature)
}
