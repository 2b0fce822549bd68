package drive

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"wirecost/internal/store"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

// The tests in this file each fail if one precaution of the method is taken out.

// measureAll runs a plan to its end.
func measureAll(t *testing.T, text string) *store.Run {
	t.Helper()
	runner, p, folder := prepare(t, text)
	if err := runner.Measure(t.Context(), p, folder, Method{}); err != nil {
		t.Fatal(err)
	}
	return folder
}

// serveJobs starts a bare JSON-RPC server that calls handle for each job, and returns its URL.
func serveJobs(t *testing.T, handle func(workloads.Job)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call struct {
			ID     json.RawMessage
			Params workloads.Job
		}
		if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
			t.Error(err)
		}
		handle(call.Params)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"text":%q}}`, call.ID, call.Params.Result())
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAHandicapDelaysEveryOperation(t *testing.T) {
	folder := measureAll(t, "rounds: 1\ncontrol: false\narms: ['http,handicap=10ms']\nscenarios: [{rate: 100}]")
	samples := parts(t, folder)[0].Samples
	tooFast := func(sample measure.Sample) bool { return sample.Service() < 10*time.Millisecond }
	if len(samples) != 5 || slices.ContainsFunc(samples, tooFast) {
		t.Errorf("got %+v", samples)
	}
}

func TestTheWarmUpIsSentButNotCountedAndNoTextRepeats(t *testing.T) {
	var mu sync.Mutex
	texts := map[string]bool{}
	url := serveJobs(t, func(job workloads.Job) {
		mu.Lock()
		defer mu.Unlock()
		texts[job.Text] = true
	})
	folder := measureAll(t, "rounds: 2\narms: ['http,url="+url+"']\nscenarios: [{rate: [200, 400]}]")
	delete(texts, "hello-again") // the second trial call, which a busy machine can bring about
	const trial, warmUp, measured = 1, 2 * (2 + 4), 2 * (10 + 20)
	var counted int64
	for _, part := range parts(t, folder) {
		counted += part.Counts.RoundTrips
	}
	ok := outcomes(parts(t, folder))[measure.OK]
	if len(texts) != trial+warmUp+measured || counted != measured || ok != measured {
		t.Errorf("the server saw %d texts; %d round trips and %d samples were counted", len(texts), counted, ok)
	}
}

func TestArmsInWindowsOfTheirOwnGetTheSameJobs(t *testing.T) {
	var mu sync.Mutex
	var jobs [2][]workloads.Job
	var urls []any
	for arm := range jobs {
		urls = append(urls, serveJobs(t, func(job workloads.Job) {
			mu.Lock()
			defer mu.Unlock()
			if job.WorkMS > 0 { // the trial has none
				jobs[arm] = append(jobs[arm], job)
			}
		}))
	}
	measureAll(t, fmt.Sprintf("rounds: 2\nschedule: sequential\narms: ['http,name=a,url=%s', 'http,name=b,url=%s']\n"+
		"scenarios: [{rate: 200, concurrency: 1, work: 10ms, jitter: 9ms}]", urls...))
	if len(jobs[0]) != 24 || !slices.Equal(jobs[0], jobs[1]) {
		t.Errorf("one arm got %v, and the other %v", jobs[0], jobs[1])
	}
}

func TestConditionsAndWindowsChangeTheirOrderFromRoundToRound(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 4\nseed: 1\ngroup: 2\ncontrol: false\n"+
		"arms: [http, 'http,name=b', 'http,name=c']\nscenarios: [{rate: [100, 200, 300], duration: 10ms}]")
	orders := map[int]string{}
	runner.Stored = func(block store.Block) error {
		orders[block.Round] += fmt.Sprint(block.Condition)
		return nil
	}
	if err := runner.Measure(t.Context(), p, folder, Method{}); err != nil {
		t.Fatal(err)
	}
	if orders[1] == orders[2] && orders[2] == orders[3] && orders[3] == orders[4] {
		t.Errorf("the conditions always ran in the order %s", orders[1])
	}
	inFirstWindow := map[string]bool{}
	for _, part := range parts(t, folder) {
		if part.Window == 0 {
			inFirstWindow[part.Arm] = true
		}
	}
	if len(inFirstWindow) != 3 {
		t.Errorf("only %v ever ran first", inFirstWindow)
	}
}

func TestOnlyConnectionCloseDialsInsideAWindow(t *testing.T) {
	for connection, want := range map[string]int64{"reuse": 0, "close": 5} {
		folder := measureAll(t, "rounds: 1\ncontrol: false\narms: [http]\n"+
			"scenarios: [{rate: 100, work: 80ms, connection: "+connection+"}]")
		if got := parts(t, folder)[0].Counts.Dials; got != want {
			t.Errorf("connection %s: %d dials, want %d", connection, got, want)
		}
	}
}

func TestTheDriverCollectsGarbageBeforeAWindowAndNotInIt(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings,
		debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random, so the driver allocates several times as much")
	}
	round := start(t, parse(t,
		"control: false\narms: [http]\nscenarios: [{rate: 1000, payload: 16KiB, concurrency: 2}]"))
	defer runtime.KeepAlive(make([]byte, ballastSize))
	if _, err := round.Window(t.Context(), round.Load(0, 1), []int{0}); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	measured, err := round.Window(t.Context(), round.Load(0, 1), []int{0})
	if err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if forced := after.NumForcedGC - before.NumForcedGC; forced != 1 {
		t.Errorf("%d collections before the window", forced)
	}
	// Counting the results' tokens may cause a collection, but only once the window has ended.
	for _, end := range after.PauseEnd {
		if since := time.Unix(0, int64(end)).Sub(measured[0].Started); since > 0 && since < measured[0].Elapsed {
			t.Errorf("a collection came %v into the window", since)
		}
	}
}

func TestASequentialRunRestsBeforeEachWindow(t *testing.T) {
	all := parts(t, measureAll(t, "rounds: 1\nschedule: sequential\ncooldown: 200ms\narms: [http]"))
	if rest := all[1].Started.Sub(all[0].Started) - all[0].Elapsed; rest < 200*time.Millisecond {
		t.Errorf("the second window began %v after the first had ended", rest)
	}
}

func TestAServerThatChangesEndsTheRun(t *testing.T) {
	runner, p, folder := prepare(t, "rounds: 2\ncontrol: false\narms: [http]")
	runner.Stored = func(store.Block) error { folder.Header.Servers[0].Go = "go1.0"; return nil }
	err := runner.Measure(t.Context(), p, folder, Method{})
	if err == nil || !strings.Contains(err.Error(), "one run cannot hold both") || len(folder.Keys) != 1 {
		t.Errorf("got %v, with the blocks %v", err, folder.Keys)
	}
}
