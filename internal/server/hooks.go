package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	pprof "github.com/google/pprof/profile"
	"github.com/shirou/gopsutil/v4/process"

	"wirecost/internal/plan"
	"wirecost/internal/registry/runtimelist"
	"wirecost/internal/server/host"
	"wirecost/runtimes"
)

const (
	// hookVariable tells a hook the port on 127.0.0.1 to call, and a password, with a space between.
	hookVariable = "WIRECOST_PROFILE"
	// hookTimeout is long, since Python lists its heap in the server's own process.
	hookTimeout = time.Minute
)

// hooks makes the interpreters in a command's process tree sample themselves. Each loads its runtime's Hook through
// the environment, so it does not matter which launchers and shells stand before it.
type hooks struct {
	dir      string
	listener net.Listener
	// tellHeaps says that these are HeapHooks.
	tellHeaps bool

	mu  sync.Mutex
	all []hook
}

// hook is one process that has called back.
type hook struct {
	net.Conn
	replies *json.Decoder
	pid     int32
}

// startHooked starts a command, with hooks if it is to be profiled or soaked.
func (l *Local) startHooked(ctx context.Context, arm plan.Arm, onPipes bool) (server *Server, err error) {
	chosen := map[*runtimes.Runtime]*runtimes.Hook{}
	for _, runtime := range runtimelist.All {
		if l.Profiling && runtime.Hook != nil {
			chosen[runtime] = runtime.Hook
		} else if l.Soaking && !l.cold && runtime.HeapHook != nil && runtime.HeapHook.Suits(arm.Command) {
			chosen[runtime] = runtime.HeapHook
		}
	}
	if len(chosen) == 0 {
		return startCommand(ctx, arm, onPipes, l.cold)
	}
	h := &hooks{tellHeaps: !l.Profiling}
	if arm, err = h.open(arm, chosen); err == nil {
		server, err = startCommand(ctx, arm, onPipes, l.cold)
	}
	if err != nil {
		h.close()
		return nil, err
	}
	server.Process.(*supervised).hooks = h
	return server, nil
}

// open returns the arm with the variables that load the hooks.
func (h *hooks) open(arm plan.Arm, chosen map[*runtimes.Runtime]*runtimes.Hook) (_ plan.Arm, err error) {
	if h.dir, err = os.MkdirTemp("", "wirecost-hooks-"); err != nil {
		return arm, err
	}
	if h.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return arm, err
	}
	for runtime, of := range chosen {
		dir := filepath.Join(h.dir, runtime.Name)
		if arm = prepend(arm, of.Variable, of.Separator, of.Value(dir)); !runtime.InBench {
			err = cmp.Or(err, os.CopyFS(dir, runtime.Source))
		}
	}
	password := rand.Text()
	arm.Env[hookVariable] = fmt.Sprint(h.listener.Addr().(*net.TCPAddr).Port, " ", password)
	go h.accept(password)
	return arm, err
}

func (h *hooks) accept(password string) {
	for {
		conn, err := h.listener.Accept()
		if err != nil {
			return
		}
		var hello struct {
			Password string `json:"password"`
			PID      int32  `json:"pid"`
		}
		replies := json.NewDecoder(conn)
		if conn.SetDeadline(time.Now().Add(replyTimeout)) != nil || replies.Decode(&hello) != nil ||
			hello.Password != password {
			_ = conn.Close()
			continue
		}
		h.mu.Lock()
		h.all = append(h.all, hook{conn, replies, hello.PID})
		h.mu.Unlock()
	}
}

// among returns the hooks of some processes. Others have ended, as a helper that the server runs for each call does.
func (h *hooks) among(pids []int32) []hook {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all = slices.DeleteFunc(h.all, func(one hook) bool {
		return !slices.Contains(pids, one.pid) && one.Close() == nil
	})
	return slices.Clone(h.all)
}

// liveBytes adds up the live heaps of a tree's hooks and the resident memory of its other processes. It is zero if no
// hook answers. One that fails to is not asked again.
func (h *hooks) liveBytes(tree []*process.Process) (live int64) {
	var pids []int32
	for _, member := range tree {
		pids = append(pids, member.Pid)
	}
	for _, one := range h.among(pids) {
		var own int64
		if one.SetDeadline(time.Now().Add(replyTimeout)) != nil || json.NewEncoder(one).Encode(nil) != nil ||
			one.replies.Decode(&own) != nil {
			_ = one.Close()
			continue
		}
		live += own
		tree = slices.DeleteFunc(tree, func(member *process.Process) bool { return member.Pid == one.pid })
	}
	if live == 0 {
		return 0
	}
	others, _ := memoryOf(tree)
	return live + others
}

func (h *hooks) close() {
	if h == nil {
		return
	}
	if h.listener != nil {
		_ = h.listener.Close()
	}
	h.among(nil)
	_ = os.RemoveAll(h.dir) // in the system's temporary folder
}

// profileHooks has some hooks take a profile. A process that ends meanwhile is left out.
func profileHooks(all []hook, kind host.ProfileKind) (finish func() (*pprof.Profile, error), err error) {
	return profileInFolder(kind, func(query host.ProfileQuery) error {
		for _, one := range all {
			err := cmp.Or(one.SetDeadline(time.Now().Add(hookTimeout)), json.NewEncoder(one).Encode(query))
			if err == nil {
				err = one.replies.Decode(new(json.RawMessage))
			}
			if errors.Is(err, os.ErrDeadlineExceeded) {
				return fmt.Errorf("process %d did not answer for its profile within %v", one.pid, hookTimeout)
			}
		}
		return nil
	})
}
