//go:build unix

package install_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"wirecost/internal/server"
	"wirecost/internal/server/install"
	"wirecost/runtimes"
)

func TestMain(m *testing.M) {
	server.ActAsChild(nil)
	if script := os.Getenv("WIRECOST_TEST_BUILD"); script != "" {
		_, _ = server.Installer(nil).Exec(context.Background(), "", nil, []string{"sh", "-c", script})
		return
	}
	m.Run()
}

// fake is a runtime whose interpreter is the shell. It writes what it installs into a file.
type fake struct {
	install.Installer
	Runtime  *runtimes.Runtime
	installs atomic.Int64
	latest   string
	// midway runs when half of an installation is done.
	midway func(context.Context, runtimes.Job) error
}

func newFake(t *testing.T) *fake {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	f := &fake{midway: func(context.Context, runtimes.Job) error { return nil }}
	f.Installer = server.Installer(func(string) {})
	f.Runtime = &runtimes.Runtime{
		Name: "shell", Interpreter: "sh", Oldest: "3.9", Identify: []string{"-c", "echo 3.11.7 here"},
		Source:  fstest.MapFS{"main": {Data: []byte("source")}},
		Command: func(dir string) []string { return []string{dir} },
		Releases: func(context.Context, runtimes.Job) ([]string, error) {
			return []string{"1.9.0", f.latest, "3.0.0rc1", "1.10.0"}, nil
		},
		Install: func(ctx context.Context, job runtimes.Job) error {
			f.installs.Add(1)
			if err := f.midway(ctx, job); err != nil {
				return err
			}
			code, _ := os.ReadFile(filepath.Join(job.Checkout, "code"))
			return os.WriteFile(filepath.Join(job.Dir, "sdk"), []byte("sdk "+job.Version+string(code)), 0o600)
		},
	}
	return f
}

func (f *fake) request(version string) install.Request {
	if version == "" {
		return install.Request{Runtime: f.Runtime}
	}
	return install.Request{Runtime: f.Runtime, Package: "sdk", SDK: version}
}

// expect installs a version and checks what the installation holds.
func (f *fake) expect(t *testing.T, version, want string) install.Installation {
	t.Helper()
	made, err := f.Install(t.Context(), f.request(version))
	if err != nil {
		t.Error(err)
		return made
	}
	if got, _ := os.ReadFile(filepath.Join(made.Command[0], "sdk")); string(got) != want {
		t.Errorf("%q installed %q, want %q", version, got, want)
	}
	return made
}

func TestOnlyWhatChangedIsInstalledAgain(t *testing.T) {
	f, checkout := newFake(t), t.TempDir()
	edit := func(code string) func() {
		return func() { _ = os.WriteFile(filepath.Join(checkout, "code"), []byte(code), 0o600) }
	}
	for i, step := range []struct {
		change        func()
		version, want string
		installs      int64
	}{
		{nil, "", "sdk ", 1},
		{nil, "", "sdk ", 0},
		{nil, "2.0.0", "sdk 2.0.0", 1},
		{func() { f.latest = "2.0.0" }, "latest", "sdk 2.0.0", 0},
		{func() { f.latest = "2.1.0" }, "latest", "sdk 2.1.0", 1},
		{edit("fast"), checkout, "sdk fast", 1},
		{nil, checkout, "sdk fast", 0},
		{edit("slow"), checkout, "sdk slow", 1},
		{func() { f.Runtime.Source = fstest.MapFS{"main": {Data: []byte("newer")}} }, "2.0.0", "sdk 2.0.0", 2},
		{func() { f.Runtime.Identify[1] = "echo 3.11.7 elsewhere" }, "", "sdk ", 1},
	} {
		if step.change != nil {
			step.change()
		}
		f.expect(t, step.version, step.want)
		if got := f.installs.Swap(0); got != step.installs {
			t.Errorf("step %d took %d installations, want %d", i, got, step.installs)
		}
	}
}

func TestAFailedOrInterruptedInstallationLeavesACacheThatWorks(t *testing.T) {
	f := newFake(t)
	works := f.midway
	f.midway = func(ctx context.Context, job runtimes.Job) error {
		_, err := job.Run(ctx, job.Dir, "sh", "-c", "echo no such version >&2; exit 1")
		return err
	}
	if _, err := f.Install(t.Context(), f.request("")); err == nil ||
		!strings.Contains(err.Error(), "no such version") {
		t.Errorf("the cause is missing from %v", err)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	f.midway = func(ctx context.Context, job runtimes.Job) error {
		interrupt()
		_, err := job.Run(ctx, job.Dir, "sleep", "60")
		return err
	}
	if _, err := f.Install(ctx, f.request("")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}

	f.midway = works
	if left, _ := os.ReadDir(filepath.Dir(f.expect(t, "", "sdk ").Command[0])); len(left) != 1 {
		t.Errorf("the cache holds %v", left)
	}
}

func TestTwoInstallationsAtOnceBothGetAWholeOne(t *testing.T) {
	f := newFake(t)
	var midway, both sync.WaitGroup
	midway.Add(2)
	f.midway = func(context.Context, runtimes.Job) error {
		midway.Done()
		midway.Wait()
		return nil
	}
	for range 2 {
		both.Go(func() { f.expect(t, "", "sdk ") })
	}
	both.Wait()
}

func TestAMissingOrOldInterpreterIsNamed(t *testing.T) {
	for _, c := range []struct{ interpreter, prints, want string }{
		{"no-such-interpreter", "", "need no-such-interpreter 3.9 or later, and it is not on the PATH"},
		{"sh", "echo 3.8.18 x", `is version "3.8.18"`},
		{"sh", "echo v2.17.0", `is version "2.17.0"`},
		{"sh", "echo broken >&2; exit 1", "broken"},
	} {
		f := newFake(t)
		f.Runtime.Interpreter, f.Runtime.Identify[1] = c.interpreter, c.prints
		if _, err := f.Install(t.Context(), f.request("")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestACheckoutsArmMustNotLoadThePinnedSDK(t *testing.T) {
	made := newFake(t).expect(t, t.TempDir(), "sdk ")
	if err := made.Verify(filepath.Join(made.Command[0], "sdk")); err != nil {
		t.Error(err)
	}
	for _, other := range []string{filepath.Join(made.Pinned().Command[0], "sdk"), t.TempDir(), ""} {
		if made.Verify(other) == nil {
			t.Errorf("an SDK from %q passed", other)
		}
	}
}

func TestABuildEndsWithAKilledBench(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "alive")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	// The pipe stays open for as long as the build, or the child that it has left behind, lives.
	bench := exec.Command(os.Args[0])
	bench.Env = append(os.Environ(), "WIRECOST_TEST_BUILD=exec >"+fifo+"; (sleep 60 &); echo started; sleep 60")
	if err := bench.Start(); err != nil {
		t.Fatal(err)
	}
	alive, err := os.Open(fifo)
	if err == nil {
		defer alive.Close()
		_, err = alive.Read(make([]byte, 1))
	}
	_, _ = bench.Process.Kill(), bench.Wait()
	if err == nil {
		_ = alive.SetReadDeadline(time.Now().Add(30 * time.Second))
		_, err = io.ReadAll(alive)
	}
	if err != nil {
		t.Errorf("the build goes on: %v", err)
	}
}

func TestAFullDiskIsNamedAndLeavesNothing(t *testing.T) {
	for _, script := range []string{
		"echo 'OSError: [Errno 28] No space left on device' >&2; exit 1",
		"echo 'npm warn tar TAR_ENTRY_ERROR ENOSPC' >&2",
		"ln -s /dev/full .room", // a tool that says nothing, on a disk with no room afterwards
	} {
		if _, err := os.Stat("/dev/full"); err != nil && strings.Contains(script, "/dev/full") {
			continue
		}
		f := newFake(t)
		works := f.midway
		f.midway = func(ctx context.Context, job runtimes.Job) error {
			_, err := job.Run(ctx, job.Dir, "sh", "-c", script)
			return err
		}
		if _, err := f.Install(t.Context(), f.request("")); err == nil ||
			!strings.Contains(err.Error(), "the disk is full") {
			t.Errorf("%s: got %v", script, err)
		}
		f.midway = works
		if f.expect(t, "", "sdk "); f.installs.Load() != 2 {
			t.Errorf("%s: the first installation was kept", script)
		}
	}
}
