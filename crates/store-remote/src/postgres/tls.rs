//! TLS for PostgreSQL, which checks as much of the server's certificate as `sslmode` asks for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use plumb_credentials::read_text;
use plumb_diag::Diagnostic;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

pub(super) struct Tls {
    pub mode: String,
    pub authorities: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

#[derive(Debug)]
struct Verifier {
    /// `None` takes any certificate: the connection is encrypted, and the server unproved.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Tls {
    pub fn connector(&self) -> Result<MakeRustlsConnect, Diagnostic> {
        let unusable =
            |error: rustls::Error| Diagnostic::error(format!("cannot set up TLS: {error}"));
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let from_system = self.authorities.as_deref() == Some(Path::new("system"));
        let trusted = match &self.authorities {
            _ if self.mode == "disable" => None,
            Some(path) if !from_system => Some(certificates(path)?),
            _ if from_system || self.mode.starts_with("verify-") => {
                Some(rustls_native_certs::load_native_certs().certs)
            }
            _ => None,
        };
        let roots = trusted.map(|trusted| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted);
            roots
        });
        let checks_name = from_system || self.mode == "verify-full";
        let verifier =
            Verifier { roots, checks_name, algorithms: provider.signature_verification_algorithms };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(unusable)?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let config = match (self.certificate.as_ref().filter(|_| self.mode != "disable"), &self.key)
        {
            (None, _) => builder.with_no_client_auth(),
            (Some(_), None) => {
                return Err(Diagnostic::error("the option `sslcert` needs `sslkey`"));
            }
            (Some(certificate), Some(path)) => {
                let key = PrivateKeyDer::from_pem_slice(read_text(path)?.as_bytes());
                let key = key.map_err(|_| not_pem(path, "unencrypted key"))?;
                builder.with_client_auth_cert(certificates(certificate)?, key).map_err(unusable)?
            }
        };
        Ok(MakeRustlsConnect::new(config))
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Diagnostic> {
    let found: Result<Vec<_>, _> =
        CertificateDer::pem_slice_iter(read_text(path)?.as_bytes()).collect();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| not_pem(path, "certificate"))
}

fn not_pem(path: &Path, what: &str) -> Diagnostic {
    Diagnostic::error(format!("{} holds no {what} in PEM form", path.display()))
}

type Verdict<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        if let Some(roots) = &self.roots {
            let own = ParsedCertificate::try_from(own)?;
            verify_server_cert_signed_by_trust_anchor(
                &own,
                roots,
                chain,
                now,
                self.algorithms.all,
            )?;
            if self.checks_name {
                verify_server_name(&own, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls12_signature(message, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls13_signature(message, own, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
