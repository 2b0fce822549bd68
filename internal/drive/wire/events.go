package wire

import (
	"bytes"
	"io"
	"sync"

	"wirecost/arms"
)

var readChunks = sync.Pool{New: func() any { return new([readBuffer]byte) }}

func isEventStream(contentType []byte) bool {
	mediaType, _, _ := bytes.Cut(contentType, []byte(";"))
	return bytes.EqualFold(bytes.TrimSpace(mediaType), []byte("text/event-stream"))
}

// readEvents passes on the messages of an event stream.
func (e *exchange) readEvents(body io.Reader) error {
	messages := backlog{exchange: e}
	parser := eventParser{meter: &e.link.meter, onMessage: messages.add}
	chunk := readChunks.Get().(*[readBuffer]byte)
	defer readChunks.Put(chunk)
	_, err := io.CopyBuffer(&parser, struct{ io.Reader }{body}, chunk[:])
	e.drained = err == nil
	return messages.finish(err)
}

// eventParser splits the bytes written to it into server-sent events, by the
// rules of the HTML standard, and counts those that have data. It looks at each
// byte once, however many packets a large event arrives in.
type eventParser struct {
	meter *meter
	// onMessage, if set, takes over the data of each event that is a protocol's message.
	onMessage func(data []byte)

	// text holds the event's data so far, with a line feed after each line.
	// The line that is being read follows, from lineStart on.
	text      []byte
	lineStart int
	eventType string

	afterCR, pastFirstLine bool
}

func (p *eventParser) Write(chunk []byte) (int, error) {
	for rest := chunk; len(rest) > 0; {
		if p.afterCR {
			rest, p.afterCR = bytes.TrimPrefix(rest, []byte("\n")), false
		}
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		line, _, p.afterCR = bytes.Cut(line, []byte("\r"))
		if len(p.text)+len(line) > arms.MaxReply {
			return 0, tooLarge()
		}
		p.text = append(p.text, line...)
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
		p.eventType = string(value)
	}
	p.lineStart = len(p.text)
}

func (p *eventParser) endEvent() {
	data, eventType := bytes.TrimSuffix(p.text, []byte("\n")), p.eventType
	p.text, p.eventType = p.text[:0], ""
	if len(data) == 0 { // a keep-alive, or an id to resume from
		return
	}
	p.meter.events.Add(1)
	if p.onMessage != nil && arms.IsMessageEvent(eventType) {
		p.text = nil
		p.onMessage(data)
	}
}
