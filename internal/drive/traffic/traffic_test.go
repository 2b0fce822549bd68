package traffic_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

func samplesOf(t *testing.T, folder *store.Run, part int) []measure.Sample {
	t.Helper()
	block, err := folder.Block(folder.Keys[0])
	if err != nil {
		t.Fatal(err)
	}
	return block.Parts[part].Samples
}

func TestAScriptKeepsItsOrderAndTimesEachStep(t *testing.T) {
	log := startLogged(t)
	folder, summary := run(t, `rounds: 1
arms: [%s}]
scenarios:
- {rate: 50, duration: 200ms, warmup: 40ms,
   script: [connect, list, {call: quick, repeat: 2}, {pause: 100ms}, {read: "file:///notes"}, {call: slow}, close]}`,
		log.arm("a"))

	// The first session is the round's own. The others are one trial, two passes of warm-up and ten.
	sessions := analysis.GroupBy(log.where(func(e entry) bool { return e.session != "" }),
		func(e entry) string { return e.session })
	if len(sessions) != 14 {
		t.Fatalf("%d sessions", len(sessions))
	}
	for i, session := range sessions {
		want := []string{"tools/list", "tools/list quick resources/read slow",
			"tools/list quick quick resources/read slow"}[min(i, 2)]
		got := strings.Join(column(session, func(e entry) string { return e.what }), " ")
		if got != "notifications/initialized "+want+" DELETE" {
			t.Errorf("session %d: %s", i, got)
		}
	}

	for _, pass := range samplesOf(t, folder, 0) {
		var sum time.Duration
		for _, step := range pass.Steps() {
			sum += step.Service()
		}
		if pass.Service() != sum || pass.Done-pass.Sent-sum < 100*time.Millisecond || len(pass.Steps()) != 7 {
			t.Errorf("a pass of %v is timed as %v, and its steps as %v", pass.Done-pass.Sent, pass.Service(), sum)
		}
	}
	cell, got, bytes := summary.Cells[0], "", 0.0
	for _, call := range cell.Calls {
		got += fmt.Sprintf("%s %d×%g, ", call.Name, call.OK, call.PerOp.RoundTrips)
		bytes += call.PerOp.WireBytes() * float64(call.OK) / float64(cell.OK)
	}
	if got != "connect 10×2, list 10×1, quick 20×1, read 10×1, slow 10×1, close 10×1, " ||
		math.Abs(bytes-cell.PerOp.WireBytes()) > 0.01 {
		t.Errorf("%s with %g of %g bytes", got, bytes, cell.PerOp.WireBytes())
	}
}

func TestAMixKeepsItsWeightsInputsAndSessions(t *testing.T) {
	log, inputs := startLogged(t), filepath.Join(t.TempDir(), "inputs.jsonl")
	var lines string
	for i := range 1000 {
		lines += fmt.Sprintf("{\"id\": \"%04d\"}\n", i)
	}
	if err := os.WriteFile(inputs, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("NOTE", "from-the-environment")
	_, summary := run(t, `rounds: 2
arms: [%s}, %s}]
scenarios:
- {rate: 400, duration: 200ms, warmup: 50ms, sessions: 7,
   mix: [{call: quick, weight: 9, inputs: %q}, {call: slow, input: {id: "${NOTE}"}}]}`,
		log.arm("a"), log.arm("b"), inputs)

	for _, arm := range []string{"/a", "/b"} {
		calls := log.where(func(e entry) bool { return e.path == arm && isCall(e) })[2:] // after the trial
		quick := analysis.Filter(calls, func(e entry) bool { return e.what == "quick" })
		if len(calls) != 200 || len(quick) < 178 || len(quick) > 182 {
			t.Errorf("%s: %d of %d calls are quick", arm, len(quick), len(calls))
		}
		// Measured calls take the file from its start, and warm-ups from its end. The trial had the last line.
		for i, id := range slices.Sorted(slices.Values(column(quick, func(e entry) string { return e.id }))) {
			want := i
			if i >= summary.Cells[0].Call("quick").OK {
				want += 999 - len(quick)
			}
			if id != fmt.Sprintf("%04d", want) {
				t.Fatalf("%s: turn %d had the input %s", arm, i, id)
			}
		}
		opened := log.where(func(e entry) bool { return e.path == arm && e.what == "initialize" })
		if used := distinct(column(calls, func(e entry) string { return e.session })); used != 14 || len(opened) != 14 {
			t.Errorf("%s: two rounds opened %d sessions and used %d", arm, len(opened), used)
		}
	}
	if wrong := log.where(func(e entry) bool { return e.what == "slow" && e.id != os.Getenv("NOTE") }); len(wrong) > 0 {
		t.Errorf("a variable was sent as %q", wrong[0].id)
	}
	if a, b := summary.Cells[0].Call("slow"), summary.Cells[1].Call("slow"); a.OK != b.OK || b.Overhead == nil {
		t.Errorf("the arms drew the slow call %d and %d times, with the overhead %v", a.OK, b.OK, b.Overhead)
	}
}

func TestSeqNeverRepeats(t *testing.T) {
	log := startLogged(t)
	const own = `, call: quick, input: {id: "n{{seq}}"}, expect: '"n{{seq}}"'}`
	folder, _ := run(t, `rounds: 2
duration: 50ms
warmup: 20ms
arms: [%s, %s]
scenarios:
- {}
- mix: [{call: quick, input: {id: "n{{seq}}"}, expect: "n{{seq}}"}]
- {rate: 50, script: [{repeat: 2}]}`, log.arm("a")+own, log.arm("b")+own)
	resume(t, folder, "3")
	if err := summarise(t, folder.Dir).Verdict(); err != nil {
		t.Error(err)
	}
	ids := column(log.where(isCall), func(e entry) string { return e.id })
	if len(ids) < 120 || distinct(ids) != len(ids) {
		t.Errorf("%d calls had %d ids, such as %s", len(ids), distinct(ids), ids[0])
	}
}

// Every slow call overlaps others, and each link has its own way to tell their bytes apart.
func TestEachCallOfAMixHasItsOwnFigures(t *testing.T) {
	log := startLogged(t)
	_, summary := run(t, `rounds: 1
group: 4
arms: [%s}, %s, http: 2}, %s, client: sdk}, {protocol: mcp, transport: stdio, command: [%q, stdio], cwd: %q}]
scenarios: {rate: 200, duration: 200ms, warmup: 20ms, mix: [{call: quick}, {call: slow}]}`,
		log.arm("a"), log.arm("b"), log.arm("c"), os.Args[0], t.TempDir())
	if len(summary.Cells) != 4 {
		t.Fatal(summary.Skipped)
	}
	for _, cell := range summary.Cells {
		quick, slow := cell.Call("quick"), cell.Call("slow")
		fastest := func(call *analysis.Call) float64 { return call.Cell.Curve[0].Latency }
		if fastest(slow) < analysis.Micros(slowTime) || fastest(quick) >= fastest(slow) || quick.OK+slow.OK != 40 {
			t.Errorf("%s: %d quick calls from %g µs, %d slow from %g", cell.Arm, quick.OK, fastest(quick), slow.OK,
				fastest(slow))
		}
		bodies := slow.PerOp.ResponseBodyBytes - quick.PerOp.ResponseBodyBytes
		wire := slow.PerOp.ReceivedBytes - quick.PerOp.ReceivedBytes
		if math.Abs(bodies-slowSize) > 3 || math.Abs(wire-slowSize) > 100 || slow.PerOp.RoundTrips != 1 {
			t.Errorf("%s: quick %+v, slow %+v", cell.Arm, *quick.PerOp, *slow.PerOp)
		}
	}
	// One trial of each call, the warm-up and the window: over HTTP/1.1, nothing is sent again to be counted.
	if calls := log.where(func(e entry) bool { return e.path == "/a" && isCall(e) }); len(calls) != 2+4+40 {
		t.Errorf("%d calls", len(calls))
	}
}

func lines(t *testing.T, dir, name string) []string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(data))
}

func TestStartTimesANewProcessUntilItIsReady(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows a process's memory, and when it reads its input")
	}
	for _, keys := range []string{"transport: stdio, command: [%q, stdio]", "command: [%q, listen, '{{port}}']"} {
		dir := t.TempDir()
		_, summary := run(t, "rounds: 1\narms: [{protocol: mcp, cwd: %q, "+keys+`}]
scenarios: {rate: 4, duration: 500ms, warmup: 0, script: [start, connect, list, close]}`, dir, os.Args[0])
		cell := summary.Cells[0]
		if started := lines(t, dir, "starts"); cell.OK != 2 || distinct(started) != 3 {
			t.Errorf("%s: the round and %d passes started the processes %v", keys, cell.OK, started)
		}
		if start := cell.Call("start").Latency.P50; start < analysis.Micros(loadingTime) {
			t.Errorf("%s: start took %g µs, and connect %g", keys, start, cell.Call("connect").Latency.P50)
		}
		// No Go program starts in a millisecond, and the round's own server is idle.
		if cell.Server == nil || cell.Server.CPUPerOp < 1000 || *cell.Server.PeakRSS < 1<<20 {
			t.Errorf("%s: the server used %+v", keys, cell.Server)
		}
	}
}

func TestAFailedStepEndsItsPass(t *testing.T) {
	log := startLogged(t)
	folder, err := try(t, `rounds: 1
arms: [%s}]
scenarios: {rate: 50, duration: 100ms, warmup: 0, script: [connect, {call: quick, expect: absent}, {call: slow}]}`,
		log.arm("a"))
	if err != nil {
		t.Fatal(err)
	}
	cell := summarise(t, folder.Dir).Cells[0]
	if cell.Failed != 5 || cell.Call("connect").OK != 5 || cell.Call("quick").Failed != 5 ||
		cell.Call("slow").Offered != 0 || !strings.HasPrefix(cell.Examples["wrong_result"], "quick: ") {
		t.Errorf("%+v, %v", cell.Calls, cell.Examples)
	}
	closed := log.where(func(e entry) bool { return e.what == "DELETE" })
	if opened := log.where(func(e entry) bool { return e.what == "initialize" }); len(opened) != len(closed) {
		t.Errorf("%d sessions were opened and %d closed", len(opened), len(closed))
	}
}

func TestStepsAreCheckedBeforeTheLoad(t *testing.T) {
	log := startLogged(t)
	_, err := try(t, "arms: [%s}]\nscenarios: {mix: [{call: quick}, {call: slwo}]}", log.arm("a"))
	if err == nil || !strings.Contains(err.Error(), `"slow"`) || len(log.where(isCall)) > 0 {
		t.Errorf("after %d calls: %v", len(log.where(isCall)), err)
	}
	folder, _ := run(t, "rounds: 1\narms: [%s}]\nscenarios: {duration: 10ms, mix: [{call: quick, input: {id: 5}}]}",
		log.arm("a"))
	if warnings := folder.Header.Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "step quick") {
		t.Errorf("an input against the schema: %q", warnings)
	}
}

func TestAThousandSessionsAreHeld(t *testing.T) {
	_, summary := run(t, `rounds: 1
arms: ["mcp,session=stateful", "mcp,transport=stdio"]
scenarios: {sessions: 1000, rate: 2000, duration: 500ms, warmup: 0}`)
	cell := summary.Cells[0]
	if cell.OK != 1000 || len(summary.Skipped) != 1 {
		t.Errorf("%+v, skipped %v", cell.Outcomes, summary.Skipped)
	}
	if each := cell.Server.RSSPerSession; runtime.GOOS == "linux" && (each == nil || *each < 4<<10 || *each > 1<<20) {
		t.Errorf("a session takes %v bytes", each)
	}
}

func TestBeforeRound(t *testing.T) {
	const text = "rounds: 3\nduration: 10ms\nwarmup: 0\narms: [{protocol: http, cwd: %q, before_round: [%q, %s]}]"
	dir := t.TempDir()
	if run(t, text, dir, os.Args[0], "reset"); len(lines(t, dir, "resets")) != 3 {
		t.Errorf("three rounds had the resets %v", lines(t, dir, "resets"))
	}
	t.Setenv("PASSWORD", "hunter2hunter2")
	_, err := try(t, text, dir, os.Args[0], `fail, "${PASSWORD}"`)
	const want = "arm http: before_round failed: exit status 7; its last output:\n    no database for REDACTED"
	if err == nil || err.Error() != want {
		t.Error(err)
	}
}

func TestARunOfFormat1GoesOnInThisFormat(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../report/testdata/format1")); err != nil {
		t.Fatal(err)
	}
	before := summarise(t, dir)
	folder, err := store.Reopen(dir)
	if err != nil {
		t.Fatal(err)
	}
	// Another machine's servers may be of other versions, which one run cannot hold.
	p := folder.Header.Plan
	p.Rounds, p.Conditions = 1, p.Conditions[:1]
	described := &store.Run{Header: drive.NewHeader(protocols, &p, nil)}
	if err := newRunner().Measure(t.Context(), &p, described, drive.Method{}); err != nil {
		t.Fatal(err)
	}
	folder.Header.Servers = described.Header.Servers

	resume(t, folder, "4")
	after := summarise(t, dir)
	stored, err := os.ReadFile(filepath.Join(dir, store.HeaderFile))
	if !strings.Contains(string(stored), fmt.Sprintf(`"format": %d,`, store.Format)) {
		t.Errorf("the header is %.40s: %v", stored, err)
	}
	for i, cell := range after.Cells {
		if cell.Rounds != 4 || !reflect.DeepEqual(cell.PerRound[:3], before.Cells[i].PerRound) {
			t.Errorf("%s in %s: %+v", cell.Arm, cell.Label, cell.PerRound)
		}
	}
}
