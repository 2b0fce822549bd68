package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/server/host"
)

// Foreground runs a built-in server until ctx ends. It writes the server's
// address to output or, for a server on pipes, joins it to input and output.
// With a certDir, the server's certificate is saved there for its clients.
func (l *Local) Foreground(ctx context.Context, arm plan.Arm, certDir string, input io.Reader, output io.Writer) error {
	server, err := l.Start(ctx, arm)
	if err != nil {
		return err
	}
	defer server.Stop()
	if pipes, ok := server.Pipes.(pipePair); ok {
		go func() {
			_, _ = io.Copy(pipes, input) // either end may leave first
			_ = pipes.WriteCloser.Close()
		}()
		defer context.AfterFunc(ctx, func() { _ = pipes.Close() })()
		_, _ = io.Copy(output, pipes)
		return nil
	}
	if certDir != "" && server.Credentials != nil {
		if err := saveCredentials(certDir, server.Credentials); err != nil {
			return err
		}
	}
	fmt.Fprintln(output, server.URL)
	for server.Err() == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
	return server.Err()
}

func saveCredentials(dir string, credentials *host.Credentials) error {
	err := cmp.Or(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "cert.pem"), credentials.Cert, 0o600),
		os.WriteFile(filepath.Join(dir, "key.pem"), credentials.Key, 0o600),
	)
	if err != nil {
		return errors.Join(errors.New("cannot save the certificate"), err)
	}
	return nil
}
