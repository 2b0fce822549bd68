package a2a_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"wirecost/arms"
	"wirecost/arms/a2a"
)

// cannedLink gives one reply to every request, without a network.
type cannedLink struct {
	arms.Link
	reply []byte
}

func (*cannedLink) URL() *url.URL                            { return &url.URL{Scheme: "http", Host: "own"} }
func (*cannedLink) Step(_ arms.Step, run func() error) error { return run() }
func (l *cannedLink) Side() arms.Link                        { return l }

func (l *cannedLink) Do(_ *arms.Op, _ *arms.Request, each func([]byte) error) (arms.Response, error) {
	if err := each(l.reply); !errors.Is(err, arms.ErrDone) {
		return arms.Response{}, err
	}
	return arms.Response{}, nil
}

// BenchmarkCall shows what the wire client itself spends on a blocking call.
func BenchmarkCall(b *testing.B) {
	link := &cannedLink{reply: []byte(strings.ReplaceAll(restCard, "SELF", "http://own"))}
	op := &arms.Op{Job: hello}
	client, err := a2a.Protocol.Connect(op, link, arms.Config{})
	if err != nil {
		b.Fatal(err)
	}
	link.reply = []byte(`{"task":{"id":"0199","contextId":"0198","status":{"state":"TASK_STATE_COMPLETED"},` +
		`"artifacts":[{"artifactId":"0197","parts":[{"text":"processed:hello:5"}]}],` +
		`"history":[{"messageId":"0196","role":"ROLE_USER","parts":[{"text":"hello"}]}]}}`)
	b.ReportAllocs()
	for b.Loop() {
		if update, err := client.Call(op); err != nil || update.Result != hello.Result() {
			b.Fatal(update, err)
		}
	}
}
