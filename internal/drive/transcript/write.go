package transcript

import (
	"fmt"
	"io"
	"strings"

	"wirecost/internal/drive/wire"
	"wirecost/internal/report/page"
	"wirecost/internal/store/measure"
)

// longestLine keeps a large payload from filling the screen.
const longestLine = 2000

// Write prints the operation, and returns its failure if it had one.
func (o *Operation) Write(w io.Writer) error {
	var out strings.Builder
	if len(o.Setup) > 0 {
		out.WriteString("Setup, once for each client\n\n")
		writeTurns(&out, o.Setup)
	}
	if o.Second {
		out.WriteString("One operation, after another has opened the connection\n\n")
	} else {
		out.WriteString("One operation\n\n")
	}
	writeTurns(&out, o.Turns)

	if len(o.Setup) > 0 {
		fmt.Fprintf(&out, "setup      %s\n", totals(o.SetupCounts.Total))
		for _, step := range o.SetupCounts.Steps {
			name := step.Name
			if step.Extra {
				name += " (not in the total)"
			}
			fmt.Fprintf(&out, "           %s: %d B sent, %d B received\n", name, step.Counts.SentBytes, step.Counts.ReceivedBytes)
		}
	}
	fmt.Fprintf(&out, "operation  %s\n", totals(o.Counts))
	fmt.Fprintf(&out, "bodies     %d B in requests, %d B in responses\n", o.Counts.RequestBodyBytes, o.Counts.ResponseBodyBytes)
	if o.Failure == nil {
		fmt.Fprintf(&out, "result     %s\n", clip(strings.ReplaceAll(o.Result, "\n", " ")))
	}
	_, err := io.WriteString(w, page.Printable(out.String()))
	return err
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
	for _, item := range []struct {
		count int64
		noun  string
	}{{counts.RoundTrips, "round trip"}, {counts.Events, "event"}, {counts.Callbacks, "callback"}, {counts.Dials, "dial"}} {
		if item.count == 1 {
			parts = append(parts, "1 "+item.noun)
		} else if item.count > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", item.count, item.noun))
		}
	}
	return fmt.Sprintf("%s; on the socket %d B sent, %d B received", strings.Join(parts, ", "), counts.SentBytes, counts.ReceivedBytes)
}
