//! HTTP for downloads, model servers and vector stores.

use std::time::Duration;

use reqwest::ClientBuilder;

/// The start of every HTTP client: TLS with the system's certificates, and the system's proxy.
pub fn builder() -> ClientBuilder {
    // This fails only when the provider is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .user_agent(concat!("verirag/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
}
