//! TLS 1.3 for a server, with the throw-away certificate that bench made for the arm.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::serve::Listener;
use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime, pem::PemObject};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme};
use serde::Deserialize;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use crate::Error;

/// The certificate and its key are base64 of PEM.
#[derive(Deserialize)]
pub struct Credentials {
    cert: String,
    key: String,
    mutual: bool,
}

/// Does the handshakes side by side, so that a slow client holds up no other.
pub struct Secured<Plain> {
    plain: Plain,
    acceptor: TlsAcceptor,
    handshakes: JoinSet<std::io::Result<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl Credentials {
    pub fn secure<Plain>(&self, plain: Plain) -> Result<Secured<Plain>, Error> {
        let cert = CertificateDer::from_pem_slice(&BASE64_STANDARD.decode(&self.cert)?)?;
        let key = PrivateKeyDer::from_pem_slice(&BASE64_STANDARD.decode(&self.key)?)?;
        #[allow(deprecated, reason = "the provider with post-quantum keys takes minutes more to compile")]
        let provider = Arc::new(ring::default_provider());
        let verifier = SameCertificate(cert.clone(), provider.signature_verification_algorithms);
        let builder =
            ServerConfig::builder_with_provider(provider).with_protocol_versions(&[&rustls::version::TLS13])?;
        let builder = match self.mutual {
            true => builder.with_client_cert_verifier(Arc::new(verifier)),
            false => builder.with_no_client_auth(),
        };
        let mut config = builder.with_single_cert(vec![cert], key)?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Secured { plain, acceptor: Arc::new(config).into(), handshakes: JoinSet::new() })
    }
}

impl<Plain: Listener<Io = TcpStream, Addr = SocketAddr>> Listener for Secured<Plain> {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            tokio::select! {
                (stream, peer) = self.plain.accept() => {
                    let handshake = self.acceptor.accept(stream);
                    self.handshakes.spawn(async move { Ok((handshake.await?, peer)) });
                }
                Some(ended) = self.handshakes.join_next() => if let Ok(Ok(connection)) = ended {
                    return connection;
                },
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<Self::Addr> {
        self.plain.local_addr()
    }
}

/// Admits the client that holds the server's own certificate and key. The usual verifier would refuse it, since that
/// certificate is its own authority.
#[derive(Debug)]
struct SameCertificate(CertificateDer<'static>, WebPkiSupportedAlgorithms);

impl ClientCertVerifier for SameCertificate {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        (*shown == self.0).then(ClientCertVerified::assertion).ok_or(CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, cert, signed, &self.1)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, cert, signed, &self.1)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.1.supported_schemes()
    }
}
