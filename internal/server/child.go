package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"wirecost/arms"
	"wirecost/internal/server/host"
)

// The first argument of a child that is this program again.
const (
	serveRole      = "serve"
	supervisorRole = "supervise"
)

// replyTimeout is how long a child gets to answer a query, or to end when told.
const replyTimeout = 10 * time.Second

// ActAsChild never returns in a process that a Local started. Call it first in main.
func ActAsChild(protocols arms.Set) {
	if os.Getenv(host.ControlVariable) == "" || len(os.Args) < 3 {
		return
	}
	if os.Args[1] == supervisorRole {
		supervise()
	}
	host.Main(protocols.Find(os.Args[2]).Serve)
}

// child is a process that has connected to the driver's control socket.
type child struct {
	command *exec.Cmd
	// pipes is nil unless the server speaks on its standard input and output.
	pipes   io.ReadWriteCloser
	input   *os.File
	began   time.Time
	output  tail
	control net.Conn
	replies *json.Decoder

	ended chan struct{}
}

// startChild runs program, or this one if it is empty.
func startChild(ctx context.Context, program string, args []string, onPipes bool) (_ *child, err error) {
	if program == "" {
		if program, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	password := rand.Text()

	c := &child{command: exec.Command(program, args...), ended: make(chan struct{})}
	c.command.Env = append(os.Environ(), fmt.Sprintf("%s=%s %s", host.ControlVariable, listener.Addr(), password))
	c.command.Stdout, c.command.Stderr = &c.output, &c.output
	c.command.WaitDelay = time.Second
	// In a group of its own, it does not get the terminal's Ctrl-C before the driver is done with it.
	c.command.SysProcAttr = ownGroup()
	if onPipes {
		closeChildEnds, err := c.connectPipes()
		if err != nil {
			return nil, err
		}
		defer closeChildEnds()
	}
	c.began = time.Now()
	if err := c.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = c.command.Wait() // Err reads the outcome from ProcessState
		close(c.ended)
		_ = listener.Close()
	}()

	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for c.control == nil {
		conn, err := listener.Accept()
		if err != nil {
			err = c.explain(ctx, err)
			c.kill()
			return nil, err
		}
		c.authenticate(conn, password)
	}
	return c, nil
}

func (c *child) authenticate(conn net.Conn, password string) {
	var given string
	replies := json.NewDecoder(conn)
	if conn.SetDeadline(time.Now().Add(replyTimeout)) == nil && replies.Decode(&given) == nil && given == password {
		c.control, c.replies = conn, replies
	} else {
		_ = conn.Close()
	}
}

func (c *child) connectPipes() (closeChildEnds func(), err error) {
	input, toInput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	fromOutput, output, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close(), toInput.Close())
	}
	c.command.Stdin, c.command.Stdout, c.pipes = input, output, JoinPipes(fromOutput, toInput)
	c.input = toInput
	return func() { _, _ = input.Close(), output.Close() }, nil
}

// JoinPipes makes one two-way stream of a server's output and input.
func JoinPipes(output io.ReadCloser, input io.WriteCloser) io.ReadWriteCloser {
	return pipePair{output, input}
}

type pipePair struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipePair) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }

// ask sends a message on the control socket and reads the reply.
func (c *child) ask(ctx context.Context, message, reply any) error {
	_ = c.control.SetDeadline(time.Time{})
	defer context.AfterFunc(ctx, func() { _ = c.control.SetDeadline(time.Now()) })()
	err := json.NewEncoder(c.control).Encode(message)
	if err == nil {
		err = c.replies.Decode(reply)
	}
	if err != nil {
		return c.explain(ctx, err)
	}
	return nil
}

// explain adds the child's last output to an error. If the child has exited, that is the cause to report.
func (c *child) explain(ctx context.Context, err error) error {
	select {
	case <-c.ended:
		return c.Err()
	case <-ctx.Done():
		return WithOutput(context.Cause(ctx), c.Output())
	case <-time.After(replyTimeout):
		return WithOutput(err, c.Output())
	}
}

func (c *child) Read(query host.Query) (reading host.Reading, err error) {
	if err = c.query(query, &reading); err == nil && query.Held {
		own := &process.Process{Pid: int32(c.command.Process.Pid)}
		reading.Handles = handlesOf(append(listProcesses().below(own.Pid), own))
	}
	return reading, err
}

func (c *child) query(query host.Query, reply any) error {
	ctx, cancel := context.WithTimeout(context.Background(), replyTimeout)
	defer cancel()
	return c.ask(ctx, query, reply)
}

func (c *child) Err() error {
	select {
	case <-c.ended:
		return WithOutput(fmt.Errorf("the server ended (%v)", c.command.ProcessState), c.Output())
	default:
		return nil
	}
}

func (c *child) Output() string { return c.output.String() }

// kill ends the child's whole group at once and waits for the child.
func (c *child) kill() {
	killGroup(c.command.Process)
	<-c.ended
	if c.control != nil {
		_ = c.control.Close()
	}
	if c.pipes != nil {
		_ = c.pipes.Close()
	}
}
