// Package session joins an arm's client to its running server: the link with
// its headers and certificates, the one-time setup and the webhook receiver.
// A session knows the arm's secrets, so all text from its server passes through
// Scrub or Explain before it is shown or stored.
package session

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/store/measure"
)

// Options says what a session is for.
type Options struct {
	// Timeout bounds the setup.
	Timeout time.Duration
	// Push starts a webhook receiver.
	Push       bool
	Transcript *wire.Transcript
}

// Session is a connected arm. It does not own its server.
type Session struct {
	pace.Target
	Link  *wire.Link
	Setup measure.Setup

	arm    plan.Arm
	server *server.Server
}

// Open connects to a server and does the protocol's setup. Ending ctx cuts the link.
func Open(
	ctx context.Context, protocol *arms.Protocol, arm plan.Arm, target *server.Server, options Options,
) (*Session, error) {
	s := &Session{Target: pace.Target{Exact: arm.Server().HasWork, Expect: arm.Expect}, arm: arm, server: target}
	if err := s.connect(ctx, protocol, options); err != nil {
		if s.Link != nil {
			s.Link.Close()
		}
		return nil, s.Explain(err)
	}
	return s, nil
}

func (s *Session) connect(ctx context.Context, protocol *arms.Protocol, options Options) error {
	receiverTLS, clientTLS, err := TLSConfigs(s.arm, s.server)
	if err != nil {
		return err
	}
	s.Link = wire.NewLink(ctx, wire.Config{
		URL:        s.server.URL,
		Pipes:      s.server.Pipes,
		Headers:    Headers(protocol, s.arm, s.server),
		TLS:        clientTLS,
		HTTP2:      s.arm.HTTP == plan.HTTP2,
		RTT:        s.arm.RTT,
		Transcript: options.Transcript,
	})
	if options.Push {
		config := wire.ReceiverConfig{Listen: s.arm.CallbackListen, URL: s.arm.CallbackURL, TLS: receiverTLS}
		if s.Receiver, err = s.Link.NewReceiver(config); err != nil {
			return err
		}
	}
	deadline := time.Now().Add(options.Timeout)
	if err := s.Link.Prime(1, deadline); err != nil {
		return err
	}
	s.Client, err = protocol.Connect(&arms.Op{Context: ctx, Deadline: deadline}, s.Link, s.arm.Config())
	if err != nil {
		return err
	}
	s.Setup = s.Link.Setup()
	return nil
}

// Headers returns what goes with every request to an arm's own host.
func Headers(protocol *arms.Protocol, arm plan.Arm, target *server.Server) []arms.Header {
	var headers []arms.Header
	for _, name := range slices.Sorted(maps.Keys(arm.Headers)) {
		headers = append(headers, arms.Header{Name: name, Value: arm.Headers[name]})
	}
	var authorization string
	switch {
	case wire.HasHeader(headers, "Authorization"):
	case arm.Token != "":
		authorization = "Bearer " + arm.Token
	case target.Token != "" && server.NeedsToken(protocol, arm):
		authorization = "Bearer " + target.Token
	case target.URL != nil && target.URL.User != nil:
		authorization = "Basic " + basicCredential(target)
	}
	if authorization != "" {
		headers = append(headers, arms.Header{Name: "Authorization", Value: authorization})
	}
	return headers
}

func basicCredential(target *server.Server) string {
	password, _ := target.URL.User.Password()
	return base64.StdEncoding.EncodeToString([]byte(target.URL.User.Username() + ":" + password))
}

// Counts returns the link's traffic once every callback has been answered.
func (s *Session) Counts() measure.Counts {
	if s.Receiver != nil {
		s.Receiver.Settle()
	}
	return s.Link.Counts()
}

// Close ends the protocol's session, if it has one, and the link.
func (s *Session) Close() {
	// A server that no longer answers must not hold up the run.
	defer time.AfterFunc(2*time.Second+2*s.arm.RTT, s.Link.Close).Stop()
	_ = s.Client.Close()
	s.Link.Close()
}

// Scrub removes the arm's secrets, and the tokens made for it, from a text.
// What was made here keeps its length, so that a transcript's sizes add up.
func (s *Session) Scrub(text string) string {
	made := []string{s.server.Token}
	if s.Receiver != nil {
		made = append(made, s.Receiver.Token())
	}
	if s.server.URL != nil && s.server.URL.User != nil {
		made = append(made, basicCredential(s.server))
	}
	for _, token := range made {
		if token != "" {
			text = strings.ReplaceAll(text, token, strings.Repeat("*", len(token)))
		}
	}
	return s.arm.Scrubber().Replace(text)
}

// Explain turns an error from the setup or a first call into words for the
// user: without secrets, with the remedy and with the server's last output.
func (s *Session) Explain(err error) error {
	failure := wire.Classify(err)
	switch {
	case failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden:
		err = fmt.Errorf("the server refuses the credentials (check headers or token): %w", err)
	case failure.Kind == arms.TLS:
		err = fmt.Errorf("%w; ca names the authority to trust, and cert and key the client's certificate", err)
	case failure.Kind == arms.Unreachable:
		err = fmt.Errorf("cannot reach the server: %w", err)
	}
	if s.server.Process != nil {
		err = cmp.Or(s.server.Err(), server.WithOutput(err, s.server.Process.Output()))
	}
	return scrubbed{err, s.Scrub(err.Error())}
}

type scrubbed struct {
	cause error
	text  string
}

func (e scrubbed) Error() string { return e.text }
func (e scrubbed) Unwrap() error { return e.cause }
