package mcp_test

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/workloads"
)

var hello = workloads.Job{Text: "hello"}

func newOp(t *testing.T, job workloads.Job) *arms.Op {
	return &arms.Op{Context: t.Context(), Deadline: time.Now().Add(time.Minute), Job: job}
}

func eachClient(t *testing.T, name string, test func(*testing.T, plan.Client)) {
	for _, client := range []plan.Client{plan.WireClient, plan.SDKClient} {
		t.Run(name+" "+string(client), func(t *testing.T) { test(t, client) })
	}
}

func TestOverlappingStreamsDoNotMix(t *testing.T) {
	for _, variant := range []string{"", "session=stateful", "transport=stdio", "transport=sse"} {
		eachClient(t, variant, func(t *testing.T, client plan.Client) {
			arm := plan.Arm{Protocol: "mcp", Options: options(variant), Client: client}
			streamSideBySide(t, armtest.Start(t, protocols, arm).Client)
		})
	}
}

// streamSideBySide checks that calls in flight together each hear their own events.
func streamSideBySide(t *testing.T, client arms.Client) {
	var group sync.WaitGroup
	for steps := range 8 {
		group.Go(func() {
			job := workloads.Job{Text: strconv.Itoa(steps), WorkMS: 5, Steps: steps}
			want := slices.Concat([]arms.Update{{State: arms.Submitted}},
				slices.Repeat([]arms.Update{{State: arms.Working}}, 1+steps),
				[]arms.Update{{State: arms.Completed, Result: job.Result()}})
			var got []arms.Update
			if err := client.Stream(newOp(t, job), func(update arms.Update) {
				got = append(got, arms.Update{State: update.State, Result: update.Result})
			}); err != nil || !slices.Equal(got, want) {
				t.Errorf("got %v, %v; want %v", got, err, want)
			}
		})
	}
	group.Wait()
}

func TestResponseChoosesTheFormOfTheReply(t *testing.T) {
	for variant, events := range map[string]int64{
		"response=json": 0, "session=stateful response=json": 0, "": 1, "session=stateful": 1,
	} {
		rig := armtest.Start(t, protocols, plan.Arm{Protocol: "mcp", Options: options(variant)})
		if _, counts, err := rig.Run(arms.Blocking, hello); err != nil || counts.Events != events {
			t.Errorf("%q: got %+v, %v", variant, counts, err)
		}
	}
}

func TestPayloadPastTheSDKsDefaultLimit(t *testing.T) {
	job := workloads.Job{Text: strings.Repeat("x", sdk.DefaultMaxRequestBodyBytes)}
	rig := armtest.Start(t, protocols, plan.Arm{Protocol: "mcp"})
	if got, _, err := rig.Run(arms.Blocking, job); err != nil || got != job.Result() {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestStdioBodiesAreTheLinesWithoutTheirEnds(t *testing.T) {
	eachClient(t, "stdio", func(t *testing.T, client plan.Client) {
		rig := armtest.Start(t, protocols,
			plan.Arm{Protocol: "mcp", Options: options("transport=stdio"), Client: client})
		for mode, lines := range map[arms.Mode]int64{arms.Blocking: 1, arms.Streaming: 3} {
			_, counts, err := rig.Run(mode, hello)
			if err != nil || counts.SentBytes != counts.RequestBodyBytes+1 ||
				counts.ReceivedBytes != counts.ResponseBodyBytes+lines {
				t.Errorf("%s: got %+v, %v", mode, counts, err)
			}
		}
	})
}

func TestStdioClockRunsFromTheFirstRequestToTheLastReply(t *testing.T) {
	rig := armtest.Start(t, protocols, plan.Arm{Protocol: "mcp", Options: options("transport=stdio")})
	op := newOp(t, workloads.Job{Text: "hello", WorkMS: 20})
	if _, err := rig.Client.Call(op); err != nil || op.Sent.IsZero() || op.Arrived.Sub(op.Sent) < 20*time.Millisecond {
		t.Errorf("sent at %v, arrived at %v: %v", op.Sent, op.Arrived, err)
	}
	first := op.Sent
	if _, err := rig.Client.Call(op); err != nil || op.Sent != first {
		t.Errorf("a second request restarted the clock: %v", err)
	}
}
