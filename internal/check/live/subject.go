// Package live is a running server as the probes see it. A probe sends its requests inside Subject.Observe, which
// keeps each request and reply as evidence, without secrets.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/check/probe"
	"wirecost/internal/drive/session"
	"wirecost/internal/drive/wire"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
)

// Settings are the user's choices for every arm.
type Settings struct {
	Jobs probe.Jobs
	// Timeout bounds each request, and each wait for a change.
	Timeout time.Duration
	// Only holds the ids of the promises to test; empty means all.
	Only []string
}

// Wants reports whether a promise is to be tested.
func (s Settings) Wants(promise probe.Promise) bool {
	return len(s.Only) == 0 || slices.Contains(s.Only, promise.ID)
}

// Subject is a server under test. One goroutine uses it at a time.
type Subject struct {
	Arm    plan.Arm
	Server *server.Server
	Settings
	// Credentials are the arm's headers and token.
	Credentials []arms.Header

	ctx      context.Context
	protocol *arms.Protocol
	launcher server.Launcher
	// Only link adds a token from a sign-in and keeps cookies, which could let an outsider in, and
	// anonymous shows no client certificate.
	link, unsigned, anonymous *wire.Link
	config                    wire.Config
	concealed                 []string
	// signedIn is the closed session that has signed in or found the path, if one was needed.
	signedIn *session.Session
	lastID   int64
	finding  probe.Finding
}

// Start starts an arm's server, if it is ours to start. For a restart to mean
// anything, the launcher must give each server of the arm the same folder.
func Start(
	ctx context.Context, protocol *arms.Protocol, arm plan.Arm, launcher server.Launcher, settings Settings,
) (*Subject, error) {
	settings.Jobs = settings.Jobs.ForArm(arm)
	s := &Subject{Arm: arm, Settings: settings, ctx: ctx, protocol: protocol, launcher: launcher}
	return s, s.start()
}

func (s *Subject) start() error {
	server, err := s.launcher.Start(s.ctx, s.Arm)
	if err != nil {
		return errors.New(s.Scrub(err.Error()))
	}
	s.Server = server
	_, clientTLS, err := session.TLSConfigs(s.Arm, server)
	if err = cmp.Or(err, s.signIn()); err != nil {
		server.Stop()
		return err
	}
	config := wire.Config{
		URL: server.URL, Pipes: server.Pipes, TLS: clientTLS, HTTP2: s.Arm.HTTP == plan.HTTP2, RTT: s.Arm.RTT,
	}
	s.Credentials = nil
	for _, header := range session.Headers(s.protocol, s.Arm, server) {
		if strings.EqualFold(header.Name, "Host") {
			config.Headers = append(config.Headers, header)
		} else {
			s.Credentials = append(s.Credentials, header)
		}
	}
	config.Foreign = !s.Arm.Server().BuiltIn()
	s.config, s.unsigned = config, wire.NewLink(s.ctx, config)
	withCookies := config
	if withCookies.KeepCookies = true; s.signedIn != nil {
		withCookies.Bearer = s.signedIn.Bearer()
	}
	s.link = wire.NewLink(s.ctx, withCookies)
	config.TLS = clientTLS.Clone()
	config.TLS.Certificates = nil
	s.anonymous = wire.NewLink(s.ctx, config)
	// A server may drop a connection that it has refused, which must not count against the next probe.
	s.link.SetReuse(false)
	s.unsigned.SetReuse(false)
	s.anonymous.SetReuse(false)
	return nil
}

// signIn opens and closes a session as a run would, if the arm needs that for its token or its path.
func (s *Subject) signIn() (err error) {
	if s.Arm.Auth != plan.OAuth && !session.SeeksPath(s.protocol, s.Arm) {
		return nil
	}
	options := session.Options{Timeout: s.Timeout, Setup: arms.SetupList}
	if s.signedIn, err = session.Open(s.ctx, s.protocol, s.Arm, s.Server, options); err == nil {
		defer s.signedIn.Close()
	}
	if s.Arm.Auth != plan.OAuth {
		return nil // the probes meet the same fault, and report it with evidence
	} else if err == nil {
		_, err = s.signedIn.Trial(s.ctx, s.Timeout) // a call may need a further scope
	}
	return err
}

// Protocol returns the arm's protocol.
func (s *Subject) Protocol() *arms.Protocol { return s.protocol }

// Link returns the link to the server. It adds none of the Credentials and keeps no evidence.
func (s *Subject) Link() arms.Link { return s.link }

// Op returns an operation that starts now and may take Timeout.
func (s *Subject) Op() *arms.Op { return &arms.Op{Context: s.ctx, Deadline: time.Now().Add(s.Timeout)} }

// Stop ends the server if it is ours.
func (s *Subject) Stop() {
	s.link.Close()
	s.unsigned.Close()
	s.anonymous.Close()
	s.Server.Stop()
}

// NoRestart is the outcome for a server that someone else runs.
var NoRestart = probe.Untested.Because("bench cannot restart a server that it did not start").
	Advise("Give the server as a command arm.")

// CanRestart reports whether the server is ours to restart.
func (s *Subject) CanRestart() bool { return s.Server.Process != nil }

// Restart ends the server without warning and starts it again, maybe on another port.
func (s *Subject) Restart() error {
	s.Stop()
	return s.start()
}

// Activity returns the work function's own counts, which only a built-in server gives.
func (s *Subject) Activity() (started, running int64, known bool) {
	if !s.Arm.Server().BuiltIn() || s.Server.Process == nil {
		return 0, 0, false
	}
	reading, err := s.Server.Process.Read(host.Query{})
	return reading.JobsStarted, reading.JobsRunning, err == nil
}

// Await calls done, at growing intervals, until it returns true or Timeout has passed. Only the exchanges of the last
// attempt stay in the evidence.
func (s *Subject) Await(done func() bool) bool {
	deadline, kept := time.Now().Add(s.Timeout), len(s.finding.Evidence)
	for pause := 10 * time.Millisecond; !done(); pause = min(2*pause, time.Second) {
		if time.Now().After(deadline) || !s.Pause(pause) {
			return false
		}
		s.finding.Evidence = s.finding.Evidence[:kept]
	}
	return true
}

// Follow fetches a job again until it meets a condition or the time is up, and returns it as it last was.
func Follow[J any](s *Subject, job J, fetch func() (J, error), until func(J) bool) (_ J, err error) {
	if !until(job) {
		s.Await(func() bool {
			job, err = fetch()
			return err != nil || until(job)
		})
	}
	return job, err
}

// Pause waits, and returns false if the check was interrupted.
func (s *Subject) Pause(length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-s.ctx.Done():
		return false
	}
}

// Observe runs a probe on one interface and keeps its exchanges as the finding's evidence.
func (s *Subject) Observe(name string, run func() probe.Outcome) probe.Finding {
	s.finding = probe.Finding{Interface: s.Scrub(name)}
	outcome := run()
	outcome.Summary = probe.Excerpt(s.Scrub(outcome.Summary), maxSummary)
	s.finding.Outcome = outcome
	return s.finding
}

// Measures returns the numbers of the finding that is being observed.
func (s *Subject) Measures() *probe.Measures { return &s.finding.Measures }

// NoteTraffic notes the round trips and bytes of the finding so far among its Measures.
func (s *Subject) NoteTraffic() {
	var bytes int64
	for _, exchange := range s.finding.Evidence {
		bytes += exchange.RequestBytes + exchange.ReplyBytes
	}
	s.finding.RoundTrips, s.finding.BodyBytes = new(len(s.finding.Evidence)), &bytes
}

// Conceal adds a secret that a probe has made to those that Scrub removes.
func (s *Subject) Conceal(secret string) { s.concealed = append(s.concealed, secret) }

// Scrub removes every credential from a text.
func (s *Subject) Scrub(text string) string {
	secrets := slices.Clone(s.concealed)
	if s.signedIn != nil {
		secrets = append(secrets, s.signedIn.Signer.Secrets()...)
	}
	if s.Server != nil {
		secrets = append(secrets, s.Server.Token)
	}
	for _, header := range s.Credentials {
		if _, value, _ := strings.Cut(header.Value, " "); strings.EqualFold(header.Name, "Authorization") {
			secrets = append(secrets, value)
		}
	}
	for _, secret := range slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < 4 }) {
		text = strings.ReplaceAll(text, secret, plan.Marker)
	}
	return s.Arm.Scrubber().Replace(text)
}

// Unreachable returns an error for the user if err says that there is no server to check.
func (s *Subject) Unreachable(err error) error {
	if probe.Is(err, arms.Unreachable) || probe.Is(err, arms.TLS) {
		return fmt.Errorf("cannot reach the server: %s", s.Scrub(err.Error()))
	}
	return nil
}

// Loopback reports whether a host name stands for this machine.
func Loopback(hostname string) bool {
	return strings.EqualFold(hostname, "localhost") || net.ParseIP(hostname).IsLoopback()
}
