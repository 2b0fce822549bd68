// Package check sets what a server declares against what it does.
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
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// DefaultArms are checked when none is named. With binding=grpc, an agent's card lists all three bindings.
var DefaultArms = []string{
	"a2a,binding=grpc,name=a2a-default",
	"a2a,binding=grpc,profile=hardened,name=a2a-hardened",
	"http",
	"mcp,name=mcp-tools",
	"mcp,tasks=extension,name=mcp-tasks",
}

// Request is the command line's part, as typed.
type Request struct {
	LongJob, Question, Answer string
	// ExpectedFailures is a file's path.
	ExpectedFailures string
	Timeout          time.Duration
	Only             []string
}

// Checker checks arms.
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

// Result is all that a check found.
type Result struct {
	Format int           `json:"format"`
	Arms   []Arm         `json:"arms"`
	Checks []probe.Check `json:"checks"`
	// Learn is what a client must learn about each arm.
	Learn    []lifecycle.Term `json:"learn"`
	Warnings []string         `json:"warnings"`
}

// Arm tells what was checked. SDK is the version in a built-in server.
type Arm struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	SDK      string `json:"sdk,omitempty"`
}

// Run checks one arm after another, each on a server of its own.
func (c *Checker) Run(ctx context.Context, launcher server.Local, all []plan.Arm) (*Result, error) {
	result := &Result{Format: 1, Checks: []probe.Check{}, Learn: []lifecycle.Term{}}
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

func (c *Checker) checkArm(ctx context.Context, launcher server.Local, arm plan.Arm, result *Result) (err error) {
	// A restarted server finds its folder and its token again.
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

func (r *Result) add(subject *probe.Subject) error {
	r.Arms = append(r.Arms, Arm{Name: subject.Arm.Name, Protocol: subject.Arm.Protocol, SDK: subject.Server.SDKVersion})
	isAgent := subject.Arm.Protocol == "a2a"
	if isAgent {
		checks, err := conform.Run(subject)
		if err != nil {
			return err
		}
		r.Checks = append(r.Checks, checks...)
	}
	checks, lesson, err := lifecycle.Run(subject)
	r.Checks, r.Learn = append(r.Checks, checks...), append(r.Learn, lesson...)
	if isAgent {
		return nil // an agent that has died on the way keeps its verdicts
	}
	return err
}

// IDs returns the id of every check.
func IDs() (ids []string) {
	for _, promise := range slices.Concat(conform.Promises(), lifecycle.Promises()) {
		ids = append(ids, promise.ID)
	}
	return ids
}

// isNews reports whether a check is a broken MUST that nobody expected.
func isNews(check probe.Check) bool {
	return check.Verdict == probe.Fails && check.Level == probe.Must && !check.Expected
}

// Verdict returns an error if a MUST fails unexpectedly.
func (r *Result) Verdict() error {
	switch broken := len(r.where(isNews)); broken {
	case 0:
		return nil
	case 1:
		return errors.New("1 MUST fails")
	default:
		return fmt.Errorf("%d MUSTs fail", broken)
	}
}

func (r *Result) where(keep func(probe.Check) bool) []probe.Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(check probe.Check) bool { return !keep(check) })
}
