package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"wirecost/internal/server/host"
)

// clientRole is the first argument of a runtime's program when it is an official client.
const clientRole = "client"

// ClientProtocol returns the protocol whose official client this program was started as, if it was.
func ClientProtocol() (name string, started bool) {
	if os.Getenv(host.ControlVariable) == "" || len(os.Args) < 3 || os.Args[1] != clientRole {
		return "", false
	}
	return os.Args[2], true
}

// Client is a process that holds an official client. It has a control socket as a server does.
type Client struct {
	// Hello is its answer to its configuration.
	Hello host.Hello
	// Requests and Replies are the two directions of the control socket.
	Requests io.Writer
	Replies  *json.Decoder
	// Pipes is its standard output and input, if its server is on pipes.
	Pipes io.ReadWriteCloser

	child *child
}

// StartClient starts the client that was installed with a server, and sends it its configuration.
func (s *Server) StartClient(ctx context.Context, protocol string, config any) (*Client, error) {
	defer takeStartSlot()()
	ctx, cancel := context.WithTimeoutCause(ctx, DefaultStartTimeout,
		fmt.Errorf("it was not ready after %v", DefaultStartTimeout))
	defer cancel()
	args := slices.Concat(s.Client[1:], []string{clientRole, protocol})
	process, err := startChild(ctx, s.Client[0], args, s.Pipes != nil)
	if err != nil {
		return nil, err
	}
	client := &Client{Requests: process.control, Replies: process.replies, Pipes: process.pipes, child: process}
	if err := process.ask(ctx, config, &client.Hello); err != nil {
		process.kill()
		return nil, err
	}
	return client, nil
}

// Lost says why the control socket broke with an error, with the client's last output.
func (c *Client) Lost(err error) error {
	select {
	case <-c.child.ended:
		err = fmt.Errorf("%v", c.child.command.ProcessState)
	case <-time.After(time.Second):
	}
	return WithOutput(fmt.Errorf("the client's process ended (%w)", err), c.child.Output())
}

// Stop ends the process and waits for that.
func (c *Client) Stop() { c.child.kill() }
