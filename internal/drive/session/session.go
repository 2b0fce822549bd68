// Package session joins an arm's client to its running server: the link with
// its headers and certificates, the one-time setup and the webhook receiver.
// A session knows the arm's secrets, so all text from its server passes through
// Scrub or Explain before it is shown or stored.
package session

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/bridge"
	"wirecost/internal/drive/oauth"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

// Options says what a session is for.
type Options struct {
	// Timeout bounds the setup.
	Timeout time.Duration
	// Push starts a webhook receiver.
	Push       bool
	Transcript *wire.Transcript
	// Memory, if set, is shared by the sessions of one arm in a run.
	Memory *Memory
	// Setup says how much the setup does, and Share which of several drivers this is.
	Setup arms.Setup
	Share pace.Share
	// These three are needed to start the server behind a gateway.
	Variant   plan.Variant
	Plan      *plan.Plan
	Protocols arms.Set

	// probes is arms.Config.Probes.
	probes bool
	// tools is what an earlier session of the arm has listed.
	tools []arms.Tool
	// signer is that session's. Only an arm's first session with a server may sign in, since others are timed.
	signer *oauth.Signer
}

// Memory is what an arm's sessions have found out about its server, so that later
// rounds need not. The zero value is ready. One session uses it at a time.
type Memory struct {
	hint    string
	detours *wire.Detours
	// path is where the server turned out to answer, if the arm does not say.
	path string
}

// Session is a connected arm. Closing it leaves its Server running.
type Session struct {
	pace.Target
	Server *server.Server
	Link   *wire.Link
	Setup  measure.Setup
	// Began and Connected are the times before the first connection was opened and after the setup.
	Began, Connected time.Time

	protocol *arms.Protocol
	arm      plan.Arm
	memory   *Memory
	scrubber func() *plan.Scrubber
	// bridge is the Client, if that is a process of its own.
	bridge *bridge.Client
	// authorized is set if requests carry an Authorization header.
	authorized bool
	// Signer is nil without auth: oauth.
	Signer *oauth.Signer
}

// Start starts an arm's server and opens a session with it. If the server is lost meanwhile and the launcher can
// replace it, there is one more attempt. After an error no server is left running.
func Start(
	ctx context.Context, launcher server.Launcher, protocol *arms.Protocol, arm plan.Arm, options Options,
) (*Session, error) {
	s, err := start(ctx, launcher, protocol, arm, options)
	replacer, ok := launcher.(server.Replacer)
	if !ok {
		return s, err
	}
	lost, askErr := replacer.Lost(ctx, arm, err != nil)
	if askErr == nil && !lost {
		return s, err
	}
	if s != nil {
		s.Close()
		s.Server.Stop()
	}
	if askErr != nil {
		return nil, cmp.Or(err, askErr)
	}
	return start(ctx, launcher, protocol, arm, options)
}

// start is one attempt. If the protocol asks for a fresh server, it gets one.
func start(
	ctx context.Context, launcher server.Launcher, protocol *arms.Protocol, arm plan.Arm, options Options,
) (*Session, error) {
	options.Memory = cmp.Or(options.Memory, &Memory{})
	for restarted := false; ; restarted = true {
		started, wired, err := launch(ctx, launcher, arm, options)
		if err != nil {
			return nil, err
		}
		s, err := Open(ctx, protocol, wired, started, options)
		if err == nil {
			return s, nil
		}
		started.Stop()
		restart, ok := errors.AsType[*arms.RestartError](err)
		if !ok || restarted {
			return nil, err
		}
		options.Memory.hint = restart.Hint
	}
}

// Open connects to a server and does the protocol's setup. Ending ctx cuts the link.
func Open(
	ctx context.Context, protocol *arms.Protocol, arm plan.Arm, target *server.Server, options Options,
) (*Session, error) {
	s := &Session{Server: target, protocol: protocol, arm: arm, memory: cmp.Or(options.Memory, &Memory{})}
	s.scrubber = sync.OnceValue(arm.Scrubber)
	s.Target = pace.Target{Exact: arm.Server().HasWork, Expect: arm.Expect, Foreign: !arm.Server().BuiltIn()}
	if s.Share = options.Share; arm.Numbered() {
		s.Call = &arms.Call{Action: arms.ActionCall, Input: arm.Input}
	}
	if err := s.reach(ctx, options); err != nil {
		return nil, s.Explain(err)
	}
	return s, nil
}

func (s *Session) connect(ctx context.Context, options Options) error {
	receiverTLS, clientTLS, err := TLSConfigs(s.arm, s.Server)
	if err != nil {
		return err
	}
	headers := Headers(s.protocol, s.arm, s.Server)
	s.authorized = wire.HasHeader(headers, "Authorization")
	s.Link = wire.NewLink(ctx, wire.Config{
		URL:         s.Server.URL,
		Pipes:       s.Server.Pipes,
		Headers:     headers,
		Bearer:      s.Bearer(),
		TLS:         clientTLS,
		HTTP2:       s.arm.HTTP == plan.HTTP2,
		RTT:         s.arm.RTT,
		Transcript:  options.Transcript,
		Foreign:     s.Foreign,
		KeepCookies: true,
		Detours:     s.memory.detours,
	})
	if s.usesBridge() {
		return s.connectBridge(ctx, headers, receiverTLS, options)
	}
	if options.Push {
		config := wire.ReceiverConfig{Listen: s.arm.CallbackListen, URL: s.arm.CallbackURL, TLS: receiverTLS}
		if s.Receiver, err = s.Link.NewReceiver(config); err != nil {
			return err
		}
	}
	s.Began = time.Now()
	deadline := s.Began.Add(options.Timeout)
	if err := s.Link.Prime(1, deadline); err != nil {
		return err
	}
	config := s.arm.Config()
	config.WholeResult, config.Hint = !s.Exact, s.memory.hint
	config.Setup, config.Tools, config.Probes = options.Setup, options.tools, options.probes
	err = s.Link.DuringSetup(func() (err error) {
		s.Client, err = s.protocol.Connect(&arms.Op{Context: ctx, Deadline: deadline}, s.Link, config)
		return err
	})
	if err != nil {
		return err
	}
	s.Connected = time.Now()
	s.Setup = s.Link.Setup()
	s.memory.hint, s.memory.detours = cmp.Or(s.Client.Info().Hint, s.memory.hint), s.Link.Detours()
	return nil
}

// Trial makes one call as part of the setup, to meet a refusal or a redirect before
// any load. It returns an error only if the user must mend something first; any
// other failure is a result to measure.
func (s *Session) Trial(ctx context.Context, timeout time.Duration) (outcome pace.Outcome, err error) {
	err = s.TrialWith(func() *arms.Failure {
		op := &arms.Op{Context: ctx, Deadline: time.Now().Add(timeout), Job: workloads.Job{Text: "hello-world"}}
		outcome = s.Perform(op, arms.Blocking, 0)
		return outcome.Failure
	})
	return outcome, err
}

// Warnings returns the setup's warnings, without secrets.
func (s *Session) Warnings() []string { return s.scrubEach(s.Client.Info().Warnings) }

// Notes returns what the setup found out that needs no remedy, without secrets.
func (s *Session) Notes() []string {
	return s.scrubEach(slices.Concat(s.arm.From.Notes(), s.Link.Detours().Notes(), s.Client.Info().Notes))
}

func (s *Session) scrubEach(texts []string) (scrubbed []string) {
	for _, text := range texts {
		scrubbed = append(scrubbed, s.Scrub(text))
	}
	return scrubbed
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
	case sendsToken(protocol, arm, target):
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

// Counts returns the link's traffic once every reply has been read and every callback answered.
func (s *Session) Counts() measure.Counts {
	if s.bridge != nil {
		return s.bridge.Counts().Plus(s.Link.Counts())
	}
	s.Link.Drain()
	if s.Receiver != nil {
		s.Receiver.Drain()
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
