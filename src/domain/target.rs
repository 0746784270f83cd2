//! The machines that can be asked for by name, and what programs must know of any machine.

/// Each family knows the flags that aim its compilers at one, and that make them fair rivals there.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Target {
    CortexM0,
    CortexM4,
    Rv32imc,
    Aarch64,
    Wasm32,
}

/// How wide C's `int` is on a machine. It has 16 bits on an AVR or an MSP430.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum IntWidth {
    Bits16,
    #[default]
    Bits32,
}
