package workloads

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func openTimers() (count int) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); target == "anon_inode:[timerfd]" {
			count++
		}
	}
	return count
}

func TestThousandsOfJobsShareAFewKernelTimersAndNoneEndsEarly(t *testing.T) {
	var jobs sync.WaitGroup
	var worker Worker
	for i := range 5000 {
		jobs.Go(func() {
			start, job := time.Now(), Job{WorkMS: 1 + i%50}
			_, err := worker.Work(t.Context(), job, Observer{})
			if took := time.Since(start); err != nil || took < time.Duration(job.WorkMS)*time.Millisecond {
				t.Errorf("a job of %d ms took %v: %v", job.WorkMS, took, err)
			}
		})
	}
	jobs.Wait()
	if open := openTimers(); open == 0 || open > 64 || len(kernelTimers) != 64 {
		t.Errorf("%d kernel timers are open, and %d were given back", open, len(kernelTimers))
	}
}

func TestAKernelTimerWaitsAndAlsoTakesADeadlineThatHasPassed(t *testing.T) {
	var timer kernelTimer
	timer.sleepUntil(time.Now().Add(-time.Second))
	defer timer.file.Close()
	deadline := time.Now().Add(20 * time.Millisecond)
	if timer.sleepUntil(deadline); time.Now().Before(deadline) {
		t.Errorf("woke %v early", time.Until(deadline))
	}
}

// BenchmarkLateness reports how late a job ends, alone and among 5,000, beside a wait on Go's own timer.
func BenchmarkLateness(b *testing.B) {
	for name, count := range map[string]int{"20 jobs": 20, "5000 jobs": 5000} {
		b.Run(name, func(b *testing.B) {
			var exact, plain []time.Duration
			for b.Loop() {
				exact = append(exact, lateness(count, func(end time.Time) { _ = sleepExactly(b.Context(), end) })...)
				plain = append(plain, lateness(count, func(end time.Time) { _ = sleepUntil(b.Context(), end) })...)
			}
			for unit, late := range map[string][]time.Duration{"exact": exact, "go-timer": plain} {
				slices.Sort(late)
				b.ReportMetric(float64(late[len(late)/2].Microseconds()), unit+"-p50-µs")
				b.ReportMetric(float64(late[len(late)*9/10].Microseconds()), unit+"-p90-µs")
			}
		})
	}
}

// lateness starts many waits at once, whose ends are spread over a third of a second.
func lateness(count int, sleep func(time.Time)) []time.Duration {
	late, first := make([]time.Duration, count), time.Now().Add(200*time.Millisecond)
	var waits sync.WaitGroup
	for i := range late {
		waits.Go(func() {
			end := first.Add(time.Second / 3 * time.Duration(i) / time.Duration(count))
			sleep(end)
			late[i] = time.Since(end)
		})
	}
	waits.Wait()
	return late
}
