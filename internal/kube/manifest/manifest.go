// Package manifest turns a plan into Kubernetes objects. It is the one source of what bench kube deploys, of what it
// renders, and of the files in k8s/.
//
// Each server gets a Service for the load, and a headless Service that lists its pods. Those come from a Deployment or,
// for a user's image, from a Job that makes new ones for each round. The drivers are one Indexed Job. A ConfigMap holds
// the plan, and Secrets hold its credentials and the control token.
package manifest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/goccy/go-yaml"

	"wirecost/arms"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
)

// The labels of a run's objects. Without OwnerLabel and RunLabel, an object is never touched.
const (
	OwnerLabel = "app.kubernetes.io/managed-by"
	Owner      = "wirecost"
	RunLabel   = "wirecost/run"
	RoleLabel  = "wirecost/role"
	// ServiceLabel holds the name of the Service that leads to a server's pod.
	ServiceLabel = "wirecost/service"

	ServerRole = "server"
	DriverRole = "driver"
	// Watcher names the container beside a user's image.
	Watcher = "watcher"
	// Awaiter names the container that holds a gateway back.
	Awaiter = "awaiter"
)

// maxData is what Kubernetes lets a ConfigMap or a Secret hold.
const maxData = 1 << 20

// Set is a run's objects.
type Set struct {
	// Stages are created one after the other, because the first stage's pods decide where the second's may run.
	Stages [2]Stage
	// Secret is set if the objects hold secrets of the plan.
	Secret bool
}

// Stage is some objects, and the number of pods that they make.
type Stage struct {
	Objects []Object
	Pods    int
}

type builder struct {
	Options
	// secrets is the data of the Secret that only this run's pods read.
	secrets map[string]string
}

// Build returns the objects for a plan, or why the plan cannot run on a cluster.
func Build(protocols arms.Set, p *plan.Plan, options Options) (Set, error) {
	if err := options.check(protocols, p); err != nil {
		return Set{}, plan.Invalid(err)
	}
	b := &builder{Options: options, secrets: map[string]string{}}
	b.Plan, b.Command = p.Redacted(), plan.RedactArgs(b.Command)
	if err := b.hide(p); err != nil {
		return Set{}, plan.Invalid(err)
	}
	spec, err := asciiJSON(b.Spec)
	if err != nil {
		return Set{}, err
	}
	if len(spec) > maxData {
		return Set{}, plan.Invalid(fmt.Errorf(
			"the plan's %d conditions pass the 1 MiB that a ConfigMap holds; split the plan", len(p.Conditions)))
	}

	var servers Stage
	for _, slot := range b.Slots(p) {
		if slot.Arm.Tap != "" && !p.CanTap(slot.Arm) {
			continue
		}
		if slot.Arm.Upstream != "" {
			if slot.Arm.UpstreamURL, err = b.UpstreamURL(protocols, p, slot); err != nil {
				return Set{}, err
			}
		}
		servers.Objects = append(servers.Objects, b.server(slot)...)
		servers.Pods += slot.Replicas
	}
	drivers := Stage{b.drivers(servers.Pods > 0), b.Drivers}
	set := Set{Stages: [2]Stage{servers, drivers}, Secret: len(b.secrets) > 0}
	if b.Placement == Spread {
		slices.Reverse(set.Stages[:])
	}
	set.Stages[0].Objects = append(b.settings(spec), set.Stages[0].Objects...)
	return set, nil
}

func (b *builder) object(version, kind, name string) Object {
	return Object{APIVersion: version, Kind: kind, Metadata: metadata{Name: name, Labels: b.labels()}}
}

// labels returns the run's labels, and more as pairs of key and value.
func (b *builder) labels(more ...string) labels {
	all := labels{OwnerLabel: Owner, RunLabel: b.Name}
	for pair := range slices.Chunk(more, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

func (b *builder) tokenSecret() string { return b.Name + "-token" }

func (b *builder) settings(spec string) []Object {
	config := b.object("v1", "ConfigMap", b.Name)
	config.Data = map[string]string{pod.SpecFile: spec}
	objects := []Object{config}

	token := b.object("v1", "Secret", b.tokenSecret())
	if b.Token != "" {
		token.Data = map[string]string{"token": encode([]byte(b.Token))}
	} else {
		// A file that anyone can read cannot hold a token. The cluster fills this
		// Secret with one of its own making, for an account that may do nothing.
		objects = append(objects, b.object("v1", "ServiceAccount", b.tokenSecret()))
		token.Type = "kubernetes.io/service-account-token"
		token.Metadata.Annotations = labels{"kubernetes.io/service-account.name": b.tokenSecret()}
	}
	objects = append(objects, token)

	if len(b.secrets) > 0 {
		secret := b.object("v1", "Secret", b.Name)
		secret.Data = b.secrets
		objects = append(objects, secret)
	}
	return objects
}

func encode(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

// hide puts the plan's secrets, inputs and PEM files where the drivers find them.
func (b *builder) hide(p *plan.Plan) error {
	for i, arm := range p.Arms {
		for name, file := range pod.PEMFiles(i, &arm) {
			data, err := os.ReadFile(*file)
			if err != nil {
				return fmt.Errorf("arm %s: %w", arm.Name, err)
			}
			b.secrets[name] = encode(data)
		}
	}
	if !reflect.DeepEqual(p.Arms, b.Plan.Arms) ||
		slices.ContainsFunc(p.Arms, func(arm plan.Arm) bool { return arm.Input != nil || arm.Answer != nil }) ||
		slices.ContainsFunc(p.Conditions, func(c plan.Condition) bool { return c.Traffic != nil }) {
		packed, err := pod.PackSecrets(p)
		if err != nil {
			return err
		}
		b.secrets[pod.SecretsFile] = encode(packed)
	}
	size := 0
	for _, encoded := range b.secrets {
		size += base64.StdEncoding.DecodedLen(len(encoded))
	}
	if size > maxData {
		return fmt.Errorf("the plan's inputs and secrets take %d KiB with its inputs files compressed, and pass the "+
			"1 MiB that a Secret holds; use fewer or shorter inputs", size>>10)
	}
	return nil
}

// asciiJSON returns JSON that can stand in a YAML block as it is.
func asciiJSON(value any) (string, error) {
	var data, out strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	for _, unit := range utf16.Encode([]rune(data.String())) {
		if unit < 0x7f {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String(), err
}

// YAML returns the objects of some stages as one stream of documents.
func YAML(stages ...Stage) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out, yaml.UseLiteralStyleIfMultiline(true))
	for _, stage := range stages {
		for _, object := range stage.Objects {
			if err := encoder.Encode(object); err != nil {
				return nil, err
			}
		}
	}
	return out.Bytes(), nil
}
