package host

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// serverName is what clients verify, whatever address the server has.
const serverName = "localhost"

// Credentials are a throw-away certificate and its key, in PEM. The certificate
// is its own authority, and both ends of an arm hold it.
type Credentials struct {
	Cert []byte `json:"cert"`
	Key  []byte `json:"key"`
	// Mutual makes clients show the certificate too.
	Mutual bool `json:"mutual"`
}

// NewCredentials makes an ECDSA P-256 certificate, the usual kind on the web.
func NewCredentials(mutual bool) (*Credentials, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "wirecost throw-away"},
		DNSNames:              []string{serverName},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(0, 1, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return &Credentials{
		Cert:   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		Key:    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}),
		Mutual: mutual,
	}, nil
}

// Configs returns the settings for both ends of a connection; nil for nil credentials.
func (c *Credentials) Configs() (server, client *tls.Config, err error) {
	if c == nil {
		return nil, nil, nil
	}
	pair, err := tls.X509KeyPair(c.Cert, c.Key)
	if err != nil {
		return nil, nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(pair.Leaf)
	server = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS13}
	server.NextProtos = []string{"h2", "http/1.1"}
	client = &tls.Config{RootCAs: trusted, ServerName: serverName, MinVersion: tls.VersionTLS13}
	if c.Mutual {
		server.ClientAuth, server.ClientCAs = tls.RequireAndVerifyClientCert, trusted
		client.Certificates = server.Certificates
	}
	return server, client, nil
}
