package arms

import (
	"context"
	"crypto/subtle"
	"io"
	"net"
	"net/http"

	"wirecost/workloads"
)

// MaxRequest is the largest request that a built-in server must take: the
// largest payload in base64, with room for its envelope.
const MaxRequest = 32 << 20

// Host is what the harness gives to a built-in server.
type Host struct {
	// Options are the arm's, as Resolve left them.
	Options Options
	// Worker runs the work function.
	Worker *workloads.Worker
	// Callbacks posts to webhooks. All servers get the same kind of client.
	Callbacks *http.Client
	// Dir is a folder for state that should survive a restart.
	Dir string
	// Backend is the address of the server that Protocol.Backend asked for.
	Backend string
	// TLS is set when clients come over TLS, which the harness ends for the server.
	TLS bool
	// Token is the credential that this arm's clients hold. It is never empty.
	Token string
	// RequireToken is set by "auth: bearer". The harness then guards
	// Server.Handler, apart from /.well-known/; Server.HTTP2 must guard itself.
	RequireToken bool
}

// Accepts reports whether a client's credential is the Token.
func (h Host) Accepts(credential string) bool {
	return subtle.ConstantTimeCompare([]byte(credential), []byte(h.Token)) == 1
}

// Server is a built-in server, not yet listening. It has a Handler or Pipes.
type Server struct {
	Handler http.Handler
	// HTTP2, if set, takes the port's HTTP/2 connections from Handler, for a
	// protocol with a server of its own such as gRPC. It runs until the listener closes.
	HTTP2 func(net.Listener) error
	// Pipes serves one client until its input or the context ends.
	Pipes func(ctx context.Context, input io.ReadCloser, output io.WriteCloser) error
	// Close, if set, releases what the server holds.
	Close func() error
}
