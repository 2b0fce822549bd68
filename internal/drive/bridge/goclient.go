package bridge

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"runtime"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/wire"
	"wirecost/internal/server/host"
	"wirecost/internal/store/measure"
)

// ClientMain is the main function of a program that holds an official Go client: the far end of
// a Client. It is built against the arm's version of the SDK, as the arm's server is. Inside, an
// operation runs through the same code as in the driver.
func ClientMain(protocol *arms.Protocol) {
	if err := serveDriver(protocol); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// goClient is one client with its link. Its Target takes any result, since the driver checks them.
type goClient struct {
	pace.Target
	protocol *arms.Protocol
	config   config
	link     *wire.Link
	started  time.Time
}

func serveDriver(protocol *arms.Protocol) error {
	control, err := host.CallDriver()
	if err != nil {
		return err
	}
	p := &goClient{protocol: protocol, started: time.Now()}
	if err := control.Decode(&p.config); err != nil {
		return err
	}
	if err := p.listen(); err != nil {
		return err
	}
	hello := host.Hello{Go: runtime.Version()}
	if p.Receiver != nil {
		hello.Address = p.Receiver.Address()
	}
	if err := control.Encode(hello); err != nil {
		return err
	}

	var writing sync.Mutex
	// Decoding fails once the driver has gone.
	for next := (request{}); control.Decode(&next) == nil; next = (request{}) {
		if next.Operation != nil && next.Operation.Reuse != p.link.Reuses() {
			p.link.SetReuse(next.Operation.Reuse)
		}
		go func(asked request) {
			answer := p.answer(asked)
			writing.Lock()
			defer writing.Unlock()
			_ = control.Encode(answer) // the loop notices a broken socket
		}(next)
	}
	return nil
}

// listen makes the link and the webhook receiver, and sends nothing.
func (p *goClient) listen() error {
	receiverTLS, clientTLS, err := p.config.TLS.Configs()
	if err != nil {
		return err
	}
	link := wire.Config{TLS: clientTLS, HTTP2: p.config.HTTP2, KeepCookies: true}
	for name, value := range p.config.Headers {
		link.Headers = append(link.Headers, arms.Header{Name: name, Value: value})
	}
	if p.config.URL == "" {
		link.Pipes = struct {
			io.Reader
			io.WriteCloser
		}{os.Stdin, os.Stdout}
	} else if link.URL, err = url.Parse(p.config.URL); err != nil {
		return err
	}
	p.link = wire.NewLink(context.Background(), link)
	if !p.config.Push {
		return nil
	}
	if receiverTLS != nil {
		receiverTLS.NextProtos = nil // the receiver speaks HTTP/1.1
	}
	p.Receiver, err = p.link.NewReceiver(wire.ReceiverConfig{TLS: receiverTLS})
	return err
}

func (p *goClient) answer(asked request) reply {
	var answer reply
	var err error
	switch {
	case asked.Connect != nil:
		answer, err = p.connect(asked.Connect)
	case asked.Operation != nil:
		answer, err = p.perform(asked.Operation)
	case asked.Counts:
		host.FollowCores()
		answer.Counts, answer.CPU = p.counts(), host.ProcessCPU()
	case asked.Close:
		err = p.Client.Close()
	}
	if answer.ID = asked.ID; err != nil {
		f := wire.Classify(err)
		answer.Failure = &failure{Kind: f.Kind, Status: f.Status, Message: f.Error()}
	}
	return answer
}

func (p *goClient) connect(wanted *setup) (answer reply, err error) {
	if p.Receiver != nil {
		p.Receiver.SetURL(wanted.WebhookURL)
	}
	own := arms.Config{
		Protocol: p.config.Protocol, Options: p.config.Options, SDK: p.config.SDK, SDKClient: true,
		HTTP2: p.config.HTTP2, Call: p.config.Call, Input: p.config.Input, WholeResult: p.config.WholeResult,
	}
	op := &arms.Op{Context: context.Background(), Deadline: time.Now().Add(wanted.Timeout)}
	if p.Client, err = p.protocol.Connect(op, p.link, own); err != nil {
		return answer, err
	}
	return reply{Revision: p.Client.Info().Revision, Lacks: p.Client.Info().Lacks}, nil
}

func (p *goClient) perform(wanted *operation) (reply, error) {
	op := &arms.Op{Context: context.Background(), Deadline: time.Now().Add(wanted.Timeout), Job: wanted.Job}
	outcome := p.Perform(op, wanted.Mode, wanted.Poll)
	if outcome.Failure != nil {
		return reply{}, outcome.Failure
	}
	answer := reply{
		Start: outcome.Sent.Sub(p.started), Done: outcome.Done.Sub(outcome.Sent),
		Result: outcome.Result, Whole: outcome.Whole, Shown: outcome.Shown, InFirstReply: outcome.InFirstReply,
	}
	if !outcome.FirstEvent.IsZero() {
		answer.FirstEvent = outcome.FirstEvent.Sub(outcome.Sent)
	}
	return answer, nil
}

// counts leaves out wire bytes and connections, which the driver's relay counts.
func (p *goClient) counts() measure.Counts {
	p.link.Drain()
	if p.Receiver != nil {
		p.Receiver.Drain()
	}
	counts := p.link.Counts()
	counts.Dials, counts.SentBytes, counts.ReceivedBytes = 0, 0, 0
	return counts
}
