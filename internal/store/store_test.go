package store

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30")
	if dir := os.Getenv(reopenVariable); dir != "" {
		fmt.Print(must(Open(dir)).Keys)
		_, err := Reopen(dir)
		fmt.Print(err)
		return
	}
	m.Run()
}

func header(arm string) Header {
	return Header{
		Plan:    plan.Plan{Rounds: 2, Arms: []plan.Arm{{Name: arm}}, Conditions: []plan.Condition{{}}},
		Servers: []Server{{Arm: arm}},
		Cells:   []Cell{{Arm: arm}},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestABlockComesBackAsItWasStored(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		arm := rapid.OneOf(rapid.String(), rapid.Just("a,\"b\"\r\n=c")).Draw(r, "arm")
		span := rapid.Custom(func(r *rapid.T) time.Duration {
			return time.Duration(rapid.Int64Range(0, int64(longestWindow/2)).Draw(r, "span"))
		})
		sample := rapid.Custom(func(r *rapid.T) measure.Sample {
			sent := span.Draw(r, "sent")
			return measure.Sample{
				Seq: rapid.IntMin(0).Draw(r, "seq"), Due: span.Draw(r, "due"),
				Sent: sent, Done: sent + span.Draw(r, "service"),
				Wait: span.Draw(r, "wait"), FirstEvent: span.Draw(r, "first"), Work: span.Draw(r, "work"),
				Outcome: rapid.SampledFrom([]string{measure.OK, measure.Shed, "http_503"}).Draw(r, "outcome"),
			}
		})
		want := Block{Key: Key{Round: 2}}
		for window := range rapid.IntRange(1, 3).Draw(r, "windows") {
			part := Part{
				Arm: arm, Window: window, Server: rapid.Make[*measure.Usage]().Draw(r, "usage"),
				Samples: rapid.SliceOf(sample).Draw(r, "samples"),
			}
			if part.Server != nil {
				part.Server.Tapped = 0 // it is stored as UpstreamBytes
			}
			for _, count := range []*int64{&part.Counts.RoundTrips, &part.Counts.Dials, &part.Counts.SentBytes} {
				*count = rapid.Int64Min(0).Draw(r, "count")
			}
			if part.Server != nil {
				part.Server.CPU = span.Draw(r, "cpu")
			}
			want.Parts = append(want.Parts, part)
		}
		dir := t.TempDir()
		if err := must(Create(dir, header(arm))).Add(want); err != nil {
			r.Fatal(err)
		}
		if diff := cmp.Diff(want, must(must(Open(dir)).Block(want.Key)), cmpopts.EquateEmpty()); diff != "" {
			r.Fatal(diff)
		}
	})
}

// fifty returns a block with fifty copies of a sample.
func fifty(round int, sample measure.Sample) Block {
	return Block{Key: Key{Round: round},
		Parts: []Part{{Arm: "a", Samples: slices.Repeat([]measure.Sample{sample}, 50)}}}
}

func storeOne(t *testing.T) *Run {
	run := must(Create(t.TempDir(), header("a")))
	if err := run.Add(fifty(1, measure.Sample{Outcome: measure.OK})); err != nil {
		t.Fatal(err)
	}
	return run
}

func TestNothingIsOverwritten(t *testing.T) {
	run := storeOne(t)
	if _, err := Create(run.Dir, header("b")); !plan.IsInvalid(err) {
		t.Errorf("a second run in the folder: %v", err)
	}
	if err := run.Add(Block{Key: Key{Round: 1}}); err == nil {
		t.Error("a block was stored twice")
	}
	if run.DiscardIfEmpty(); len(must(Open(run.Dir)).Keys) != 1 {
		t.Error("a run with a block was discarded")
	}
}

func TestAHalfWrittenBlockIsNotThere(t *testing.T) {
	run := storeOne(t)
	second := Key{Round: 2}
	full := errors.New("no space left on device")
	if err := WriteFile(run.metersPath(second),
		func(w io.Writer) error { must(io.WriteString(w, "{")); return full }); !errors.Is(err, full) {
		t.Fatal(err)
	}
	// What kill -9 can leave: samples without their meters, and a partial file.
	if err := errors.Join(os.WriteFile(run.samplesPath(second), nil, 0o666),
		os.WriteFile(run.metersPath(second)+".partial", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	run = must(Open(run.Dir))
	if run.Complete() || len(run.Keys) != 1 || len(run.Missing(1)) != 0 || len(run.Missing(2)) != 1 {
		t.Fatalf("the run has %v", run.Keys)
	}
	if err := run.Add(Block{Key: second}); err != nil || !run.Complete() {
		t.Errorf("finishing it: %v", err)
	}
}

func TestDamageNamesItsFile(t *testing.T) {
	half := func(data string) string { return data[:len(data)/2] }
	replace := func(from, to string) func(string) string {
		return func(data string) string { return strings.Replace(data, from, to, 1) }
	}
	for _, c := range []struct {
		file   string
		damage func(string) string
		want   string
	}{
		{"run.json", half, "run.json is damaged"},
		{"run.json", replace(`"format": 3`, `"format": 4, "plan": 7`), "run.json has format 4"},
		{"run.json", replace(`"condition": 0`, `"condition": 5`), "run.json is damaged"},
		{"meters/r001-c000.json", half, "r001-c000.json is damaged"},
		{"meters/r001-c000.json", replace(`"rows": 50`, `"rows": 51`), "r001-c000.csv.gz is damaged"},
		{"meters/r001-c000.json", replace(`"sent_bytes": 0`, `"sent_bytes": -1`), "below zero"},
		{"samples/r001-c000.csv.gz", half, "r001-c000.csv.gz is damaged"},
	} {
		dir := storeOne(t).Dir
		path := filepath.Join(dir, c.file)
		if err := os.WriteFile(path, []byte(c.damage(string(must(os.ReadFile(path))))), 0o666); err != nil {
			t.Fatal(err)
		}
		run, err := Open(dir)
		if err == nil {
			_, err = run.Block(run.Keys[0])
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
