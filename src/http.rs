//! What every HTTP client of this process starts from.

use reqwest::{Client, ClientBuilder};

/// It goes by the proxy that the environment names, and by the system's certificates.
pub fn client_builder() -> ClientBuilder {
    // This fails only if the provider is installed already.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but the other provider adds minutes to the build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();

    Client::builder()
}
