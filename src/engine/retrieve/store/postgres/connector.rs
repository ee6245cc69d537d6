use std::sync::Arc;

use anyhow::{Context, Result, bail};
use reqwest::Url;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use tokio_postgres::{Client, Config, NoTls, config::SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{super::config::TIMEOUT, StoreConfig, explain};

pub struct Connector {
    config: Config,
    tls: Option<MakeRustlsConnect>,
}

impl Connector {
    /// TLS always verifies the server. It is the default for any host but this machine.
    pub fn new(url: &Url, store: &StoreConfig) -> Result<Self> {
        let option = |name| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value);
        let encrypted = match option("sslmode").as_deref() {
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            None | Some("prefer" | "allow") => !store.url.is_local() || store.ca_file.is_some(),
            Some(other) => bail!("unknown sslmode {other:?}"),
        };
        let mut plain = url.clone();
        let others = url.query().unwrap_or_default().split('&');
        let others = Vec::from_iter(others.filter(|pair| !pair.starts_with("sslmode="))).join("&");
        plain.set_query(Some(others.as_str()).filter(|query| !query.is_empty()));
        let mut config: Config = plain.as_str().parse().map_err(explain)?;
        config.application_name("verirag").connect_timeout(TIMEOUT / 6);
        config.ssl_mode(if encrypted { SslMode::Require } else { SslMode::Disable });
        if let Some(variable) = &store.secret_env {
            config.password(variable.read().with_context(|| format!("{variable} is not set"))?);
        }
        Ok(Self { config, tls: encrypted.then(|| tls(store)).transpose()? })
    }

    /// A new connection in a read-only transaction, which ends when the client is dropped.
    pub async fn begin(&self) -> Result<Client> {
        let client = match self.tls.clone() {
            Some(tls) => {
                self.config.connect(tls).await.map(|(client, io)| (client, tokio::spawn(io)))
            }
            None => self.config.connect(NoTls).await.map(|(client, io)| (client, tokio::spawn(io))),
        };
        let hint = "cannot connect (check url, secret_env and ca_file)";
        let (client, _) = client.map_err(explain).context(hint)?;
        let begin =
            format!("BEGIN READ ONLY; SET LOCAL statement_timeout = {}", TIMEOUT.as_millis());
        client.batch_execute(&begin).await.map_err(explain)?;
        Ok(client)
    }
}

fn tls(store: &StoreConfig) -> Result<MakeRustlsConnect> {
    let mut roots = Vec::new();
    if let Some(path) = &store.ca_file {
        let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
        roots =
            read.with_context(|| format!("cannot read certificates from {}", path.display()))?;
    }
    let provider = Arc::new(crate::http::tls_provider());
    let verifier =
        rustls_platform_verifier::Verifier::new_with_extra_roots(roots, provider.clone())?;
    let config = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        // rustls puts every verifier but its own behind this name.
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    Ok(MakeRustlsConnect::new(config))
}
