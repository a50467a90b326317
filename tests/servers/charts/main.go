// Serves Helm charts over TLS on a free loopback port: an OCI registry under /v2/, and a chart
// repository from the folder that the only argument names. It prints its address, and runs until
// its standard input closes.
//
// It writes its certificate to ca.pem, and a client's to client.pem and client.key. Everything
// needs the user and password of CHARTS_USER and CHARTS_PASSWORD, or the client's certificate.
// For signing charts, it writes the keys of "signer" to secring.gpg and pubring.gpg.
package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"golang.org/x/crypto/openpgp"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func writePEM(name, kind string, content []byte) {
	check(os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
}

func writeKeyrings() {
	signer := must(openpgp.NewEntity("signer", "", "", nil))
	check(signer.SerializePrivate(must(os.Create("secring.gpg")), nil))
	check(signer.Serialize(must(os.Create("pubring.gpg"))))
}

func selfSigned(name string) tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	writePEM(name+".pem", "CERTIFICATE", der)
	leaf := must(x509.ParseCertificate(der))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

func guarded(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		signedIn := user == os.Getenv("CHARTS_USER") && password == os.Getenv("CHARTS_PASSWORD")
		if signedIn || len(r.TLS.VerifiedChains) > 0 {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		http.Error(w, "sign in first", http.StatusUnauthorized)
	}
}

func main() {
	writeKeyrings()
	quiet := log.New(io.Discard, "", 0)
	routes := http.NewServeMux()
	routes.Handle("/v2/", registry.New(registry.Logger(quiet)))
	routes.Handle("/", http.FileServer(http.Dir(os.Args[1])))

	client, clients := selfSigned("client"), x509.NewCertPool()
	writePEM("client.key", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(client.PrivateKey)))
	clients.AddCert(client.Leaf)
	listener := must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{selfSigned("ca")},
		ClientAuth:   tls.VerifyClientCertIfGiven,
		ClientCAs:    clients,
	}))
	server := &http.Server{Handler: guarded(routes), ErrorLog: quiet}
	go func() { log.Fatal(server.Serve(listener)) }()
	fmt.Println(listener.Addr())
	must(io.Copy(io.Discard, os.Stdin))
}
