// Package progress tells a person how far a long command has come: with a bar
// on a terminal, and in plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"wirecost/internal/drive"
	"wirecost/internal/report/page"
)

// redraw is the time between two drawings. It is long because a terminal that repaints competes with the measurement.
const redraw = 500 * time.Millisecond

const barWidth = 24

// Meter shows one command's progress. Close it before printing anything else.
type Meter struct {
	out io.Writer
	// width is the terminal's, or zero if out is none.
	width int
	began time.Time
	stop  chan struct{}

	mu           sync.Mutex
	stage, label string
	// end is when all should be done; floor is the least time left until the next Show.
	end    time.Time
	floor  time.Duration
	closed bool
}

// New returns a meter that has shown nothing yet.
func New(out io.Writer) *Meter {
	m := &Meter{out: out, began: time.Now(), stop: make(chan struct{})}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		m.width, _, _ = term.GetSize(int(file.Fd())) // fails for anything but a terminal
	}
	if m.width > 0 {
		go m.tick()
	}
	return m
}

// Show announces a step. Plain output gets one line for each round.
func (m *Meter) Show(step drive.Upcoming) {
	stage := fmt.Sprintf("round %d of %d", step.Round, step.Rounds)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.width <= 0 && stage != m.stage {
		fmt.Fprintf(m.out, "%s, about %v left\n", stage, step.Left.Round(time.Second))
	}
	m.stage, m.label, m.end, m.floor = stage, step.Label, time.Now().Add(step.Left), step.Left-step.Takes
	m.draw()
}

func (m *Meter) tick() {
	for {
		select {
		case <-m.stop:
			return
		case <-time.After(redraw):
			m.mu.Lock()
			m.draw()
			m.mu.Unlock()
		}
	}
}

func (m *Meter) draw() {
	if m.width <= 0 || m.stage == "" || m.closed {
		return
	}
	spent, left := time.Since(m.began), max(time.Until(m.end), m.floor, 0)
	filled := int(barWidth * spent.Seconds() / (spent + left + 1).Seconds())
	label := strings.Join(strings.Fields(page.Printable(m.label)), " ")
	line := []rune(fmt.Sprintf("%s%s  %v left  %s  %s",
		strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), left.Round(time.Second), m.stage, label))
	fmt.Fprintf(m.out, "\r%s\x1b[K", string(line[:min(len(line), m.width-1)]))
}

// Close clears the bar.
func (m *Meter) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	close(m.stop)
	if m.width > 0 && m.stage != "" {
		fmt.Fprint(m.out, "\r\x1b[K")
	}
}
