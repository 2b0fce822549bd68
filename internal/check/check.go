// Package check tests whether a server does what it and its protocol declare.
//
// A promise is one such declaration, for example "a cancelled task stays cancelled". A probe tests one promise on one
// interface of a running server, and keeps the requests and replies as evidence. Package live has that server,
// probe what the probes find, conform the probes for the A2A specification, and lifecycle those for a job on any
// protocol.
//
// This package starts each arm's server, runs the probes on it, and marks the failures that the user expects. It
// returns the verdicts as data, which report/conformance renders.
package check

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"cmp"

	"wirecost/arms"
	"wirecost/internal/check/conform"
	"wirecost/internal/check/lifecycle"
	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/version"
)

// DefaultArms are checked when none is named. With binding=grpc, an agent's card lists all three bindings.
var DefaultArms = []string{
	"a2a,binding=grpc,name=a2a-default",
	"a2a,binding=grpc,profile=hardened,name=a2a-hardened",
	"http",
	"mcp,name=mcp-tools",
	"mcp,tasks=extension,name=mcp-tasks",
}

// Request holds the command's flags as the user typed them.
type Request struct {
	LongJob, Question, Answer string
	// ExpectedFailures is a file's path.
	ExpectedFailures string
	Timeout          time.Duration
	Only             []string
}

// Checker runs the probes that a Request asks for.
type Checker struct {
	Protocols arms.Set
	// Progress, if set, is told of each arm before it is checked.
	Progress func(arm string)

	settings live.Settings
	expected []expectation
}

// New refuses a bad request before any server starts.
func New(protocols arms.Set, request Request) (_ *Checker, err error) {
	defer func() { err = plan.Invalid(err) }()
	c := &Checker{Protocols: protocols, settings: live.Settings{Timeout: request.Timeout, Only: request.Only}}
	jobs := &c.settings.Jobs
	jobs.Answer = request.Answer
	if request.Timeout <= 0 {
		return nil, fmt.Errorf("--timeout must be above zero, not %v", request.Timeout)
	}
	if jobs.Long, err = probe.ParseJob(request.LongJob); err != nil {
		return nil, fmt.Errorf("--long-job: %w", err)
	}
	if jobs.Question, err = probe.ParseJob(request.Question); err != nil {
		return nil, fmt.Errorf("--question: %w", err)
	}
	for _, id := range request.Only {
		if !slices.Contains(IDs(), id) {
			return nil, fmt.Errorf("--only: no check has the id %q; use %s", id, strings.Join(IDs(), ", "))
		}
	}
	if request.ExpectedFailures != "" {
		if c.expected, err = readExpectations(request.ExpectedFailures); err != nil {
			return nil, fmt.Errorf("--expected-failures: %w", err)
		}
	}
	return c, nil
}

// Run checks one arm after another, each on a server of its own.
func (c *Checker) Run(ctx context.Context, launcher server.Local, all []plan.Arm) (*probe.Verdicts, error) {
	result := &probe.Verdicts{
		Format: 1, Tool: version.Tool(), Started: time.Now().UTC(), Machine: drive.ThisMachine(),
		Checks: []probe.Check{}, Learn: []probe.Term{},
	}
	for _, arm := range all {
		if c.Progress != nil {
			c.Progress(arm.Name)
		}
		err := c.checkArm(ctx, launcher, arm, result)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			return nil, fmt.Errorf("arm %s: %w", arm.Name, err)
		}
	}
	result.Warnings = markExpected(result.Checks, c.expected)
	return result, nil
}

func (c *Checker) checkArm(ctx context.Context, launcher server.Local, arm plan.Arm, v *probe.Verdicts) (err error) {
	// The folder and the token are fixed here, so that a restarted server gets the same ones.
	if launcher.Dir, err = os.MkdirTemp("", "wirecost-"); err != nil {
		return err
	}
	defer os.RemoveAll(launcher.Dir)
	launcher.Token = rand.Text()
	subject, err := live.Start(ctx, c.Protocols.Find(arm.Protocol), arm, &launcher, c.settings)
	if err != nil {
		return err
	}
	defer subject.Stop()
	return probeArm(subject, v)
}

// probeArm adds to the verdicts what the probes find on one server.
func probeArm(subject *live.Subject, v *probe.Verdicts) error {
	v.Arms = append(v.Arms, armOf(subject))
	isAgent := subject.Arm.Protocol == "a2a"
	if isAgent {
		checks, err := conform.Run(subject)
		if err != nil {
			return err
		}
		v.Checks = append(v.Checks, checks...)
	}
	checks, lesson, err := lifecycle.Run(subject)
	v.Checks, v.Learn = append(v.Checks, checks...), append(v.Learn, lesson...)
	if isAgent {
		return nil // if the agent has died meanwhile, the verdicts so far are still reported
	}
	return err
}

// Promises returns what every check tests.
func Promises() []probe.Promise { return slices.Concat(conform.Promises(), lifecycle.Promises()) }

// IDs returns the id of every check.
func IDs() (ids []string) {
	for _, promise := range Promises() {
		ids = append(ids, promise.ID)
	}
	return ids
}

func armOf(subject *live.Subject) probe.Arm {
	spec, server, protocol := subject.Arm.Redacted(), subject.Server, subject.Protocol()
	return probe.Arm{
		Name: subject.Arm.Name, Protocol: spec.Protocol, URL: spec.URL, Command: spec.Command,
		Runtime: cmp.Or(server.Runtime, strings.Replace(server.Go, "go", "go ", 1)),
		SDKName: server.SDK, SDK: server.SDKVersion, Options: spec.UnusualOptions(protocol),
	}
}
