name: local-tls
runtime: yaml
description: A private certificate authority and a certificate for localhost, on Terraform's `tls` provider

packages:
  tls:
    source: terraform-provider
    parameters: [hashicorp/tls]

resources:
  authorityKey:
    type: tls:PrivateKey
    properties: {algorithm: ECDSA, ecdsaCurve: P256}
  authority:
    type: tls:SelfSignedCert
    properties:
      privateKeyPem: ${authorityKey.privateKeyPem}
      subjects: [{commonName: Local development CA}]
      isCaCertificate: true
      validityPeriodHours: 43800
      allowedUses: [cert_signing]

  serverKey:
    type: tls:PrivateKey
    properties: {algorithm: ECDSA, ecdsaCurve: P256}
  request:
    type: tls:CertRequest
    properties:
      privateKeyPem: ${serverKey.privateKeyPem}
      subjects: [{commonName: localhost}]
      dnsNames: [localhost]
  certificate:
    type: tls:LocallySignedCert
    properties:
      certRequestPem: ${request.certRequestPem}
      caPrivateKeyPem: ${authorityKey.privateKeyPem}
      caCertPem: ${authority.certPem}
      validityPeriodHours: 2160
      # An `up` in the last 30 days renews it.
      earlyRenewalHours: 720
      allowedUses: [digital_signature, server_auth]

  authorityFile:
    type: host:File
    properties: {path: certs/ca.pem, content: "${authority.certPem}"}
  certificateFile:
    type: host:File
    properties: {path: certs/localhost.pem, content: "${certificate.certPem}"}
  keyFile:
    type: host:File
    properties: {path: certs/localhost.key, content: "${serverKey.privateKeyPem}"}

outputs:
  expires: ${certificate.validityEndTime}
