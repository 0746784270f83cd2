//! Downloads crates from crates.io, or from the mirror that the user has set for Cargo.
//!
//! bloathound's own config has no say in that, since it can come with a stranger's repository.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use reqwest::{Certificate, Client, Proxy, Url};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokio::runtime::Runtime;

use crate::domain::{Hint, Problem};
use crate::http;
use crate::process::{Cancelled, Control};

const USUAL_INDEX: &str = "https://index.crates.io/";

/// No crate of the suite comes near this, so a longer answer is something else.
const LARGEST_DOWNLOAD: usize = 64 << 20;

const OFFLINE_HINT: &str = "you may be offline, or need a proxy or a mirror in Cargo's config";

pub struct Registry {
    client: Client,
    runtime: Runtime,
    control: Control,
    /// The address of a crate, with markers such as `{version}` in it.
    template: String,
}

/// One release of a crate.
pub struct Package<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub sha256: &'a str,
}

impl Registry {
    /// Asks the index where its crates are.
    pub fn connect(control: &Control) -> Result<Self> {
        #[derive(Deserialize)]
        struct IndexConfig {
            dl: String,
        }

        let config = CargoConfig::read()?;
        let mut registry = Self {
            client: config.client()?,
            runtime: tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?,
            control: control.clone(),
            template: String::new(),
        };

        let answer = registry.get(&format!(
            "{}/config.json",
            config.index()?.trim_end_matches('/')
        ))?;
        let what = || "the registry's config.json is not that of a Cargo index".to_owned();
        let IndexConfig { dl } = serde_json::from_slice(&answer).hint(what, OFFLINE_HINT)?;

        registry.template = if dl.contains('{') {
            dl
        } else {
            dl + "/{crate}/{version}/download"
        };
        Ok(registry)
    }

    /// The crate's archive, if it has the checksum that it should.
    pub fn download(&self, package: &Package) -> Result<Vec<u8>> {
        let archive = self.get(&address(&self.template, package))?;

        if hex::encode(Sha256::digest(&archive)) != package.sha256 {
            bail!(Problem::new(
                format!(
                    "{} {} has the wrong checksum",
                    package.name, package.version
                ),
                "try again, or use another mirror"
            ));
        }
        Ok(archive)
    }

    fn get(&self, address: &str) -> Result<Vec<u8>> {
        let what = || "the address of your mirror of crates.io is wrong".to_owned();
        let address = Url::parse(address).hint(what, "correct it in Cargo's config")?;
        let host = address.host_str().unwrap_or_default().to_owned();

        let request = async {
            let mut response = self.client.get(address).send().await?.error_for_status()?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await? {
                body.extend_from_slice(&chunk);
                anyhow::ensure!(body.len() <= LARGEST_DOWNLOAD, "its answer is too long");
            }
            Ok(body)
        };

        match http::wait_for(&self.runtime, &self.control, request).flatten() {
            Err(error) if !error.is::<Cancelled>() => {
                bail!(Problem::new(
                    format!("can't download from {host}: {}", http::reason(&error)),
                    OFFLINE_HINT
                ))
            }
            answer => answer,
        }
    }
}

/// Fills in the markers that Cargo knows. Each crate of the suite has four letters or more.
fn address(template: &str, package: &Package) -> String {
    let pair = |start: usize| package.name.get(start..start + 2).unwrap_or_default();
    let prefix = format!("{}/{}", pair(0), pair(2));

    template
        .replace("{crate}", package.name)
        .replace("{version}", package.version)
        .replace("{prefix}", &prefix)
        .replace("{lowerprefix}", &prefix.to_lowercase())
        .replace("{sha256-checksum}", package.sha256)
}

/// The keys of the config in Cargo's home folder that matter here.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CargoConfig {
    source: HashMap<String, Source>,
    registries: HashMap<String, Source>,
    http: Http,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Source {
    replace_with: Option<String>,
    #[serde(alias = "index")]
    registry: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Http {
    proxy: Option<String>,
    cainfo: Option<PathBuf>,
}

impl CargoConfig {
    fn read() -> Result<Self> {
        let named = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = named.or_else(|| Some(std::env::home_dir()?.join(".cargo")));

        let mut paths = home
            .iter()
            .flat_map(|home| [home.join("config"), home.join("config.toml")]);
        let Some(path) = paths.find(|path| path.is_file()) else {
            return Ok(Self::default());
        };

        let what = || format!("can't read {}", path.display());
        let hint = "correct it, since it may name your mirror";
        toml::from_str(&std::fs::read_to_string(&path).hint(what, hint)?).hint(what, hint)
    }

    fn index(&self) -> Result<&str> {
        let replacement = |name: &&str| self.source.get(*name)?.replace_with.as_deref();
        let names = std::iter::successors(replacement(&"crates-io"), replacement);
        let Some(name) = names.take(self.source.len()).last() else {
            return Ok(USUAL_INDEX);
        };

        let mirror = self.source.get(name).or(self.registries.get(name));
        let address = mirror.and_then(|mirror| mirror.registry.as_deref()?.strip_prefix("sparse+"));
        Ok(address.ok_or_else(|| {
            Problem::new(
                format!(
                    "Cargo's config replaces crates.io with `{name}`, which is no sparse registry"
                ),
                "give it an address that starts with sparse+, or set CARGO_HOME to another folder",
            )
        })?)
    }

    fn client(&self) -> Result<Client> {
        let mut builder = http::download_client_builder();

        if let Some(proxy) = self.http.proxy.as_deref().filter(|proxy| !proxy.is_empty()) {
            let what = || "the proxy in Cargo's config is wrong".to_owned();
            builder = builder
                .proxy(Proxy::all(proxy).hint(what, "write it like http://proxy.example:8080")?);
        }
        if let Some(path) = &self.http.cainfo {
            let what = || format!("can't read the certificates in {}", path.display());
            let hint = "name a file in the PEM format";
            let bytes = std::fs::read(path).hint(what, hint)?;
            builder =
                builder.tls_certs_merge(Certificate::from_pem_bundle(&bytes).hint(what, hint)?);
        }
        builder.build().context("can't set up a connection")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn index(config: &str) -> Option<String> {
        let config: CargoConfig = toml::from_str(config).unwrap();
        config.index().ok().map(String::from)
    }

    #[test]
    fn a_mirror_is_followed_through_sources_and_registries() {
        let replaced = "[source.crates-io]\nreplace-with = 'ours'\n";
        let with = |rest: &str| index(&format!("{replaced}{rest}"));

        assert_eq!(index("[build]\njobs = 2").unwrap(), USUAL_INDEX);
        assert_eq!(
            with("[source.ours]\nregistry = 'sparse+http://a/'").unwrap(),
            "http://a/"
        );
        assert_eq!(
            with("[registries.ours]\nindex = 'sparse+http://b/'").unwrap(),
            "http://b/"
        );
        assert_eq!(with("[source.ours]\ndirectory = 'vendor'"), None);
        assert_eq!(with("[source.ours]\nreplace-with = 'crates-io'"), None);
    }

    #[test]
    fn the_markers_of_an_address_are_filled_in() {
        let package = Package {
            name: "lua-src",
            version: "1.2.3",
            sha256: "ab",
        };

        assert_eq!(
            address(
                "http://a/{prefix}/{crate}-{version}?{sha256-checksum}",
                &package
            ),
            "http://a/lu/a-/lua-src-1.2.3?ab"
        );
    }
}
