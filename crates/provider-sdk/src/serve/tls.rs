//! A Terraform host's automatic mutual TLS: each side makes a certificate, and trusts the other's alone.

use std::io;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme,
};
use tokio_rustls::TlsAcceptor;

pub(super) struct Mutual {
    pub acceptor: TlsAcceptor,
    /// Ours, as the handshake line carries it.
    pub certificate: String,
}

impl Mutual {
    /// `host` is the host's certificate, in PEM.
    pub fn with(host: &str) -> io::Result<Mutual> {
        let failed = |error| io::Error::other(format!("cannot set up TLS with the host: {error}"));
        Mutual::build(host).map_err(failed)
    }

    fn build(host: &str) -> Result<Mutual, Box<dyn std::error::Error>> {
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let only_host = OnlyHost {
            certificate: CertificateDer::from_pem_slice(host.as_bytes())?,
            algorithms: crypto.signature_verification_algorithms,
        };
        let own = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(crypto)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(Arc::new(only_host))
            .with_single_cert(vec![own.cert.der().clone()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        let certificate = STANDARD_NO_PAD.encode(own.cert.der());
        Ok(Mutual { acceptor: Arc::new(config).into(), certificate })
    }
}

/// The host's certificate is its own authority, which the usual verifier refuses in a client.
#[derive(Debug)]
struct OnlyHost {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for OnlyHost {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        offered: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        let is_host = offered.as_ref() == self.certificate.as_ref();
        is_host.then(ClientCertVerified::assertion).ok_or(CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
