package session

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// TLSConfigs returns the settings for an arm's webhook receiver and for its
// client. Someone else's server would not trust a certificate of ours, so it
// calls back in plain HTTP.
func TLSConfigs(arm plan.Arm, target *server.Server) (receiver, client *tls.Config, err error) {
	if target.Credentials != nil {
		receiver, client, err = target.Credentials.Configs()
		if err == nil {
			receiver.NextProtos = nil // the receiver speaks HTTP/1.1
		}
		return receiver, client, err
	}
	client = &tls.Config{}
	if arm.CAFile != "" {
		authorities, err := os.ReadFile(arm.CAFile)
		if err != nil {
			return nil, nil, fmt.Errorf("ca: %w", err)
		}
		if client.RootCAs = x509.NewCertPool(); !client.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, nil, fmt.Errorf("ca: %s holds no certificate in PEM", arm.CAFile)
		}
	}
	if arm.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(arm.CertFile, arm.KeyFile)
		if err != nil {
			return nil, nil, fmt.Errorf("cert and key: %w", err)
		}
		client.Certificates = []tls.Certificate{pair}
	}
	return nil, client, nil
}
