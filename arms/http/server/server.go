// Package server is the work function behind bare JSON-RPC 2.0 on net/http:
// the least that a remote call can cost, and so the baseline.
package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"wirecost/arms"
	"wirecost/arms/jobs"
	"wirecost/arms/jsonrpc"
	"wirecost/workloads"
)

// Error codes: JSON-RPC's own, then the application's.
const (
	parseError     = -32700
	invalidRequest = -32600
	methodNotFound = -32601
	invalidParams  = -32602
	jobFailed      = -32000
	unknownJob     = -32001
)

type request struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
}

type response[R any] struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  *R              `json:"result,omitempty"`
	Error   *jsonrpc.Error  `json:"error,omitempty"`
}

// Result is the answer to the method "work".
type Result struct {
	Text string `json:"text"`
}

type server struct {
	worker *workloads.Worker
	table  *jobs.Table
}

// Serve makes the server. Its methods are work, stream, start, status, cancel and answer.
func Serve(host arms.Host) (*arms.Server, error) {
	mux := http.NewServeMux()
	mux.Handle("POST /{$}", &server{host.Worker, jobs.NewTable(host)})
	return &arms.Server{Handler: mux}, nil
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var call request
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, arms.MaxRequest))
	if err == nil {
		err = json.Unmarshal(body, &call)
	}
	switch {
	case err != nil:
		refuse(w, nil, parseError, err.Error())
	case call.Version != "2.0":
		refuse(w, call.ID, invalidRequest, `jsonrpc must be "2.0"`)
	case call.Method == "work":
		answer(w, call, func(job workloads.Job) (Result, error) {
			text, err := s.worker.Work(r.Context(), job, workloads.Observer{})
			return Result{text}, err
		})
	case call.Method == "stream":
		s.stream(w, r, call)
	case call.Method == "start":
		answer(w, call, s.table.Start)
	case call.Method == "status":
		answer(w, call, s.table.Status)
	case call.Method == "cancel":
		answer(w, call, s.table.Cancel)
	case call.Method == "answer":
		answer(w, call, s.table.Answer)
	default:
		refuse(w, call.ID, methodNotFound, "method not found")
	}
}

func answer[P, R any](w http.ResponseWriter, call request, method func(P) (R, error)) {
	var params P
	if err := json.Unmarshal(call.Params, &params); err != nil {
		refuse(w, call.ID, invalidParams, err.Error())
		return
	}
	result, err := method(params)
	switch {
	case errors.Is(err, jobs.ErrUnknown):
		refuse(w, call.ID, unknownJob, err.Error())
	case err != nil:
		refuse(w, call.ID, jobFailed, err.Error())
	default:
		reply(w, response[R]{Version: "2.0", ID: call.ID, Result: &result})
	}
}

func refuse(w http.ResponseWriter, id json.RawMessage, code int, message string) {
	reply(w, response[Result]{Version: "2.0", ID: id, Error: &jsonrpc.Error{Code: code, Message: message}})
}

func reply[R any](w http.ResponseWriter, message response[R]) {
	body, _ := json.Marshal(message) // the id was parsed as JSON, and the rest is text
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // the client has left
}

// stream sends each change of state as a reply to the one request.
func (s *server) stream(w http.ResponseWriter, r *http.Request, call request) {
	var job workloads.Job
	if err := json.Unmarshal(call.Params, &job); err != nil {
		refuse(w, call.ID, invalidParams, err.Error())
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	send := func(status jobs.Status) {
		event, _ := json.Marshal(response[jobs.Status]{Version: "2.0", ID: call.ID, Result: &status})
		fmt.Fprintf(w, "data: %s\n\n", event)
		_ = http.NewResponseController(w).Flush() // a client that has left cancels the work
	}
	send(jobs.Status{State: arms.Submitted})
	send(jobs.Status{State: arms.Working})
	text, err := s.worker.Work(r.Context(), job, workloads.Observer{
		Progress: func(step int) { send(jobs.Status{State: arms.Working, Step: step}) },
	})
	if err != nil {
		send(jobs.Status{State: arms.Failed, Error: err.Error()})
		return
	}
	send(jobs.Status{State: arms.Completed, Text: text})
}
