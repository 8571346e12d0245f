//! Encrypting the connection, with the files that libpq would use.

mod verify;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use loci_core::{Error, Result};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, PrivateKeyDer, PrivatePkcs8KeyDer,
};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, version};
use tokio_postgres_rustls::MakeRustlsConnect;

use self::verify::Verifier;
use super::server::{Server, SslMode, ensure_private};
use super::settings::Settings;

const VERSIONS: &[(&str, u8)] = &[("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];

pub(super) fn connector(server: &Server, mode: SslMode) -> Result<MakeRustlsConnect> {
    let (settings, provider) = (&server.settings, Arc::new(crypto::aws_lc_rs::default_provider()));
    let allowed = settings.choice("ssl_min_protocol_version", VERSIONS)?.unwrap_or(2)
        ..=settings.choice("ssl_max_protocol_version", VERSIONS)?.unwrap_or(3);
    let versions = [(2, &version::TLS12), (3, &version::TLS13)]
        .into_iter()
        .filter(|(minor, _)| allowed.contains(minor));
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
        .with_protocol_versions(&Vec::from_iter(versions.map(|(_, version)| version)))
        .map_err(|_| Error::invalid("the settings allow neither TLS 1.2 nor 1.3; allow one"))?;
    let is_used = mode != SslMode::Disable;
    let roots = if is_used { roots(server, mode)? } else { Vec::new() };
    let lists = if roots.is_empty() { Vec::new() } else { revocation_lists(settings) };
    let verifier = Verifier::new(
        &roots,
        &lists,
        mode == SslMode::VerifyFull,
        provider.signature_verification_algorithms,
    );
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let may_show = is_used
        && settings.choice("sslcertmode", &[("allow", true), ("disable", false)])?.unwrap_or(true);
    let mut config =
        match settings.file("sslcert", "postgresql.crt").filter(|file| may_show && file.exists()) {
            Some(file) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(
                identity(settings, &file, &provider)?,
            ))),
            None => builder.with_no_client_auth(),
        };
    config.enable_sni = settings.get("sslsni") != Some("0");
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

fn all_in<T: PemObject>(file: &Path) -> Vec<T> {
    T::pem_file_iter(file).into_iter().flatten().map_while(Result::ok).collect()
}

fn certificates_in(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    Some(all_in(file)).filter(|all| !all.is_empty()).ok_or_else(|| {
        Error::remote(format!(
            "{} has no certificate; it must be readable, and in PEM",
            file.display()
        ))
    })
}

/// None if anyone may answer. A file of them that is there is used in every mode.
fn roots(server: &Server, mode: SslMode) -> Result<Vec<CertificateDer<'static>>> {
    let named = server.settings.get("sslrootcert");
    let file = server
        .settings
        .file("sslrootcert", "root.crt")
        .filter(|file| named != Some("system") && file.exists());
    let mut roots = file.as_deref().map_or(Ok(Vec::new()), certificates_in)?;
    if named == Some("system")
        || (mode == SslMode::VerifyFull && server.ssl_mode.is_none() && named.is_none())
    {
        roots.extend(rustls_native_certs::load_native_certs().certs);
    }
    if roots.is_empty() && mode >= SslMode::VerifyCa {
        return Err(Error::remote(format!(
            "there is no certificate to check the server's against in {}; name its authority's with sslrootcert=FILE, or a public one with sslrootcert=system",
            named.unwrap_or("~/.postgresql/root.crt")
        )));
    }
    Ok(roots)
}

fn revocation_lists(settings: &Settings) -> Vec<CertificateRevocationListDer<'static>> {
    let in_folder = settings.get("sslcrldir").and_then(|folder| std::fs::read_dir(folder).ok());
    let in_folder = in_folder.into_iter().flatten().flatten().map(|entry| entry.path());
    settings
        .file("sslcrl", "root.crl")
        .into_iter()
        .chain(in_folder)
        .flat_map(|file| all_in(&file))
        .collect()
}

/// Made without rustls's check that the two fit, which refuses version 1. The server checks that too.
fn identity(
    settings: &Settings,
    certificate: &Path,
    provider: &CryptoProvider,
) -> Result<CertifiedKey> {
    let file: PathBuf = settings.file("sslkey", "postgresql.key").unwrap_or_default();
    ensure_private(&file, 0o040)?;
    let bytes = std::fs::read(&file).unwrap_or_default();
    let decrypted = || {
        let (_, document) = pkcs8::Document::from_pem(str::from_utf8(&bytes).ok()?).ok()?;
        let key = document
            .decode_msg::<pkcs8::EncryptedPrivateKeyInfoRef>()
            .ok()?
            .decrypt(settings.get("sslpassword")?)
            .ok()?;
        Some(PrivatePkcs8KeyDer::from(key.as_bytes().to_vec()).into())
    };
    let key = PrivateKeyDer::from_pem_slice(&bytes)
        .ok()
        .or_else(decrypted)
        .or_else(|| bytes.clone().try_into().ok());
    let key = key.and_then(|key| provider.key_provider.load_private_key(key).ok()).ok_or_else(|| {
        Error::remote(format!(
            "{} is not the private key of {}; name that with sslkey, and if it is encrypted, give sslpassword in a service file",
            file.display(),
            certificate.display()
        ))
    })?;
    Ok(CertifiedKey::new(certificates_in(certificate)?, key))
}
