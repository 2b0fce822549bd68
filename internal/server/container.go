package server

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// container is the one that a command such as "docker run" makes. Its processes descend from the engine, and not
// from the command. The methods take a nil container as none.
type container struct {
	// command is the engine's client, which writes the container's id to idFile.
	command *exec.Cmd
	idFile  string
	first   *process.Process
	// asked is set once the engine has been asked for first.
	asked bool
}

// trackContainer makes a command that runs a container tell its id. It returns nil for any other command.
func trackContainer(command *exec.Cmd) *container {
	run := slices.Index(command.Args, "run")
	if !slices.Contains([]string{"docker", "podman", "nerdctl"}, programName(command.Args[0])) ||
		run != 1 && (run != 2 || command.Args[1] != "container") ||
		slices.ContainsFunc(command.Args, func(arg string) bool { return strings.HasPrefix(arg, "--cidfile") }) {
		return nil
	}
	c := &container{command: command, idFile: filepath.Join(os.TempDir(), "wirecost-"+rand.Text())}
	command.Args = slices.Insert(command.Args, run+1, "--cidfile="+c.idFile)
	return c
}

// ask runs the engine's client on the container. It returns "" if that fails.
func (c *container) ask(args ...string) string {
	id, err := os.ReadFile(c.idFile)
	if err != nil || len(id) == 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), replyTimeout/2)
	defer cancel()
	client := exec.CommandContext(ctx, c.command.Path, append(args, strings.TrimSpace(string(id)))...)
	client.Dir, client.Env, client.WaitDelay = c.command.Dir, c.command.Env, time.Second
	answer, _ := client.Output()
	return strings.TrimSpace(string(answer))
}

// root returns the container's first process, or nil if that is not on this machine. An engine in a virtual machine
// names a process there, so the id must be one that this machine has now and did not have earlier.
func (c *container) root(earlier map[int32]time.Duration) *process.Process {
	if c == nil {
		return nil
	}
	if !c.asked {
		pid, _ := strconv.ParseInt(c.ask("inspect", "--format", "{{.State.Pid}}"), 10, 32)
		found, err := process.NewProcess(int32(pid))
		if _, old := earlier[int32(pid)]; err == nil && !old && cpuOf(found) > 0 {
			c.first = found
		}
		c.asked = true
	}
	return c.first
}

// end kills a container that has outlived its command, as one does whose first process ignores SIGTERM.
func (c *container) end() {
	if c != nil {
		c.ask("kill")
		_ = os.Remove(c.idFile) // in the system's temporary folder
	}
}
