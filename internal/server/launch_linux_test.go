package server

import (
	"bufio"
	"context"
	"fmt"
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
	switch os.Getenv("PLAY") {
	case "leaky server":
		var leaked [][]byte
		fmt.Println(os.Getpid())
		fmt.Println(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			leaked = append(leaked, []byte(strings.Repeat("x", 1<<20)))
		})))
	case "driver":
		os.Unsetenv("PLAY")
		fmt.Println(startBoth())
		time.Sleep(time.Minute)
	default:
		m.Run()
	}
}

// leaky is a server behind a shell, in a session of its own, as a daemon would be.
func leaky() plan.Arm {
	return plan.Arm{
		Protocol: "http",
		Command:  []string{"sh", "-c", `setsid "$0" & wait`, os.Args[0]},
		Env:      map[string]string{"PLAY": "leaky server", "PORT": "{{port}}"},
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

// held keeps the control lines from being collected, and so closed.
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
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if status, err := os.ReadFile("/proc/" + pid + "/status"); err != nil || strings.Contains(string(status), "zombie") {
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
	if usage := used(); usage == nil || usage.CPU <= 0 || usage.Allocs != nil || *usage.RSSGrowth < 15<<20 || *usage.PeakRSS < *usage.RSSGrowth {
		t.Errorf("a leak of 20 MiB: got %+v", usage)
	}
	pid := firstOutput(server)
	server.Stop()
	awaitEnd(t, pid)
}

func TestACommandThatDoesNotServeEndsWithItsLastOutput(t *testing.T) {
	for _, c := range []struct {
		command  []string
		patience time.Duration
		want     []string
	}{
		{[]string{"sh", "-c", "echo no config >&2; exit 7"}, 0, []string{"exit status 7", "no config"}},
		{[]string{"sh", "-c", "echo thinking; sleep 60"}, 2 * time.Second, []string{"not ready after 2s", "thinking"}},
		{[]string{"no-such-program; echo"}, 0, []string{"no-such-program; echo", "not found"}},
	} {
		_, err := (&Local{Protocols: protocols, Patience: c.patience}).Start(t.Context(), plan.Arm{Protocol: "http", Command: c.command})
		for _, want := range c.want {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", c.command, err, want)
			}
		}
	}
}

func TestServersDieWithAKilledDriver(t *testing.T) {
	driver := exec.Command(os.Args[0])
	driver.Env = append(os.Environ(), "PLAY=driver")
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
