// Package check tests whether a server does what it and its protocol declare.
//
// A promise is one such declaration, for example "a cancelled task stays cancelled". A probe tests one promise on one
// interface of a running server, and keeps the requests and replies as evidence. Package probe holds what all probes
// share, conform has those for the A2A specification, and lifecycle those for a job on any protocol.
//
// This package starts each arm's server, runs the probes on it, and marks the failures that the user expects. It
// returns the verdicts as data, which report/conformance renders.
package check

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/check/conform"
	"wirecost/internal/check/lifecycle"
	"wirecost/internal/check/probe"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/version"
	"wirecost/internal/store"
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

	settings probe.Settings
	expected []expectation
}

// New refuses a bad request before any server starts.
func New(protocols arms.Set, request Request) (_ *Checker, err error) {
	defer func() { err = plan.Invalid(err) }()
	c := &Checker{Protocols: protocols, settings: probe.Settings{Timeout: request.Timeout, Only: request.Only}}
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

// Verdicts is all that was found on all arms.
type Verdicts struct {
	Format int `json:"format"`
	// Tool is the version of bench, and Machine where it ran.
	Tool    string        `json:"tool"`
	Started time.Time     `json:"started"`
	Machine store.Machine `json:"machine"`
	Arms    []Arm         `json:"arms"`
	Checks  []probe.Check `json:"checks"`
	// Learn is what a client must learn about each arm.
	Learn    []lifecycle.Term `json:"learn"`
	Warnings []string         `json:"warnings"`
}

// Run checks one arm after another, each on a server of its own.
func (c *Checker) Run(ctx context.Context, launcher server.Local, all []plan.Arm) (*Verdicts, error) {
	result := &Verdicts{
		Format: 1, Tool: version.Tool(), Started: time.Now().UTC(), Machine: drive.ThisMachine(),
		Checks: []probe.Check{}, Learn: []lifecycle.Term{},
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

func (c *Checker) checkArm(ctx context.Context, launcher server.Local, arm plan.Arm, result *Verdicts) (err error) {
	// The folder and the token are fixed here, so that a restarted server gets the same ones.
	if launcher.Dir, err = os.MkdirTemp("", "wirecost-"); err != nil {
		return err
	}
	defer os.RemoveAll(launcher.Dir)
	launcher.Token = rand.Text()
	subject, err := probe.Start(ctx, c.Protocols.Find(arm.Protocol), arm, &launcher, c.settings)
	if err != nil {
		return err
	}
	defer subject.Stop()
	return result.add(subject)
}

func (v *Verdicts) add(subject *probe.Subject) error {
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

// ErrUntested is in the error of Verdicts.Err where there is no verdict either way.
var ErrUntested = errors.New("nothing could be tested")

// Err returns an error if a MUST fails unexpectedly, or else if an arm could not be tested.
func (v *Verdicts) Err() error {
	switch broken := len(v.Where(probe.Check.BreaksMust)); {
	case broken == 1:
		return errors.New("1 MUST fails")
	case broken > 1:
		return fmt.Errorf("%d MUSTs fail", broken)
	case len(v.Checks) == 0:
		return fmt.Errorf("%w: no check in --only applies to these arms", ErrUntested)
	}
	var untested []string
	for _, arm := range v.Arms {
		if v.Untested(arm.Name) {
			untested = append(untested, arm.Name)
		}
	}
	if untested != nil {
		return fmt.Errorf("%w on %s", ErrUntested, strings.Join(untested, ", "))
	}
	return nil
}

// Untested reports whether checks apply to an arm and none has a verdict. A good card says nothing of the agent behind
// it, so it counts only if nothing else was asked for.
func (v *Verdicts) Untested(arm string) bool {
	checks := v.Where(func(check probe.Check) bool { return check.Arm == arm })
	return len(checks) > 0 && !slices.ContainsFunc(checks, func(check probe.Check) bool {
		return check.Verdict != probe.Untested && (check.ID != conform.CardID || len(checks) == 1)
	})
}

// Where returns the checks for which keep is true.
func (v *Verdicts) Where(keep func(probe.Check) bool) []probe.Check {
	return slices.DeleteFunc(slices.Clone(v.Checks), func(check probe.Check) bool { return !keep(check) })
}
