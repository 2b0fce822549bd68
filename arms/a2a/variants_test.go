package a2a_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/arms/a2a"
	"wirecost/arms/mcp"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/workloads"
)

var (
	protocols = arms.Set{a2a.Protocol, mcp.Protocol}
	hello     = workloads.Job{Text: "hello"}
)

// arm reads "key=value,..." as the command line does.
func arm(words string) plan.Arm {
	made := plan.Arm{Protocol: "a2a", Options: arms.Options{}}
	for word := range strings.SplitSeq(words, ",") {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "":
		case "client":
			made.Client = plan.Client(value)
		case "tls":
			made.TLS = plan.TLS(value)
		case "auth":
			made.Auth = plan.Auth(value)
		case "http":
			made.HTTP = plan.HTTPVersion(value)
		case "url":
			made.URL = value
		case "expect":
			made.Expect = value
		case "call":
			made.Call = value
		case "input":
			made.Input = []byte(value)
		default:
			made.Options[key] = value
		}
	}
	return made
}

func start(t *testing.T, words string) *armtest.Rig {
	t.Helper()
	return armtest.Start(t, protocols, arm(words))
}

// eachInterface runs a test for every version and binding, with each of the variants.
func eachInterface(t *testing.T, variants []string, test func(t *testing.T, words string)) {
	for _, version := range []string{"1.0", "0.3"} {
		for _, binding := range []string{"jsonrpc", "rest", "grpc"} {
			for _, variant := range variants {
				words := "version=" + version + ",binding=" + binding + "," + variant
				t.Run(words, func(t *testing.T) { test(t, words) })
			}
		}
	}
}

func withBothClients(variants ...string) (both []string) {
	for _, variant := range variants {
		both = append(both, "client=wire,"+variant, "client=sdk,"+variant)
	}
	return both
}

func kindOf(err error) arms.Kind {
	if failure, ok := errors.AsType[*arms.Failure](err); ok {
		return failure.Kind
	}
	return ""
}

func TestAPayloadPastTheUsualLimitOfGRPC(t *testing.T) {
	job := workloads.Job{Text: strings.Repeat("x", 5<<20)}
	for _, words := range withBothClients("binding=grpc,store=lean") {
		if result, _, err := start(t, words).Run(arms.Blocking, job); err != nil || result != job.Result() {
			t.Errorf("%s: %d bytes, %v", words, len(result), err)
		}
	}
}

func TestAQuestionIsAFailedJob(t *testing.T) {
	eachInterface(t, withBothClients(""), func(t *testing.T, words string) {
		rig := start(t, words)
		for _, mode := range arms.Modes() {
			if _, _, err := rig.Run(mode, workloads.Job{Text: "x", Ask: true}); kindOf(err) != arms.JobFailed {
				t.Errorf("%s: %v", mode, err)
			}
		}
	})
}

func TestContradictionsNameTheirKey(t *testing.T) {
	for words, key := range map[string]string{
		"profile=hardened,store=lean":        "store",
		"binding=grpc,http=2":                "http",
		"reply=message,history=1":            "history",
		"version=0.3,binding=grpc,history=0": "history",
		"history=4294967296":                 "history",
		"url=http://x,call=echo":             "call",
		`url=http://x,input="a",part=file`:   "part",
		"url=http://x,input=[1],version=0.3": "input",
	} {
		config := arm(words).Config()
		_, err := a2a.Protocol.Resolve(config)
		if refusal, ok := errors.AsType[*arms.OptionError](err); !ok || refusal.Key != key {
			t.Errorf("%s: got %v, want a refusal of %s", words, err, key)
		}
	}
}

func TestResolveLeavesAForeignAgentsChoicesOpen(t *testing.T) {
	config := arm("url=http://x").Config()
	for range 2 {
		resolved, err := a2a.Protocol.Resolve(config)
		if want := (arms.Options{"part": "text", "follow": "no"}); err != nil || !maps.Equal(resolved, want) {
			t.Fatalf("got %v, %v", resolved, err)
		}
		config.Options = resolved
	}
}

func TestSetupPricesTheCardAndItsRevalidation(t *testing.T) {
	steps := start(t, "").Setup.Steps
	if len(steps) != 2 || steps[0].Name != "card" || steps[0].Counts.ResponseBodyBytes == 0 ||
		steps[1].Name != "card revalidation" || !steps[1].Extra || steps[1].Counts.ResponseBodyBytes != 0 {
		t.Errorf("steps = %+v", steps)
	}
}

func TestTheBlockingReplyOf10IsSmallerThanThatOf03(t *testing.T) {
	size := func(words string) int64 {
		rig := start(t, words)
		_, counts, err := rig.Run(arms.Blocking, hello)
		if err != nil {
			t.Fatal(err)
		}
		// 0.3 drops a timestamp's trailing zeros, and 1.0 keeps them.
		return counts.ResponseBodyBytes - int64(len(timestamp.FindString(rig.Transcript())))
	}
	if difference := size("version=0.3") - size("version=1.0"); difference != 34 {
		t.Errorf("apart from the timestamps, the replies differ by %d bytes", difference)
	}
}

func TestAPollAsksForTheArmsHistoryLength(t *testing.T) {
	eachInterface(t, withBothClients(""), func(t *testing.T, words string) {
		if strings.Contains(words, "0.3") && !strings.Contains(words, "jsonrpc") {
			return // these cannot ask for none
		}
		rig := start(t, words+",history=0")
		job := workloads.Job{Text: strings.Repeat("x", 10_000)}
		done, err := rig.Client.Call(newOp(t, job))
		check(t, err)
		before := rig.Link.Counts()
		_, err = rig.Client.Status(newOp(t, job), done.JobID)
		if size := rig.Link.Counts().Minus(before).ResponseBodyBytes; err != nil || size > 15_000 {
			t.Errorf("a reply of %d bytes has the payload twice (%v)", size, err)
		}
	})
}

func TestTheOfficialClientKeepsItsConnectionAfterAStream(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\n", answer)
		_ = http.NewResponseController(w).Flush()
		time.Sleep(5 * time.Millisecond) // the end of the stream comes after its last event
	}))
	defer web.Close()
	rig := start(t, "client=sdk,follow=yes,url="+canned(t, strings.Replace(restCard, "SELF", web.URL, 1), ""))
	// A busy machine may outlast the client's wait, so one kept connection is enough.
	for range 20 {
		_, counts, err := rig.Run(arms.Streaming, hello)
		if check(t, err); counts.Dials == 0 {
			return
		}
	}
	t.Error("every stream cost a new connection")
}
