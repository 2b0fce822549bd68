package mcp_test

import (
	"bufio"
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/arms/mcp"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// exit is the output with which a lineServer ends.
const exit = "exit"

// stdioArm negotiates its revision, as a command's arm does.
var stdioArm = plan.Arm{Protocol: "mcp", Options: options("transport=stdio")}

// lineServer is a server on stdio that writes what respond returns. It counts its starts.
func lineServer(respond func(m message, received *inbox) string) (arms.Set, *inbox, *atomic.Int64) {
	var received inbox
	var starts atomic.Int64
	protocol := *mcp.Protocol
	protocol.Resolve = func(config arms.Config) (arms.Options, error) { return config.Options, nil }
	protocol.Serve = func(arms.Host) (*arms.Server, error) {
		starts.Add(1)
		return &arms.Server{Pipes: func(_ context.Context, input io.ReadCloser, output io.WriteCloser) error {
			defer output.Close()
			for lines := bufio.NewScanner(input); lines.Scan(); {
				received.add(lines.Text())
				text := respond(parse(lines.Bytes()), &received)
				if text == exit {
					break
				}
				_, _ = io.WriteString(output, text)
			}
			return nil
		}}, nil
	}
	return arms.Set{&protocol}, &received, &starts
}

func (m message) usualLine() string {
	if m.ID == nil || m.Method == "" {
		return ""
	}
	return m.usualReply() + "\n"
}

// reconnect opens a second session with the first one's hint, as a later round does.
func reconnect(t *testing.T, set arms.Set, first *armtest.Rig) *armtest.Rig {
	later := *set[0]
	later.Connect = func(op *arms.Op, link arms.Link, config arms.Config) (arms.Client, error) {
		config.Hint = first.Client.Info().Hint
		return mcp.Protocol.Connect(op, link, config)
	}
	return armtest.Start(t, arms.Set{&later}, first.Arm)
}

func TestServerThatCannotBearDiscoverMeetsItOnce(t *testing.T) {
	for reaction, wantStarts := range map[string]int64{"": 1, exit: 2} {
		t.Run(reaction, func(t *testing.T) {
			t.Parallel()
			set, received, starts := lineServer(func(m message, _ *inbox) string {
				if m.Method == "server/discover" {
					return reaction
				}
				return m.usualLine()
			})
			rig := armtest.Start(t, set, stdioArm)
			runHello(t, rig)
			if starts.Load() != wantStarts {
				t.Errorf("started %d times, want %d", starts.Load(), wantStarts)
			}
			runHello(t, reconnect(t, set, rig))
			if probes := received.count("server/discover"); probes != 1 || received.count("cancelled") > 0 {
				t.Errorf("got %q", received.texts)
			}
		})
	}
}

func TestSlowStartDoesNotChooseTheRevision(t *testing.T) {
	for want, discovery := range map[string]string{
		"2026-07-28": result(`{"supportedVersions":["2026-07-28","2025-11-25"]}`),
		"2025-11-25": notFound,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			set, received, _ := lineServer(func(m message, _ *inbox) string {
				if m.Method != "server/discover" {
					return m.usualLine()
				}
				time.Sleep(2500 * time.Millisecond) // past both of the client's waits
				return m.fill(discovery) + "\n"
			})
			rig := armtest.Start(t, set, stdioArm)
			runHello(t, rig)
			if info := rig.Client.Info(); info.Revision != want || info.Hint != "discover" {
				t.Errorf("got %+v after %q", info, received.texts)
			}
			if trips := rig.Setup.Total.RoundTrips; trips != map[string]int64{"2026-07-28": 2, "2025-11-25": 4}[want] {
				t.Errorf("a setup of %d round trips, unlike that of a quick start", trips)
			}
		})
	}
}

func TestRequestsOnStdioAreAnsweredApart(t *testing.T) {
	for request, answer := range serverRequests {
		var reply string
		set, _, _ := lineServer(func(m message, _ *inbox) string {
			switch {
			case m.Method == "tools/call":
				reply = m.usualLine()
				return request + "\n"
			case strings.Contains(m.text, answer):
				return reply
			}
			return m.usualLine()
		})
		counts := runHello(t, armtest.Start(t, set, stdioArm))
		if counts.RoundTrips != 1 || counts.SentBytes != counts.RequestBodyBytes+1 ||
			counts.ReceivedBytes != counts.ResponseBodyBytes+1 || counts.SideBytes == 0 {
			t.Errorf("%s: got %+v", request, counts)
		}
	}
}

func TestStrayOutputIsNoPartOfTheReply(t *testing.T) {
	const stray = "INFO a call\r\n\n[INFO] more\n[1,2]\n" + `{"level":30,"id":4,"method":"tools/call","msg":"x"}` + "\n"
	var size int64
	set, _, _ := lineServer(func(m message, _ *inbox) string {
		if m.Method == "server/discover" {
			return "\uFEFF" + m.usualLine()
		} else if m.Method != "tools/call" {
			return m.usualLine()
		}
		atomic.StoreInt64(&size, int64(len(m.usualReply())))
		return stray + m.usualLine()
	})
	rig := armtest.Start(t, set, stdioArm)
	if stray := rig.Counts().StrayBytes; stray != 0 {
		t.Errorf("a message after a byte order mark counts as %d stray bytes", stray)
	}
	counts := runHello(t, rig)
	size = atomic.LoadInt64(&size)
	if counts.StrayBytes != int64(len(stray)) || counts.ResponseBodyBytes != size || counts.ReceivedBytes != size+1 {
		t.Errorf("got %+v, want %d stray bytes and a reply of %d", counts, len(stray), size)
	}
}

func TestReplyWithAnotherIDIsShown(t *testing.T) {
	set, _, _ := lineServer(func(m message, _ *inbox) string {
		m.ID = []byte("0")
		return m.usualLine()
	})
	_, err := armtest.Try(t, set, stdioArm)
	if kindOf(err) != arms.WrongID || !strings.Contains(err.Error(), `has the id 0: {"jsonrpc":"2.0","id":0,`) {
		t.Errorf("got %v", err)
	}
}

func TestTimeoutShowsWhatCameInstead(t *testing.T) {
	for output, want := range map[string]arms.Kind{
		`{"jsonrpc":"2.0","id":"x","result":{}}`:  arms.WrongID,
		`working...{"jsonrpc":"2.0","result":{}}`: arms.Timeout,
	} {
		set, received, _ := lineServer(func(m message, _ *inbox) string {
			if m.Method == "tools/call" {
				return output + "\n"
			}
			return m.usualLine()
		})
		rig := armtest.Start(t, set, stdioArm)
		rig.Timeout = 50 * time.Millisecond
		eventually(t, "a failure shows "+output, func() bool {
			_, _, err := rig.Run(arms.Blocking, hello)
			return kindOf(err) == want && strings.Contains(err.Error(), output)
		})
		received.await(t, "notifications/cancelled")
	}
}

func TestReplyToANotificationFailsNoRequest(t *testing.T) {
	set, _, _ := lineServer(func(m message, _ *inbox) string {
		if m.ID == nil {
			m.ID = []byte("null")
		}
		return m.usualLine()
	})
	runHello(t, armtest.Start(t, set, stdioArm))
}

func TestCommandWithoutAPortIsToldOfStdio(t *testing.T) {
	local := server.Local{Protocols: protocols}
	_, err := local.Start(t.Context(), plan.Arm{Protocol: "mcp", Command: []string{"a-server", "--quiet"}})
	if err == nil || !strings.Contains(err.Error(), "set transport: stdio") {
		t.Errorf("got %v", err)
	}
}
