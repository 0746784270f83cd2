//! The flags that aim a cross gcc at a named target.

use target_lexicon::Architecture;

use crate::domain::{Compiler, Target};

/// A gcc serves only the architecture that it was built for.
pub fn flags(compiler: &Compiler, target: Target) -> Option<&'static [&'static str]> {
    // gcc for ARM makes an enum as small as it can be, and clang does not.
    Some(match (target, compiler.architecture()) {
        (Target::CortexM0, Architecture::Arm(_)) => &[
            "-mcpu=cortex-m0",
            "-mthumb",
            "-mfloat-abi=soft",
            "-fno-short-enums",
        ],
        (Target::CortexM4, Architecture::Arm(_)) => &[
            "-mcpu=cortex-m4",
            "-mthumb",
            "-mfloat-abi=soft",
            "-fno-short-enums",
        ],
        (Target::Rv32imc, Architecture::Riscv32(_) | Architecture::Riscv64(_)) => {
            &["-march=rv32imc", "-mabi=ilp32", "-mcmodel=medlow"]
        }
        (Target::Aarch64, Architecture::Aarch64(_)) => &["-march=armv8-a", "-fno-pie"],
        _ => return None,
    })
}
