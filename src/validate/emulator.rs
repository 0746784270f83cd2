//! Links code for another CPU, and runs it under `qemu-user`.
//!
//! Such code is often for bare metal, and has no C library. `guest.c` stands in for one, and a
//! cross compiler for that CPU brings the linker and the helpers for division and floating point.

use anyhow::Result;
use target_lexicon::Architecture;

use super::host::make;
use crate::domain::Build;
use crate::process::{End, Finished, Scratch};
use crate::toolchain::macros::{self, Macros};
use crate::toolchain::{Installed, Lab, Levels, family};

const RUNTIME_OBJECT: &str = "guest.o";

/// When the runtime catches a signal, it prints the mark, and exits with the base plus the signal.
const SIGNAL_MARK: &[u8] = b"died of a signal\n";
const SIGNAL_BASE: i32 = 128;

/// qemu 7 lacks these features, or takes their instructions for others.
const NOT_EMULATED: [(&str, &str); 7] = [
    ("__ARM_BIG_ENDIAN", "big-endian code"),
    ("__ARM_FEATURE_MVE", "Helium"),
    ("__riscv_32e", "RV32E"),
    ("__riscv_vector", "RISC-V's vectors"),
    ("__riscv_zcb", "Zcb"),
    ("__riscv_zcmp", "Zcmp"),
    ("__riscv_zcmt", "Zcmt"),
];

/// All that it takes to run the code of one build.
#[derive(Debug, PartialEq)]
pub struct Emulator {
    /// qemu's name, and its options.
    pub qemu: &'static [&'static str],
    /// The build without its level. It compiles the driver, so that the two agree on the ABI.
    pub compiler: Build,
    /// A cross compiler, with the flags that choose its helpers for this ABI.
    pub linker: Build,
    pub(super) has_unsigned_char: bool,
    runtime: Vec<u8>,
}

/// A kind of CPU that code is run for.
struct Cpu {
    qemu: &'static [&'static str],
    is_linked_by: fn(Architecture) -> bool,
    /// The name of a compiler that would do.
    linker_to_install: &'static str,
    linker_flags: &'static [&'static str],
}

impl Emulator {
    pub const RUNTIME_FILE: &str = "guest.c";
    pub const RUNTIME: &str = include_str!("guest.c");
    pub const RUNTIME_FLAGS: [&str; 4] = [
        "-O1",
        "-ffreestanding",
        "-fno-builtin",
        "-fno-stack-protector",
    ];

    /// An old linker would refuse the attributes that a new compiler writes. It must not shorten
    /// RISC-V's code either, since nothing sets the register that such code needs.
    pub const LINK_FLAGS: [&str; 4] = [
        "-nostdlib",
        "-static",
        "-Wl,--no-warn-mismatch,--no-relax",
        "-lgcc",
    ];

    /// The inner error says why the build's code can't be run.
    pub(super) fn find(
        lab: &Lab,
        installed: &[Installed],
        build: &Build,
    ) -> Result<Result<Self, String>> {
        let macros = macros::predefined(lab, build)?;
        let cpu = match Cpu::of(&macros) {
            Ok(cpu) => cpu,
            Err(reason) => return Ok(Err(reason)),
        };
        if which::which(cpu.qemu[0]).is_err() {
            return Ok(Err(format!("it needs {}, from qemu-user", cpu.qemu[0])));
        }

        // A compiler for every target brings no libraries for most of them.
        let can_link = |one: &&Installed| {
            !family::profile(one.compiler.family).has_every_target
                && (cpu.is_linked_by)(one.compiler.architecture())
        };
        let Some(linker) = installed.iter().find(can_link) else {
            return Ok(Err(format!(
                "it needs {} to link it",
                cpu.linker_to_install
            )));
        };
        let linker = linker.build().with(cpu.linker_flags);

        let scratch = Scratch::new()?;
        scratch.write(Self::RUNTIME_FILE, Self::RUNTIME.as_bytes())?;
        let arguments = ["-c", Self::RUNTIME_FILE, "-o", RUNTIME_OBJECT];
        if let Err(error) = make(
            lab,
            &linker.with(&Self::RUNTIME_FLAGS),
            &arguments,
            &scratch,
        )? {
            return Ok(Err(format!("`{linker}` fails: {error}")));
        }

        Ok(Ok(Self {
            qemu: cpu.qemu,
            compiler: build.bare(),
            linker,
            has_unsigned_char: macros.contains_key("__CHAR_UNSIGNED__"),
            runtime: std::fs::read(scratch.path().join(RUNTIME_OBJECT))?,
        }))
    }

    /// The inner error is the linker's.
    pub(super) fn link(
        &self,
        lab: &Lab,
        objects: &[&str],
        binary: &str,
        scratch: &Scratch,
    ) -> Result<Result<(), String>> {
        // Several binaries may be linked in one folder at once.
        let runtime = format!("{binary}.{RUNTIME_OBJECT}");
        scratch.write(&runtime, &self.runtime)?;

        let arguments = [objects, &[&runtime, "-o", binary], &Self::LINK_FLAGS].concat();
        make(lab, &self.linker, &arguments, scratch)
    }

    /// The words that go before a binary's path. The sandbox has no `PATH` to find qemu on.
    pub(super) fn command(&self) -> Result<Vec<String>> {
        let mut words = vec![which::which(self.qemu[0])?.to_string_lossy().into_owned()];
        words.extend(self.qemu[1..].iter().map(|&option| option.to_owned()));
        Ok(words)
    }

    /// How the program ended, from how qemu did.
    pub(super) fn end_of_guest(finished: &Finished) -> End {
        match finished.end {
            End::Exited(status) if finished.stderr.ends_with(SIGNAL_MARK) => {
                End::Signalled(status - SIGNAL_BASE)
            }
            other => other,
        }
    }
}

impl Cpu {
    fn of(macros: &Macros) -> Result<Self, String> {
        let has = |name: &str| macros.contains_key(name);
        if let Some((_, feature)) = NOT_EMULATED.iter().find(|(name, _)| has(name)) {
            return Err(format!("{feature} is not emulated"));
        }

        if has("__ELF__") && has("__ARM_EABI__") && has("__arm__") {
            Ok(Self::arm(macros))
        } else if has("__ELF__") && has("__aarch64__") {
            Ok(Self {
                qemu: &["qemu-aarch64", "-cpu", "max"],
                is_linked_by: |architecture| matches!(architecture, Architecture::Aarch64(_)),
                linker_to_install: "aarch64-linux-gnu-gcc",
                linker_flags: &[],
            })
        } else if has("__riscv") {
            Ok(Self::riscv(macros))
        } else {
            Err("only ELF for ARM, AArch64 and RISC-V is emulated".to_owned())
        }
    }

    /// qemu-user can't be a Cortex-M, but its largest CPU runs the Thumb code of one.
    fn arm(macros: &Macros) -> Self {
        let is_microcontroller = !macros.contains_key("__ARM_ARCH_ISA_ARM");
        let passes_floats_in_fpu = macros.contains_key("__ARM_PCS_VFP");

        Self {
            qemu: &["qemu-arm", "-cpu", "max"],
            is_linked_by: |architecture| matches!(architecture, Architecture::Arm(_)),
            linker_to_install: "arm-none-eabi-gcc",
            linker_flags: match (is_microcontroller, passes_floats_in_fpu) {
                (true, true) => &["-mthumb", "-march=armv7e-m+fp.dp", "-mfloat-abi=hard"],
                (true, false) => &["-mthumb", "-march=armv7-m", "-mfloat-abi=soft"],
                (false, true) => &["-mthumb", "-march=armv7-a+fp", "-mfloat-abi=hard"],
                (false, false) => &["-mthumb", "-march=armv7-a", "-mfloat-abi=soft"],
            },
        }
    }

    fn riscv(macros: &Macros) -> Self {
        let is_32_bits = macros.get("__riscv_xlen").is_some_and(|bits| bits == "32");
        let passes_floats = macros.contains_key("__riscv_float_abi_single");
        let passes_doubles = macros.contains_key("__riscv_float_abi_double");

        Self {
            qemu: if is_32_bits {
                &["qemu-riscv32"]
            } else {
                &["qemu-riscv64"]
            },
            is_linked_by: |architecture| {
                matches!(
                    architecture,
                    Architecture::Riscv32(_) | Architecture::Riscv64(_)
                )
            },
            linker_to_install: "riscv64-unknown-elf-gcc",
            linker_flags: match is_32_bits {
                true if passes_doubles => &["-march=rv32imafdc", "-mabi=ilp32d"],
                true if passes_floats => &["-march=rv32imafc", "-mabi=ilp32f"],
                true => &["-march=rv32im", "-mabi=ilp32"],
                false if passes_doubles => &["-march=rv64imafdc", "-mabi=lp64d"],
                false if passes_floats => &["-march=rv64imafc", "-mabi=lp64f"],
                false => &["-march=rv64imac", "-mabi=lp64"],
            },
        }
    }
}
