package mcp_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
	"wirecost/arms/mcp"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/plan"
	"wirecost/workloads"
)

var update = flag.Bool("update", false, "rewrite the golden transcripts")

// recorder writes down headers and messages, without HTTP's framing, which varies.
type recorder struct {
	arms.Link
	text strings.Builder
}

func (r *recorder) Do(op *arms.Op, request *arms.Request, each func([]byte) error) (arms.Response, error) {
	r.text.WriteString("\n")
	for _, header := range request.Headers {
		fmt.Fprintf(&r.text, "%s: %s\n", header.Name, header.Value)
	}
	fmt.Fprintf(&r.text, "> %s\n", request.Body)
	return r.Link.Do(op, request, func(message []byte) error {
		fmt.Fprintf(&r.text, "< %s\n", bytes.TrimSpace(message))
		return each(message)
	})
}

var (
	randomID  = regexp.MustCompile(`\b[A-Z2-7]{26}\b`)
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]{12}Z`)
)

func TestGoldenTranscripts(t *testing.T) {
	for name, variant := range map[string]string{"2026-07-28": "", "2025-11-25": "session=stateful",
		"2026-07-28-tasks": "tasks=extension"} {
		t.Run(name, func(t *testing.T) {
			var record recorder
			protocol := *mcp.Protocol
			protocol.Connect = func(op *arms.Op, link arms.Link, config arms.Config) (arms.Client, error) {
				record.Link = link
				return mcp.Protocol.Connect(op, &record, config)
			}
			client := armtest.Start(t, arms.Set{&protocol}, plan.Arm{Protocol: "mcp", Options: options(variant)}).Client
			// Whatever fails here shows in the transcript.
			_, _ = client.Call(newOp(t, hello))
			_ = client.Stream(newOp(t, workloads.Job{Text: "hello", Steps: 1}), func(arms.Update) {})
			started, _ := client.Start(newOp(t, endless), nil)
			if variant == "tasks=extension" { // the status tool's answer races between two states
				_, _ = client.Status(newOp(t, endless), started.JobID)
			}

			got := randomID.ReplaceAllString(record.text.String(), strings.Repeat("X", 26))
			got = timestamp.ReplaceAllString(got, "2000-01-01T00:00:00.000Z")
			path := filepath.Join("testdata", name+".txt")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r", ""), got); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
			checkRequests(t, got)
		})
	}
}

// checkRequests holds the wire client's requests to the SDK's types, which made the replies.
func checkRequests(t *testing.T, transcript string) {
	for line := range strings.Lines(transcript) {
		var request struct {
			Method string
			Params json.RawMessage
		}
		if body, ok := strings.CutPrefix(line, "> "); !ok {
			continue
		} else if err := json.Unmarshal([]byte(body), &request); err != nil {
			t.Fatal(err)
		}
		params, known := map[string]any{
			"server/discover": &sdk.DiscoverParams{}, "initialize": &sdk.InitializeParams{},
			"tools/list": &sdk.ListToolsParams{}, "tools/call": &sdk.CallToolParams{},
		}[request.Method]
		decoder := json.NewDecoder(bytes.NewReader(request.Params))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(params); known && err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}
