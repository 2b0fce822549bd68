package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
)

// Placement says where the drivers run, seen from the servers.
type Placement string

// The placements.
const (
	// Apart puts all servers on one node, so that they are alike, and the drivers on others.
	Apart Placement = "apart"
	// Together puts everything on one node.
	Together Placement = "together"
	// Spread gives the drivers their nodes first, and the servers all the rest.
	Spread Placement = "spread"
)

// maxPods bounds both the drivers and each arm's replicas.
const maxPods = 100

// Options are the choices that a plan does not make.
type Options struct {
	// Spec is completed with the plan.
	pod.Spec
	Placement    Placement
	NodeSelector map[string]string
	PullSecret   string
	// Arch is the image's architecture. If it is empty or AnyArch, the pods may run on any node.
	Arch string
	// Token guards the control ports. If it is empty, the cluster makes one.
	Token string
}

// AnyArch is the Arch of an image that runs on every node.
const AnyArch = "any"

// NodeArch returns the architecture that the pods' nodes must have, or "". A node selector for it wins over Arch.
func (o Options) NodeArch() string {
	if arch := cmp.Or(o.NodeSelector[ArchLabel], o.Arch); arch != AnyArch {
		return arch
	}
	return ""
}

// Defaults fit the default plan on two nodes with two cores each.
func Defaults() Options {
	return Options{
		Spec: pod.Spec{
			Name: "wirecost", Drivers: 1, Replicas: 1,
			Server: pod.Size{CPU: "400m", Memory: "512Mi"}, Driver: pod.Size{CPU: "1", Memory: "1Gi"},
		},
		Placement: Apart,
	}
}

var (
	runName  = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$`)
	cores    = regexp.MustCompile(`^(\d*[1-9]\d*m|\d*[1-9]\d*(\.\d+)?|0?\.\d*[1-9]\d*)$`)
	memory   = regexp.MustCompile(`^[1-9]\d*(\.\d+)?[MGT]i?$`)
	labelKey = regexp.MustCompile(`^[A-Za-z0-9][-\w./]*$`)
)

// CheckName refuses what cannot be a run's name.
func CheckName(name string) error {
	if !runName.MatchString(name) {
		return fmt.Errorf("%q is not the name of a run: up to 40 lower-case letters, digits and dashes, a letter first",
			name)
	}
	return nil
}

func (o Options) check(protocols arms.Set, p *plan.Plan) error {
	switch {
	case o.Image == "" || strings.ContainsAny(o.Image, " \t\r\n"):
		return errors.New("--image needs the name of an image that bench kube image has made")
	case min(o.Drivers, o.Replicas) < 1 || max(o.Drivers, o.Replicas) > maxPods:
		return fmt.Errorf("--drivers and --replicas are from 1 to %d", maxPods)
	case !slices.Contains([]Placement{Apart, Together, Spread}, o.Placement):
		return errors.New("--placement is apart, together or spread")
	case !slices.Contains([]string{"", AnyArch, "amd64", "arm64", "arm", "ppc64le", "riscv64", "s390x"}, o.Arch):
		return fmt.Errorf("--arch is an architecture such as amd64 or arm64, or any; not %q", o.Arch)
	case !cores.MatchString(o.Server.CPU) || !cores.MatchString(o.Driver.CPU):
		return errors.New("--cpu and --driver-cpu are numbers of cores, such as 2 or 500m")
	case !memory.MatchString(o.Server.Memory) || !memory.MatchString(o.Driver.Memory):
		return errors.New("--memory and --driver-memory are sizes such as 512Mi or 2Gi")
	}
	for key := range o.NodeSelector {
		if !labelKey.MatchString(key) {
			return fmt.Errorf("--node-selector: %q is not the key of a label", key)
		}
	}
	for _, condition := range p.Conditions {
		switch {
		case condition.Traffic.Has(arms.ActionStart):
			return fmt.Errorf("scenario %s: a driver cannot time a start in another pod; "+
				"leave out the step start, or measure it with bench run", condition.Scenario)
		case condition.Concurrency < o.Drivers:
			return fmt.Errorf("scenario %s: a concurrency of %d cannot be split over %d drivers; raise it",
				condition.Scenario, condition.Concurrency, o.Drivers)
		case condition.Sessions > 1 && condition.Sessions < o.Drivers:
			return fmt.Errorf("scenario %s: %d sessions cannot be split over %d drivers; raise them",
				condition.Scenario, condition.Sessions, o.Drivers)
		}
	}
	for _, arm := range p.Arms {
		protocol := protocols.Find(arm.Protocol)
		for _, variant := range variantsOf(p) {
			varied, err := arm.In(protocol, variant) // after an error, the run skips those cells
			if reason := o.unsupported(protocol, varied); err == nil && reason != "" {
				return fmt.Errorf("arm %s: %s", arm.Name, reason)
			}
		}
	}
	return CheckName(o.Name)
}

// variantsOf returns each set of options for which a round starts the servers, with the arms' own first.
func variantsOf(p *plan.Plan) []plan.Variant {
	variants := []plan.Variant{""}
	for _, c := range p.Conditions {
		if !slices.Contains(variants, c.Variant) {
			variants = append(variants, c.Variant)
		}
	}
	return variants
}

// unsupported says why an arm cannot work on a cluster. It returns "" for an arm that can.
func (o Options) unsupported(protocol *arms.Protocol, arm plan.Arm) string {
	address, _ := url.Parse(arm.URL) // the plan has checked both
	listen, _, _ := net.SplitHostPort(arm.CallbackListen)
	switch {
	case arm.Source != "":
		return "a source is built on this machine; on a cluster, give an image of that version, or use bench run"
	case len(arm.Command) > 0 && arm.Image == "":
		return "a command runs on this machine; on a cluster, give the server's image or its url"
	case arm.Upstream != "" && arm.TakesUpstreamPort() && !arm.TakesUpstreamURL():
		return "its upstream is in another pod, to which {{upstream_port}} alone does not lead; use {{upstream}}"
	case arm.Auth == plan.OAuth && arm.ClientSecret == "":
		return "a pod has no browser to sign in with; set client_id and client_secret, or use bench run"
	case len(arm.BeforeRound) > 0:
		return "before_round runs on this machine, and the rounds are in the cluster; leave it out, or use bench run"
	case arm.OnPipes(protocol):
		return "standard input and output do not reach from one pod to another; measure this arm with bench run"
	case arm.Language() != nil && arm.Language().GRPCPort && arm.Options["binding"] == "grpc":
		return "this runtime serves gRPC on a second port, to which no Service leads; measure this arm with bench run"
	case address != nil && isLoopback(address.Hostname()):
		return "from the driver's pod, this url leads to that pod itself; give the address of a Service or a gateway"
	case arm.CallbackListen != "" && (isLoopback(listen) || arm.CallbackURL == ""):
		return "no other pod could reach this callback_listen; leave it out, and callbacks go to the driver's pod"
	case arm.CallbackURL != "" && o.Drivers > 1:
		return "one callback_url cannot lead to several drivers; leave it out, and each gets its own callbacks"
	}
	return ""
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
