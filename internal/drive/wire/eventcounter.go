package wire

import "strings"

const byteOrderMark = "\ufeff"

// eventCounter counts the events with data in a stream that someone else parses.
type eventCounter struct {
	meter *meter
	// start holds the first bytes of the current line: enough to tell a data line with a value.
	start []byte
	// dataSize is a lower bound on the event's data, with a line feed after each line.
	dataSize               int
	afterCR, pastFirstLine bool
}

func (c *eventCounter) Write(data []byte) (int, error) {
	for _, b := range data {
		switch {
		case b == '\n' && c.afterCR:
		case b == '\n' || b == '\r':
			c.endLine()
		case len(c.start) < len(byteOrderMark+"data: x"):
			c.start = append(c.start, b)
		}
		c.afterCR = b == '\r'
	}
	return len(data), nil
}

func (c *eventCounter) endLine() {
	line := string(c.start)
	if !c.pastFirstLine {
		line = strings.TrimPrefix(line, byteOrderMark)
	}
	if field, value, _ := strings.Cut(line, ":"); field == "data" {
		c.dataSize += len(strings.TrimPrefix(value, " ")) + 1
	} else if line == "" {
		if c.dataSize > 1 {
			c.meter.events.Add(1)
		}
		c.dataSize = 0
	}
	c.start, c.pastFirstLine = c.start[:0], true
}
