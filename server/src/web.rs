//! What every HTTP client of this program starts from.

/// Building it reads the system's certificates, which blocks.
pub fn client() -> reqwest::ClientBuilder {
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and needs no CMake to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("pillion/", env!("CARGO_PKG_VERSION")))
}
