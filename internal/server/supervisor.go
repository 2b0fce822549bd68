package server

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"wirecost/internal/server/host"
)

// gracePeriod is how long a program gets to end in order before it is killed.
const gracePeriod = 2 * time.Second

// commandSpec tells a supervisor what to run. The answer is why that failed, or "".
type commandSpec struct {
	Command []string `json:"command"`
	Env     []string `json:"env"`
	Dir     string   `json:"dir"`
	// Withheld names the variables that the command does not inherit.
	Withheld []string `json:"withheld"`
	// Port is where the command will listen, if it does.
	Port int `json:"port"`
	// Gateway says that the command is meant to pass its work on.
	Gateway bool `json:"gateway"`
}

// supervise is the main function of a supervisor. It reads the usage of the
// command's process tree, and ends that tree even after the driver was killed.
func supervise() {
	code, err := runCommand()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func runCommand() (exitCode int, err error) {
	usage := &meter{cpu: listProcesses().cpu()} // This comes first, since the driver's call starts the clock.
	control, err := host.CallDriver()
	if err != nil {
		return 1, err
	}
	var spec commandSpec
	if err := control.Decode(&spec); err != nil {
		return 1, err
	}
	adoptOrphans()
	program := exec.Command(spec.Command[0], spec.Command[1:]...)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(spec.Withheld, name)
	})
	program.Dir, program.Env = spec.Dir, append(slices.Clip(inherited), spec.Env...)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	usage.port, usage.gateway, usage.container = spec.Port, spec.Gateway, trackContainer(program)
	if err := program.Start(); err != nil {
		return 1, control.Encode(err.Error())
	}
	defer usage.container.end()
	defer endTree()
	ended := make(chan error, 1)
	go func() { ended <- program.Wait() }()
	if err := control.Encode(""); err != nil {
		return 1, err
	}

	select {
	case <-host.Answer(control, usage.read):
		return 0, nil
	case err := <-ended:
		if code := program.ProcessState.ExitCode(); code >= 0 {
			return code, nil
		}
		return 1, err // names the signal
	}
}

func endTree() {
	living := func() []*process.Process {
		return slices.DeleteFunc(descendants(), func(descendant *process.Process) bool {
			status, _ := descendant.Status()
			return slices.Contains(status, process.Zombie)
		})
	}
	for _, descendant := range living() {
		_ = descendant.Terminate() // it may have ended meanwhile
	}
	for start := time.Now(); time.Since(start) < 2*gracePeriod; time.Sleep(10 * time.Millisecond) {
		left := living()
		if len(left) == 0 {
			return
		}
		if time.Since(start) > gracePeriod {
			for _, descendant := range left {
				_ = descendant.Kill()
			}
		}
	}
}
