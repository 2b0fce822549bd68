package server

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/server/host"
	"wirecost/internal/store/measure"
)

const (
	ballastSize = 64 << 20
	callCPU     = 10 * time.Millisecond
)

// actAsFault is the main function of the servers, relays and the engine's client in this file.
func actAsFault(role string) {
	address := os.Getenv("ADDRESS")
	switch role {
	case "forks": // Its children have its pages, and do nothing else.
		ballast := strings.Repeat("x", ballastSize)
		for range 4 {
			if pid, _, _ := syscall.RawSyscall(syscall.SYS_CLONE, uintptr(syscall.SIGCHLD), 0, 0); pid == 0 {
				for {
					_, _, _ = syscall.RawSyscall6(syscall.SYS_PPOLL, 0, 0, 0, 0, 0, 0)
				}
			}
		}
		serveHeavily(listen("tcp", address), ballast)
	case "heavy":
		serveHeavily(listen(os.Getenv("NETWORK"), address), strings.Repeat("x", ballastSize))
	case "relay":
		for listener := listen("tcp", address); ; {
			near, _ := listener.Accept()
			far, _ := net.Dial(os.Getenv("NETWORK"), os.Getenv("DAEMON"))
			go func() { _, _ = io.Copy(far, near) }()
			go func() { _, _ = io.Copy(near, far) }()
		}
	case "engine client": // It passes its arguments to the test, which is the engine.
		engine, _ := net.Dial("tcp", os.Getenv("ENGINE"))
		fmt.Fprintln(engine, address, strings.Join(os.Args[1:], " "))
		_, _ = io.Copy(os.Stdout, engine)
	}
}

func listen(network, address string) net.Listener {
	listener, err := net.Listen(network, address)
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr())
	return listener
}

func serveHeavily(listener net.Listener, ballast string) {
	_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for end := host.ProcessCPU() + callCPU; host.ProcessCPU() < end; {
			continue
		}
		fmt.Fprint(w, len(ballast))
	}))
}

// startDaemon runs a heavy server that descends neither from a command nor from this process, and returns its address.
func startDaemon(t *testing.T, program, network, address string) (string, int) {
	shell := exec.Command("sh", "-c", `"$0" & echo $! >&2`, program)
	shell.Env = append(os.Environ(), "ROLE=heavy", "NETWORK="+network, "ADDRESS="+address)
	output, _ := shell.StdoutPipe()
	ids, _ := shell.StderrPipe()
	var pid int
	err := shell.Start()
	if err == nil {
		_, _ = fmt.Fscan(ids, &pid)
		_, err = fmt.Fscan(output, &address)
		_ = shell.Wait()
	}
	if pid > 0 {
		t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	}
	if err != nil {
		t.Error(err)
	}
	return address, pid
}

// programNamed returns this program under another name.
func programNamed(t *testing.T, name string) string {
	self, _ := os.Executable()
	link := filepath.Join(t.TempDir(), name)
	if err := os.Symlink(self, link); err != nil {
		t.Fatal(err)
	}
	return link
}

// measureCalls starts a command and returns what it has used for ten calls.
func measureCalls(t *testing.T, env map[string]string, command ...string) (*Server, *measure.Usage) {
	t.Helper()
	env["ADDRESS"] = "127.0.0.1:{{port}}"
	server, err := (&Local{Protocols: protocols}).Start(t.Context(),
		plan.Arm{Protocol: "http", Command: command, Env: env})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	used := server.Watch()
	for range 10 {
		response, err := http.Get(server.URL.String())
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	return server, used()
}

func wantOneHeavyServer(t *testing.T, server *Server, usage *measure.Usage) {
	t.Helper()
	if usage == nil || usage.PeakRSS == nil {
		t.Fatalf("no figures: %s", server.Unmetered())
	}
	// The race detector makes one server up to three times its size. Five of them are larger still.
	if usage.CPU < 10*callCPU || *usage.PeakRSS < ballastSize || *usage.PeakRSS > 4*ballastSize ||
		server.Resident() > *usage.PeakRSS+ballastSize/4 {
		t.Errorf("got %v, a peak of %d MiB and %d MiB now", usage.CPU, *usage.PeakRSS>>20, server.Resident()>>20)
	}
}

func TestSharedPagesCountOnce(t *testing.T) {
	server, usage := measureCalls(t, map[string]string{"ROLE": "forks"}, "sh", "-c", `"$0"; exit`, os.Args[0])
	wantOneHeavyServer(t, server, usage)
}

func TestARelayHasNoFigures(t *testing.T) {
	for _, c := range []struct{ daemon, network, address, want string }{
		{"daemon", "tcp", "127.0.0.1:0", "on to a process of daemon"},
		{"daemon", "unix", filepath.Join(t.TempDir(), "s"), "on to a process of daemon"},
		{"postgres", "tcp", "127.0.0.1:0", ""},
	} {
		address, _ := startDaemon(t, programNamed(t, c.daemon), c.network, c.address)
		server, usage := measureCalls(t, map[string]string{"ROLE": "relay", "NETWORK": c.network, "DAEMON": address},
			os.Args[0])
		if why := server.Unmetered(); !strings.Contains(why, c.want) || (usage == nil) != (c.want != "") {
			t.Errorf("%+v: got %+v and %q", c, usage, why)
		}
	}
}

// startEngine stands in for a container engine, and returns its address. With inVM, it names a process of another
// machine. The channel gets the id of each container that it kills.
func startEngine(t *testing.T, inVM bool) (string, <-chan string) {
	listener, killed := listen("tcp", "127.0.0.1:0"), make(chan string, 1)
	t.Cleanup(func() { listener.Close() })
	go func() {
		var pid int
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			line, _ := bufio.NewReader(client).ReadString('\n')
			switch words := strings.Fields(line); words[1] {
			case "run":
				if file, ok := strings.CutPrefix(words[2], "--cidfile="); ok {
					_ = os.WriteFile(file, []byte("c0ffee"), 0o600)
				}
				if _, pid = startDaemon(t, os.Args[0], "tcp", words[0]); inVM {
					pid = os.Getpid()
				}
				defer client.Close()
				continue
			case "inspect":
				fmt.Fprintln(client, pid)
			case "kill":
				killed <- words[2]
			}
			client.Close()
		}
	}()
	return listener.Addr().String(), killed
}

func TestAContainerIsMeasuredAndEnded(t *testing.T) {
	engine, killed := startEngine(t, false)
	server, usage := measureCalls(t, map[string]string{"ROLE": "engine client", "ENGINE": engine},
		programNamed(t, "podman"), "run", "image")
	wantOneHeavyServer(t, server, usage)
	if server.Stop(); len(killed) == 0 || <-killed != "c0ffee" {
		t.Error("the container outlives its command")
	}
}

func TestAContainerThatCannotBeReadHasNoFigures(t *testing.T) {
	for want, command := range map[string][]string{
		"runs only docker":  {programNamed(t, "docker"), "run", "image"},
		"runs only nerdctl": {"sh", "-c", `"$0" run image; exit`, programNamed(t, "nerdctl")},
		"its port is held":  {programNamed(t, "unheard-of"), "run", "image"},
	} {
		engine, _ := startEngine(t, true)
		server, usage := measureCalls(t, map[string]string{"ROLE": "engine client", "ENGINE": engine}, command...)
		if usage != nil || server.Resident() != 0 || !strings.Contains(server.Unmetered(), want) {
			t.Errorf("%q: got %+v and %q", command, usage, server.Unmetered())
		}
	}
}
