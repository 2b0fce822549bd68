package wire

import (
	"bytes"
	"io"
	"strconv"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/store/measure"
)

var readChunks = sync.Pool{New: func() any { return new([readBuffer]byte) }}

func isEventStream(contentType []byte) bool {
	mediaType, _, _ := bytes.Cut(contentType, []byte(";"))
	return bytes.EqualFold(bytes.TrimSpace(mediaType), []byte("text/event-stream"))
}

// readEvents passes on the messages of an event stream.
func (e *exchange) readEvents(body io.Reader) error {
	messages := backlog{exchange: e, stream: true}
	parser := eventParser{meter: &e.link.meter, messages: &messages, isSide: e.request.SideEvent}
	chunk := readChunks.Get().(*[readBuffer]byte)
	defer readChunks.Put(chunk)
	_, err := io.CopyBuffer(&parser, struct{ io.Reader }{body}, chunk[:])
	if e.drained = err == nil; e.tally != nil {
		e.tally.events.Add(parser.count)
	}
	err = messages.finish(err)
	e.response.LastEventID, e.response.Retry = parser.lastID, parser.retry
	return err
}

// eventParser splits the bytes written to it into server-sent events, by the
// rules of the HTML standard, and counts those that have data. It looks at each
// byte once, however many packets a large event arrives in.
type eventParser struct {
	meter *meter
	// messages, if set, takes over the data of each event that its request wants.
	messages *backlog
	// isSide, if set, picks out the events to count apart. size is that of the event so far.
	isSide func(data []byte) bool
	size   int
	// count is the number of events that were counted.
	count int64
	// lastID is the id of the last whole event, and retry the last reconnection time.
	lastID string
	retry  time.Duration

	// text holds the event's data so far, with a line feed after each line.
	// The line that is being read follows, from lineStart on.
	text          []byte
	lineStart     int
	eventType, id string

	afterCR, pastFirstLine bool
}

func (p *eventParser) Write(chunk []byte) (int, error) {
	for rest := chunk; len(rest) > 0; {
		if p.afterCR {
			if p.afterCR = false; rest[0] == '\n' {
				rest, p.size = rest[1:], p.size+1
			}
		}
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		line, _, p.afterCR = bytes.Cut(line, []byte("\r"))
		if len(p.text)+len(line) > arms.MaxReply {
			return 0, tooLarge()
		}
		p.text, p.size = append(p.text, line...), p.size+min(len(line)+1, len(rest))
		if len(line) == len(rest) {
			break
		}
		p.endLine()
		rest = rest[len(line)+1:]
	}
	return len(chunk), nil
}

func (p *eventParser) endLine() {
	line := p.text[p.lineStart:]
	if !p.pastFirstLine {
		line, p.pastFirstLine = bytes.TrimPrefix(line, []byte("\ufeff")), true
	}
	p.text = p.text[:p.lineStart]
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch {
	case len(line) == 0:
		p.endEvent()
	case string(field) == "data":
		p.text = append(append(p.text, value...), '\n')
	case string(field) == "event":
		if p.eventType = ""; string(value) != "message" { // the default, which needs no copy
			p.eventType = string(value)
		}
	case string(field) == "id" && !bytes.ContainsRune(value, 0):
		p.id = string(value)
	case string(field) == "retry":
		if milliseconds, err := strconv.ParseUint(string(value), 10, 32); err == nil {
			p.retry = time.Duration(milliseconds) * time.Millisecond
		}
	}
	p.lineStart = len(p.text)
}

func (p *eventParser) endEvent() {
	data, eventType := bytes.TrimSuffix(p.text, []byte("\n")), p.eventType
	p.text, p.eventType, p.lastID = p.text[:0], "", p.id
	size := int64(p.size)
	p.size = 0
	if p.isSide != nil && (len(data) == 0 || p.isSide(data)) {
		p.meter.setAside(measure.Counts{ResponseBodyBytes: size, ReceivedBytes: size})
	} else if len(data) > 0 {
		p.meter.events.Add(1)
		p.count++
	}
	if len(data) == 0 { // a keep-alive, or an id to resume from
		return
	}
	if arms.IsMessageEvent(eventType) {
		eventType = ""
	}
	if p.messages != nil && (eventType == "" || p.messages.exchange.request.OtherEvent != nil) {
		p.text = nil
		p.messages.add(eventType, data)
	}
}
