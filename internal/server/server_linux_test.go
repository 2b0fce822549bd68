package server

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"wirecost/arms"
	bare "wirecost/arms/http"
	"wirecost/internal/plan"
)

var protocols = arms.Set{bare.Protocol}

func TestMain(m *testing.M) {
	ActAsChild(protocols)
	switch os.Getenv("ROLE") {
	case "leaky server":
		var leaked [][]byte
		fmt.Println(os.Getpid())
		http.HandleFunc("/", func(http.ResponseWriter, *http.Request) {
			leaked = append(leaked, []byte(strings.Repeat("x", 1<<20)))
		})
		fmt.Println(http.ListenAndServe(os.Getenv("ADDRESS"), nil))
	case "driver":
		os.Unsetenv("ROLE")
		fmt.Println(startBoth())
		time.Sleep(time.Minute)
	case "":
		m.Run()
	default:
		actAsFault(os.Getenv("ROLE"))
	}
}

// leaky is a server behind a shell, in a session of its own, as a daemon would be.
func leaky() plan.Arm {
	return plan.Arm{
		Protocol: "http",
		Command:  []string{"sh", "-c", `setsid "$0" & wait`, os.Args[0]},
		Env:      map[string]string{"ROLE": "leaky server", "ADDRESS": "127.0.0.1:{{port}}"},
	}
}

func startBoth() (builtInPID int, commandPID string) {
	local := &Local{Protocols: protocols}
	ours, err := local.Start(context.Background(), plan.Arm{Protocol: "http"})
	if err != nil {
		panic(err)
	}
	theirs, err := local.Start(context.Background(), leaky())
	if err != nil {
		panic(err)
	}
	held = []*Server{ours, theirs}
	return ours.Process.(*builtIn).command.Process.Pid, firstOutput(theirs)
}

// held keeps the control sockets from being collected, and so closed.
var held []*Server

func firstOutput(server *Server) string {
	for server.Process.Output() == "" {
		time.Sleep(time.Millisecond)
	}
	return server.Process.Output()
}

func awaitEnd(t *testing.T, pid string) {
	t.Helper()
	if _, err := strconv.Atoi(pid); err != nil {
		t.Fatal(err)
	}
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(5 * time.Millisecond) {
		status, err := os.ReadFile("/proc/" + pid + "/status")
		if err != nil || strings.Contains(string(status), "zombie") {
			return
		}
	}
	t.Errorf("process %s still runs", pid)
}

func TestACommandsWholeTreeIsMeasuredAndStopped(t *testing.T) {
	server, err := (&Local{Protocols: protocols}).Start(t.Context(), leaky())
	if err != nil {
		t.Fatal(err)
	}
	used := server.Watch()
	for range 20 {
		response, err := http.Get(server.URL.String())
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	if usage := used(); usage == nil || usage.CPU <= 0 || usage.Allocs != nil ||
		*usage.RSSGrowth < 15<<20 || *usage.PeakRSS < *usage.RSSGrowth {
		t.Errorf("a leak of 20 MiB: got %+v", usage)
	}
	pid := firstOutput(server)
	server.Stop()
	awaitEnd(t, pid)
}

func TestACommandIsFoundOnEitherLoopbackAddress(t *testing.T) {
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6")
	}
	listener.Close()
	for _, host := range []string{"::1", "127.0.0.1"} {
		arm := leaky()
		arm.Env["ADDRESS"] = net.JoinHostPort(host, "{{port}}")
		server, err := (&Local{Protocols: protocols}).Start(t.Context(), arm)
		if err != nil {
			t.Fatal(err)
		}
		if server.Stop(); server.URL.Hostname() != host {
			t.Errorf("it listens on %s, and its URL is %s", host, server.URL)
		}
	}
}

func TestACommandThatDoesNotServeEndsWithItsLastOutput(t *testing.T) {
	for _, c := range []struct {
		command []string
		timeout time.Duration
		want    []string
	}{
		{[]string{"sh", "-c", "echo no config >&2; exit 7"}, 0, []string{"exit status 7", "no config"}},
		{[]string{"sh", "-c", "echo thinking; sleep 60"}, 2 * time.Second, []string{"not ready after 2s", "thinking"}},
		{[]string{"no-such-program; echo"}, 0, []string{"no-such-program; echo", "not found"}},
	} {
		local := &Local{Protocols: protocols, StartTimeout: c.timeout}
		_, err := local.Start(t.Context(), plan.Arm{Protocol: "http", Command: c.command})
		for _, want := range c.want {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", c.command, err, want)
			}
		}
	}
}

func TestServersDieWithAKilledDriver(t *testing.T) {
	driver := exec.Command(os.Args[0])
	driver.Env = append(os.Environ(), "ROLE=driver")
	output, err := driver.StdoutPipe()
	if err != nil || driver.Start() != nil {
		t.Fatal("cannot start the driver", err)
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	_, _ = driver.Process.Kill(), driver.Wait()
	pids := strings.Fields(line)
	if err != nil || len(pids) != 2 {
		t.Fatal(line, err)
	}
	awaitEnd(t, pids[0])
	awaitEnd(t, pids[1])
}

func TestABuiltInServerHasFilledItsHeapBeforeItIsReady(t *testing.T) {
	t.Setenv("GODEBUG", "gctrace=1") // one line for each collection
	server, err := (&Local{Protocols: protocols}).Start(t.Context(), plan.Arm{Protocol: "http"})
	if err != nil {
		t.Fatal(err)
	}
	server.Stop() // all of its output has now been read
	trace := server.Process.Output()
	if unforced := strings.Count(trace, " MB goal") - strings.Count(trace, "(forced)"); unforced < 1 {
		t.Errorf("the heap never filled up:\n%s", trace)
	}
}
