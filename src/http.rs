//! What every HTTP client of this process starts from.

use std::time::Duration;

use anyhow::Result;
use reqwest::{Client, ClientBuilder};
use tokio::runtime::Runtime;

use crate::process::{CANCEL_CHECK_INTERVAL, Control};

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

/// Runs `work` to its end. Fails as soon as `control` is cancelled.
pub fn wait_for<T>(
    runtime: &Runtime,
    control: &Control,
    work: impl Future<Output = T>,
) -> Result<T> {
    runtime.block_on(async {
        let mut work = std::pin::pin!(work);
        loop {
            control.check()?;
            if let Ok(result) = tokio::time::timeout(CANCEL_CHECK_INTERVAL, &mut work).await {
                return Ok(result);
            }
        }
    })
}

/// Why a request has failed. Any address is left out, since that can hold a password.
pub fn reason(error: &anyhow::Error) -> String {
    let request = error
        .chain()
        .find_map(|cause| cause.downcast_ref::<reqwest::Error>());
    if let Some(status) = request.and_then(reqwest::Error::status) {
        return status.to_string();
    }

    let text = error.root_cause().to_string();
    let words = text.split_whitespace().filter(|word| !word.contains("://"));
    words.collect::<Vec<_>>().join(" ")
}

/// A client for files of some size, which gives up on a connection that has gone silent.
pub fn download_client_builder() -> ClientBuilder {
    client_builder()
        .user_agent(concat!("bloathound/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(15))
        .read_timeout(Duration::from_secs(30))
}
