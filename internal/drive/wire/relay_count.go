package wire

import (
	"bufio"
	"io"
	"net/http"
)

// CountInRelay says whether the relays to the server count round trips, events and bodies, on the connections that
// they get from now on. They can only in HTTP/1.1 without TLS.
func (l *Link) CountInRelay(on bool) { l.relayCounts.Store(on) }

// counting returns a forward that has count read each message on its way. From a message that count cannot read on,
// the bytes just pass.
func counting(count func(*bufio.Reader) error) func(to io.Writer, from io.Reader) {
	return func(to io.Writer, from io.Reader) {
		buffer := relayBuffers.Get().(*[32 << 10]byte)
		defer relayBuffers.Put(buffer)
		passing := &passingReader{to: to, from: from, buffer: buffer[:]}
		messages := bufio.NewReader(passing)
		for err := error(nil); err == nil; {
			err = count(messages)
		}
		_, _ = io.Copy(io.Discard, passing)
	}
}

func (l *Link) countRequest(from *bufio.Reader) error {
	request, err := http.ReadRequest(from)
	if err != nil {
		return err
	}
	l.meter.roundTrips.Add(1)
	_, err = io.Copy(io.Discard, &countingReader{request.Body, &l.meter.requestBody})
	return err
}

func (l *Link) countResponse(from *bufio.Reader) error {
	response, err := http.ReadResponse(from, nil) //nolint:bodyclose // it is read to its end, and holds nothing
	if err != nil {
		return err
	}
	reader := io.Discard
	if isEventStream([]byte(response.Header.Get("Content-Type"))) {
		reader = &eventParser{meter: &l.meter}
	}
	chunk := readChunks.Get().(*[readBuffer]byte)
	defer readChunks.Put(chunk)
	_, err = io.CopyBuffer(reader, &countingReader{response.Body, &l.meter.responseBody}, chunk[:])
	return err
}

// passingReader passes bytes on once its reader has had them and wants more. So a message is counted before it can be
// answered, and nothing waits for bytes that have yet to come.
type passingReader struct {
	to   io.Writer
	from io.Reader
	// held is the part of buffer that has not been passed on, and unread the end of that.
	buffer, held, unread []byte
	err                  error
}

func (r *passingReader) Read(p []byte) (n int, _ error) {
	for len(r.unread) == 0 {
		if len(r.held) > 0 {
			if _, err := r.to.Write(r.held); err != nil {
				r.err = err
			}
		}
		if r.held = nil; r.err != nil {
			return 0, r.err
		}
		n, r.err = r.from.Read(r.buffer)
		r.held, r.unread = r.buffer[:n], r.buffer[:n]
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
