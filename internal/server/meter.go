package server

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"wirecost/internal/server/host"
)

// meter reads what a user's server has used. That is the supervisor's process tree, unless the tree only leads to a
// server elsewhere. It is then the container's tree, if that can be found, and otherwise nothing.
type meter struct {
	// port is where the server listens, or zero on pipes.
	port int
	// gateway says that relaying is the very work to be measured.
	gateway   bool
	container *container
	// cpu holds what each process of the machine had used at the last reading, or before the command's start.
	cpu map[int32]time.Duration
	// unmetered, once set, stays: a relay is one in its idle spans too.
	unmetered string
}

// meterReading is a supervisor's answer to a query.
type meterReading struct {
	host.Reading
	// Unmetered says why the Reading is empty.
	Unmetered string `json:"unmetered"`
}

func (m *meter) read(query host.Query) meterReading {
	all := listProcesses()
	tree := all.below(int32(os.Getpid()))
	if root := m.container.root(m.cpu); root != nil {
		return meterReading{Reading: ReadTree(append(all.below(root.Pid), root), query)}
	}
	reading, before := ReadTree(tree, query), m.cpu
	if m.cpu = all.cpu(); m.unmetered == "" {
		m.unmetered = m.onlyLaunches(tree)
	}
	if m.unmetered == "" && !query.ResetPeak {
		m.unmetered = m.onlyRelays(all, tree, before)
	}
	if m.unmetered != "" {
		return meterReading{Unmetered: m.unmetered}
	}
	return meterReading{Reading: reading}
}

// ReadTree returns what some processes have used together.
func ReadTree(tree []*process.Process, query host.Query) (total host.Reading) {
	for _, member := range tree {
		if query.ResetPeak {
			host.ResetPeakMemory(int(member.Pid))
		}
		total.CPU += cpuOf(member)
	}
	if total.RSS, total.PeakRSS = memoryOf(tree); query.Held {
		total.Handles = handlesOf(tree)
	}
	return total
}

var (
	// launcher and relay match the programs that start or reach a server, and wrapper those around them.
	launcher = regexp.MustCompile(`^((docker|podman)(-compose|-remote)?|nerdctl|finch|kubectl|oc|ssh)$`)
	relay    = regexp.MustCompile(`^(socat|nc|ncat)$`)
	wrapper  = regexp.MustCompile(`^((ba|da|z)?sh|sudo|env|timeout)$`)
	// database matches the programs on which a server may spend more than on itself, and still be the server.
	database = regexp.MustCompile(`^(postgres|mysqld|mariadbd|mongod|redis|valkey|memcached|clickhouse|ollama)`)
)

func programName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".exe") }

// onlyLaunches gives a reason if a tree holds nothing that could be a server.
func (m *meter) onlyLaunches(tree []*process.Process) (reason string) {
	launches := func(word string) bool {
		return launcher.MatchString(programName(word)) || !m.gateway && relay.MatchString(programName(word))
	}
	for _, member := range tree {
		words, _ := member.CmdlineSlice()  // one that has ended has none
		words = words[:min(len(words), 2)] // a script's name comes after its interpreter's
		if at := slices.IndexFunc(words, launches); at >= 0 {
			reason = fmt.Sprintf("its command runs only %s, and bench cannot read the server behind that",
				programName(words[at]))
		} else if len(words) > 0 && !wrapper.MatchString(programName(words[0])) {
			return ""
		}
	}
	return reason
}

// onlyRelays gives a reason if some process that bench did not start holds the server's port, or has done more than
// the whole tree since the last reading, at the other end of one of the tree's connections.
func (m *meter) onlyRelays(all processes, tree []*process.Process, before map[int32]time.Duration) string {
	listens, peers := socketsOf(tree, m.port)
	if m.port != 0 && !listens {
		return "its port is held by a process that its command did not start"
	} else if m.gateway {
		return ""
	}
	used := func(group []*process.Process) (total time.Duration) {
		for _, member := range group {
			total += max(0, m.cpu[member.Pid]-before[member.Pid])
		}
		return total
	}
	// Less than this may be what any daemon does in passing.
	const least = 5 * time.Millisecond
	driver := &process.Process{Pid: int32(os.Getppid())}
	ours := append(all.below(driver.Pid), driver)
	isOurs := func(p *process.Process) bool {
		return slices.ContainsFunc(ours, func(own *process.Process) bool { return own.Pid == p.Pid })
	}
	for _, pid := range slices.Compact(slices.Sorted(slices.Values(peers))) {
		peer := &process.Process{Pid: pid}
		name, _ := peer.Name()
		if pid > 1 && !isOurs(peer) && !database.MatchString(name) &&
			used(slices.DeleteFunc(append(all.below(pid), peer), isOurs)) > max(used(tree), least) {
			return fmt.Sprintf("its command passes most of the work on to a process of %s that it did not start", name)
		}
	}
	return ""
}

// processes holds the children of each process of the machine.
type processes map[int32][]*process.Process

func listProcesses() processes {
	all, _ := process.Pids() // a partial list is still worth using
	children := processes{}
	for _, pid := range all {
		candidate := &process.Process{Pid: pid} // NewProcess would read each one's start as well
		if parent, err := candidate.Ppid(); err == nil {
			children[parent] = append(children[parent], candidate)
		}
	}
	return children
}

// below returns the descendants of a process.
func (all processes) below(pid int32) []*process.Process {
	tree, seen := slices.Clone(all[pid]), map[int32]bool{pid: true}
	for i := 0; i < len(tree); i++ {
		if !seen[tree[i].Pid] { // Windows reuses ids, which can make a loop
			tree, seen[tree[i].Pid] = append(tree, all[tree[i].Pid]...), true
		}
	}
	return tree
}

func (all processes) cpu() map[int32]time.Duration {
	used := map[int32]time.Duration{}
	for _, children := range all {
		for _, child := range children {
			used[child.Pid] = cpuOf(child)
		}
	}
	return used
}

// descendants returns the live processes below this one.
func descendants() []*process.Process { return listProcesses().below(int32(os.Getpid())) }
