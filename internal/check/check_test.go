package check

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"wirecost/internal/check/live"
	"wirecost/internal/check/probe"
)

func TestBothProfiles(t *testing.T) {
	t.Parallel()
	// What the SDK does in both, and no MUST forbids.
	usual := map[string]probe.Verdict{"a2a-10": probe.Conditional, "a2a-push-failure": probe.Fails,
		"job-question": probe.Conditional}
	for spec, own := range map[string]map[string]probe.Verdict{
		hardened: {},
		"a2a": {
			"a2a-03": probe.Fails, "a2a-04": probe.Fails, "a2a-history": probe.Fails, "a2a-restart": probe.Fails,
			"job-restart": probe.Conditional,
		},
	} {
		t.Run(spec, func(t *testing.T) {
			t.Parallel()
			result := checkThrough(t, spec+",binding=grpc", nil, live.Settings{Timeout: patient})
			for _, id := range IDs() {
				want(t, result, id, cmp.Or(own[id], usual[id], probe.Holds), "")
			}
			for _, check := range result.Checks {
				if len(check.Evidence) == 0 || (check.Verdict != probe.Holds && check.Remedy == "") {
					t.Errorf("%s lacks its evidence or its remedy", check.ID)
				}
			}
			if interfaces := result.Checks[1].Findings; len(interfaces) != 6 {
				t.Errorf("a2a-02 covers %v, want two versions of three bindings", interfaces)
			}
		})
	}
}

func TestQuestionIsMeasured(t *testing.T) {
	t.Parallel()
	type cost struct {
		roundTrips int
		resumed    bool
	}
	for spec, costs := range map[string][]cost{
		"http":                               {{4, true}},
		"mcp,response=json":                  {{4, true}, {2, false}},
		"mcp,transport=stdio":                {{4, true}, {2, false}},
		"mcp,session=stateful,response=json": {{4, true}},
		tasks + ",response=json":             {{4, true}},
		"a2a":                                {{2, false}},
	} {
		check := checkThrough(t, spec, nil, live.Settings{Timeout: patient, Only: []string{"job-question"}}).Checks[0]
		var got []cost
		var counted, shown int64
		for _, finding := range check.Findings {
			if finding.Resumed == nil {
				t.Fatalf("%s: %s", spec, check.Transcript())
			}
			got, counted = append(got, cost{*finding.RoundTrips, *finding.Resumed}), counted+*finding.BodyBytes
		}
		for _, exchange := range check.Evidence {
			for _, text := range []string{exchange.Request, exchange.Reply} {
				_, body, _ := strings.Cut(text, "{")
				shown += int64(1 + len(body))
			}
		}
		// A reply may end in a line break, which the evidence leaves off.
		if !slices.Equal(got, costs) || counted < shown || counted > shown+int64(len(check.Evidence)) {
			t.Errorf("%s: %v with %d bytes, want %v with the %d of its evidence", spec, got, counted, costs, shown)
		}
	}
}

func TestForeignServerNeedsWhatOnlyItsUserKnows(t *testing.T) {
	t.Parallel()
	arm := "a2a,binding=rest,version=1.0,url=" + serve(t, hardened, nil)
	settings := live.Settings{Timeout: patient}
	result := checkThrough(t, arm, nil, settings)
	for _, id := range []string{"a2a-02", "a2a-03", "a2a-04", "a2a-05", "job-unknown"} {
		want(t, result, id, probe.Untested, "token or headers")
	}

	arm += ",headers={X-API-Key: " + token + "}"
	result = checkThrough(t, arm, nil, settings)
	want(t, result, "a2a-03", probe.Holds, "")
	want(t, result, "a2a-06", probe.Untested, "--question")
	want(t, result, "a2a-07", probe.Untested, "--long-job")
	want(t, result, "a2a-restart", probe.Untested, "command arm")

	settings.Jobs = probe.Jobs{Long: probe.Job(`{"text":"x","work_ms":600000}`),
		Question: probe.Job(`{"text":"x","ask":true}`)}
	result = checkThrough(t, arm, nil, settings)
	want(t, result, "a2a-06", probe.Holds, "")
	want(t, result, "a2a-07", probe.Holds, "")
	want(t, result, "job-cancel", probe.Conditional, "cannot be seen")
}

func TestLongJobThatEndsTooSoonBlamesNoServer(t *testing.T) {
	t.Parallel()
	// The start claims a running task, though the job is done by then.
	address := serve(t, "a2a", on("returnImmediately",
		func(w http.ResponseWriter, r *http.Request, call string, next http.Handler) {
			editRequest("returnImmediately", "x")(w, r, call,
				http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					editReply("STATE_COMPLETED", "STATE_WORKING")(w, r, call, next)
				}))
		}))
	settings := live.Settings{Timeout: patient, Only: []string{"a2a-07", "job-cancel"},
		Jobs: probe.Jobs{Long: probe.Job(`{"text":"x"}`)}}
	result := checkThrough(t, "a2a,version=1.0,url="+address, nil, settings)
	want(t, result, "a2a-07", probe.Untested, "a longer one")
	want(t, result, "job-cancel", probe.Untested, "a longer one")
}

func TestForeignToolsAreNotGuessed(t *testing.T) {
	t.Parallel()
	address := serve(t, "mcp", func(w http.ResponseWriter, r *http.Request, call string, next http.Handler) {
		if strings.Contains(call, `"name":"st`) {
			t.Errorf("a tool of unknown meaning was called: %s", call)
		}
		editReply("processed", "other")(w, r, call, next)
	})
	result := checkThrough(t, "mcp,url="+address, nil,
		live.Settings{Timeout: patient, Jobs: probe.Jobs{Long: probe.Job(`{"text":"x"}`)}})
	want(t, result, "job-cancel", probe.Untested, "not known to bench")
	want(t, result, "job-unknown", probe.Untested, "not known to bench")
}

func TestCardCannotSendCredentialsElsewhere(t *testing.T) {
	t.Parallel()
	var requests, signed atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); strings.Contains(r.Header.Get("Authorization"), token) {
			signed.Add(1)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	listing := func(address string) *probe.Verdicts {
		f := on("agent-card", editReply(`"url":"http://[^"]*/"`, `"url":"`+address+`"`))
		return checkThrough(t, hardened, f, live.Settings{Timeout: patient, Only: []string{"a2a-02", "a2a-03"}})
	}

	want(t, listing(other.URL), "a2a-02", probe.Conditional, "do not go to another port")
	if requests.Load() == 0 || signed.Load() > 0 {
		t.Errorf("another port got %d requests, %d with the token", requests.Load(), signed.Load())
	}
	result := listing("http://elsewhere.invalid/")
	want(t, result, "a2a-02", probe.Conditional, "on another host, elsewhere.invalid")
	for _, exchange := range result.Checks[0].Evidence {
		if strings.HasPrefix(exchange.Interface, "jsonrpc") {
			t.Errorf("a request went to the other host: %s", exchange.Request)
		}
	}
}

// EchoingVerdicts returns the verdicts on servers that quote their caller's token, and that token.
func EchoingVerdicts(t *testing.T) ([]*probe.Verdicts, string) {
	// This server repeats the request, credential and all, in every result.
	echo := func(w http.ResponseWriter, r *http.Request, call string, next http.Handler) {
		editReply("processed", r.URL.Path+r.Header.Get("Authorization"))(w, r, call, next)
	}
	settings := live.Settings{Timeout: patient, Only: []string{"a2a-02", "a2a-10", "a2a-11"}}
	return []*probe.Verdicts{
		checkThrough(t, hardened, echo, settings),
		checkThrough(t, "a2a,token="+token+",url="+serve(t, hardened, echo), nil, settings),
	}, token
}

func TestExpectedFailureOnOneInterfaceHidesNoOther(t *testing.T) {
	failing := func(names ...string) []probe.Check {
		check := probe.Check{Arm: "mine", Promise: probe.Promise{ID: "a2a-12"},
			Outcome: probe.Outcome{Verdict: probe.Fails}}
		for _, name := range names {
			check.Findings = append(check.Findings, probe.Finding{Interface: name, Outcome: check.Outcome})
		}
		return []probe.Check{check}
	}
	known := []expectation{{line: 1, arm: "mine", id: "a2a-12", on: "rest 1.0"}}
	one, two := failing("rest 1.0"), failing("rest 1.0", "grpc 1.0")
	markExpected(one, known)
	markExpected(two, known)
	if !one[0].Expected || two[0].Expected {
		t.Errorf("expected: %v with the listed interface, %v with one more", one[0].Expected, two[0].Expected)
	}
}

func TestACredentialAtTheCutOfALongErrorIsNotShown(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("x", 2048-len(token)+1) + token + strings.Repeat("y", 5000)
	f := on("message", answer(http.StatusInternalServerError, body))
	result := checkThrough(t, hardened, f, live.Settings{Timeout: patient, Only: []string{"a2a-02"}})
	if said := result.Checks[0].Transcript(); strings.Contains(said, token[:len(token)-1]) ||
		!strings.Contains(said, "xx") {
		t.Errorf("the evidence is:\n%s", said)
	}
}
