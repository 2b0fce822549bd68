package pace

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/internal/store/measure"
)

func TestAStoppedDriverIsRecordedWithTheOperationsThatItDelayed(t *testing.T) {
	const stop = 300 * time.Millisecond
	for name, load := range map[string]Load{
		"paced":                    blocking(200, 2, 200*time.Millisecond, time.Minute),
		"unpaced":                  blocking(0, 1, 200*time.Millisecond, 0),
		"after the last was sent":  blocking(1, 1, time.Second, time.Minute),
		"between two far due ones": blocking(2, 1, time.Second, time.Minute),
	} {
		var stopped atomic.Bool
		target := after(func() {
			if stopped.CompareAndSwap(false, true) {
				const script = "kill -STOP $0; sleep 0.3; kill -CONT $0"
				if err := exec.Command("sh", "-c", script, strconv.Itoa(os.Getpid())).Run(); err != nil {
					t.Error(err)
				}
			}
		})
		record, err := Window(t.Context(), load, []Target{target}, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		var total time.Duration
		for _, stall := range record.Stalls {
			total += stall.To - stall.From
		}
		samples := record.Targets[0].Samples
		// With two slots on a busy machine, the second operation can reach the target first.
		at := slices.IndexFunc(samples, func(sample measure.Sample) bool { return sample.Latency() >= stop })
		if total < stop || at < 0 || at > 1 || !measure.Stalled(samples, record.Stalls)[at] {
			t.Errorf("%s: the stalls %v do not explain %+v", name, record.Stalls, samples)
		}
	}
}

func TestASlowServerIsNoStallOfTheDriver(t *testing.T) {
	slow := after(func() { time.Sleep(400 * time.Millisecond) })
	record, err := Window(t.Context(), blocking(1, 1, time.Second, time.Minute), []Target{slow}, time.Time{})
	for _, stall := range record.Stalls { // a busy machine may cause short ones
		if stall.To-stall.From >= 400*time.Millisecond {
			t.Errorf("got the stall %+v", stall)
		}
	}
	if err != nil {
		t.Error(err)
	}
}
