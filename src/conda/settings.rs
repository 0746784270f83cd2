//! The user's mirror, proxy and certificates, as they have set them for conda or mamba.
//!
//! bloathound's own config has no such keys. It can come with a stranger's repository, and must not
//! say where compilers are downloaded from.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rattler_conda_types::ChannelConfig;
use reqwest::{Certificate, Client, NoProxy, Proxy, Url};
use serde::Deserialize;

use crate::domain::{BYTE_ORDER_MARK, Hint};

const CHANNEL: &str = "conda-forge";

/// A later file beats an earlier one, and the variables beat them all.
const SYSTEM_FILES: [&str; 2] = ["/etc/conda/.condarc", "/etc/conda/condarc"];
const FILES_IN_HOME: [&str; 6] = [
    ".config/conda/.condarc",
    ".config/conda/condarc",
    ".conda/.condarc",
    ".conda/condarc",
    ".condarc",
    ".mambarc",
];
const FILE_VARIABLES: [&str; 2] = ["CONDARC", "MAMBARC"];
const ALIAS_VARIABLES: [&str; 2] = ["CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS"];
const CERTIFICATE_VARIABLES: [&str; 4] = [
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "CONDA_SSL_VERIFY",
    "MAMBA_SSL_VERIFY",
];

#[derive(Default)]
pub(super) struct Settings {
    /// The address of the mirror of the channel.
    mirror: Option<String>,
    /// By scheme, such as `https`.
    proxies: HashMap<String, String>,
    certificates: Vec<PathBuf>,
}

/// The keys of a `.condarc` that matter here. Any of them can be there with no value.
#[derive(Default, Deserialize)]
struct Condarc {
    channel_alias: Option<String>,
    channels: Option<Vec<String>>,
    custom_channels: Option<HashMap<String, String>>,
    mirrored_channels: Option<HashMap<String, Vec<String>>>,
    proxy_servers: Option<HashMap<String, Option<String>>>,
    /// A file of certificates, or a word such as `true`.
    ssl_verify: Option<serde_yaml::Value>,
}

impl Condarc {
    fn parse(bytes: &[u8]) -> serde_yaml::Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let parsed: Option<Self> = serde_yaml::from_str(text.trim_start_matches(BYTE_ORDER_MARK))?;
        Ok(parsed.unwrap_or_default())
    }

    /// The key that is most particular to the channel counts.
    fn mirror(&self) -> Option<String> {
        let mirrored = self.mirrored_channels.as_ref();
        let custom = self.custom_channels.as_ref();
        let is_its_address =
            |entry: &&String| entry.contains("://") && entry.split('/').any(|part| part == CHANNEL);

        let whole_address = mirrored
            .and_then(|mirrors| mirrors.get(CHANNEL)?.first())
            .or(self.channels.iter().flatten().find(is_its_address));
        let server = custom
            .and_then(|servers| servers.get(CHANNEL))
            .or(self.channel_alias.as_ref());
        whole_address
            .cloned()
            .or(server.map(|base| channel_on(base)))
    }
}

impl Settings {
    pub fn read() -> Result<Self> {
        let mut settings = Self::default();
        for file in files() {
            settings.add_file(&file)?;
        }

        if let Some(alias) = values_of(&ALIAS_VARIABLES).last() {
            settings.mirror = Some(channel_on(&alias));
        }
        for value in values_of(&CERTIFICATE_VARIABLES) {
            settings.add_certificates(&value);
        }
        Ok(settings)
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let what = || format!("can't read {}", path.display());
        let hint = "correct it, since it may name your mirror";

        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            read => read.hint(what, hint)?,
        };
        let file = Condarc::parse(&bytes).hint(what, hint)?;

        self.mirror = file.mirror().or(self.mirror.take());
        for (scheme, proxy) in file.proxy_servers.into_iter().flatten() {
            self.proxies.extend(proxy.map(|proxy| (scheme, proxy)));
        }
        if let Some(value) = file.ssl_verify.as_ref().and_then(|value| value.as_str()) {
            self.add_certificates(value);
        }
        Ok(())
    }

    /// A word such as `false` is passed over: certificates are always checked.
    fn add_certificates(&mut self, value: &str) {
        let in_home = value.strip_prefix("~/").zip(std::env::home_dir());
        let path = in_home.map_or_else(|| value.into(), |(rest, home)| home.join(rest));

        if path.is_file() && !self.certificates.contains(&path) {
            self.certificates.push(path);
        }
    }

    pub fn channel(&self) -> Result<Url> {
        let usual = || {
            let server = ChannelConfig::default_with_root_dir(PathBuf::new()).channel_alias;
            channel_on(server.as_str())
        };

        Url::parse(&self.mirror.clone().unwrap_or_else(usual)).hint(
            || format!("the address of your mirror of {CHANNEL} is wrong"),
            "write it like https://mirror.example, in .condarc or CONDA_CHANNEL_ALIAS",
        )
    }

    pub fn client(&self) -> Result<Client> {
        let mut builder = crate::http::download_client_builder();

        for (scheme, address) in &self.proxies {
            let proxy = match scheme.as_str() {
                "http" => Proxy::http(address),
                "https" => Proxy::https(address),
                _ => continue,
            };
            let what = || format!("the {scheme} proxy in your .condarc is wrong");
            let proxy = proxy.hint(what, "write it like http://proxy.example:8080")?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_env()));
        }

        for path in &self.certificates {
            let what = || format!("can't read the certificates in {}", path.display());
            let hint = "name a file in the PEM format";
            let bytes = std::fs::read(path).hint(what, hint)?;
            let certificates = Certificate::from_pem_bundle(&bytes).hint(what, hint)?;
            builder = builder.tls_certs_merge(certificates);
        }

        builder.build().hint(
            || "can't set up a connection".to_owned(),
            "install your system's certificates, or name some with SSL_CERT_FILE",
        )
    }
}

fn files() -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = SYSTEM_FILES.map(PathBuf::from).into();
    if let Some(home) = std::env::home_dir() {
        files.extend(FILES_IN_HOME.map(|name| home.join(name)));
    }
    files.extend(values_of(&FILE_VARIABLES).map(PathBuf::from));
    files
}

fn values_of(variables: &[&str]) -> impl Iterator<Item = String> {
    let values = variables.iter().filter_map(|name| std::env::var(name).ok());
    values.filter(|value| !value.trim().is_empty())
}

fn channel_on(server: &str) -> String {
    format!("{}/{CHANNEL}", server.trim().trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_naming_a_mirror_is_read() {
        let mirror = Some("https://m.example/x/conda-forge");
        let cases = [
            ("channel_alias: https://m.example/x/", mirror),
            (
                "\u{feff}channel_alias: https://m.example/x\r\nchannels:\r\n",
                mirror,
            ),
            (
                "custom_channels:\n  conda-forge: https://m.example/x\nchannel_alias: http://b",
                mirror,
            ),
            (
                "mirrored_channels:\n  conda-forge: [https://m.example/x/conda-forge]",
                mirror,
            ),
            (
                "channels: [defaults, https://m.example/x/conda-forge]",
                mirror,
            ),
            ("channels: [conda-forge]\nssl_verify: false", None),
            ("# nothing", None),
            ("", None),
        ];

        for (text, expected) in cases {
            let file = Condarc::parse(text.as_bytes()).unwrap();
            assert_eq!(file.mirror().as_deref(), expected, "{text}");
        }
    }
}
