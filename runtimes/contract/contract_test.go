package contract

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/arms/mcp/catalog"
	"wirecost/internal/drive/session"
	"wirecost/internal/plan"
	"wirecost/internal/server/host"
	"wirecost/internal/server/install"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

// perform does one operation, whose result the session checks, and returns its traffic and its time.
func perform(t *testing.T, open *session.Session, mode arms.Mode, job workloads.Job) (measure.Counts, time.Duration) {
	t.Helper()
	before := open.Counts()
	outcome := open.Perform(newOp(t, job), mode, 5*time.Millisecond)
	if outcome.Failure != nil || outcome.Result != job.Result() {
		t.Fatalf("%s: got %.100q, %v", mode, outcome.Result, outcome.Failure)
	}
	return open.Counts().Minus(before), outcome.Done.Sub(outcome.Sent)
}

func TestEveryVariantDoesTheSameWork(t *testing.T) {
	eachSubject(t, func(t *testing.T, s subject) {
		for _, words := range s.variants(s.arm(t).SDK == "") {
			t.Run(cmp.Or(strings.Join(words, ","), "plain"), func(t *testing.T) {
				t.Parallel()
				arm := s.arm(t, words...)
				open := connect(t, arm)
				info := open.Client.Info()
				// An old SDK answers MCP's handshake with the newest revision that it knows.
				version := arm.Options["version"]
				older := arm.SDK != "" && version == "2025-11-25" && info.Revision != "" && info.Revision < version
				if version != "" && info.Revision != version && !older || len(info.Warnings) > 0 {
					t.Errorf("the setup found revision %s and warned %q", info.Revision, info.Warnings)
				}
				for _, use := range uses(arm) {
					if reason := info.Lacks[use.Mode]; reason != "" {
						t.Fatalf("the plan offers %s, and yet %s", use.Mode, reason)
					}
					open.Link.SetReuse(use.Connection == plan.Reuse)
					checkJobsSideBySide(t, open, use.Mode)
					// Jobs side by side can leave net/http a spare connection, which the next request would take.
					open.Link.SetReuse(use.Connection == plan.Reuse)
					perform(t, open, use.Mode, workloads.Job{Text: "x", WorkMS: 3})
					checkOneJob(t, open, arm, use)
				}
			})
		}
	})
}

func checkOneJob(t *testing.T, open *session.Session, arm plan.Arm, use plan.Condition) {
	job := workloads.Job{Text: "hello-world", WorkMS: 3, Steps: 1}
	counts, took := perform(t, open, use.Mode, job)
	// The job is submitted, works, takes its step and completes. A2A sends the result as a fifth message.
	messages := int64(4)
	if arm.Options["reply"] == "message" {
		messages = 1
	} else if arm.Protocol == "a2a" {
		messages = 5
	}
	overHTTP1 := open.Server.URL != nil && arm.HTTP != plan.HTTP2 && !open.Client.Info().HTTP2
	for fault, found := range map[string]bool{
		"the result came before the work was done": took < 3*time.Millisecond,
		"a body was not counted":                   counts.RequestBodyBytes == 0 || counts.ResponseBodyBytes == 0,
		"no bytes were seen on the wire":           counts.SentBytes == 0 || counts.ReceivedBytes == 0,
		"it should take one request":               use.Mode != arms.Polling && counts.RoundTrips != 1,
		"it should have an event for each message": use.Mode == arms.Streaming && counts.Events != messages,
		"only push has a callback for each message": use.Mode == arms.Push && counts.Callbacks != messages ||
			use.Mode != arms.Push && counts.Callbacks != 0,
		"a connection was used again": use.Connection == plan.Close && overHTTP1 && counts.Dials < counts.RoundTrips,
	} {
		if found {
			t.Errorf("%s, %s: %s; it took %v and %+v", use.Mode, use.Connection, fault, took, counts)
		}
	}
}

// checkJobsSideBySide wants each of several jobs in flight to get its own result.
func checkJobsSideBySide(t *testing.T, open *session.Session, mode arms.Mode) {
	var group sync.WaitGroup
	for steps := range 3 {
		group.Go(func() {
			job := workloads.Job{Text: strconv.Itoa(steps), WorkMS: 3, Steps: steps}
			if outcome := open.Perform(newOp(t, job), mode, 5*time.Millisecond); outcome.Failure != nil {
				t.Errorf("%s, side by side: %v", mode, outcome.Failure)
			}
		})
	}
	group.Wait()
}

// TestThePlainServer has all its parts on one process, since that may take seconds to start.
func TestThePlainServer(t *testing.T) {
	const handicap = 20 * time.Millisecond
	eachSubject(t, func(t *testing.T, s subject) {
		arm := s.arm(t, "handicap="+handicap.String())
		open := connect(t, arm)

		t.Run("names what it is made of", func(t *testing.T) {
			is := open.Server.Identity
			// A test's own binary does not record its modules.
			versioned := is.SDK != "" && !install.RequestFor(nil, arm).InBench()
			if !strings.HasPrefix(cmp.Or(is.Runtime, is.Go), s.runtime.Name) || is.SDK != arm.Package() ||
				versioned && is.SDKVersion == "" || arm.SDK != "" && is.SDKVersion != arm.SDK {
				t.Errorf("got %+v", is)
			}
		})
		t.Run("tells what it has used", func(t *testing.T) {
			before, err := open.Server.Process.Read(host.Query{ResetPeak: true})
			check(t, err)
			_, took := perform(t, open, arms.Blocking, workloads.Job{Text: "x"})
			after, err := open.Server.Process.Read(host.Query{})
			// On a busy machine, the handicap's loop may get only a small part of its time as CPU time.
			if err != nil || took < handicap || after.CPU <= before.CPU || after.JobsStarted != before.JobsStarted+1 ||
				after.JobsRunning != 0 {
				t.Errorf("a job of %v took it from %+v to %+v (%v)", took, before, after, err)
			}
			if runtime.GOOS == "linux" && (after.RSS < 1<<20 || after.PeakRSS < after.RSS) {
				t.Errorf("its memory is %+v", after)
			}
		})
		t.Run("outlives a client that hangs up, and tells what it holds", func(t *testing.T) {
			op := newOp(t, workloads.Job{Text: "x", WorkMS: 30})
			op.HangsUp, op.Deadline = true, time.Now().Add(handicap)
			open.Perform(op, arms.Blocking, 0)
			perform(t, open, arms.Blocking, workloads.Job{Text: "x", WorkMS: 30})
			if held, known := open.Server.Held(); !known ||
				runtime.GOOS == "linux" && (held.Bytes < 1<<16 || held.Sockets == 0 || held.Processes != 1) {
				t.Errorf("it holds %+v", held)
			}
		})
		t.Run("streams the same changes of state", func(t *testing.T) {
			if !offers(arm, arms.Streaming) {
				t.Skip("it does not stream")
			}
			var states []arms.State
			err := open.Client.Stream(newOp(t, workloads.Job{Text: "x", Steps: 2}), func(update arms.Update) {
				if update.State != "" {
					states = append(states, update.State)
				}
			})
			want := []arms.State{arms.Submitted, arms.Working, arms.Working, arms.Working, arms.Completed}
			if err != nil || !slices.Equal(states, want) {
				t.Errorf("got %v, %v", states, err)
			}
		})
		t.Run("takes a megabyte in every mode", func(t *testing.T) {
			for _, mode := range arms.Modes() {
				if !offers(arm, mode) {
					continue
				}
				counts, _ := perform(t, open, mode, workloads.Job{Text: workloads.Text(1<<20, 1)})
				if counts.ResponseBodyBytes < 1<<20 {
					t.Errorf("%s: counted %+v", mode, counts)
				}
			}
		})
		t.Run("refuses a job that no plan can make", func(t *testing.T) {
			if update, err := open.Client.Call(newOp(t, workloads.Job{Text: "x", WorkMS: -1})); err == nil {
				t.Errorf("got %+v", update)
			}
		})
		t.Run("serves a second client", func(t *testing.T) {
			second, err := session.Open(t.Context(), protocols.Find(arm.Protocol), arm, open.Server,
				session.Options{Timeout: patience})
			check(t, err)
			perform(t, second, arms.Blocking, workloads.Job{Text: "second"})
			second.Close()
			perform(t, open, arms.Blocking, workloads.Job{Text: "first"})
		})
		t.Run("takes a profile that its layers can sort", func(t *testing.T) { checkProfile(t, s, open) })
	})
}

func checkProfile(t *testing.T, s subject, open *session.Session) {
	finish, err := open.Server.Profile(t.Context(), host.CPUProfile, time.Second)
	check(t, err)
	for range 10 {
		perform(t, open, arms.Blocking, workloads.Job{Text: "x"})
	}
	profile, err := finish()
	if check(t, err); profile == nil {
		t.Fatal("there is none")
	}
	// The handicap is nearly all that the server has done.
	var names []string
	for _, function := range profile.Function {
		names = append(names, function.Name)
		starts := func(prefix string) bool { return strings.HasPrefix(function.Name, prefix) }
		if slices.ContainsFunc(s.runtime.Layers.Server, starts) {
			return
		}
	}
	t.Errorf("none of these is the server's own: %q", names)
}

// The bare protocol's replies do not depend on the client, so the two can be held to each other.
func TestTheRuntimesClientCountsAsTheWireClientDoes(t *testing.T) {
	eachSubject(t, func(t *testing.T, s subject) {
		if s.spec != "http" {
			return
		}
		wire, own := connect(t, s.arm(t)), connect(t, s.arm(t, "client=sdk"))
		for _, mode := range []arms.Mode{arms.Blocking, arms.Streaming, arms.Push} {
			job := workloads.Job{Text: "hello-world", WorkMS: 20, Steps: 1}
			want, _ := perform(t, wire, mode, job)
			got, _ := perform(t, own, mode, job)
			// An id may have a digit more in each message.
			if apart := got.ResponseBodyBytes - want.ResponseBodyBytes; max(apart, -apart) > 5 {
				t.Errorf("%s: got %+v, want %+v", mode, got, want)
			}
		}
	})
}

func TestAnotherTokenIsRefused(t *testing.T) {
	eachSubject(t, func(t *testing.T, s subject) {
		for _, words := range [][]string{{"auth=bearer"}, {"auth=bearer", "binding=grpc"}} {
			if s.useCount(words...) == 0 {
				continue
			}
			arm := s.arm(t, words...)
			started, err := launcher(t, arm).Start(t.Context(), arm)
			check(t, err)
			defer started.Stop()
			started.Token = "not-the-token"
			open, err := session.Open(t.Context(), protocols.Find(arm.Protocol), arm, started,
				session.Options{Timeout: patience})
			if err == nil {
				defer open.Close()
				_, err = open.Client.Call(newOp(t, workloads.Job{Text: "x"}))
			}
			if failure, ok := errors.AsType[*arms.Failure](err); !ok || failure.Status != 401 ||
				strings.Contains(err.Error(), started.Token) {
				t.Errorf("%s: got %v", words, err)
			}
		}
	})
}

func TestTheCatalogIsOfferedWhole(t *testing.T) {
	eachSubject(t, func(t *testing.T, s subject) {
		if s.arm(t).Protocol != "mcp" {
			return
		}
		for _, count := range []int{1, 40} {
			arm := s.arm(t, "tools="+strconv.Itoa(count))
			client, want := connect(t, arm).Client, catalog.For(arm.Options)
			list, err := client.(arms.Lister).ListTools(newOp(t, workloads.Job{}))
			if err != nil || len(list.Tools) != count {
				t.Errorf("%d tools of %d, %v", len(list.Tools), count, err)
			}
			for _, tool := range want.Tools {
				if !slices.ContainsFunc(list.Tools, func(listed arms.Tool) bool {
					return listed.Name == tool.Name && strings.Contains(listed.Definition(), tool.Description)
				}) {
					t.Errorf("%s is not listed with its description", tool.Name)
				}
			}
			for text, call := range map[string]arms.Call{
				"Planning notes": {Action: arms.ActionRead, Target: want.Resource.URI},
				"a short style": {Action: arms.ActionPrompt, Target: want.Prompt.Name,
					Input: []byte(`{"style":"short"}`)},
			} {
				op := newOp(t, workloads.Job{Text: "x"})
				op.Call = &call
				if update, err := client.Call(op); err != nil || !strings.Contains(update.Result+update.Whole, text) {
					t.Errorf("%s: got %+v, %v", call.Action, update, err)
				}
			}
		}
	})
}

func TestAnAgentSendsChunksAndListsSkills(t *testing.T) {
	eachSubject(t, func(t *testing.T, s subject) {
		if s.arm(t).Protocol != "a2a" || s.useCount("progress=chunks", "skills=40") == 0 {
			return
		}
		plain, open := connect(t, s.arm(t)), connect(t, s.arm(t, "progress=chunks", "skills=40"))
		if more := open.Setup.Total.ResponseBodyBytes - plain.Setup.Total.ResponseBodyBytes; more < 39*40 {
			t.Errorf("39 more skills made the card %d bytes longer", more)
		}
		job, pieces := workloads.Job{Text: "x", Steps: 5}, 0
		err := open.Client.Stream(newOp(t, job), func(update arms.Update) {
			if update.State == "" {
				pieces++
			}
		})
		if err != nil || pieces != job.Steps+1 {
			t.Errorf("%d updates of an artifact, for each step and the result: %v", pieces, err)
		}
		perform(t, open, arms.Blocking, job)
	})
}
