package pace

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

// warmupTimeout caps the timeout during the warm-up.
const warmupTimeout = 5 * time.Second

// Load is what one window offers to each of its targets.
type Load struct {
	plan.Condition
	Timeout, MaxWait time.Duration
	// Seed fixes the order of the targets and every job.
	Seed  uint64
	Share Share

	// Used counts the operations that came before these.
	Used    measure.Used
	warming bool
	// OneInput gives every call the input of the trial call. There may be thousands, and a server
	// with a cache must not have seen the inputs that are measured.
	OneInput bool
}

// Share is one driver's part of a load that several offer together. The zero value is all of it.
type Share struct{ Index, Count int }

func (s Share) stride() int { return max(s.Count, 1) }

// slots returns this driver's part of the operations in flight, and at least one.
func (l Load) slots() int {
	return max(1, (l.Concurrency+l.Share.stride()-1-l.Share.Index)/l.Share.stride())
}

// Warmup returns the load that goes before this one: the same calls, with other
// texts and a job so short that it ends at once.
func (l Load) Warmup() Load {
	l.Duration, l.Turns, l.Seed, l.warming = l.Condition.Warmup, 0, ^l.Seed, true
	if l.Work > plan.WarmupWork {
		l.Work, l.Jitter = plan.WarmupWork, 0
	}
	l.Poll = min(l.Poll, plan.WarmupWork)
	// A server that never answers should cost the measurement's timeout once, and not twice.
	l.Timeout, l.MaxWait = min(l.Timeout, warmupTimeout), min(l.MaxWait, warmupTimeout/10)
	return l
}

// Settling returns a serial load of a condition's calls that is as cheap as can be, for the caller to set its Turns.
// The job is small and does not wait, since a server may keep every job, and the code is the same.
func Settling(c plan.Condition, timeout time.Duration) Load {
	quick := plan.Condition{
		Mode: c.Mode, Connection: c.Connection, Serial: true, Concurrency: 1, Payload: len("hello-world"),
		Poll: min(c.Poll, time.Millisecond),
	}
	if c.Traffic != nil {
		quick.Traffic = &plan.Traffic{Script: c.Traffic.Script, Steps: slices.Clone(c.Traffic.Steps)}
		for i := range quick.Traffic.Steps {
			quick.Traffic.Steps[i].Pause = 0
		}
	}
	return Load{Condition: quick, Timeout: timeout, warming: true, OneInput: true}
}

// request asks one target for one operation at a due time.
type request struct {
	target, seq int
	due         time.Duration
}

// schedule yields every operation in due order. Each tick is split evenly among
// the targets, in a fresh order, so that none always follows the same other.
func (l Load) schedule(targets int) iter.Seq[request] {
	return func(yield func(request) bool) {
		random := rand.New(rand.NewPCG(l.Seed, uint64(targets)))
		order := random.Perm(targets)
		gap := float64(time.Second) / l.Rate / float64(targets)
		for seq := range l.Operations(l.Duration) {
			random.Shuffle(targets, func(i, j int) { order[i], order[j] = order[j], order[i] })
			if seq%l.Share.stride() != l.Share.Index {
				continue
			}
			for place, target := range order {
				if !yield(request{target, seq, time.Duration(float64(seq*targets+place) * gap)}) {
					return
				}
			}
		}
	}
}

// job depends on the load and seq alone, so every arm gets the same one.
func (l Load) job(seq int) workloads.Job {
	work := l.Work.Milliseconds()
	if jitter := l.Jitter.Milliseconds(); jitter > 0 {
		// Steps of the golden ratio cover the range evenly even in a few draws, so rounds are alike.
		_, draw := math.Modf(float64(l.Seed>>11)/(1<<53) + float64(seq)*(math.Phi-1))
		work += int64(draw*float64(2*jitter+1)) - jitter
	}
	if l.Burst > 0 && seq%l.Burst > 0 {
		work = 0
	}
	number := l.Number(seq)
	text := workloads.Text(l.Payload, l.Seed>>40+uint64(max(number, -number))+1)
	return workloads.Job{Text: text, WorkMS: int(work), Steps: l.Steps}
}
