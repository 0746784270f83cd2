//! The machines that can be asked for by name.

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
