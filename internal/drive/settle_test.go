package drive

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// madeUp answers batches as a server would whose latency depends on how many calls it has had.
func madeUp(latency func(calls int) time.Duration) func(int) []pace.TargetRecord {
	calls := 0
	return func(batch int) []pace.TargetRecord {
		var record pace.TargetRecord
		for range batch {
			calls++
			record.Samples = append(record.Samples, measure.Sample{Done: latency(calls), Outcome: measure.OK})
		}
		return []pace.TargetRecord{record}
	}
}

func TestSettlingEndsOnceTheLatencyIsFlat(t *testing.T) {
	const us = time.Microsecond
	for name, c := range map[string]struct {
		latency             func(calls int) time.Duration
		fewest, most, needs int
		settled             bool
	}{
		"flat": {func(int) time.Duration { return 500 * us }, 1000, 1300, smallestBatch, true},
		"a slow fall": {func(n int) time.Duration { return 500*us + time.Duration(max(3000-n, 0))*400 }, 4000, 7000,
			3000, true},
		"a late step": {func(n int) time.Duration { return 500*us + 300*us*time.Duration(min(900/n, 1)) }, 1350, 2000,
			900, true},
		"no end": {func(n int) time.Duration { return 100 * time.Second / time.Duration(n) }, 49_000, 50_000,
			45_000, false},
	} {
		got := untilSettled(madeUp(c.latency), 1000, smallTime, time.Hour)[0]
		if got.Settled != c.settled || got.Calls < c.fewest || got.Calls > c.most ||
			got.needed < c.needs || got.needed > 3*c.needs/2 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAFlatSlowServerSettlesWithinAShortLimit(t *testing.T) {
	flat := madeUp(func(int) time.Duration { return 5 * time.Millisecond })
	if got := untilSettled(flat, 1000, smallTime, 4*time.Second)[0]; !got.Settled || got.Calls > 800 {
		t.Errorf("800 calls would fill the limit; got %+v", got)
	}
}

// serveWarming is a user's server whose first calls are slow. It notes each call in a file named after its process.
func serveWarming(port, dir string) {
	var calls atomic.Int64
	log, _ := os.Create(filepath.Join(dir, strconv.Itoa(os.Getpid())))
	_ = http.ListenAndServe("127.0.0.1:"+port, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call struct{ ID, Params json.RawMessage }
		_ = json.NewDecoder(r.Body).Decode(&call)
		fmt.Fprintf(log, "%s\n", call.Params)
		result := "warm"
		if calls.Add(1) <= 300 {
			result = "cold"
			time.Sleep(2 * time.Millisecond)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%q}`, call.ID, result)
	}))
}

func TestAUsersServerIsMeasuredWarmInEveryRoundWithInputsThatItHasNotSeen(t *testing.T) {
	logs, inputs := t.TempDir(), filepath.Join(t.TempDir(), "inputs.jsonl")
	var lines []byte
	for n := range 30 {
		lines = fmt.Appendf(lines, "[%d]\n", n)
	}
	if err := os.WriteFile(inputs, lines, 0o600); err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf("{rounds: 2, control: false, "+
		`arms: [{protocol: http, command: [%q, warming, "{{port}}", %q]}], `+
		"scenarios: [{rate: 100, duration: 60ms, mix: [{call: find, inputs: %q}]}]}", os.Args[0], logs, inputs)
	p, _, err := plan.Parse(protocols, "test.yaml", []byte(text), plan.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	var measured []store.Part
	runner := &Runner{Protocols: protocols, Launcher: &watcher{}, Stored: func(block store.Block) error {
		measured = append(measured, block.Parts...)
		return nil
	}}
	if err := runner.Measure(t.Context(), p, &store.Run{Header: NewHeader(protocols, p, nil)}, Method{}); err != nil {
		t.Fatal(err)
	}
	for _, part := range measured {
		if !strings.Contains(*part.Replies.Unchecked, "warm") || part.Settling == nil {
			t.Errorf("the first measured result is %s, after %+v", *part.Replies.Unchecked, part.Settling)
		}
	}
	files, _ := filepath.Glob(filepath.Join(logs, "*"))
	var all string
	for _, file := range files {
		calls, _ := os.ReadFile(file)
		all += string(calls)
	}
	for n := range 12 {
		if got := strings.Count(all, fmt.Sprintf("[%d]", n)); got != 1 || len(files) != 2 {
			t.Errorf("%d servers got the measured input %d %d times", len(files), n, got)
		}
	}
}
