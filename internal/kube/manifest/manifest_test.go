package manifest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"

	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
	"wirecost/internal/registry"
)

var update = flag.Bool("update", false, "write k8s/run.yaml anew")

func render(t *testing.T, p *plan.Plan, change func(*Options)) ([]byte, error) {
	t.Helper()
	options := Defaults()
	options.Image = "localhost/wirecost:1"
	change(&options)
	set, err := Build(registry.Protocols(), p, options)
	if err != nil {
		return nil, err
	}
	return YAML(set.Stages[:]...)
}

func parse(t *testing.T, source string) *plan.Plan {
	t.Helper()
	p, _, err := plan.Parse(registry.Protocols(), "plan.yaml", []byte(source), plan.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBaseIsWhatRenderPrints(t *testing.T) {
	const (
		file   = "../../../k8s/run.yaml"
		notice = "# Generated; to renew it: go test ./internal/kube/manifest -update\n"
	)
	p, _, err := plan.Load(registry.Protocols(), plan.Default, plan.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	// Room for more arms than there are changes nothing, and depends on this machine's cores.
	for i := range p.Conditions {
		p.Conditions[i].Group = min(p.Conditions[i].Group, len(p.Arms))
	}
	rendered, err := render(t, p, func(o *Options) {
		o.Command = []string{"bench", "kube", "render", "--image",
			o.Image}
	})
	if err != nil {
		t.Fatal(err)
	}
	want := notice + string(rendered)
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, strings.ReplaceAll(string(got), "\r\n", "\n")); diff != "" {
		t.Errorf("k8s/run.yaml is stale; run go test ./internal/kube/manifest -update\n%s", diff)
	}
}

type decoded struct {
	Kind     string
	Metadata struct {
		Name   string
		Labels map[string]string
	}
	Data map[string]string
	Spec struct {
		Template struct {
			Spec struct{ Containers []struct{ Command []string } }
		}
	}
}

func decode(t *testing.T, rendered []byte) map[string]decoded {
	t.Helper()
	objects := map[string]decoded{}
	for document := range bytes.SplitSeq(rendered, []byte("\n---\n")) {
		var object decoded
		if err := yaml.Unmarshal(document, &object); err != nil {
			t.Fatal(err)
		}
		if object.Metadata.Labels[OwnerLabel] != Owner || object.Metadata.Labels[RunLabel] == "" {
			t.Errorf("%s %s lacks the labels by which it is removed", object.Kind, object.Metadata.Name)
		}
		objects[object.Kind+"/"+object.Metadata.Name] = object
	}
	return objects
}

func TestTextStaysText(t *testing.T) {
	odd := []string{"a\n---\nkind: Pod", "no", "0x10", "*a", "# b", `"\`, " é\u0085😀 ", "{x: 1}", ""}
	p := parse(t, `arms: [{protocol: http, image: mine, command: [serve, "{{port}}", "$(HOME)"]}]`)
	p.Arms[0].Command, p.Description = append(p.Arms[0].Command, odd...), strings.Join(odd, "")
	rendered, err := render(t, p, func(*Options) {})
	if err != nil {
		t.Fatal(err)
	}
	objects := decode(t, rendered)
	got := objects["Job/wirecost-arm0"].Spec.Template.Spec.Containers[0].Command
	if diff := cmp.Diff(append([]string{"serve", "8080", "$$(HOME)"}, odd...), got); diff != "" {
		t.Error(diff)
	}
	var spec pod.Spec
	if err := json.Unmarshal([]byte(objects["ConfigMap/wirecost"].Data[pod.SpecFile]), &spec); err != nil ||
		spec.Plan.Description != p.Description {
		t.Errorf("the description came back as %q, %v", spec.Plan.Description, err)
	}
}

func TestSecretsAreOnlyInSecrets(t *testing.T) {
	const secret = "hunter2-hunter2"
	p := parse(t, `arms: [{protocol: http, image: mine, command: [serve, "{{port}}", --token, `+secret+`], `+
		`env: {KEY: `+secret+`}, token: `+secret+`}]`)
	rendered, err := render(t, p, func(o *Options) { o.Command = []string{"bench", "--arm", "http,token=" + secret} })
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(rendered, []byte(secret)) {
		t.Errorf("the secret is in plain text:\n%s", rendered)
	}
	data := decode(t, rendered)["Secret/wirecost"].Data
	if got := planInPod(t, rendered).Arms[0].Token; got != secret {
		t.Errorf("the drivers get the token %q", got)
	}
	for _, key := range []string{"arm0-env0", "arm0-env1"} {
		if value, _ := base64.StdEncoding.DecodeString(data[key]); !bytes.Contains(value, []byte(secret)) {
			t.Errorf("the Secret's %s is %q", key, value)
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		`arms: [{protocol: http, command: [server, "{{port}}"]}]`:                       "a command runs on",
		`arms: [{protocol: mcp, transport: stdio}]`:                                     "standard input and output",
		`arms: [{protocol: http, url: "http://[::1]:80"}]`:                              "leads to that pod itself",
		`arms: [{protocol: http, callback_listen: "127.0.0.1:0"}]`:                      "callback_listen",
		`arms: [{protocol: http, url: "http://a", callback_url: "http://b:{{port}}/"}]`: "several drivers",

		`arms: [http, {protocol: http, upstream: http, image: a, env: {TO: "{{upstream_port}}"}}]`: "another pod",

		`scenarios: [{options: {transport: stdio}}]`: "standard input and output",
		`scenarios: [{concurrency: 1}]`:              "cannot be split",
	} {
		_, err := render(t, parse(t, source), func(o *Options) { o.Drivers = 2 })
		if !plan.IsInvalid(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal with %q", source, err, want)
		}
	}
}
