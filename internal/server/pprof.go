package server

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	pprof "github.com/google/pprof/profile"
	psnet "github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"

	"wirecost/internal/server/host"
)

// pprofAddress is the HOST:PORT at which a Go program serves net/http/pprof.
type pprofAddress string

// findPprof looks at the ports that the Go programs of a tree listen on, since pprof often has one of its own.
func findPprof(ctx context.Context, tree []*process.Process) (found pprofAddress, pid int32, inGo bool) {
	for _, member := range tree {
		program, _ := member.Exe()
		if _, err := buildinfo.ReadFile(program); err != nil {
			continue
		}
		inGo = true
		sockets, _ := psnet.ConnectionsPidWithoutUids("tcp", member.Pid) // it may have ended
		for _, socket := range sockets {
			if socket.Status != "LISTEN" {
				continue
			}
			ip := net.ParseIP(socket.Laddr.IP)
			if ip == nil || ip.IsUnspecified() {
				ip = net.IPv4(127, 0, 0, 1)
			}
			at := pprofAddress(net.JoinHostPort(ip.String(), strconv.Itoa(int(socket.Laddr.Port))))
			if _, err := at.get(ctx, "heap", host.HeapProfile, 0); err == nil {
				return at, member.Pid, true
			}
		}
	}
	return "", 0, inGo
}

func (at pprofAddress) profile(
	ctx context.Context, kind host.ProfileKind, length time.Duration,
) (finish func() (*pprof.Profile, error), err error) {
	heap := func() (*pprof.Profile, error) { return at.get(ctx, "heap?gc=1", kind, 0) }
	switch kind {
	case host.CPUProfile:
		// The handler takes its length in whole seconds, and cannot be stopped earlier.
		fetch := sync.OnceValues(func() (*pprof.Profile, error) {
			return at.get(ctx, fmt.Sprintf("profile?seconds=%.0f", math.Ceil(length.Seconds())), kind, length)
		})
		go func() { _, _ = fetch() }()
		return fetch, nil
	case host.AllocProfile:
		before, err := heap()
		return func() (*pprof.Profile, error) {
			after, err := heap()
			if err != nil {
				return nil, err
			}
			return Growth(before, after)
		}, err
	}
	return heap, nil
}

func (at pprofAddress) get(
	ctx context.Context, path string, kind host.ProfileKind, takes time.Duration,
) (*pprof.Profile, error) {
	const largest = 64 << 20
	ctx, cancel := context.WithTimeout(ctx, takes+replyTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+string(at)+"/debug/pprof/"+path, nil)
	if err != nil {
		return nil, err
	}
	// This follows no redirect and uses no proxy.
	reply, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, largest))
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s: %.200s", request.URL, reply.Status, data)
	}
	return parseProfile(data, kind)
}
