// Package wiretext prints a recorded operation for "bench wire": what it took in a
// sentence, each request and reply as it was sent, and then the totals.
package wiretext

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/internal/report/page"
	"wirecost/internal/store/measure"
)

// longestLine keeps a large payload from filling the screen.
const longestLine = 2000

// Write prints the operation.
func Write(w io.Writer, o *measure.Transcript) error {
	var out strings.Builder
	out.WriteString(opening(o) + "Lines with > are from the client, and lines with < from the server.\n\n")
	if len(o.Setup) > 0 {
		out.WriteString("Setup, once for each client\n")
		for _, step := range o.SetupCounts.Steps {
			if step.Extra {
				fmt.Fprintf(&out, "The %s is shown too, but a first contact does not need it.\n", step.Name)
			}
		}
		out.WriteString("\n")
		writeTurns(&out, o.Setup)
	}
	if o.SetupFailure == nil {
		writeOperation(&out, o)
	}
	_, err := io.WriteString(w, page.Printable(out.String()))
	return err
}

// opening gives the bytes that a run's report has for this operation.
func opening(o *measure.Transcript) string {
	cost := func(c measure.Counts) string {
		return size(c.SentBytes+c.ReceivedBytes) + " on the wire, in " +
			english.Plural(int(c.RoundTrips), "round trip", "")
	}
	switch {
	case o.SetupFailure != nil:
		return "The setup failed, so no operation was sent.\n"
	case o.Failure != nil:
		return "The operation failed. Until then it took " + cost(o.Counts) + ".\n"
	}
	text := "One operation takes " + cost(o.Counts)
	if o.Counts.Callbacks > 0 {
		text += " and " + english.Plural(int(o.Counts.Callbacks), "callback", "")
	}
	if setup := o.SetupCounts.Total; setup.RoundTrips > 0 {
		text += ".\nThe setup, once for each client, takes " + cost(setup)
	}
	return text + ".\n"
}

// size is exact and in plain digits, like the Content-Length beside it.
func size(bytes int64) string { return fmt.Sprint(bytes, " B") }

func writeOperation(out *strings.Builder, o *measure.Transcript) {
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
	fmt.Fprintf(out, "bodies     %s in requests, %s in responses\n",
		size(o.Counts.RequestBodyBytes), size(o.Counts.ResponseBodyBytes))
	if rest := unshown(o); rest > 0 {
		fmt.Fprintf(out, "unshown    %s of the operation are around its messages, as with TLS\n", size(rest))
	}
	if side := o.SetupCounts.Total.SideBytes + o.Counts.SideBytes; side > 0 {
		fmt.Fprintf(out, "side       %s that belong to no operation, not in the totals\n", size(side))
	}
	if stray := o.SetupCounts.Total.StrayBytes + o.Counts.StrayBytes; stray > 0 {
		fmt.Fprintf(out, "stray      %s of output that is no message, not in the totals\n", size(stray))
	}
	if o.Failure == nil {
		fmt.Fprintf(out, "result     %s\n", clip(strings.ReplaceAll(o.Result, "\n", " ")))
	}
	for _, note := range o.Notes {
		fmt.Fprintf(out, "note       %s\n", note)
	}
}

// unshown is what the socket counted beyond the sizes of the operation's messages.
func unshown(o *measure.Transcript) int64 {
	rest := o.Counts.SentBytes + o.Counts.ReceivedBytes
	for _, turn := range o.Turns {
		if !turn.Side {
			rest -= int64(turn.Size)
		}
	}
	return rest
}

func writeTurns(out *strings.Builder, turns []measure.Turn) {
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
		if turn.Control {
			title = "HTTP/2 control frames"
		}
		if turn.Side {
			title = "side " + title
		}
		fmt.Fprintf(out, "%s, %s\n", title, size(int64(turn.Size)))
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
	return fmt.Sprintf("%s… (%s more)", strings.ToValidUTF8(line[:longestLine], ""), size(int64(len(line)-longestLine)))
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
	add(counts.Dials, "new connection")
	return strings.Join(parts, ", ") + "; on the socket " + bothWays(counts)
}

func bothWays(counts measure.Counts) string {
	return size(counts.SentBytes) + " sent, " + size(counts.ReceivedBytes) + " received"
}
