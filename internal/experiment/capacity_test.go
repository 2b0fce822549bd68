package experiment

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/arms"
	bare "wirecost/arms/http"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

var protocols = arms.Set{bare.Protocol}

func searched(t *testing.T, p *plan.Plan, maxRate float64) *store.Run {
	t.Helper()
	lab, dir := Lab{Protocols: protocols, Log: io.Discard}, t.TempDir()
	if outcome := lab.Capacity(t.Context(), p, store.Search{MaxRate: maxRate}, dir); outcome.Write == nil {
		t.Fatal(outcome.Err)
	}
	if err := lab.Resume(t.Context(), dir, nil, plan.Overrides{}, nil).Err; !plan.IsInvalid(err) {
		t.Errorf("resuming a search: %v", err)
	}
	folder, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestASearchNeverSendsAnInputTwice(t *testing.T) {
	var seen sync.Map
	var calls, repeats atomic.Int64
	tool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     int
			Params struct{ N int }
		}
		_ = json.NewDecoder(r.Body).Decode(&request)
		calls.Add(1)
		if _, again := seen.LoadOrStore(request.Params.N, true); again {
			repeats.Add(1)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"result":"found"}`, request.ID)
	}))
	defer tool.Close()
	var lines []byte
	for n := range 5000 {
		lines = fmt.Appendf(lines, "{\"n\": %d}\n", n)
	}
	file := filepath.Join(t.TempDir(), "inputs.jsonl")
	text := fmt.Sprintf("{rounds: 2, duration: 100ms, warmup: 20ms, arms: [{protocol: http, url: %s}], "+
		"scenarios: [{rate: 50, mix: [{call: search, inputs: %q}]}]}", tool.URL, file)
	if err := os.WriteFile(file, lines, 0o600); err != nil {
		t.Fatal(err)
	}
	p, _, err := plan.Parse(protocols, "test", []byte(text), plan.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	searched(t, p, 400)
	if repeats.Load() > 0 || calls.Load() < 20 {
		t.Errorf("%d of %d calls repeated an input", repeats.Load(), calls.Load())
	}
}

func TestASlowToolGetsSlotsAndALimitThatFitIt(t *testing.T) {
	const call = 200 * time.Millisecond
	tool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ ID int }
		_ = json.NewDecoder(r.Body).Decode(&request)
		time.Sleep(call)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"result":"found"}`, request.ID)
	}))
	defer tool.Close()
	text := "{rounds: 1, duration: 200ms, warmup: 0s, scenarios: [{rate: 200}], " +
		"arms: [{protocol: http, call: search, expect: found, url: " + tool.URL + "}]}"
	p, _, err := plan.Parse(protocols, "test", []byte(text), plan.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	folder := searched(t, p, 200)
	search := folder.Header.Search
	block, err := folder.Block(folder.Keys[0])
	if err != nil {
		t.Fatal(err)
	}
	if first := block.Parts[0]; search.P99 < 2*call || first.Rate != 200 || first.Concurrency < 2*40 {
		t.Errorf("the limit is %v, and %v a second got %d slots", search.P99, first.Rate, first.Concurrency)
	}
}
