package server

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	psnet "github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"wirecost/internal/server/host"
)

// adoptOrphans keeps a daemon in the tree after its parent has gone.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// cpuOf takes CPU time from the process's own clock, in nanoseconds; /proc has it only in hundredths of a second.
func cpuOf(member *process.Process) time.Duration {
	const schedulerClock = 2
	var used unix.Timespec
	if unix.ClockGettime(^member.Pid<<3|schedulerClock, &used) != nil {
		return 0
	}
	return time.Duration(used.Nano()) + endedChildrenCPU(member.Pid)
}

// endedChildrenCPU adds up cutime and cstime, for servers that fork for each request.
func endedChildrenCPU(pid int32) (total time.Duration) {
	const cutime, cstime, tick = 13, 14, 10 * time.Millisecond // counted from the field after the name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > cstime {
		for _, field := range fields[cutime : cstime+1] {
			ticks, _ := strconv.Atoi(string(field))
			total += time.Duration(ticks) * tick
		}
	}
	return total
}

// memoryOf returns the resident memory of a tree, in which a page that its processes share counts once, or zeros if
// that cannot be read. The peak adds how far each process has been above its present size.
//
// The sum of their proportional sizes would not do. It divides a program's file among all on the machine that run
// it, so a server would shrink with each further arm. Here a part of a file counts as in the process that has most
// of it, and only the other pages count by their proportion.
func memoryOf(tree []*process.Process) (rss, peak int64) {
	if len(tree) == 1 {
		return host.Memory(int(tree[0].Pid))
	}
	ofFile := map[string]int64{}
	for _, member := range tree {
		now, most := host.Memory(int(member.Pid))
		mappings, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps", member.Pid))
		if errors.Is(err, fs.ErrPermission) && now > 0 {
			return 0, 0
		}
		peak += most - now
		var part string
		var resident, proportional int64
		for line := range strings.Lines(string(mappings)) {
			fields := strings.Fields(line)
			size, _ := strconv.ParseInt(fields[min(1, len(fields)-1)], 10, 64)
			switch size <<= 10; {
			case !strings.HasSuffix(fields[0], ":"):
				part = strings.Join(fields[2:5], " ") // its offset, device and inode
			case fields[0] == "Rss:":
				resident = size
			case fields[0] == "Pss:":
				proportional = size
			case fields[0] == "Anonymous:":
				rss += min(size, proportional)
				ofFile[part] = max(ofFile[part], resident-size)
			}
		}
	}
	for _, size := range ofFile {
		rss += size
	}
	return rss, rss + peak
}

// handlesOf counts a descriptor that a child has inherited once, so that one process too many is one handle.
// A child that has ended and was never waited for is still a process.
func handlesOf(tree []*process.Process) (held host.Handles) {
	seen := map[[2]string]bool{}
	for _, member := range tree {
		threads, _ := member.NumThreads() // one that has gone has none
		held.Processes, held.Threads = held.Processes+1, held.Threads+int64(max(threads-1, 0))
		for number, target := range descriptorsOf(member) {
			switch key := [2]string{number, target}; {
			case seen[key]:
			case strings.HasPrefix(target, "socket:"):
				seen[key], held.Sockets = true, held.Sockets+1
			default:
				seen[key], held.Files = true, held.Files+1
			}
		}
	}
	return held
}

// descriptorsOf returns what each number stands for. It is nil if this user may not see that.
func descriptorsOf(member *process.Process) map[string]string {
	folder := fmt.Sprintf("/proc/%d/fd/", member.Pid)
	files, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	targets := map[string]string{}
	for _, file := range files {
		targets[file.Name()], _ = os.Readlink(folder + file.Name()) // it may have been closed meanwhile
	}
	return targets
}

// socketsOf reports whether a tree may hold the socket that listens on a port, and returns the processes at the other
// end of the connections that it has opened on this machine, as far as this user may see them. The rest are zero.
func socketsOf(tree []*process.Process, port int) (listens bool, peers []int32) {
	inTree := map[int32]bool{}
	for _, member := range tree {
		descriptors := descriptorsOf(member)
		inTree[member.Pid], listens = true, listens || descriptors == nil
		for name, target := range descriptors {
			if strings.HasPrefix(target, "socket:") {
				number, _ := strconv.Atoi(name)
				peers = append(peers, unixPeer(member.Pid, number))
			}
		}
	}
	if peers == nil { // It has no socket, and the list of all takes a while.
		return listens, nil
	}
	all, err := psnet.ConnectionsWithoutUids("tcp")
	opened := map[uint32]bool{}
	for _, socket := range all {
		if onPort := int(socket.Laddr.Port) == port; inTree[socket.Pid] {
			listens, opened[socket.Laddr.Port] = listens || onPort, !onPort
		}
	}
	for _, socket := range all {
		if opened[socket.Raddr.Port] && net.ParseIP(socket.Raddr.IP).IsLoopback() {
			peers = append(peers, socket.Pid)
		}
	}
	return listens || err != nil, peers
}

// unixPeer asks a copy of a process's socket for its peer. It returns zero unless that is a Unix socket.
func unixPeer(pid int32, file int) int32 {
	owner, err := unix.PidfdOpen(int(pid), 0)
	if err != nil {
		return 0
	}
	defer unix.Close(owner)
	copied, err := unix.PidfdGetfd(owner, file, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(copied)
	peer, err := unix.GetsockoptUcred(copied, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return peer.Pid
}
