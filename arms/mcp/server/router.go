package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"

	"wirecost/arms"
)

const sessionHeader = "Mcp-Session-Id"

// replyRouter answers in plain JSON unless a request asks for progress. The
// protocol lets a server choose for each request, but an SDK handler has one
// form of reply, and in JSON a reply cannot carry notifications.
//
// A session belongs to one handler, so each gets a twin on the other. Only the
// handshake, cancellations and the end of the session go to both.
type replyRouter struct {
	plain, events http.Handler
	stateful      bool
	twins         sync.Map // a session's id on plain to its id on events
}

func (r *replyRouter) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := readBody(w, request)
	if err != nil {
		status := http.StatusBadRequest
		if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
			status = http.StatusRequestEntityTooLarge
		}
		http.Error(w, err.Error(), status)
		return
	}
	request.Body = io.NopCloser(bytes.NewReader(body))

	// Searching costs far less than parsing, and a false match only changes the form of the reply.
	wantsProgress := bytes.Contains(body, []byte(`"progressToken"`))
	switch {
	case r.stateful:
		r.serveSession(w, request, body, wantsProgress)
	case wantsProgress:
		r.events.ServeHTTP(w, request)
	default:
		r.plain.ServeHTTP(w, request)
	}
}

func readBody(w http.ResponseWriter, request *http.Request) ([]byte, error) {
	reader := http.MaxBytesReader(w, request.Body, arms.MaxRequest)
	if request.ContentLength < 0 || request.ContentLength > arms.MaxRequest {
		return io.ReadAll(reader)
	}
	body := make([]byte, request.ContentLength)
	_, err := io.ReadFull(reader, body)
	return body, err
}

func (r *replyRouter) serveSession(w http.ResponseWriter, request *http.Request, body []byte, wantsProgress bool) {
	session := request.Header.Get(sessionHeader)
	twin, known := r.twins.Load(session)
	toTwin := func(w http.ResponseWriter) {
		repeat := request.Clone(request.Context())
		repeat.Body = io.NopCloser(bytes.NewReader(body))
		if known {
			repeat.Header.Set(sessionHeader, twin.(string))
		}
		r.events.ServeHTTP(w, repeat)
	}
	if known && wantsProgress {
		toTwin(w)
		return
	}

	r.plain.ServeHTTP(w, request)
	switch opened := w.Header().Get(sessionHeader); {
	case session == "" && opened != "" && bytes.Contains(body, []byte(`"initialize"`)):
		reply := headerOnly{}
		toTwin(reply)
		r.twins.Store(opened, reply.Header().Get(sessionHeader))
	case known && request.Method == http.MethodDelete:
		toTwin(headerOnly{})
		r.twins.Delete(session)
	case known && !bytes.Contains(body, []byte(`"id"`)) && request.Method == http.MethodPost:
		toTwin(headerOnly{}) // a notification
	}
}

// headerOnly is a ResponseWriter that keeps the header and discards the rest.
type headerOnly http.Header

func (u headerOnly) Header() http.Header          { return http.Header(u) }
func (headerOnly) Write(data []byte) (int, error) { return len(data), nil }
func (headerOnly) WriteHeader(int)                {}
