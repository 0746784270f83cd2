//! The async runtime and the HTTP client that all requests to models share. Each is made on first use.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::Client;
use tokio::runtime::Handle;

use super::Model;

/// Returns a handle on which any thread can block until its own request is done.
///
/// A thread of its own keeps the runtime turning between requests too. Without that, the connection of a cancelled
/// request would stay open, and the server would go on writing a reply that nobody reads.
pub(super) fn runtime() -> std::io::Result<Handle> {
    static RUNTIME: Mutex<Option<Handle>> = Mutex::new(None);

    let mut shared = RUNTIME.lock();
    if let Some(handle) = &*shared {
        return Ok(handle.clone());
    }

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let handle = runtime.handle().clone();

    // The runtime is never shut down. That would wait for any lookup of a name, which can't be interrupted.
    std::thread::Builder::new()
        .name("http".to_owned())
        .spawn(move || runtime.block_on(std::future::pending::<()>()))?;

    *shared = Some(handle.clone());
    Ok(handle)
}

/// Returns the client for `model`. All models share one, unless their [`ClientSettings`] differ.
pub(super) fn client_for(model: &Model) -> reqwest::Result<Client> {
    static CLIENTS: Mutex<BTreeMap<ClientSettings, Client>> = Mutex::new(BTreeMap::new());

    let settings = ClientSettings {
        is_loopback: model.url.is_loopback(),
        is_https: model.url.is_https(),
        read_timeout: model.patience,
    };

    let mut clients = CLIENTS.lock();
    if let Some(client) = clients.get(&settings) {
        return Ok(client.clone());
    }

    let client = build_client(settings)?;
    clients.insert(settings, client.clone());
    Ok(client)
}

/// What reqwest can set only for a whole client, and not for one request.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ClientSettings {
    is_loopback: bool,
    is_https: bool,
    read_timeout: Duration,
}

fn build_client(settings: ClientSettings) -> reqwest::Result<Client> {
    let mut builder = crate::http::client_builder()
        .read_timeout(settings.read_timeout)
        // A redirect would lead to an address that the user has not named.
        .redirect(reqwest::redirect::Policy::none())
        // No connection is kept for later. A server may close an idle one just as we send on it, and sending again
        // could pay for a reply twice. Connecting takes little time next to a reply.
        .pool_max_idle_per_host(0);

    // A proxy would take a loopback address to mean its own machine.
    if settings.is_loopback {
        builder = builder.no_proxy();
    }
    // Plain HTTP needs no root certificates, and loading them fails on a system that has none.
    if !settings.is_https {
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}
