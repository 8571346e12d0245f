//! Checking a server's certificate as libpq does.
//!
//! rustls checks the chain where it can. But it refuses what PostgreSQL's manual tells people to make:
//! certificates of version 1, ones that sign themselves, and names that stand only in the subject.

use std::net::IpAddr;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, ServerName, SignatureVerificationAlgorithm,
    UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::crl::RevokedCert;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Any, Decode, Encode, Tag, Tagged};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::name::Name;
use x509_cert::{Certificate, Version};

const LONGEST_CHAIN: u8 = 8;

#[derive(Debug)]
pub(super) struct Verifier {
    trusted: Vec<(CertificateDer<'static>, Certificate)>,
    /// By issuer. None if a list cannot be read, when anything may be on it.
    revoked: Option<Vec<(Name, Vec<RevokedCert>)>>,
    checks_chain: bool,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

fn parse(certificate: &CertificateDer) -> Result<Certificate, Error> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding.into())
}

fn extension<'a, T: Decode<'a> + AssociatedOid>(certificate: &'a Certificate) -> Option<T> {
    Some(certificate.tbs_certificate.get().ok()??.1)
}

/// Field by field, since x509-cert reads no list of version 1.
fn revoked_in(list: &[u8]) -> Option<(Name, Vec<RevokedCert>)> {
    let fields: Vec<Any> = Vec::<Any>::from_der(list).ok()?.first()?.decode_as().ok()?;
    // The first of them is the signature's algorithm.
    let mut sequences = fields.iter().filter(|field| field.tag() == Tag::Sequence).skip(1);
    let issuer = Name::from_der(&sequences.next()?.to_der().ok()?).ok()?;
    Some((issuer, sequences.next().map_or(Ok(Vec::new()), Any::decode_as).ok()?))
}

fn is_root(certificate: &Certificate) -> bool {
    certificate.tbs_certificate.subject == certificate.tbs_certificate.issuer
}

fn has_signed(
    signer: &Certificate,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = signer.tbs_certificate.subject_public_key_info.subject_public_key.raw_bytes();
    algorithms.iter().any(|algorithm| algorithm.verify_signature(key, message, signature).is_ok())
}

/// It is in date, is not only for other uses, and has no condition that goes unchecked here.
fn is_usable(certificate: &Certificate, now: UnixTime) -> bool {
    let (body, understood) = (
        &certificate.tbs_certificate,
        [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID, SubjectAltName::OID],
    );
    let [from, to] = [body.validity.not_before, body.validity.not_after]
        .map(|time| time.to_unix_duration().as_secs());
    (from..=to).contains(&now.as_secs())
        && extension::<ExtendedKeyUsage>(certificate)
            .is_none_or(|uses| uses.0.contains(&rfc5280::ID_KP_SERVER_AUTH))
        && body.extensions.iter().flatten().all(|it| {
            it.extn_id != NameConstraints::OID && (!it.critical || understood.contains(&it.extn_id))
        })
}

/// With so many authorities below it. Only a root may be one without saying so.
fn may_issue(issuer: &Certificate, below: u8) -> bool {
    let is_authority = match extension::<BasicConstraints>(issuer) {
        Some(limits) => limits.ca && limits.path_len_constraint.is_none_or(|most| below <= most),
        None => is_root(issuer) && issuer.tbs_certificate.version == Version::V1,
    };
    is_authority && extension::<KeyUsage>(issuer).is_none_or(|uses| uses.key_cert_sign())
}

/// The subject's name counts only if there is no other of the host's kind.
fn is_for(certificate: &Certificate, host: &str) -> bool {
    let address = host.parse::<IpAddr>().ok();
    let is_host = |name: &[u8]| match (name.strip_prefix(b"*."), host.split_once('.')) {
        (Some(domain), Some((first, rest))) => {
            !first.is_empty() && domain.eq_ignore_ascii_case(rest.as_bytes())
        }
        _ => name.eq_ignore_ascii_case(host.as_bytes()),
    };
    let mut has_own_kind = false;
    for name in extension::<SubjectAltName>(certificate).into_iter().flat_map(|names| names.0) {
        let (is_address, fits) = match (name, address) {
            (GeneralName::DnsName(name), _) => (false, is_host(name.as_bytes())),
            (GeneralName::IpAddress(octets), Some(IpAddr::V4(ip))) => {
                (true, octets.as_bytes() == ip.octets())
            }
            (GeneralName::IpAddress(octets), Some(IpAddr::V6(ip))) => {
                (true, octets.as_bytes() == ip.octets())
            }
            _ => continue,
        };
        if fits {
            return true;
        }
        has_own_kind |= is_address == address.is_some();
    }
    let mut parts = certificate.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
    !has_own_kind
        && parts
            .find(|part| part.oid == rfc4519::CN)
            .is_some_and(|name| is_host(name.value.value()))
}

impl Verifier {
    pub(super) fn new(
        roots: &[CertificateDer<'static>],
        lists: &[CertificateRevocationListDer],
        checks_name: bool,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Self {
        Self {
            trusted: roots.iter().filter_map(|der| Some((der.clone(), parse(der).ok()?))).collect(),
            revoked: lists.iter().map(|der| revoked_in(der)).collect(),
            checks_chain: !roots.is_empty() || checks_name,
            checks_name,
            algorithms,
        }
    }

    /// Only a root vouches. Any other certificate in the user's file is a link to one.
    fn check_chain(
        &self,
        der: &CertificateDer,
        leaf: &Certificate,
        sent: &[CertificateDer],
        now: UnixTime,
    ) -> Result<(), Error> {
        let (roots, links): (Vec<_>, Vec<_>) = self.trusted.iter().partition(|(_, it)| is_root(it));
        let links = Vec::from_iter(
            links.into_iter().map(|(der, _)| der.clone()).chain(sent.iter().cloned()),
        );
        let parsed = Vec::from_iter(links.iter().flat_map(parse));
        if parsed.iter().chain([leaf]).any(|it| self.is_revoked(it)) {
            return Err(CertificateError::Revoked.into());
        }
        if is_root(leaf)
            || leaf.tbs_certificate.version == Version::V1
            || extension::<BasicConstraints>(leaf).is_some_and(|it| it.ca)
        {
            let issuers = Vec::from_iter(
                roots.iter().map(|(_, it)| it).chain(parsed.iter().filter(|it| !is_root(it))),
            );
            return self
                .leads_to_a_root(leaf, &issuers, now)
                .then_some(())
                .ok_or(CertificateError::UnknownIssuer.into());
        }
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(roots.into_iter().map(|(der, _)| der.clone()));
        verify_server_cert_signed_by_trust_anchor(
            &ParsedCertificate::try_from(der)?,
            &anchors,
            &links,
            now,
            self.algorithms.all,
        )
    }

    /// The only roots among the `issuers` are trusted ones.
    fn leads_to_a_root<'a>(
        &self,
        mut certificate: &'a Certificate,
        issuers: &[&'a Certificate],
        now: UnixTime,
    ) -> bool {
        for below in 0..LONGEST_CHAIN {
            if is_root(certificate) || !is_usable(certificate, now) {
                return is_usable(certificate, now) && issuers.contains(&certificate);
            }
            let (body, signature) = (
                certificate.tbs_certificate.to_der().unwrap_or_default(),
                certificate.signature.raw_bytes(),
            );
            let is_issuer = |it: &&&Certificate| {
                it.tbs_certificate.subject == certificate.tbs_certificate.issuer
                    && may_issue(it, below)
                    && is_usable(it, now)
                    && has_signed(it, self.algorithms.all, &body, signature)
            };
            let Some(issuer) = issuers.iter().find(is_issuer) else { break };
            certificate = issuer;
        }
        false
    }

    fn is_revoked(&self, Certificate { tbs_certificate: body, .. }: &Certificate) -> bool {
        self.revoked.as_ref().is_none_or(|lists| {
            let revoked = lists
                .iter()
                .filter(|(issuer, _)| *issuer == body.issuer)
                .flat_map(|(_, list)| list);
            revoked.into_iter().any(|it| it.serial_number == body.serial_number)
        })
    }

    fn check_handshake(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let (signer, mut schemes) = (parse(certificate)?, self.algorithms.mapping.iter());
        schemes
            .any(|(scheme, algorithms)| {
                *scheme == signed.scheme
                    && has_signed(&signer, algorithms, message, signed.signature())
            })
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer,
        sent: &[CertificateDer],
        host: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let leaf = parse(der)?;
        if self.checks_chain {
            self.check_chain(der, &leaf, sent, now)?;
        }
        if self.checks_name && !is_for(&leaf, &host.to_str()) {
            return Err(CertificateError::NotValidForName.into());
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.check_handshake(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.check_handshake(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
