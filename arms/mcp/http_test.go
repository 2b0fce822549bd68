package mcp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

const (
	helloResult = `{"content":[{"type":"text","text":"processed:hello:5"}]}`
	workList    = `{"tools":[{"name":"work","inputSchema":{"type":"object"}}]}`
	notFound    = `{"jsonrpc":"2.0","id":ID,"error":{"code":-32601,"message":"no such method"}}`
)

// message is what a client sent.
type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProtocolVersion string
		Cursor          *string
	}
	text string
}

func parse(data []byte) message {
	m := message{text: string(data)}
	_ = json.Unmarshal(data, &m) // a GET has no body
	return m
}

// fill puts the request's id in place of ID.
func (m message) fill(reply string) string { return strings.ReplaceAll(reply, "ID", string(m.ID)) }

// usualReply is that of a sound server with a handshake.
func (m message) usualReply() string {
	switch m.Method {
	case "initialize":
		return m.fill(result(`{"protocolVersion":"` + m.Params.ProtocolVersion + `","capabilities":{"tools":{}}}`))
	case "tools/list":
		return m.fill(result(workList))
	case "tools/call":
		return m.fill(result(helloResult))
	}
	return m.fill(notFound)
}

// inbox keeps all that a server has received.
type inbox struct {
	mu    sync.Mutex
	texts []string
}

func (i *inbox) add(text string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.texts = append(i.texts, text)
}

func (i *inbox) count(part string) int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return strings.Count(strings.Join(i.texts, "\n"), part)
}

func (i *inbox) await(t *testing.T, part string) {
	t.Helper()
	eventually(t, "the server got "+part, func() bool { return i.count(part) > 0 })
}

// exchange is one HTTP request to a sessionServer.
type exchange struct {
	http.ResponseWriter
	*http.Request
	message
}

func (e exchange) isGET() bool  { return e.Request.Method == http.MethodGet }
func (e exchange) isCall() bool { return e.message.Method == "tools/call" }

func (e exchange) json(status int, reply string) bool {
	e.ResponseWriter.Header().Set("Content-Type", "application/json")
	e.WriteHeader(status)
	_, _ = io.WriteString(e.ResponseWriter, e.fill(reply))
	return true
}

// event sends one event, whose fields are given as lines.
func (e exchange) event(fields string) bool {
	e.ResponseWriter.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(e.ResponseWriter, e.fill(fields)+"\n\n")
	e.ResponseWriter.(http.Flusher).Flush()
	return true
}

// sessionServer has the handshake and numbered sessions. A habit returns true for the requests that it answers.
func sessionServer(t *testing.T, habit func(exchange, *inbox) bool) (plan.Arm, *inbox) {
	var received inbox
	var sessions atomic.Int64
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e := exchange{w, r, parse(body)}
		received.add(r.Method + " " + r.Header.Get("Mcp-Session-Id") + " " + e.text)
		if e.message.Method == "initialize" {
			w.Header().Set("Mcp-Session-Id", fmt.Sprint("session-", sessions.Add(1)))
		}
		switch {
		case habit(e, &received):
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case e.ID == nil || e.message.Method == "":
			w.WriteHeader(http.StatusAccepted)
		default:
			e.json(http.StatusOK, e.usualReply())
		}
	}))
	return plan.Arm{Protocol: "mcp", URL: url}, &received
}

// runHello does one blocking call, which must succeed.
func runHello(t *testing.T, rig *armtest.Rig) measure.Counts {
	t.Helper()
	_, counts, err := rig.Run(arms.Blocking, hello)
	if err != nil {
		t.Fatal(err)
	}
	return counts
}

// serverRequests are requests that a server may make, each with a part of its right answer.
var serverRequests = map[string]string{
	`{"jsonrpc":"2.0","id":"p","method":"ping"}`:                             `"id":"p","result":{}`,
	`{"jsonrpc":"2.0","id":3,"method":"roots/list"}`:                         `"id":3,"error":{"code":-32601`,
	`{"jsonrpc":"2.0","id":0,"method":"sampling/createMessage","params":{}}`: `"id":0,"error":{"code":-32601`,
	`[{"jsonrpc":"2.0","id":"b","method":"ping"}]`:                           `"id":"b","result":{}`,
}

func TestRequestsWithinACallAreAnsweredApart(t *testing.T) {
	for request, answer := range serverRequests {
		arm, _ := sessionServer(t, func(e exchange, received *inbox) bool {
			if !e.isCall() {
				return false
			}
			e.event("data: " + request)
			received.await(t, `POST session-1 {"jsonrpc":"2.0",`+answer)
			return e.event("data: " + e.usualReply())
		})
		if counts := runHello(t, armtest.Start(t, protocols, arm)); counts.RoundTrips != 1 {
			t.Errorf("%s: got %+v", request, counts)
		}
	}
}

func TestStandingStreamIsAnsweredResumedAndCountedApart(t *testing.T) {
	eachClient(t, "ping", func(t *testing.T, client plan.Client) {
		next := make(chan string)
		arm, received := sessionServer(t, func(e exchange, _ *inbox) bool {
			if !e.isGET() {
				return false
			}
			e.event(": open")
			select {
			case id := <-next:
				ping := `{"jsonrpc":"2.0","id":"after-` + e.Request.Header.Get("Last-Event-Id") + `","method":"ping"}`
				e.event("retry: 1\nid: " + id + "\ndata: " + ping)
			case <-e.Context().Done():
			}
			return true
		})
		arm.Client = client
		rig := armtest.Start(t, protocols, arm)
		before := rig.Counts()
		next <- "a"
		next <- "b"
		received.await(t, `"id":"after-","result":{}`)
		received.await(t, `"id":"after-a","result":{}`)
		if got := rig.Counts().Minus(before); got.SideBytes == 0 || got != (measure.Counts{SideBytes: got.SideBytes}) {
			t.Errorf("got %+v, want only side traffic", got)
		}
	})
}

func TestLostSessionFailsOneCallAndIsRenewedApart(t *testing.T) {
	for status, body := range map[int]string{
		http.StatusNotFound:   "",
		http.StatusBadRequest: `{"jsonrpc":"2.0","error":{"code":-32000,"message":"No valid session"},"id":null}`,
	} {
		eachClient(t, strconv.Itoa(status), func(t *testing.T, client plan.Client) {
			arm, received := sessionServer(t, func(e exchange, _ *inbox) bool {
				return e.isCall() && e.Request.Header.Get("Mcp-Session-Id") == "session-1" && e.json(status, body)
			})
			arm.Client = client
			rig := armtest.Start(t, protocols, arm)
			_, counts, err := rig.Run(arms.Blocking, hello)
			if kindOf(err) != arms.SessionLost || counts.RoundTrips != 1 || counts.Renewals != 1 {
				t.Errorf("got %v with %+v", err, counts)
			}
			if counts := runHello(t, rig); counts.RoundTrips != 1 || counts.Renewals != 0 {
				t.Errorf("the next call: got %+v", counts)
			}
			if calls := received.count("tools/call"); calls != 2 {
				t.Errorf("the server got %d calls, want 2", calls)
			}
			received.await(t, "GET session-2")
		})
	}
}

func TestCallsThatMeetOneLossShareOneRenewal(t *testing.T) {
	const calls = 8
	arm, received := sessionServer(t, func(e exchange, received *inbox) bool {
		if !e.isCall() {
			return false
		}
		eventually(t, "all calls are in flight", func() bool { return received.count("tools/call") == calls })
		return e.json(http.StatusNotFound, "")
	})
	rig := armtest.Start(t, protocols, arm)
	var group sync.WaitGroup
	for range calls {
		group.Go(func() { _, _ = rig.Client.Call(newOp(t, hello)) })
	}
	group.Wait()
	if handshakes := received.count(`"initialize"`); handshakes != 2 || rig.Counts().Renewals != 1 {
		t.Errorf("got %d handshakes and %+v", handshakes, rig.Counts())
	}
}

func TestRenewalThatFailedIsTriedAgainOffTheClock(t *testing.T) {
	var renewed atomic.Int64
	arm, _ := sessionServer(t, func(e exchange, received *inbox) bool {
		switch handshakes := received.count(`"initialize"`); {
		case e.isCall() && handshakes == 1:
			return e.json(http.StatusNotFound, "")
		case handshakes == 2:
			return e.json(http.StatusInternalServerError, "")
		case e.message.Method == "notifications/initialized":
			renewed.Store(time.Now().UnixNano())
		}
		return false
	})
	rig := armtest.Start(t, protocols, arm)
	if _, _, err := rig.Run(arms.Blocking, hello); kindOf(err) != arms.SessionLost {
		t.Fatalf("got %v", err)
	}
	op := newOp(t, hello)
	if _, err := rig.Client.Call(op); err != nil || op.Sent.UnixNano() < renewed.Load() {
		t.Errorf("got %v, and a clock that started %d ns before the renewal", err, renewed.Load()-op.Sent.UnixNano())
	}
}

func TestClosedStreamIsResumed(t *testing.T) {
	eachClient(t, "twice", func(t *testing.T, client plan.Client) {
		var reply atomic.Value
		arm, _ := sessionServer(t, func(e exchange, _ *inbox) bool {
			switch last := e.Request.Header.Get("Last-Event-Id"); {
			case e.isCall():
				reply.Store(e.usualReply())
				return e.event("id: 1\nretry: 30\ndata:")
			case last == "1":
				return e.event("id: 2\nretry: 30\ndata:")
			case last == "2":
				return e.event("id: 3\ndata: " + reply.Load().(string))
			}
			return false
		})
		arm.Client = client
		rig := armtest.Start(t, protocols, arm)
		began := time.Now()
		if counts := runHello(t, rig); counts.RoundTrips != 3 || time.Since(began) < 60*time.Millisecond {
			t.Errorf("got %+v after %v", counts, time.Since(began))
		}
	})
}

func TestStreamThatCannotBeResumedIsTruncated(t *testing.T) {
	arm, _ := sessionServer(t, func(e exchange, _ *inbox) bool { return e.isCall() && e.event("id: 1\ndata:") })
	if _, _, err := armtest.Start(t, protocols, arm).Run(arms.Blocking, hello); kindOf(err) != arms.Truncated {
		t.Errorf("got %v", err)
	}
}

func TestBatchHoldsTheResultAndMore(t *testing.T) {
	arm, received := sessionServer(t, func(e exchange, _ *inbox) bool {
		const log = `{"jsonrpc":"2.0","method":"notifications/message"}`
		const ping = `{"jsonrpc":"2.0","id":7,"method":"ping"}`
		return e.isCall() && e.json(http.StatusOK, " ["+log+","+e.usualReply()+","+ping+"]")
	})
	runHello(t, armtest.Start(t, protocols, arm))
	received.await(t, `"id":7,"result"`)
}

func TestCursors(t *testing.T) {
	const other = `{"tools":[{"name":"other"}],"nextCursor":""}`
	page := func(next string) string { return result(strings.Replace(workList, "{", `{"nextCursor":`+next+",", 1)) }
	for name, test := range map[string]struct{ first, later, note string }{
		"empty":             {result(other), result(workList), ""},
		"null":              {page("null"), notFound, ""},
		"repeated":          {page(`"again"`), page(`"again"`), "repeated"},
		"empty and refused": {page(`""`), notFound, "refused"},
	} {
		arm, _ := sessionServer(t, func(e exchange, _ *inbox) bool {
			if e.message.Method != "tools/list" {
				return false
			}
			return e.Params.Cursor == nil && e.json(http.StatusOK, test.first) || e.json(http.StatusOK, test.later)
		})
		notes := strings.Join(armtest.Start(t, protocols, arm).Client.Info().Notes, "")
		if !strings.Contains(notes, test.note) || (notes == "") != (test.note == "") {
			t.Errorf("%s: got the notes %q", name, notes)
		}
	}
}

func TestRefusalsOfARevision(t *testing.T) {
	refusal := func(code, versions string) string {
		return `{"jsonrpc":"2.0","id":ID,"error":{"code":` + code +
			`,"message":"no","data":{"supported":[` + versions + `]}}}`
	}
	for _, test := range []struct{ refused, reply, want string }{
		{"2026-07-28", refusal("-32022", `"2099-01-01","2025-03-26","2025-06-18"`), "2025-06-18"},
		{"2026-07-28", refusal("-32022", `"2099-01-01"`), `offers only: ["2099-01-01"]`},
		{"2026-07-28", `{"jsonrpc":"2.0","id":ID,"error":{"code":-32020,"message":"headers"}}`, "-32020"},
		{"2025-11-25", refusal("-32602", `"2024-11-05"`), "2024-11-05"},
	} {
		arm, _ := sessionServer(t, func(e exchange, _ *inbox) bool {
			return strings.Contains(e.text, test.refused) && e.json(http.StatusBadRequest, test.reply)
		})
		rig, err := armtest.Try(t, protocols, arm)
		if err != nil && !strings.Contains(err.Error(), test.want) ||
			err == nil && rig.Client.Info().Revision != test.want {
			t.Errorf("%s: got %v, want %s", test.reply, err, test.want)
		}
	}
}

func TestExpectIsSoughtInTheWholeResult(t *testing.T) {
	const whole = `{"content":[{"type":"text","text":"Found 1 item."},` +
		`{"type":"resource","resource":{"uri":"file:///a","text":"embedded"}},` +
		`{"type":"resource_link","uri":"file:///linked","name":"b"}],"structuredContent":{"value":"caf\u00e9"}}`
	eachClient(t, "expect", func(t *testing.T, client plan.Client) {
		arm, _ := sessionServer(t, func(e exchange, _ *inbox) bool {
			return e.isCall() && e.json(http.StatusOK, result(whole))
		})
		arm.Client, arm.Call, arm.Input = client, "work", json.RawMessage(`{"text":"{{text}}"}`)
		for expect, found := range map[string]bool{
			"Found": true, "embedded": true, "file:///linked": true, "café": true, "absent": false, "jsonrpc": false,
		} {
			arm.Expect = expect
			if _, _, err := armtest.Start(t, protocols, arm).Run(arms.Blocking, hello); (err == nil) != found {
				t.Errorf("%s: got %v", expect, err)
			}
		}
	})
}

func TestTaskTellsItsPollInterval(t *testing.T) {
	url := faultyServer(t, result(`{"resultType":"task","taskId":"a","status":"working","pollIntervalMs":1500}`))
	rig := armtest.Start(t, protocols, plan.Arm{Protocol: "mcp", URL: url, Options: options("tasks=extension")})
	if update, err := rig.Client.Start(newOp(t, hello), nil); err != nil ||
		update.PollInterval != 1500*time.Millisecond {
		t.Errorf("got %+v, %v", update, err)
	}
}
