//! What a build makes, and bloathound measures.

use std::sync::Arc;

/// Artifacts are held in memory and stored, so a larger one is refused.
pub const LARGEST_ARTIFACT: usize = 64 << 20;

/// The `size` module has a reader for each format. A compile that fails leaves an empty artifact.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Artifact {
    pub format: Format,
    pub bytes: Arc<[u8]>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::VariantArray)]
pub enum Format {
    /// An object, or a linked image.
    #[default]
    Elf,
    MachO,
    Wasm,
    /// What Go's compiler prints under `-S`. Its own objects have a private format.
    GoListing,
}

impl Artifact {
    pub fn new(format: Format, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self {
            format,
            bytes: bytes.into(),
        }
    }
}
