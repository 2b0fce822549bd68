package drive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"wirecost/arms"
	bare "wirecost/arms/http"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

var protocols = arms.Set{bare.Protocol}

func TestMain(m *testing.M) {
	server.ActAsChild(protocols)
	if len(os.Args) > 3 && os.Args[1] == "warming" {
		serveWarming(os.Args[2], os.Args[3])
	}
	m.Run()
}

// watcher starts real servers and remembers them.
type watcher struct {
	mu      sync.Mutex
	servers []*server.Server
}

func (w *watcher) Start(ctx context.Context, arm plan.Arm) (*server.Server, error) {
	server, err := (&server.Local{Protocols: protocols}).Start(ctx, arm)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.servers = append(w.servers, server)
	return server, err
}

func parse(t *testing.T, text string) *plan.Plan {
	t.Helper()
	text = "duration: 50ms\nwarmup: 10ms\n" + text
	p, _, err := plan.Parse(protocols, "test.yaml", []byte(text), plan.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func prepare(t *testing.T, text string) (*Runner, *plan.Plan, *store.Run) {
	t.Helper()
	p := parse(t, text)
	folder, err := store.Create(t.TempDir(), NewHeader(protocols, p, nil))
	if err != nil {
		t.Fatal(err)
	}
	return &Runner{Protocols: protocols, Launcher: &watcher{}}, p, folder
}

// start returns a round whose servers run until the test ends.
func start(t testing.TB, p *plan.Plan) *Round {
	t.Helper()
	round := &Round{
		Runner: &Runner{Protocols: protocols, Launcher: &watcher{}}, Plan: p, Number: 1,
		Folder: &store.Run{Header: NewHeader(protocols, p, nil)}, memories: make([]armMemory, len(p.Arms)),
	}
	t.Cleanup(round.Stop)
	if err := round.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	return round
}

func parts(t *testing.T, folder *store.Run) (all []store.Part) {
	t.Helper()
	for _, key := range folder.Keys {
		block, err := folder.Block(key)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, block.Parts...)
	}
	return all
}

func outcomes(all []store.Part) map[string]int {
	counted := map[string]int{}
	for _, part := range all {
		for _, sample := range part.Samples {
			counted[sample.Outcome]++
		}
	}
	return counted
}

func TestEachRoundHasFreshServersAndCountsOnlyItsSamples(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 2\narms: [http]\n"+
		"scenarios: [{rate: 100, connection: [reuse, close], work: 80ms}]")
	if err := runner.Measure(t.Context(), p, folder, Method{}); err != nil || !folder.Complete() {
		t.Fatal(err)
	}
	all := parts(t, folder)
	if got := outcomes(all); len(got) != 1 || got[measure.OK] != 2*2*2*5 {
		t.Errorf("jobs longer than their cell: got %v", got)
	}
	for _, part := range all {
		if part.Counts.RoundTrips != 5 || part.Counts.Dials%5 != 0 ||
			part.Server == nil || *part.Server.Allocs == 0 {
			t.Errorf("got %+v, %+v", part.Counts, part.Server)
		}
	}
	servers := runner.Launcher.(*watcher).servers
	if len(servers) != 4 || slices.ContainsFunc(servers, func(s *server.Server) bool { return s.Err() == nil }) {
		t.Errorf("%d servers, or one still runs", len(servers))
	}
}

func TestEveryGroupHoldsTheBaseline(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 1\ngroup: 2\narms: [http, 'http,name=b']\n"+
		"scenarios: [{rate: 100, work: 5ms, jitter: 5ms}]")
	if err := runner.Measure(t.Context(), p, folder, Method{}); err != nil {
		t.Fatal(err)
	}
	all := parts(t, folder)
	if len(all) != 4 || all[0].Arm != "http" || all[0].Reference ||
		all[2].Arm != "http" || !all[2].Reference || all[3].Window != 1 {
		t.Fatalf("got %+v", all)
	}
	for _, part := range all {
		sameWork := func(a, b measure.Sample) bool { return a.Work == b.Work }
		if !slices.EqualFunc(part.Samples, all[0].Samples, sameWork) {
			t.Errorf("%s got other jobs than the baseline", part.Arm)
		}
	}
}

func TestResumingRepeatsNothing(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 2\narms: [http]\nscenarios: [{rate: [100, 200]}]")
	ctx, interrupt := context.WithCancel(t.Context())
	runner.Stored = func(store.Block) error { interrupt(); return nil }
	if err := runner.Measure(ctx, p, folder, Method{}); !errors.Is(err, context.Canceled) || len(folder.Keys) != 1 {
		t.Fatal(err, folder.Keys)
	}
	first := folder.Keys[0]

	folder, err := store.Open(folder.Dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Resume(folder, parse(t, "timeout: 3s"), plan.Overrides{}); !plan.IsInvalid(err) {
		t.Errorf("another plan: got %v", err)
	}
	if p, err = Resume(folder, nil, plan.Overrides{}); err != nil {
		t.Fatal(err)
	}
	var measured []store.Key
	runner.Stored = func(block store.Block) error { measured = append(measured, block.Key); return nil }
	err = runner.Measure(t.Context(), p, folder, Method{})
	if err != nil || !folder.Complete() || len(measured) != 3 || slices.Contains(measured, first) {
		t.Errorf("measured %v after %v: %v", measured, first, err)
	}
}

func TestADeadServerEndsTheRunAndItsFailuresAreKept(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 3\ncontrol: false\narms: [http]\nscenarios: [{rate: 100}]")
	runner.Progress = func(step Upcoming) {
		if step.Round == 2 {
			runner.Launcher.(*watcher).servers[1].Stop()
		}
	}
	err := runner.Measure(t.Context(), p, folder, Method{})
	got := outcomes(parts(t, folder))
	if err == nil || !strings.Contains(err.Error(), "the server ended") || folder.Complete() ||
		got[measure.OK] != 5 || got[string(arms.Unreachable)] != 5 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestARefusalIsNamedBeforeAnyLoad(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Error(w, "who is "+r.Header.Get("Authorization"), http.StatusForbidden)
	}))
	defer server.Close()
	runner, p, folder := prepare(t, "arms: [{protocol: http, token: sesame-1234, url: "+server.URL+"}]")
	err := runner.Measure(t.Context(), p, folder, Method{})
	if err == nil || !strings.Contains(err.Error(), "403") || strings.Contains(err.Error(), "sesame") ||
		requests.Load() != 1 {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}

func TestASecretThatAServerEchoesIsNotStored(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "cannot use "+r.Header.Get("X-Key"), http.StatusInternalServerError)
	}))
	defer server.Close()
	runner, p, folder := prepare(t, "rounds: 1\n"+
		"arms: [{protocol: http, headers: {X-Key: sesame-1234}, url: "+server.URL+"}]")
	if err := runner.Measure(t.Context(), p, folder, Method{}); err != nil {
		t.Fatal(err)
	}
	if example := parts(t, folder)[0].Examples["http_500"]; !strings.Contains(example, "cannot use") {
		t.Errorf("the sample reply is %q", example)
	}
	for _, name := range []string{"run.json", "meters/r001-c000.json"} {
		stored, err := os.ReadFile(filepath.Join(folder.Dir, name))
		if err != nil || strings.Contains(string(stored), "sesame") {
			t.Errorf("%s: %v\n%s", name, err, stored)
		}
	}
}

func TestAServerThatNeverAnswersGivesTimeouts(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer server.Close()
	runner, p, folder := prepare(t, fmt.Sprintf("rounds: 1\ntimeout: 300ms\n"+
		"arms: [{protocol: http, url: %s}]\nscenarios: [{rate: 100}]", server.URL))
	err := runner.Measure(t.Context(), p, folder, Method{})
	if err != nil || outcomes(parts(t, folder))[string(arms.Timeout)] != 5 {
		t.Errorf("got %v, %v", outcomes(parts(t, folder)), err)
	}
}

// BenchmarkUnpaced is for profiling the driver: the server is another process.
func BenchmarkUnpaced(b *testing.B) {
	const text = "{duration: 1s, warmup: 0s, control: false, arms: [http], scenarios: [{rate: max}]}"
	p, _, err := plan.Parse(protocols, "", []byte(text), plan.Overrides{})
	if err != nil {
		b.Fatal(err)
	}
	round := start(b, p)
	var driver, server, operations float64
	for b.Loop() {
		parts, err := round.Window(b.Context(), round.Load(0, 1), []int{0})
		if err != nil {
			b.Fatal(err)
		}
		driver += float64(parts[0].DriverCPU)
		server += float64(parts[0].Server.CPU)
		operations += float64(len(parts[0].Samples))
	}
	b.ReportMetric(driver/operations, "driver-ns/call")
	b.ReportMetric(driver/server, "driver/server")
}

func TestABaselineWithABaselineOfItsOwnHasItsFiguresFromTheirWindow(t *testing.T) {
	folder := measureAll(t, "rounds: 4\ngroup: 2\ncontrol: false\n"+
		"arms: [http, 'http,name=b', 'http,name=c,baseline=b']\nscenarios: [{duration: 10ms}]")
	all := parts(t, folder)
	for window := range slices.Chunk(all, 2) {
		first, second := window[0], window[1]
		if len(all) != 16 || first.Reference != (first.Arm == "b") || second.Reference {
			t.Errorf("%s (reference: %v) ran with %s (%v)", first.Arm, first.Reference, second.Arm, second.Reference)
		}
	}
}
