// Package analysistest makes up runs whose true figures are known, and keeps them in memory.
package analysistest

import (
	"math/rand/v2"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// The conditions of a default run's short and long job.
var (
	Short = plan.Condition{
		Scenario: "short", Mode: arms.Blocking, Rate: 100, Concurrency: 16, Connection: plan.Reuse, Payload: 11,
		Duration: 1500 * time.Millisecond,
	}
	Long = plan.Condition{
		Scenario: "long", Mode: arms.Streaming, Rate: 20, Concurrency: 32, Connection: plan.Reuse, Payload: 11,
		Work: 400 * time.Millisecond, Duration: 500 * time.Millisecond,
	}
)

// Header plans six rounds of the arms base, control, light and heavy.
func Header(conditions ...plan.Condition) store.Header {
	header := store.Header{
		Tool: "v1", Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Command: []string{"bench", "run"}, Seed: 1,
		Machine: store.Machine{OS: "linux", Arch: "amd64", CPU: "some CPU", Cores: 2, Memory: 8 << 30, Go: "go1"},
		Plan: plan.Plan{
			Name: "made-up", Rounds: 6, Schedule: plan.Interleaved, MaxWait: 5 * time.Second, Conditions: conditions,
		},
	}
	for _, name := range []string{"base", plan.ControlName, "light", "heavy"} {
		header.Plan.Arms = append(header.Plan.Arms, plan.Arm{
			Name: name, Protocol: name, Control: name == plan.ControlName, Client: plan.WireClient, HTTP: plan.HTTP1,
			TLS: plan.TLSOff,
		})
		header.Servers = append(header.Servers, store.Server{Arm: name})
	}
	return header
}

// Run is an analysis.Source.
type Run struct {
	store.Run
	Blocks map[store.Key]store.Block
}

// Block returns one of the Blocks.
func (r *Run) Block(key store.Key) (store.Block, error) { return r.Blocks[key], nil }

// Make makes up a healthy but noisy run, and lets edit, if not nil, change
// each block. Each arm after the control takes 300 µs and
// 500 bytes more than the one before.
func Make(header store.Header, edit func(*store.Block)) *Run {
	for i, condition := range header.Plan.Conditions {
		for rank, arm := range header.Plan.Arms {
			cell := store.Cell{Condition: i, Arm: arm.Name, Contract: arms.ByProtocol}
			if rank < 2 && condition.Mode != arms.Blocking {
				cell.Contract = arms.ByApplication
			}
			header.Cells = append(header.Cells, cell)
		}
	}
	run := &Run{Run: store.Run{Header: header}, Blocks: map[store.Key]store.Block{}}
	random := rand.New(rand.NewPCG(header.Seed, 0))
	for round := 1; round <= header.Plan.Rounds; round++ {
		for i, condition := range header.Plan.Conditions {
			block := store.Block{Key: store.Key{Round: round, Condition: i}}
			drift := upTo(random, 150*time.Microsecond)
			for rank, arm := range header.Plan.Arms {
				part := measured(random, condition, int64(max(rank-1, 0)), drift)
				part.Arm, part.Started = arm.Name, header.Started.Add(time.Duration(round)*time.Minute)
				block.Parts = append(block.Parts, part)
			}
			if edit != nil {
				edit(&block)
			}
			run.Keys, run.Blocks[block.Key] = append(run.Keys, block.Key), block
		}
	}
	return run
}

func upTo(random *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(most)))
}

func measured(random *rand.Rand, c plan.Condition, weight int64, drift time.Duration) store.Part {
	count := int64(c.Operations(c.Duration))
	part := store.Part{
		Elapsed: c.Duration + c.Work, DriverCPU: c.Duration / 5,
		Server: &measure.Usage{
			CPU: time.Duration(count*(1+weight)) * 100 * time.Microsecond, Allocs: new(count * 40),
			PeakRSS: new(int64(20 << 20)), RSSGrowth: new(int64(2 << 20)),
		},
	}
	trips := int64(1)
	if c.Poll > 0 {
		trips += int64(c.Work / c.Poll)
	}
	body := int64(c.Payload) + trips*(50+250*weight)
	if c.Mode == arms.Streaming || c.Mode == arms.Push {
		body += 800
	}
	part.Counts = measure.Counts{
		RoundTrips: count * trips, Dials: min(count, 3+int64(c.Operations(c.Work))),
		RequestBodyBytes: count * body, ResponseBodyBytes: count * body, SentBytes: count * (body + 100*trips),
		ReceivedBytes: count * (body + 100*trips),
	}
	for seq := range int(count) {
		s := measure.Sample{Seq: seq, Due: time.Duration(seq) * c.Duration / time.Duration(count), Work: c.Work,
			Outcome: measure.OK}
		s.Sent = s.Due + upTo(random, 80*time.Microsecond)
		if random.IntN(100) == 0 {
			s.Sent += upTo(random, 8*time.Millisecond)
		}
		cost := time.Duration(200+300*weight)*time.Microsecond + drift + upTo(random, 60*time.Microsecond)
		if random.IntN(100) == 0 {
			cost += upTo(random, 8*time.Millisecond)
		}
		s.Done = s.Sent + cost
		if c.Mode == arms.Streaming || c.Mode == arms.Push {
			s.FirstEvent = s.Done
		}
		if c.Work > 0 {
			s.Done += c.Work + upTo(random, time.Millisecond) + upTo(random, c.Poll+1)
		}
		part.Samples = append(part.Samples, s)
	}
	return part
}

// Soak makes up the readings of a server that keeps some bytes for each operation, and some processes for each hundred.
func Soak(bytes, processes int64) (held []measure.Held) {
	for i := range int64(4) {
		held = append(held, measure.Held{
			Operations: int(100 * i), Bytes: 20<<20 + 100*i*bytes, Handles: measure.Handles{Processes: 1 + i*processes},
		})
	}
	return held
}
