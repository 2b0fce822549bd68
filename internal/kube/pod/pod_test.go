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
	foreign := order{Arm: plan.Arm{Protocol: "http", Command: []string{"true"}}}
	unbuilt := order{Arm: plan.Arm{Protocol: "mcp"}, ServerKey: "mcp@v1.8.0"}
	for _, test := range []struct {
		token string
		order order
		want  string
	}{{"", unbuilt, "token"}, {"wrong", unbuilt, "token"}, {"right", foreign, "no such built-in"}, {"right", unbuilt, "bench kube image PLAN"}} {
		if _, err := call[started](t.Context(), newControl(test.token), address, "start", test.order); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("token %q: got %v, want %q", test.token, err, test.want)
		}
	}
	t.Setenv(TokenVariable, "")
	if err := Agent(t.Context(), nil); err == nil {
		t.Error("an agent ran without a token")
	}
}

func newTeams(t *testing.T, count int) (context.Context, []*team) {
	ctx, abort := context.WithCancelCause(t.Context())
	teams := []*team{newTeam(ctx, abort, newControl("token"), pace.Share{Count: count}, "")}
	address := serve(t, teams[0].control)
	for index := 1; index < count; index++ {
		teams = append(teams, newTeam(ctx, abort, newControl("token"), pace.Share{Index: index, Count: count}, address))
	}
	return ctx, teams
}

func TestAllDriversGetTheLeadersDecision(t *testing.T) {
	ctx, teams := newTeams(t, 3)
	var drivers sync.WaitGroup
	for _, member := range teams {
		drivers.Go(func() {
			for round := range 20 {
				got, err := meet(ctx, member, "numbers", round+member.Index, func(all []int) ([]int, error) { return all, nil })
				if err != nil || !cmp.Equal(got, []int{round, round + 1, round + 2}) {
					t.Errorf("driver %d in round %d: %v, %v", member.Index, round, got, err)
				}
			}
			if _, err := once(ctx, member, "fault", func() (int, error) { return 0, errors.New("gone") }); err == nil || err.Error() != "gone" {
				t.Errorf("driver %d: got %v", member.Index, err)
			}
		})
	}
	drivers.Wait()
}

func TestLeaderDoesNotWaitForADriverThatFailed(t *testing.T) {
	ctx, teams := newTeams(t, 2)
	go teams[1].resign(t.Context(), errors.New("disk full"))
	if _, err := once(ctx, teams[0], "window", func() (bool, error) { return true, nil }); err == nil || err.Error() != "driver 1: disk full" {
		t.Errorf("got %v", err)
	}
}

func TestMerge(t *testing.T) {
	block := func(trips int64, cpu, elapsed time.Duration, seqs ...int) store.Block {
		part := store.Part{Arm: "mcp", Counts: measure.Counts{RoundTrips: trips}, DriverCPU: cpu, Elapsed: elapsed,
			Server: &measure.Usage{CPU: 7, RSSGrowth: new(int64(0))}}
		for _, seq := range seqs {
			part.Samples = append(part.Samples, measure.Sample{Seq: seq, Done: time.Duration(seq), Outcome: measure.OK})
		}
		return store.Block{Key: store.Key{Round: 1}, Parts: []store.Part{part}}
	}
	whole, err := merge([]parcel{pack(block(3, 10, 5, 0, 2, 4)), pack(block(2, 20, 6, 1, 3))})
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
	if _, err := merge([]parcel{pack(block(1, 1, 1, 0)), pack(other)}); err == nil {
		t.Error("the samples of two arms were merged")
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
