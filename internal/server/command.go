package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"wirecost/internal/plan"
)

// startCommand runs the user's program under a supervisor and waits until it listens.
func startCommand(ctx context.Context, arm plan.Arm, onPipes bool) (*Server, error) {
	address, release, err := reservePort()
	if err != nil {
		return nil, err
	}
	defer release()
	_, port, _ := net.SplitHostPort(address)
	fill := strings.NewReplacer("{{port}}", port).Replace
	spec := commandSpec{Dir: arm.Dir}
	for _, argument := range arm.Command {
		spec.Command = append(spec.Command, fill(argument))
	}
	for name, value := range arm.Env {
		spec.Env = append(spec.Env, name+"="+fill(value))
	}

	supervisor, err := startChild(ctx, "", []string{supervisorRole, filepath.Base(arm.Command[0])}, onPipes)
	if err != nil {
		return nil, err
	}
	server := &Server{Pipes: supervisor.pipes, Process: supervised{supervisor}}
	var refusal string
	if err = supervisor.ask(ctx, spec, &refusal); refusal != "" {
		err = errors.New(refusal)
	}
	if err == nil && !onPipes {
		err = awaitListening(ctx, supervisor, address)
	}
	if err == nil && !onPipes {
		server.URL, err = Address(nil, arm, address)
	}
	if err != nil {
		server.Stop()
		return nil, err
	}
	return server, nil
}

// reserved holds the ports of commands that are still starting: the system
// could hand such a port out again.
var reserved sync.Map

func reservePort() (address string, release func(), err error) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", nil, err
		}
		address = listener.Addr().String()
		if err := listener.Close(); err != nil {
			return "", nil, err
		}
		if _, taken := reserved.LoadOrStore(address, true); !taken {
			return address, func() { reserved.Delete(address) }, nil
		}
	}
}

func awaitListening(ctx context.Context, supervisor *child, address string) error {
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			return conn.Close()
		}
		select {
		case <-supervisor.ended:
			return supervisor.Err()
		case <-ctx.Done():
			cause := fmt.Errorf("%w: nothing listens on %s, the port that {{port}} stands for",
				context.Cause(ctx), address)
			return WithOutput(cause, supervisor.Output())
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// supervised is the user's program, seen through its supervisor.
type supervised struct{ *child }

func (s supervised) Stop() {
	_ = s.control.Close() // tells the supervisor to end the tree
	select {
	case <-s.ended:
	case <-time.After(replyTimeout):
	}
	s.kill()
}
