package drive

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// recorder is a bare JSON-RPC server that keeps the parameters of its calls, as they were sent.
type recorder struct {
	url    string
	mu     sync.Mutex
	params []string
}

func record(t *testing.T, takes time.Duration) *recorder {
	r := &recorder{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var call struct{ ID, Params json.RawMessage }
		_ = json.NewDecoder(request.Body).Decode(&call)
		r.mu.Lock()
		r.params = append(r.params, string(call.Params))
		r.mu.Unlock()
		time.Sleep(takes)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":"found"}`, call.ID)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *recorder) calls() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.params)
}

func (r *recorder) distinct() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.params)))
}

// resume opens a stored run anew, and brings it to so many rounds.
func resume(t *testing.T, dir string, given *plan.Plan, rounds string) error {
	t.Helper()
	folder, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	p, err := Resume(folder, given, plan.Overrides{Rounds: rounds})
	if err != nil {
		return err
	}
	return (&Runner{Protocols: protocols, Launcher: &watcher{}}).Measure(t.Context(), p, folder, Method{})
}

func TestAResumedRunSendsTheSameBytes(t *testing.T) {
	const input, want = `{a: {b: [1, "<é>"]}}`, `{"a":{"b":[1,"<é>"]}}`
	server := record(t, 0)
	folder := measureAll(t, "rounds: 1\narms: [{protocol: http, call: find, input: "+input+", url: "+server.url+"}]\n"+
		"scenarios: [{name: own}, {mix: [{call: other, input: "+input+"}]}]")
	before := server.calls()
	err := resume(t, folder.Dir, nil, "2")
	if sent := server.distinct(); err != nil || server.calls() == before || !slices.Equal(sent, []string{want}) {
		t.Errorf("the server got %q: %v", sent, err)
	}
}

func TestAnotherLiteralIsRefusedButARenewedCredentialIsNot(t *testing.T) {
	server := record(t, 0)
	text := func(rounds int, mode, key string) string {
		return fmt.Sprintf("rounds: %d\narms: [{protocol: http, call: find, url: %s, "+
			"headers: {X-Mode: %s, X-Api-Key: %s}}]", rounds, server.url, mode, key)
	}
	folder := measureAll(t, text(1, "fast", "first-key"))
	other := parse(t, text(2, "slow", "first-key"))
	if err := resume(t, folder.Dir, other, ""); !plan.IsInvalid(err) {
		t.Errorf("another header: got %v", err)
	}
	renewed := parse(t, text(2, "fast", "second-key"))
	if err := resume(t, folder.Dir, renewed, ""); err != nil {
		t.Errorf("another credential: got %v", err)
	}
}

// A server with a cache answers a repeated input at once, which would be taken for its speed.
func TestNoServerGetsAnInputTwice(t *testing.T) {
	var lines []byte
	for n := range 200_000 {
		lines = fmt.Appendf(lines, "{\"n\":%d}\n", n)
	}
	file := filepath.Join(t.TempDir(), "inputs.jsonl")
	if err := os.WriteFile(file, lines, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		load  string
		takes time.Duration
	}{
		"two rates of a tool that raises the slots": {"rate: [100, 200]", 60 * time.Millisecond},
		"unpaced": {"rate: max", 0},
	} {
		for _, kind := range []string{"mix", "script"} {
			base := record(t, c.takes)
			// The baseline is in two windows of each block.
			folder := measureAll(t, fmt.Sprintf("rounds: 1\ngroup: 2\n"+
				"arms: ['http,name=a,url=%s', 'http,name=b,url=%s', 'http,name=c,url=%[2]s']\n"+
				"scenarios: [{%s, %s: [{call: find, inputs: %q}]}]",
				base.url, record(t, 0).url, c.load, kind, file))
			err := resume(t, folder.Dir, nil, "2")
			// The resumed run makes its trial call again.
			if repeats := base.calls() - len(base.distinct()) - 1; err != nil || repeats != 0 {
				t.Errorf("%s, %s: %d of %d inputs came again: %v", name, kind, repeats, base.calls(), err)
			}
		}
	}
}

func TestAGateIsResumedWithThePlanAsItWasWritten(t *testing.T) {
	written := plan.Plan{Arms: make([]plan.Arm, 2)}
	stored := written
	if stored.SettleBriefly(); !samePlan(stored, written) {
		t.Error("a gate's brief warm-up makes its plan another one")
	}
}
