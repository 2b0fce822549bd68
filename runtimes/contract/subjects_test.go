package contract

import (
	"context"
	"flag"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/bridge"
	"wirecost/internal/drive/session"
	"wirecost/internal/plan"
	"wirecost/internal/registry"
	"wirecost/internal/registry/runtimelist"
	"wirecost/internal/server"
	"wirecost/internal/server/install"
	"wirecost/runtimes"
	"wirecost/workloads"
)

var (
	runtimeFlag = flag.String("runtime", "", "test this runtime, or all, with every library and tested release")
	protocols   = registry.Protocols()
)

// patience is for a busy machine. No test waits for it unless it fails.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	if name, started := server.ClientProtocol(); started {
		bridge.ClientMain(protocols.Find(name))
	}
	server.ActAsChild(protocols)
	m.Run()
}

// subject is one server that a runtime claims to have: a protocol, a library and a release.
type subject struct {
	runtime *runtimes.Runtime
	// spec is the arm in its short form, without the runtime.
	spec string
}

// eachSubject runs a test for every server that the flag asks for.
func eachSubject(t *testing.T, test func(*testing.T, subject)) {
	chosen := slices.DeleteFunc(slices.Clone(runtimelist.All), func(runtime *runtimes.Runtime) bool {
		return *runtimeFlag != "all" && *runtimeFlag != runtime.Name && (*runtimeFlag != "" || !runtime.InBench)
	})
	if len(chosen) == 0 {
		t.Fatalf("there is no runtime %q", *runtimeFlag)
	}
	for _, runtime := range chosen {
		for _, spec := range specsOf(runtime) {
			t.Run(runtime.Name+"/"+spec, func(t *testing.T) {
				t.Parallel()
				test(t, subject{runtime, spec})
			})
		}
	}
}

func specsOf(runtime *runtimes.Runtime) (specs []string) {
	for _, protocol := range protocols {
		specs = append(specs, protocol.Name)
	}
	if *runtimeFlag == "" {
		return specs
	}
	for _, line := range runtime.Libraries {
		spec, releases := line.Protocol, line.Tested
		if line.Name != "" {
			spec += ",library=" + line.Name
		}
		if !slices.Contains(specs, spec) {
			specs = append(specs, spec)
		}
		if releases == nil && line.Oldest != runtime.Libraries.Lines(line.Protocol, line.Name)[0].Oldest {
			releases = []string{line.Oldest}
		}
		for _, release := range releases {
			specs = append(specs, spec+",sdk="+release)
		}
	}
	return specs
}

func (s subject) parse(words ...string) (plan.Arm, error) {
	return plan.ParseArm(protocols, strings.Join(append([]string{s.spec, "runtime=" + s.runtime.Name}, words...), ","))
}

// arm returns the subject with more keys, each as key=value.
func (s subject) arm(t *testing.T, words ...string) plan.Arm {
	t.Helper()
	arm, err := s.parse(words...)
	check(t, err)
	return arm
}

// installing spares the machine the same installation many times at once. The cache would allow that.
var (
	installing sync.Mutex
	installed  = map[install.Request]install.Installation{}
)

func launcher(t *testing.T, arm plan.Arm) *server.Local {
	t.Helper()
	installing.Lock()
	defer installing.Unlock()
	request := install.RequestFor([]plan.Arm{arm}, arm)
	if _, done := installed[request]; !done {
		made, err := server.Installer(func(line string) { t.Log(line) }).Install(t.Context(), request)
		check(t, err)
		installed[request] = made
	}
	return &server.Local{
		Protocols: protocols, StartTimeout: patience,
		Installed: map[string]install.Installation{arm.Name: installed[request]},
	}
}

// connect starts an arm's server and its client, which end with the test.
func connect(t *testing.T, arm plan.Arm) *session.Session {
	t.Helper()
	open, err := session.Start(context.Background(), launcher(t, arm), protocols.Find(arm.Protocol), arm,
		session.Options{Timeout: patience, Push: true})
	check(t, err)
	t.Cleanup(func() {
		if err := open.Err(); err != nil {
			t.Error(err)
		} else if t.Failed() {
			t.Log("the server's last output:", open.Server.Process.Output())
		}
		open.Close()
		open.Server.Stop()
	})
	return open
}

func newOp(t *testing.T, job workloads.Job) *arms.Op {
	return &arms.Op{Context: t.Context(), Deadline: time.Now().Add(patience), Job: job}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
