package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/server/host"
)

// startCommand runs the user's program under a supervisor and waits until it listens.
func startCommand(ctx context.Context, arm plan.Arm, onPipes, cold bool) (*Server, error) {
	if arm.Upstream != "" && arm.UpstreamURL == nil {
		return nil, errors.New("this command starts no upstream; start the two yourself, and give the gateway's url")
	}
	addresses, release, err := reservePort()
	if err != nil {
		return nil, err
	}
	defer release()
	_, port, _ := net.SplitHostPort(addresses[0])
	fill := func(text string) string { return arm.Fill(text, port) }
	spec := commandSpec{Dir: arm.Dir, Withheld: arm.Withheld(), Gateway: arm.Upstream != ""}
	if !onPipes {
		spec.Port, _ = strconv.Atoi(port)
	}
	for _, argument := range arm.Command {
		spec.Command = append(spec.Command, fill(argument))
	}
	for name, value := range arm.Environment() {
		spec.Env = append(spec.Env, name+"="+fill(value))
	}

	supervisor, err := startChild(ctx, "", []string{supervisorRole, filepath.Base(arm.Command[0])}, onPipes)
	if err != nil {
		return nil, err
	}
	server := &Server{Pipes: supervisor.pipes, Process: &supervised{child: supervisor}}
	if onPipes && cold {
		server.Pipes = &firstRead{ReadWriteCloser: supervisor.pipes, input: supervisor.input}
	}
	// The supervisor is running and waits for the spec, so its own start is not on the clock.
	server.Began = time.Now()
	var refusal string
	if err = supervisor.ask(ctx, spec, &refusal); refusal != "" {
		err = errors.New(refusal)
	}
	if err == nil && !onPipes {
		var address string
		if address, err = awaitListening(ctx, supervisor, addresses, cold); err == nil {
			server.URL, err = Address(nil, arm, address)
		}
	}
	if err != nil {
		server.Stop()
		return nil, err
	}
	server.Ready = time.Now()
	return server, nil
}

// reserved holds the ports of commands that are still starting: the system
// could hand such a port out again.
var reserved sync.Map

// reservePort finds a port that is free on both loopback addresses, since a program
// that listens on "localhost" may get either. It returns those that this machine has.
func reservePort() (addresses []string, release func(), err error) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, nil, err
		}
		address := listener.Addr().(*net.TCPAddr)
		addresses = []string{address.String()}
		second, secondErr := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv6loopback, Port: address.Port})
		if secondErr == nil {
			addresses = append(addresses, second.Addr().String())
			_ = second.Close()
		}
		if err := listener.Close(); err != nil {
			return nil, nil, err
		}
		if errors.Is(secondErr, syscall.EADDRINUSE) {
			continue
		}
		if _, taken := reserved.LoadOrStore(address.Port, true); !taken {
			return addresses, func() { reserved.Delete(address.Port) }, nil
		}
	}
}

// awaitListening returns the first of the addresses on which the program listens.
func awaitListening(ctx context.Context, supervisor *child, addresses []string, cold bool) (string, error) {
	began := time.Now()
	listens := func(address string) bool {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		return err == nil && conn.Close() == nil
	}
	for {
		if found := slices.IndexFunc(addresses, listens); found >= 0 {
			// A program that listens on both may have begun between two tries. It gets the same address every round.
			if found > 0 && listens(addresses[0]) {
				found = 0
			}
			return addresses[found], nil
		}
		select {
		case <-supervisor.ended:
			return "", supervisor.Err()
		case <-ctx.Done():
			cause := fmt.Errorf("%w: nothing listens on %s, the port that {{port}} stands for",
				context.Cause(ctx), strings.Join(addresses, " or "))
			return "", WithOutput(cause, supervisor.Output())
		default:
			nap(pollAfter(began, cold))
		}
	}
}

// supervised is the user's program, seen through its supervisor.
type supervised struct {
	*child
	unmetered string
	// hooks is nil unless it is to be profiled, or tells its heap.
	hooks *hooks
}

func (s *supervised) Read(query host.Query) (host.Reading, error) {
	var reply meterReading
	err := s.query(query, &reply)
	if reply.Unmetered != "" {
		s.unmetered, err = reply.Unmetered, errors.New(reply.Unmetered)
	}
	if err == nil && query.Held && s.hooks != nil && s.hooks.tellHeaps {
		reply.LiveBytes = s.hooks.liveBytes(listProcesses().below(int32(s.command.Process.Pid)))
	}
	return reply.Reading, err
}

// Unmetered says why the readings so far have given no CPU time and memory for a command, if that is known.
func (s *Server) Unmetered() string {
	if command, ok := s.Process.(*supervised); ok {
		return command.unmetered
	}
	return ""
}

func (s *supervised) Stop() {
	_ = s.control.Close() // tells the supervisor to end the tree
	select {
	case <-s.ended:
	case <-time.After(replyTimeout):
	}
	s.kill()
	s.hooks.close()
}
