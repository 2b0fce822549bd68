// Package wiretext prints a recorded operation for "bench wire": each request and
// reply as it was sent, and then the totals.
package wiretext

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/drive/transcript"
	"wirecost/internal/drive/wire"
	"wirecost/internal/report/page"
	"wirecost/internal/store/measure"
)

// longestLine keeps a large payload from filling the screen.
const longestLine = 2000

// Write prints the operation.
func Write(w io.Writer, o *transcript.Operation) error {
	var out strings.Builder
	if len(o.Setup) > 0 {
		out.WriteString("Setup, once for each client\n\n")
		writeTurns(&out, o.Setup)
	}
	if o.SetupFailure == nil {
		writeOperation(&out, o)
	}
	_, err := io.WriteString(w, page.Printable(out.String()))
	return err
}

func writeOperation(out *strings.Builder, o *transcript.Operation) {
	if o.Second {
		out.WriteString("One operation, after another has opened the connection\n\n")
	} else {
		out.WriteString("One operation\n\n")
	}
	writeTurns(out, o.Turns)

	if len(o.Setup) > 0 {
		fmt.Fprintf(out, "setup      %s\n", totals(o.SetupCounts.Total))
		for _, step := range o.SetupCounts.Steps {
			name := step.Name
			if step.Extra {
				name += " (not in the total)"
			}
			fmt.Fprintf(out, "           %s: %s\n", name, bothWays(step.Counts))
		}
	}
	fmt.Fprintf(out, "operation  %s\n", totals(o.Counts))
	fmt.Fprintf(out, "bodies     %d B in requests, %d B in responses\n",
		o.Counts.RequestBodyBytes, o.Counts.ResponseBodyBytes)
	if side := o.SetupCounts.Total.SideBytes + o.Counts.SideBytes; side > 0 {
		fmt.Fprintf(out, "side       %d B that belong to no operation, not in the totals\n", side)
	}
	if stray := o.SetupCounts.Total.StrayBytes + o.Counts.StrayBytes; stray > 0 {
		fmt.Fprintf(out, "stray      %d B of output that is no message, not in the totals\n", stray)
	}
	if o.Failure == nil {
		fmt.Fprintf(out, "result     %s\n", clip(strings.ReplaceAll(o.Result, "\n", " ")))
	}
	for _, note := range o.Notes {
		fmt.Fprintf(out, "note       %s\n", note)
	}
}

func writeTurns(out *strings.Builder, turns []wire.Turn) {
	for _, turn := range turns {
		mark, title := "<", "reply"
		switch {
		case turn.Callback && turn.Outgoing:
			mark, title = ">", "answer to the callback"
		case turn.Callback:
			title = "callback"
		case turn.Outgoing:
			mark, title = ">", "request"
		}
		if turn.Side {
			title = "side " + title
		}
		fmt.Fprintf(out, "%s, %d B\n", title, turn.Size)
		text := strings.ToValidUTF8(strings.ReplaceAll(turn.Text, "\r\n", "\n"), "·")
		for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
			fmt.Fprintln(out, strings.TrimRight(mark+" "+clip(line), " "))
		}
		out.WriteString("\n")
	}
}

func clip(line string) string {
	if len(line) <= longestLine {
		return line
	}
	return fmt.Sprintf("%s… (%d B more)", strings.ToValidUTF8(line[:longestLine], ""), len(line)-longestLine)
}

func totals(counts measure.Counts) string {
	var parts []string
	add := func(count int64, noun string) {
		if count > 0 {
			parts = append(parts, english.Plural(int(count), noun, ""))
		}
	}
	add(counts.RoundTrips, "round trip")
	add(counts.Events, "event")
	add(counts.Callbacks, "callback")
	add(counts.Dials, "dial")
	return strings.Join(parts, ", ") + "; on the socket " + bothWays(counts)
}

func bothWays(counts measure.Counts) string {
	return fmt.Sprintf("%d B sent, %d B received", counts.SentBytes, counts.ReceivedBytes)
}
