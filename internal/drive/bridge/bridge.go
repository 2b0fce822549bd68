// Package bridge drives an official client that runs in a process of its own,
// such as one in Python or Node, or in Go with another SDK version. It knows no protocol.
//
// The driver keeps the pace and checks each result. The client's process does
// each whole operation, polls and callbacks included, and times it on its own
// clock, so the way to that process and back is never in a latency.
//
// The client reaches its server through relays on the arm's link. They count
// wire bytes and connections as for any other client, and add the arm's delay.
// TLS passes through them, so the client pays for it, and so the client itself
// counts round trips, events and bodies. A relay's own time is in every latency.
// It is the same for a baseline with client: sdk, and so leaves the overhead.
// For a client that cannot see its messages, the relay counts those too.
//
// The comment of package runtimes describes the messages.
package bridge

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/wire"
	"wirecost/internal/server"
	"wirecost/internal/store/measure"
)

const (
	// grace is how long after a deadline the client may take to report its own timeout.
	grace = time.Second
	// countsTimeout bounds the wait for the counts, which wait for open replies themselves.
	countsTimeout = 10 * time.Second
	// relayDrain lets what the client cannot see pass the relay: the answer to the last callback, or a reply's end.
	relayDrain = 2 * time.Millisecond
)

// Options describe an arm to its client.
type Options struct {
	Config  arms.Config
	Headers []arms.Header
	// Receiver is nil unless the arm is used for push.
	Receiver *wire.ReceiverConfig
	// Timeout bounds the protocol's setup.
	Timeout time.Duration
}

// Client is a connected client in another process. It is a pace.Performer.
type Client struct {
	// The single calls of an arms.Client are never asked of a Performer, so this stays nil.
	arms.Client

	control *control
	link    *wire.Link
	info    arms.Info
	drains  bool
	clock   clockOffset
	// totals is the latest answer to a request for the counts.
	totals atomic.Pointer[reply]
}

// Start starts the client that was installed with a server, and has it do the protocol's setup.
func Start(ctx context.Context, target *server.Server, link *wire.Link, options Options) (*Client, error) {
	first, err := configure(target, link, options)
	if err != nil {
		return nil, err
	}
	process, err := target.StartClient(ctx, options.Config.Protocol, first)
	if err != nil {
		return nil, fmt.Errorf("cannot start the client: %w", err)
	}
	c := &Client{control: newControl(process), link: link, drains: first.Push || process.Hello.RelayCounts}
	link.CountInRelay(process.Hello.RelayCounts)
	c.totals.Store(&reply{})
	if err := c.connect(ctx, process, options); err != nil {
		process.Stop()
		return nil, err
	}
	return c, nil
}

// configure starts the relays to the server, and returns the first message to the client.
func configure(target *server.Server, link *wire.Link, options Options) (first config, err error) {
	first = config{
		Protocol: options.Config.Protocol, Options: options.Config.Options,
		Headers: map[string]string{}, TLS: target.Credentials, Push: options.Receiver != nil,
		SDK: options.Config.SDK, HTTP2: options.Config.HTTP2,
		Call: options.Config.Call, Input: options.Config.Input, WholeResult: options.Config.WholeResult,
	}
	for _, header := range options.Headers {
		first.Headers[header.Name] = header.Value
	}
	address := link.URL()
	if address == nil {
		return first, nil
	}
	if address.Host, err = link.RelayToServer(address.Host); err != nil {
		return first, err
	}
	first.URL, first.GRPCTarget = address.String(), address.Host
	if target.GRPCAddress != "" {
		first.GRPCTarget, err = link.RelayToServer(target.GRPCAddress)
	}
	return first, err
}

func (c *Client) connect(ctx context.Context, process *server.Client, options Options) (err error) {
	if process.Pipes != nil {
		c.link.RelayPipes(process.Pipes)
	}
	wanted := &setup{Timeout: options.Timeout}
	if options.Receiver != nil {
		if wanted.WebhookURL, err = c.link.RelayCallbacks(*options.Receiver, process.Hello.Address); err != nil {
			return err
		}
	}
	answer, err := c.control.ask(ctx, request{Connect: wanted}, options.Timeout+grace)
	c.info = arms.Info{
		Revision: answer.Revision, Lacks: answer.Lacks, HTTP2: options.Config.Options["binding"] == "grpc",
	}
	return err
}

// Info implements arms.Client.
func (c *Client) Info() arms.Info { return c.info }

// Perform implements pace.Performer.
func (c *Client) Perform(op *arms.Op, mode arms.Mode, poll time.Duration) (pace.Outcome, error) {
	asked := time.Now()
	wanted := &operation{Mode: mode, Job: op.Job, Poll: poll, Timeout: op.Deadline.Sub(asked), Reuse: c.link.Reuses()}
	answer, err := c.control.ask(op.Context, request{Operation: wanted}, wanted.Timeout+grace)
	if err != nil {
		return pace.Outcome{}, err
	}
	if answer.Done <= 0 || answer.Done > time.Since(asked) {
		return pace.Outcome{}, arms.Fail(arms.Malformed, nil, "the client reports the impossible time %v", answer.Done)
	}
	sent := asked.Add(c.clock.lateness(asked, answer.Start))
	outcome := pace.Outcome{Sent: sent, Done: sent.Add(answer.Done), Result: answer.Result}
	outcome.Whole, outcome.Shown, outcome.InFirstReply = answer.Whole, answer.Shown, answer.InFirstReply
	if answer.FirstEvent > 0 {
		outcome.FirstEvent = sent.Add(answer.FirstEvent)
	}
	return outcome, nil
}

// Counts returns what the client has counted so far, once its open replies have
// ended. The link has the rest: wire bytes and connections.
func (c *Client) Counts() measure.Counts {
	// Without an answer the last totals stay, and Err or the failed operations tell why.
	if answer, err := c.control.ask(context.Background(), request{Counts: true}, countsTimeout); err == nil {
		c.totals.Store(&answer)
	}
	if c.drains {
		time.Sleep(relayDrain)
	}
	return c.totals.Load().Counts
}

// CPU returns the CPU time that the client's process had used at the latest Counts.
func (c *Client) CPU() time.Duration { return c.totals.Load().CPU }

// Err says how the client's process ended, or is nil while it runs.
func (c *Client) Err() error { return c.control.err() }

// Close ends the protocol's session and then the process.
func (c *Client) Close() error {
	defer c.control.process.Stop()
	_, err := c.control.ask(context.Background(), request{Close: true}, 2*grace)
	return err
}

// clockOffset relates the client's clock to the driver's, by the request that reached
// the client soonest. A client that has fallen behind then shows as send lag.
type clockOffset struct {
	mu sync.Mutex
	// origin is when the client's clock read zero, if the soonest request took no time.
	origin time.Time
}

// lateness returns how much longer than the soonest this request took to be started.
func (c *clockOffset) lateness(asked time.Time, started time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	origin := asked.Add(-started)
	if origin.After(c.origin) {
		c.origin = origin
	}
	return c.origin.Sub(origin)
}
