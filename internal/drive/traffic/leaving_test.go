package traffic_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"wirecost/internal/analysis"
)

func TestAClientHangsUpAndAbandonsWithoutAWord(t *testing.T) {
	log := startLogged(t)
	_, summary := run(t, `rounds: 1
arms: [%s}]
scenarios:
- {rate: 50, duration: 100ms, warmup: 0, script: [connect, {call: slow, hang_up: 1us}, {call: quick}, abandon]}`,
		log.arm("a"))

	// The round's own session is closed. The trial and five passes are not.
	count := func(what string) int { return len(log.where(func(e entry) bool { return e.what == what })) }
	for deadline := time.Now().Add(10 * time.Second); count("slow") < 6 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	if count("slow") != 6 || count("quick") != 6 || count("DELETE") != 1 || count("notifications/cancelled") != 0 {
		t.Errorf("the server saw %v", column(log.where(func(entry) bool { return true }),
			func(e entry) string { return e.what }))
	}
	if slow := summary.Cells[0].Call("slow-hang-up"); slow.OK != 5 || slow.PerOp.ResponseBodyBytes > 0 {
		t.Errorf("the client waited for the reply: %+v", slow.PerOp)
	}
}

func TestEveryClientCanHangUp(t *testing.T) {
	// A client that waited for a job would not end within the test's time.
	for _, c := range []struct{ arms, modes, script string }{
		{`http, 'http,http=2', mcp, 'mcp,session=stateful', 'mcp,transport=sse', 'mcp,client=sdk', a2a,
		  'a2a,binding=grpc', 'a2a,binding=rest', 'a2a,client=sdk'`, "blocking, streaming, polling",
			"connect, {hang_up: 20ms}, abandon"},
		{`'mcp,transport=stdio', 'mcp,transport=stdio,client=sdk'`, "blocking", "{hang_up: 20ms}, list"},
	} {
		_, summary := run(t, `rounds: 1
arms: [%s]
scenarios: [{rate: serial, duration: 1ms, warmup: 0, soak: 0, work: 1h, poll: 2ms, mode: [%s], script: [%s]}]`,
			c.arms, c.modes, c.script)
		if len(summary.Skipped) > 0 {
			t.Errorf("skipped: %+v", summary.Skipped)
		}
	}
}

const leakSize = 256 << 10

// leaky is a server with one fault in each call. It notes its latest child in the file that CHILDREN names.
func leaky(fault string) http.Handler {
	var mu sync.Mutex
	var kept []any
	leak := func() {
		mu.Lock()
		defer mu.Unlock()
		switch fault {
		case "memory":
			kept = append(kept, bytes.Repeat([]byte("x"), leakSize))
		case "files":
			file, _ := os.Open(os.DevNull)
			kept = append(kept, file)
		case "processes":
			if child := exec.Command("sleep", "600"); child.Start() == nil {
				_ = os.WriteFile(os.Getenv("CHILDREN"), []byte(strconv.Itoa(child.Process.Pid)), 0o600)
			}
		}
	}
	if fault == "polls" {
		go func() {
			for {
				time.Sleep(time.Millisecond)
			}
		}()
	}
	handler := newHandler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("tools/call")) {
			leak()
		}
		handler.ServeHTTP(w, r)
	})
}

func TestASoakFindsWhatAServerRetains(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells all of it")
	}
	self, _ := os.Executable()
	children := t.TempDir() + "/children"
	var arms []string
	for _, fault := range []string{"none", "memory", "files", "processes", "polls"} {
		arms = append(arms, "{protocol: mcp, name: "+fault+", call: quick, input: {}, env: {CHILDREN: "+
			strconv.Quote(children)+"}, command: ["+strconv.Quote(self)+", leaky, "+fault+", '{{port}}']}")
	}
	p := parse(t, `rounds: 1
arms: [%s]
scenarios: [{rate: serial, duration: 1ms, warmup: 0, soak: 200ms, idle: 200ms}]`, strings.Join(arms, ", "))
	p.Conditions[0].Untimed = true // as in a gate, which soaks a server however slow a busy machine makes it
	folder, err := measurePlan(t, p)
	if err != nil {
		t.Fatal(err)
	}
	summary := summarise(t, folder.Dir)

	figure := func(arm string, metric analysis.Metric) float64 {
		cell := summary.Cell(0, arm)
		if cell.Figure(metric) == nil {
			t.Fatalf("%s has no %s: %s", arm, metric, cell.Absent[metric])
		}
		return *cell.Figure(metric)
	}
	for _, arm := range []string{"files", "processes"} {
		kinds := summary.Cell(0, arm).RetainedKinds
		if got := figure(arm, analysis.RetainedHandles); got < 0.9 || !slices.Contains(kinds, arm) {
			t.Errorf("%s: %g handles an operation, which are %v", arm, got, kinds)
		}
	}
	if none := figure("none", analysis.RetainedHandles); none > 0.5 {
		t.Errorf("a sound server retains %g handles", none)
	}
	if got := figure("memory", analysis.RetainedBytes); got < leakSize/4 {
		t.Errorf("a leak of %d bytes shows as %g", leakSize, got)
	}
	polls, none := figure("polls", analysis.IdleCPU), figure("none", analysis.IdleCPU)
	if polls < 3*none || polls == 0 {
		t.Errorf("a server that polls uses %g of a core, and a sound one %g", polls, none)
	}
	last, _ := os.ReadFile(children)
	pid, err := strconv.Atoi(string(last))
	if status, _ := (&process.Process{Pid: int32(pid)}).Status(); err != nil || slices.Contains(status, process.Sleep) {
		t.Errorf("the child %q has outlived the run (%v)", last, err)
	}
}
