package pod

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/registry"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func serve(t *testing.T, c *control) (address string) {
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestAgentObeysOnlyTheTokenAndRunsNoCommand(t *testing.T) {
	address := serve(t, (&agent{protocols: registry.Protocols()}).control("right"))
	foreign := startRequest{Arm: plan.Arm{Protocol: "http", Command: []string{"true"}}}
	unbuilt := startRequest{Arm: plan.Arm{Protocol: "mcp"}, ServerKey: "mcp@v1.8.0"}
	for _, test := range []struct {
		token   string
		request startRequest
		want    string
	}{
		{"", unbuilt, "token"},
		{"wrong", unbuilt, "token"},
		{"right", foreign, "no such built-in"},
		{"right", unbuilt, "bench kube image PLAN"},
	} {
		_, err := call[startReply](t.Context(), newControl(test.token), address, "start", test.request)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("token %q: got %v, want %q", test.token, err, test.want)
		}
	}
	t.Setenv(TokenVariable, "")
	if err := Agent(t.Context(), nil); err == nil {
		t.Error("an agent ran without a token")
	}
}

func newBarriers(t *testing.T, count int) (context.Context, []*barrier) {
	ctx, abort := context.WithCancelCause(t.Context())
	barriers := []*barrier{newBarrier(ctx, abort, newControl("token"), pace.Share{Count: count}, "")}
	address := serve(t, barriers[0].control)
	for index := 1; index < count; index++ {
		barriers = append(barriers, newBarrier(ctx, abort, newControl("token"), pace.Share{Index: index, Count: count},
			address))
	}
	return ctx, barriers
}

func TestAllDriversGetTheLeadersDecision(t *testing.T) {
	ctx, barriers := newBarriers(t, 3)
	var drivers sync.WaitGroup
	for _, member := range barriers {
		drivers.Go(func() {
			for round := range 20 {
				got, err := gather(ctx, member, "numbers", round+member.Index,
					func(all []int) ([]int, error) { return all, nil })
				if err != nil || !cmp.Equal(got, []int{round, round + 1, round + 2}) {
					t.Errorf("driver %d in round %d: %v, %v", member.Index, round, got, err)
				}
			}
			if _, err := onLeader(ctx, member, "fault",
				func() (int, error) { return 0, errors.New("gone") }); err == nil || err.Error() != "gone" {
				t.Errorf("driver %d: got %v", member.Index, err)
			}
		})
	}
	drivers.Wait()
}

func TestLeaderDoesNotWaitForADriverThatFailed(t *testing.T) {
	ctx, barriers := newBarriers(t, 2)
	go barriers[1].reportFailure(t.Context(), errors.New("disk full"))
	if _, err := onLeader(ctx, barriers[0], "window", func() (bool, error) { return true, nil }); err == nil ||
		err.Error() != "driver 1: disk full" {
		t.Errorf("got %v", err)
	}
}

func TestReadingsOfReplicasAddUp(t *testing.T) {
	ctx, barriers := newBarriers(t, 1)
	r := &replicas{launcher: &launcher{ctx: ctx, barrier: barriers[0]}}
	for _, throttled := range []time.Duration{3, 4} {
		c := newControl("token")
		handle(c, "read", func(context.Context, host.Query) (host.Reading, error) {
			return host.Reading{Throttled: throttled}, nil
		})
		r.pods = append(r.pods, serve(t, c))
	}
	if got, err := r.Read(host.Query{}); err != nil || got.Throttled != 7 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheLeaderDecidesOnTheRoundsForAll(t *testing.T) {
	ctx, barriers := newBarriers(t, 3)
	var drivers sync.WaitGroup
	for _, b := range barriers {
		drivers.Go(func() {
			d := &driver{launcher: &launcher{ctx: ctx, barrier: b}, share: &store.Run{}}
			header := &d.share.Header
			allowed, err := d.agree(func() (bool, error) {
				header.LastRounds = []int{8, 9 + b.Index}
				return b.leads(), nil
			})
			if err != nil || !allowed || !cmp.Equal(header.LastRounds, []int{8, 9}) {
				t.Errorf("driver %d: %v with the rounds %v, %v", b.Index, allowed, header.LastRounds, err)
			}
		})
	}
	drivers.Wait()
}

func TestMerge(t *testing.T) {
	block := func(trips int64, cpu, elapsed time.Duration, seqs ...int) store.Block {
		part := store.Part{Arm: "mcp", Counts: measure.Counts{RoundTrips: trips}, DriverCPU: cpu, Elapsed: elapsed,
			DriverThrottled: 3 * elapsed, Server: &measure.Usage{CPU: 7, RSSGrowth: new(int64(0))}}
		for _, seq := range seqs {
			part.Samples = append(part.Samples, measure.Sample{Seq: seq, Done: time.Duration(seq), Outcome: measure.OK})
		}
		return store.Block{Key: store.Key{Round: 1}, Parts: []store.Part{part}}
	}
	whole, err := merge([]store.Block{block(3, 10, 5, 0, 2, 4), block(2, 20, 6, 1, 3)})
	if err != nil {
		t.Fatal(err)
	}
	entry, err := BlockEntry(whole)
	if err != nil {
		t.Fatal(err)
	}
	got, err := entry.Block()
	if diff := cmp.Diff(block(5, 30, 6, 0, 1, 2, 3, 4), got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	other := block(1, 1, 1, 1)
	other.Parts[0].Arm = "a2a"
	if _, err := merge([]store.Block{block(1, 1, 1, 0), other}); err == nil {
		t.Error("the samples of two arms were merged")
	}
}

func TestMergeKeepsEveryStallAndTheWorstNode(t *testing.T) {
	share := func(stolen time.Duration) store.Block {
		return store.Block{Parts: []store.Part{{
			Machine:      &measure.MachineLoad{Cores: 2, Span: 100, Stolen: stolen, Others: 50},
			DriverStalls: []measure.Stall{{To: stolen}},
		}}}
	}
	whole, err := merge([]store.Block{share(1), share(9), share(3)})
	want := measure.MachineLoad{Cores: 2, Span: 100, Stolen: 9, OthersIncludeServers: true}
	if part := whole.Parts[0]; err != nil || *part.Machine != want || len(part.DriverStalls) != 3 {
		t.Errorf("got %+v and %v: %v", part.Machine, part.DriverStalls, err)
	}
}

func TestCgroupVersions(t *testing.T) {
	for name, files := range map[string]fstest.MapFS{
		"v1": {
			"cpu/cpu.stat":              {Data: []byte("nr_throttled 2\nthrottled_time 3000000\n")},
			"memory/memory.oom_control": {Data: []byte("oom_kill_disable 0\nunder_oom 0\noom_kill 1\n")},
		},
		"v2": {
			"cpu.stat":      {Data: []byte("usage_usec 9\nnr_throttled 2\nthrottled_usec 3000\n")},
			"memory.events": {Data: []byte("oom 1\noom_kill 1\n")},
		},
	} {
		if group := (cgroup{files}); group.throttled() != 3*time.Millisecond || !group.killedForMemory() {
			t.Errorf("%s: throttled %v, killed %v", name, group.throttled(), group.killedForMemory())
		}
	}
	if none := (cgroup{fstest.MapFS{}}); none.throttled() != 0 || none.killedForMemory() {
		t.Error("readings without a cgroup")
	}
}

func TestAllDriversAgreeWhetherAServerWasLost(t *testing.T) {
	running := newControl("token")
	handle(running, "read", func(context.Context, host.Query) (host.Reading, error) { return host.Reading{}, nil })
	alive, emptied := serve(t, running), serve(t, (&agent{}).control("token"))
	for name, c := range map[string]struct {
		agents       []string
		failed, want bool
	}{
		"a replica was lost":         {[]string{alive, emptied}, true, true},
		"a running server refused":   {[]string{alive}, true, false},
		"no server was ever started": {nil, true, false},
		"lost after a good setup":    {[]string{emptied}, false, false},
	} {
		ctx, barriers := newBarriers(t, 2)
		var drivers sync.WaitGroup
		for _, member := range barriers {
			drivers.Go(func() {
				spec := Spec{Name: "run", Plan: plan.Plan{Arms: []plan.Arm{{Name: "mcp"}}}}
				agents := map[string][]string{"run-arm0": c.agents}
				var l server.Replacer = &launcher{spec: spec, barrier: member, agents: agents}
				got, err := l.Lost(ctx, spec.Plan.Arms[0], c.failed && !member.leads())
				if err != nil || got != c.want {
					t.Errorf("%s: driver %d got %v, %v", name, member.Index, got, err)
				}
			})
		}
		drivers.Wait()
	}
}
