package mcp_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wirecost/arms"
	"wirecost/arms/mcp"
)

var protocols = arms.Set{mcp.Protocol}

// options reads "key=value key=value".
func options(text string) arms.Options {
	parsed := arms.Options{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		parsed[key] = value
	}
	return parsed
}

func TestResolveFillsInWhatFollows(t *testing.T) {
	for _, test := range []struct {
		config arms.Config
		want   string
	}{
		{arms.Config{}, "version=2026-07-28 transport=http session=stateless response=json tasks=tools"},
		{arms.Config{Options: options("session=stateful")},
			"version=2025-11-25 transport=http session=stateful response=json tasks=tools"},
		{arms.Config{Options: options("transport=stdio")}, "version=2026-07-28 transport=stdio tasks=tools"},
		{arms.Config{Options: options("transport=sse")}, "version=2025-11-25 transport=sse tasks=tools"},
		{arms.Config{Options: options("transport=sse"), Foreign: true}, "transport=sse tasks=tools"},
		{arms.Config{SDK: "v1.2.0"}, "transport=http session=stateless response=json tasks=tools"},
		{arms.Config{Foreign: true}, "transport=http tasks=tools"},
	} {
		for range 2 { // the result resolves to itself
			got, err := mcp.Protocol.Resolve(test.config)
			if diff := cmp.Diff(options(test.want), got); err != nil || diff != "" {
				t.Errorf("%+v: %v\n%s", test.config, err, diff)
			}
			test.config.Options = got
		}
	}
}

func TestResolveRefusesContradictions(t *testing.T) {
	for _, test := range []struct {
		config arms.Config
		key    string
	}{
		{arms.Config{Options: options("version=2026-07-28 session=stateful")}, "session"},
		{arms.Config{Options: options("version=2025-11-25 tasks=extension")}, "tasks"},
		{arms.Config{Options: options("session=stateful tasks=extension")}, "tasks"},
		{arms.Config{Options: options("transport=sse version=2026-07-28")}, "transport"},
		{arms.Config{Options: options("transport=sse"), Runtime: "python"}, "transport"},
		{arms.Config{Options: options("transport=sse tasks=extension")}, "tasks"},
		{arms.Config{Options: options("transport=sse session=stateful")}, "session"},
		{arms.Config{Options: options("transport=stdio response=sse")}, "response"},
		{arms.Config{Options: options("transport=stdio session=stateless")}, "session"},
		{arms.Config{Options: options("transport=stdio"), Foreign: true}, "transport"},
		{arms.Config{Options: options("transport=stdio"), HTTP2: true}, "transport"},
	} {
		var refusal *arms.OptionError
		if _, err := mcp.Protocol.Resolve(test.config); !errors.As(err, &refusal) || refusal.Key != test.key {
			t.Errorf("%+v: got %v, want a refusal of %s", test.config, err, test.key)
		}
	}
}

func TestOffer(t *testing.T) {
	extension := options("tasks=extension")
	for _, test := range []struct {
		config arms.Config
		mode   arms.Mode
		want   arms.Contract // empty for a skip
	}{
		{arms.Config{}, arms.Streaming, arms.ByProtocol},
		{arms.Config{}, arms.Polling, arms.ByApplication},
		{arms.Config{Options: extension}, arms.Polling, arms.ByProtocol},
		{arms.Config{Options: extension}, arms.Push, arms.ByApplication},
		{arms.Config{Options: extension, SDKClient: true}, arms.Polling, ""},
		{arms.Config{Options: extension, Call: "echo"}, arms.Polling, arms.ByProtocol},
		{arms.Config{Call: "echo"}, arms.Polling, ""},
		{arms.Config{Call: "echo"}, arms.Push, ""},
		{arms.Config{Options: options("transport=stdio")}, arms.Blocking, ""},
	} {
		got := mcp.Protocol.Offer(test.config, arms.Use{Mode: test.mode})
		if got.Contract != test.want || (got.Skip == "") == (test.want == "") {
			t.Errorf("%+v, %s: got %+v, want %q", test.config, test.mode, got, test.want)
		}
	}
}
