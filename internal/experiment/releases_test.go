package experiment

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"wirecost/internal/analysis/compare"
	"wirecost/internal/analysis/releases"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

func TestASpanPicksReleases(t *testing.T) {
	for span, want := range map[Span]string{
		{Last: 2}: "v1.9.0 v1.10.0", {Last: 9}: "v1.2.0 v1.9.0 v1.10.0", {Last: 0}: "at least 1",
		{Since: "v1.9.0"}: "v1.9.0 v1.10.0", {Since: "1.3"}: "v1.9.0 v1.10.0", {Since: " V1.10 "}: "v1.10.0",
		{Since: "0"}: "v1.2.0 v1.9.0 v1.10.0", {Since: "2"}: "the newest is v1.10.0",
		{Since: "main"}: "takes a version, such as v1.10.0", {Since: "v"}: "takes a version, such as v1.10.0",
	} {
		picked, err := span.of([]string{"v1.2.0", "v1.9.0", "v1.10.0"})
		if got := strings.Join(picked, " "); err == nil && got != want ||
			err != nil && !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%+v: got %q, %v; want %s", span, got, err, want)
		}
	}
}

// releaseAt returns an arm whose replies have some size, and which fails once it has answered so many calls.
func releaseAt(t *testing.T, version string, size int, works int64) string {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ ID int }
		if _ = json.NewDecoder(r.Body).Decode(&request); calls.Add(1) > works {
			http.Error(w, "broken", http.StatusInternalServerError)
			return
		}
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"result":%q}`, request.ID, strings.Repeat("x", size))
	}))
	t.Cleanup(server.Close)
	return "http,call=tool,input={},name=" + version + ",url=" + server.URL
}

func TestTheOtherReleasesGoOnWithoutOneThatCannotRun(t *testing.T) {
	const always = 1 << 30
	// The second refuses its trial call, and the fourth every call after that.
	p, _, err := plan.LoadGate(protocols, "one-call", plan.Overrides{Rate: []string{"serial"}, Rounds: "3",
		Duration: "10ms", Warmup: "0s", Arms: []string{releaseAt(t, "v1", 100, always), releaseAt(t, "v2", 100, 0),
			releaseAt(t, "v3", 2000, always), releaseAt(t, "v4", 100, 2), releaseAt(t, "v5", 100, always)}})
	if err != nil {
		t.Fatal(err)
	}
	lab, dir := Lab{Protocols: protocols, Log: io.Discard}, t.TempDir()
	list := []store.Release{{Version: "v1"}, {Version: "v2"}, {Version: "v3"}, {Version: "v4"}, {Version: "v5"}}
	gate := compare.Options{Threshold: compare.DefaultThreshold, Gate: compare.Gate{"bytes"}}.Stored(3)
	if err := lab.beginReleases(t.Context(), p, list, gate, dir).Err; err != nil {
		t.Fatal(err)
	}
	outcome := lab.Resume(t.Context(), dir, nil, plan.Overrides{Rounds: "4"}, nil)
	var text strings.Builder
	var result releases.Result
	if outcome.Err != nil || outcome.Write(&text, "json") != nil || json.Unmarshal([]byte(text.String()), &result) != nil {
		t.Fatal(outcome.Err, &text)
	}
	var got []string
	for _, release := range result.Releases {
		switch figure := release.Figure(p.Label(0), "bytes"); {
		case release.Error != nil && strings.Contains(*release.Error, "500"):
			got = append(got, "lost")
		case figure.IsStep():
			got = append(got, fmt.Sprint(*figure.Verdict, " than ", release.Against))
		case figure != nil && figure.Verdict == nil && figure.Change == nil:
			got = append(got, "first")
		}
	}
	if want := "first, lost, worse than v1, lost, better than v3"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s:\n%.2000s", got, want, &text)
	}
	if _, err := store.Open(filepath.Join(dir, "with-v4")); err != nil {
		t.Errorf("what was measured with the lost release is gone: %v", err)
	}
}
