//! Reads from a build's predefined macros whether two builds aim at the same machine, and whether
//! this machine can run a build's code.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::{Lab, Levels, family};
use crate::domain::{Build, IntWidth, Note};

/// The value of each macro, by its name.
pub type Macros = BTreeMap<String, String>;

/// A setting whose default a compiler's vendor chooses.
struct Switch {
    name: &'static str,
    /// It is on if any of these is defined, and not as 0.
    macros: &'static [&'static str],
    /// Whether a warning about an earlier switch will do for this one too.
    is_covered_by_earlier: bool,
}

const SWITCHES: [Switch; 5] = [
    Switch::new("PIE", &["__PIE__"]),
    // PIE is a sort of PIC, and one warning will do for both.
    Switch {
        is_covered_by_earlier: true,
        ..Switch::new("PIC", &["__PIC__"])
    },
    Switch::new("CET", &["__CET__"]),
    Switch::new(
        "the stack protector",
        &["__SSP__", "__SSP_STRONG__", "__SSP_ALL__"],
    ),
    Switch::new("source fortification", &["_FORTIFY_SOURCE"]),
];

/// The macros that say how values are laid out and passed.
const ABI: &str = "__ARM_PCS_VFP __ARM_SIZEOF_MINIMAL_ENUM __riscv_float_abi_soft __riscv_float_abi_single \
     __riscv_float_abi_double __riscv_cmodel_medany __CHAR_UNSIGNED__ __SIZEOF_INT__ \
     __SIZEOF_LONG__ __SIZEOF_POINTER__ __SIZEOF_DOUBLE__ __SIZEOF_LONG_DOUBLE__ \
     __BYTE_ORDER__";

/// The aspects of a target, each with its macros. A macro is listed only if gcc and clang define it
/// alike, in every release that has the feature.
const TARGET_ASPECTS: [(&str, &str); 3] = [
    (
        "FPU",
        "__ARM_FP __ARM_NEON __ARM_FEATURE_MVE __riscv_flen __SSE_MATH__ __mips_soft_float \
         _SOFT_FLOAT",
    ),
    ("ABI", ABI),
    (
        "architecture",
        "__x86_64__ __i386__ __SSE2__ __SSE3__ __SSSE3__ __SSE4_1__ __SSE4_2__ __AVX__ __AVX2__ \
         __AVX512F__ __BMI__ __BMI2__ __POPCNT__ __FMA__ __aarch64__ __ARM_ARCH __thumb__ \
         __thumb2__ __ARM_FEATURE_DSP __ARM_FEATURE_IDIV __ARM_FEATURE_SVE \
         __ARM_FEATURE_BTI_DEFAULT __ARM_FEATURE_PAC_DEFAULT __riscv_xlen __riscv_compressed \
         __riscv_mul __riscv_atomic __riscv_vector __riscv_zba __riscv_zbb __riscv_zbs \
         __riscv_zcb __riscv_zcmp __AVR_ARCH__ __mips __ARM_FEATURE_UNALIGNED __ARM_ARCH_PROFILE \
         __mips_isa_rev __HEXAGON_ARCH__ __ARCH__ _ARCH_PWR8 _ARCH_PWR9",
    ),
];

/// Macros that start with these look like those of extensions, but ask nothing of the CPU.
const NOT_EXTENSIONS: [&str; 4] = ["LONG_DOUBLE", "ILP32", "SSP", "CET"];

/// A warning for each difference between two builds that changes the code, but is no optimisation.
pub fn unfairness(lab: &Lab, builds: [&Build; 2]) -> Result<Vec<Note>> {
    let [suspect, reference] = builds;
    let suspect = Side::of(lab, suspect)?;
    let reference = Side::of(lab, reference)?;
    if suspect.macros.is_empty() || reference.macros.is_empty() {
        return Ok(Vec::new());
    }

    let mut warnings = switch_warnings(&suspect, &reference);
    warnings.extend(target_warnings(&suspect, &reference));
    Ok(warnings.into_iter().map(Note::Unfair).collect())
}

/// Whether code of one build can call that of the other.
pub fn have_same_abi(lab: &Lab, [first, second]: [&Build; 2]) -> Result<bool> {
    let first = Side::of(lab, first)?;
    let second = Side::of(lab, second)?;

    let mut names = ABI.split(' ').chain(["__arm__", "__aarch64__", "__riscv"]);
    Ok(names.all(|name| first.meaning(name) == second.meaning(name)))
}

pub fn int_width(lab: &Lab, build: &Build) -> Result<IntWidth> {
    let macros = predefined(lab, build)?;

    Ok(match macros.get("__SIZEOF_INT__").map(String::as_str) {
        Some("2") => IntWidth::Bits16,
        _ => IntWidth::Bits32,
    })
}

/// The extensions that a build for this machine may use, and that its CPU does not have.
pub fn missing_extensions(lab: &Lab, build: &Build) -> Result<Vec<String>> {
    let chooses_cpu = |word: &String| word.starts_with("-m") && word != "-mllvm";
    if !build.words().iter().any(chooses_cpu) {
        return Ok(Vec::new());
    }

    let mut other_words = build.words().to_vec();
    other_words.retain(|word| !chooses_cpu(word));
    let native_build = build.derive(other_words).with(&["-march=native"]);
    let native = predefined(lab, &native_build)?;
    if native.is_empty() {
        return Ok(Vec::new());
    }

    let mut missing = Vec::new();
    for (name, value) in predefined(lab, build)?.iter() {
        if value == "1"
            && !native.contains_key(name)
            && let Some(extension) = extension(name)
        {
            missing.push(extension.to_owned());
        }
    }
    Ok(missing)
}

/// The macros that a build defines. There are none for a compiler that is not like gcc or clang.
pub fn predefined(lab: &Lab, build: &Build) -> Result<Arc<Macros>> {
    let probe = lab.probe(build)?;
    if !family::profile(probe.compiler.family).is_like_cc {
        return Ok(Arc::default());
    }

    // The question has a level, because some vendors fortify only when optimising.
    let question = build
        .bare()
        .with(&["-O2", "-dM", "-E", "-x", "c", "/dev/null"]);
    probe.macros.get_or(question.clone(), || {
        let printed = lab.ask(&question, &[])?;
        Ok(Arc::new(parse_definitions(&printed)))
    })
}

fn parse_definitions(printed: &str) -> Macros {
    printed
        .lines()
        .filter_map(|line| line.strip_prefix("#define ")?.split_once(' '))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

impl Switch {
    const fn new(name: &'static str, macros: &'static [&'static str]) -> Self {
        Self {
            name,
            macros,
            is_covered_by_earlier: false,
        }
    }
}

/// One of the two builds that are compared, with its macros.
struct Side<'a> {
    build: &'a Build,
    macros: Arc<Macros>,
}

impl<'a> Side<'a> {
    fn of(lab: &Lab, build: &'a Build) -> Result<Self> {
        let macros = predefined(lab, build)?;
        Ok(Self { build, macros })
    }

    fn has_on(&self, switch: &Switch) -> bool {
        let is_set = |name: &&str| self.macros.get(*name).is_some_and(|value| value != "0");
        switch.macros.iter().any(is_set)
    }

    /// A macro's value and where it has that, such as "4 in `gcc -m32`".
    fn describe(&self, name: &str) -> String {
        let value = self.macros.get(name).map_or("undefined", String::as_str);
        format!("{value} in `{}`", self.build)
    }

    /// A macro's value, in a form that is the same whichever compiler spells it.
    fn meaning(&self, name: &str) -> Option<String> {
        let value = self.macros.get(name)?;

        // The value of these is the version of the extension, or the compiler's own way to say yes.
        if name.starts_with("__riscv_z") || name == "_SOFT_FLOAT" {
            return Some(String::new());
        }
        // gcc writes ARM's profile as 77, and clang as 'M'.
        if let [b'\'', letter, b'\''] = value.as_bytes() {
            return Some(letter.to_string());
        }
        if let Some(digits) = value.strip_prefix("0x")
            && let Ok(number) = u64::from_str_radix(digits, 16)
        {
            return Some(number.to_string());
        }
        Some(value.clone())
    }
}

fn switch_warnings(suspect: &Side, reference: &Side) -> Vec<String> {
    let mut warnings = Vec::new();
    for switch in &SWITCHES {
        let is_covered = switch.is_covered_by_earlier && !warnings.is_empty();
        if is_covered || suspect.has_on(switch) == reference.has_on(switch) {
            continue;
        }

        let (on, off) = if suspect.has_on(switch) {
            (suspect.build, reference.build)
        } else {
            (reference.build, suspect.build)
        };
        let name = switch.name;
        warnings.push(format!("{name} is on in `{on}` and off in `{off}`"));
    }
    warnings
}

/// A warning for each aspect of the target that differs, with the first macro that shows it.
fn target_warnings(suspect: &Side, reference: &Side) -> Vec<String> {
    let differs = |name: &&str| suspect.meaning(name) != reference.meaning(name);

    let mut warnings = Vec::new();
    for (aspect, names) in TARGET_ASPECTS {
        if let Some(name) = names.split(' ').find(differs) {
            warnings.push(format!(
                "the {aspect} differs, as {name} is {} and {}",
                suspect.describe(name),
                reference.describe(name)
            ));
        }
    }
    warnings
}

/// The extension of x86 or ARM that a macro stands for, such as `XOP` for `__XOP__`.
fn extension(name: &str) -> Option<&str> {
    if let Some(feature) = name.strip_prefix("__ARM_FEATURE_") {
        // Branch protection uses instructions that older cores ignore.
        let is_branch_protection = feature.ends_with("_DEFAULT");
        return (!is_branch_protection).then_some(feature);
    }

    let feature = name.strip_prefix("__")?.strip_suffix("__")?;
    let is_setting = NOT_EXTENSIONS
        .iter()
        .any(|start| feature.starts_with(start));
    let is_upper_case = !feature.contains(char::is_lowercase);
    (is_upper_case && !is_setting).then_some(feature)
}
