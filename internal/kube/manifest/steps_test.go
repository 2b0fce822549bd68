package manifest

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
)

func write(t *testing.T, content []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestDriversGetStepsAndInputsByteForByte(t *testing.T) {
	t.Setenv("KEY", "hunter2-hunter2")
	p := parse(t, fmt.Sprintf(`{arms: [{protocol: mcp, url: "http://a/mcp", call: c, input: {q: "<é>"}}], scenarios: [
		{name: plain}, {name: mix, mix: [{call: a, inputs: %q}, {call: b, input: {key: "${KEY}", q: "<&>"}}]}]}`,
		write(t, []byte(`{"q":"a<b"}`+"\n"+`{"q":"é"}`))))
	rendered, err := render(t, p, func(*Options) {})
	if err != nil || bytes.Contains(rendered, []byte("hunter2")) {
		t.Fatalf("%v, or the secret is in plain text:\n%s", err, rendered)
	}
	got := planInPod(t, rendered)
	if diff := cmp.Diff(*p, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
	// The driver stores this, and a resumed run must find the same bytes in it.
	if diff := cmp.Diff(p.Redacted(), got.Redacted(), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

// planInPod reads the plan from some manifests as a driver does.
func planInPod(t *testing.T, rendered []byte) plan.Plan {
	t.Helper()
	objects := decode(t, rendered)
	var spec pod.Spec
	if err := json.Unmarshal([]byte(objects["ConfigMap/wirecost"].Data[pod.SpecFile]), &spec); err != nil {
		t.Fatal(err)
	}
	packed, _ := base64.StdEncoding.DecodeString(objects["Secret/wirecost"].Data[pod.SecretsFile])
	p, err := pod.WithSecrets(spec.Plan, packed)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWhatAClusterCannotDoIsRefused(t *testing.T) {
	var large bytes.Buffer
	for range 80_000 {
		fmt.Fprintf(&large, "{\"q\":%q}\n", rand.Text())
	}
	for source, want := range map[string]string{
		`scenarios: [{script: [start, connect, close]}]`:                       "cannot time a start",
		`scenarios: [{sessions: 2, concurrency: 3}]`:                           "2 sessions cannot be split",
		`arms: [{protocol: http, before_round: [reset]}]`:                      "before_round",
		`arms: [{protocol: http, url: "http://a", before_round: [x], cwd: .}]`: "before_round",
		`arms: [{protocol: a2a, runtime: python, binding: grpc}]`:              "second port",
		fmt.Sprintf(`{arms: [{protocol: mcp, url: "http://a"}], scenarios: [{mix: [{call: a, inputs: %q}]}]}`,
			write(t, large.Bytes())): "1 MiB that a Secret holds",
	} {
		_, err := render(t, parse(t, source), func(o *Options) { o.Drivers = 3 })
		if !plan.IsInvalid(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal with %q", source, err, want)
		}
	}
}
