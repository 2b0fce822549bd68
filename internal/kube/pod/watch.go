package pod

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"wirecost/internal/drive/clock"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
)

// ImageMark is a folder that only the container of a user's image has. It tells that container's processes from
// those of any that the cluster has added to the pod.
const ImageMark = "/.wirecost"

// RetiredCode is the exit code of an image that its watcher has ended.
const RetiredCode = 137

// Watch is the agent beside a user's image. The two containers share their processes and their user, so it can read
// and end the image's server. It cannot start one, since only the node knows the image's entry point, and a container
// that is restarted waits longer each time. So the pod ends after its round, and its Job makes the next.
func Watch(ctx context.Context) error {
	token, err := controlToken()
	if err != nil {
		return err
	}
	var retired atomic.Bool
	c := newControl(token)
	handle(c, "start", func(context.Context, startRequest) (startReply, error) {
		return describeImage(retired.Load()), nil
	})
	handle(c, "read", readImage)
	handle(c, "retire", func(context.Context, struct{}) (bool, error) {
		retired.Store(true)
		// Stopped first, a shell cannot see its child die, and exit with a code of its own.
		for _, signal := range []func(*process.Process) error{(*process.Process).Suspend, (*process.Process).Kill} {
			for _, member := range imageProcesses() {
				_ = signal(member) // it may have ended meanwhile
			}
		}
		return true, nil
	})
	closePort, err := c.listen()
	if err != nil {
		return err
	}
	defer closePort()
	for ran := false; clock.Pause(ctx, 250*time.Millisecond) == nil; {
		switch runs := len(imageProcesses()) > 0; {
		case runs:
			ran = true
		case retired.Load():
			return nil
		case ran:
			return errors.New("the image's server has ended")
		}
	}
	return errStopped
}

func imageProcesses() []*process.Process {
	all, _ := process.Processes() // a partial list is still worth using
	return slices.DeleteFunc(all, func(p *process.Process) bool {
		mounts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", p.Pid))
		return !bytes.Contains(mounts, []byte(" "+ImageMark+" "))
	})
}

// imageCgroup is the control group of the image's container, as its processes see it.
func imageCgroup(members []*process.Process) cgroup {
	return cgroup{os.DirFS(fmt.Sprintf("/proc/%d/root/sys/fs/cgroup", members[0].Pid))}
}

func describeImage(retired bool) startReply {
	reply := startReply{Node: os.Getenv(NodeVariable), Retired: retired}
	if members := imageProcesses(); len(members) == 0 {
		reply.Unseen = true
		reply.Warning = "the node hides the image's processes from the rest of its pod, so one process lives " +
			"through all rounds, and its CPU time and memory are not measured"
	} else if !imageCgroup(members).readable() {
		reply.Warning = "the image's control group cannot be read from the rest of its pod, " +
			"so the CPU limit may have throttled it unnoticed"
	}
	return reply
}

func readImage(_ context.Context, query host.Query) (host.Reading, error) {
	members := imageProcesses()
	if len(members) == 0 {
		return host.Reading{}, errors.New("this pod has no server")
	}
	reading := server.ReadTree(members, query)
	reading.Throttled = imageCgroup(members).throttled()
	return reading, nil
}

// Await holds a gateway's pod back until the leader asks for it, which is once the server behind it runs.
func Await(ctx context.Context, leader, slot string) error {
	token, err := controlToken()
	if err != nil {
		return err
	}
	address := net.JoinHostPort(leader, strconv.Itoa(ControlPort))
	for c := newControl(token); clock.Pause(ctx, 250*time.Millisecond) == nil; {
		// The leader may be long in coming.
		if wanted, _ := call[bool](ctx, c, address, "wanted", slot); wanted {
			return nil
		}
	}
	return errStopped
}
