// Package armtest runs an arm inside a test: the real server, link and driver
// on real sockets, but all in one process.
package armtest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/session"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

// Rig is a connected arm that ends with its test.
type Rig struct {
	*session.Session
	Arm plan.Arm
	// URL is nil for a server on pipes.
	URL *url.URL
	// Timeout bounds each Run, and Poll is its polling interval.
	Timeout, Poll time.Duration

	transcript wire.Transcript
}

// Start serves an arm, unless it has a URL, and connects to it.
func Start(t testing.TB, protocols arms.Set, arm plan.Arm) *Rig {
	t.Helper()
	rig, err := Try(t, protocols, arm)
	if err != nil {
		t.Fatal(err)
	}
	return rig
}

// Try is Start for a test that wants to see the error.
func Try(t testing.TB, protocols arms.Set, arm plan.Arm) (*Rig, error) {
	arm, err := arm.Resolved(protocols)
	if err != nil {
		return nil, err
	}
	return open(t, arm, func(options session.Options) (*session.Session, error) {
		return session.Start(context.Background(), launcher{t, protocols}, protocols.Find(arm.Protocol), arm, options)
	})
}

// Connect joins a resolved arm to a server.
func Connect(t testing.TB, protocols arms.Set, arm plan.Arm, started *server.Server) (*Rig, error) {
	return open(t, arm, func(options session.Options) (*session.Session, error) {
		return session.Open(context.Background(), protocols.Find(arm.Protocol), arm, started, options)
	})
}

func open(t testing.TB, arm plan.Arm, connect func(session.Options) (*session.Session, error)) (*Rig, error) {
	rig := &Rig{Arm: arm, Timeout: 30 * time.Second, Poll: 5 * time.Millisecond}
	var err error
	rig.Session, err = connect(session.Options{Timeout: rig.Timeout, Push: true, Transcript: &rig.transcript})
	if err != nil {
		return nil, err
	}
	rig.URL = rig.Server.URL
	t.Cleanup(rig.Close)
	return rig, nil
}

// launcher starts servers with Serve.
type launcher struct {
	t         testing.TB
	protocols arms.Set
}

func (l launcher) Start(_ context.Context, arm plan.Arm) (*server.Server, error) {
	return Serve(l.t, l.protocols, arm)
}

// Serve starts the server of a resolved arm in this process.
func Serve(t testing.TB, protocols arms.Set, arm plan.Arm) (*server.Server, error) {
	local := &server.Local{Protocols: protocols}
	if arm.URL != "" {
		return local.Start(t.Context(), arm)
	}
	protocol := protocols.Find(arm.Protocol)
	config, err := local.HostConfig(arm)
	if err != nil {
		return nil, err
	}
	config.Dir = t.TempDir()
	if backend, needed, err := server.BackendOf(protocols, arm); err != nil {
		return nil, err
	} else if needed {
		behind, err := Serve(t, protocols, backend)
		if err != nil {
			return nil, err
		}
		config.Backend = behind.URL.String()
	}

	input, toInput := pipe(t)
	fromOutput, output := pipe(t)
	running, err := host.Start(protocol.Serve, config, input, output)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = running.Close() })
	started := &server.Server{Token: config.Token, Credentials: config.TLS}
	if running.Address == "" {
		started.Pipes = server.JoinPipes(fromOutput, toInput)
		return started, nil
	}
	started.URL, err = server.Address(protocol, arm, running.Address)
	return started, err
}

func pipe(t testing.TB) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

// Op returns an operation that starts now.
func (r *Rig) Op(job workloads.Job) *arms.Op {
	return &arms.Op{Context: context.Background(), Deadline: time.Now().Add(r.Timeout), Job: job}
}

// Run does one operation and returns its checked result and its traffic. An error is an *arms.Failure.
func (r *Rig) Run(mode arms.Mode, job workloads.Job) (string, measure.Counts, error) {
	before := r.Counts()
	outcome := r.Perform(r.Op(job), mode, r.Poll)
	counts := r.Counts().Minus(before)
	if outcome.Failure != nil {
		return outcome.Result, counts, outcome.Failure
	}
	return outcome.Result, counts, nil
}

// Transcript returns what was said since the last call, with LF for CRLF. A
// line ">>>" starts what the driver said, and "<<<" what the server said.
// Side traffic is left out, since its order is not fixed.
func (r *Rig) Transcript() string {
	var text strings.Builder
	for _, turn := range r.transcript.Take() {
		if turn.Side {
			continue
		}
		mark := "<<<"
		if turn.Outgoing {
			mark = ">>>"
		}
		fmt.Fprintf(&text, "%s\n%s\n", mark, strings.ReplaceAll(turn.Text, "\r\n", "\n"))
	}
	return text.String()
}
