package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"wirecost/internal/kube/pod"
)

// User is the id under which every pod runs.
const User = 65532

const (
	hostKey = "kubernetes.io/hostname"
	osKey   = "kubernetes.io/os"
	// ArchLabel holds a node's architecture.
	ArchLabel = "kubernetes.io/arch"
)

// watcherSize is enough to read a server within a few milliseconds.
var watcherSize = pod.Size{CPU: "100m", Memory: "64Mi"}

// server returns what makes a slot's pods, the Service for its load and the one that lists its pods.
func (b *builder) server(slot pod.Slot) []Object {
	own := b.labels(RoleLabel, ServerRole, ServiceLabel, slot.Name)
	pods := template{metadata{Labels: own}, b.pod(ServerRole, b.Server)}
	pods.Spec.Affinity = b.affinity(ServerRole, true)
	maker := b.object("apps/v1", "Deployment", slot.Name)
	if slot.Arm.Image == "" {
		pods.Spec.Containers[0].Command = []text{pod.Program, "kube", "agent"}
		maker.Spec = deploymentSpec{slot.Replicas, selector{own}, pods}
	} else {
		b.addImage(&pods.Spec, slot)
		// With a limit for each index, the next pod follows one that has ended without a wait.
		maker = b.object("batch/v1", "Job", slot.Name)
		maker.Spec = jobSpec{
			CompletionMode: "Indexed", Completions: b.mostPods(slot), Parallelism: slot.Replicas, Template: pods,
		}
	}

	service, agents := b.object("v1", "Service", slot.Name), b.object("v1", "Service", slot.Agents())
	service.Spec = serviceSpec{Selector: own, Ports: []servicePort{{pod.ServerPort}}}
	agents.Spec = serviceSpec{ClusterIP: "None", Selector: own, Ports: []servicePort{{pod.ControlPort}}}
	return []Object{service, agents, maker}
}

// mostPods has room for every round and for some lost pods, and yet stops an image that keeps crashing.
func (b *builder) mostPods(slot pod.Slot) int {
	const spare, shortestRound, kubernetesLimit = 20, 2 * time.Second, 100_000
	starts := b.Plan.Rounds*len(variantsOf(&b.Plan)) + int(b.Plan.MaxTime/shortestRound)
	return min(slot.Replicas*(starts+spare), kubernetesLimit)
}

// addImage puts a user's image in the place of a pod's container, and bench beside it. See pod.Watch.
func (b *builder) addImage(spec *podSpec, slot pod.Slot) {
	image, watcher := spec.Containers[0], spec.Containers[0]
	image.Image, image.Security.ReadOnlyRoot = text(slot.Arm.Image), false
	image.Command, image.Env = b.imageCommand(slot)
	image.Mounts = append(slices.Clone(image.Mounts), mount{"scratch", pod.ImageMark})
	image.Readiness = &probe{TCP: servicePort{pod.ServerPort}, PeriodSeconds: 1, Failures: 60}
	if slot.Arm.Tap != "" { // it is not timed, and need not keep room on its node
		image.Resources.Requests.CPU = "1m"
	}
	watcher.Name, watcher.Command, watcher.Readiness = Watcher, []text{pod.Program, "kube", "watch"}, nil
	watcher.Resources = resources{watcherSize, watcherSize}
	spec.RestartPolicy, spec.ShareProcesses, spec.Containers = "Never", true, []container{image, watcher}
	if slot.Arm.Upstream != "" {
		watcher.Name, watcher.Command = Awaiter, []text{pod.Program, "kube", "await", text(b.Leader()), text(slot.Name)}
		spec.InitContainers = []container{watcher}
	}
}

// imageCommand passes the environment, and any argument with a secret, through the Secret.
func (b *builder) imageCommand(slot pod.Slot) (command []text, env []variable) {
	arm, redacted := slot.Arm, b.Plan.Arms[b.Plan.ArmIndex(slot.Arm.Name)]
	fill := func(text string) string { return arm.Fill(text, strconv.Itoa(pod.ServerPort)) }
	hide := func(name, value string) {
		key := fmt.Sprintf("%s-env%d", strings.TrimPrefix(slot.Name, b.Name+"-"), len(env))
		b.secrets[key] = encode([]byte(fill(value)))
		env = append(env, variable{text(name), variableSource{Secret: &secretKey{b.Name, key}}})
	}
	for _, name := range slices.Sorted(maps.Keys(arm.Env)) {
		hide(name, arm.Env[name])
	}
	for i, argument := range arm.Command {
		// The url of an upstream may hold a secret too.
		if argument == redacted.Command[i] && !strings.Contains(argument, "{{upstream}}") {
			// Kubernetes would expand $(NAME).
			command = append(command, text(strings.ReplaceAll(fill(argument), "$", "$$")))
		} else {
			name := fmt.Sprintf("WIRECOST_ARGUMENT_%d", i)
			hide(name, argument)
			command = append(command, text("$("+name+")"))
		}
	}
	return command, env
}

func (b *builder) drivers(withServers bool) []Object {
	own := b.labels(RoleLabel, DriverRole)
	spec := b.pod(DriverRole, b.Driver)
	spec.Affinity = b.affinity(DriverRole, withServers)
	spec.RestartPolicy, spec.Subdomain = "Never", b.Job()
	main := &spec.Containers[0]
	main.Command = []text{pod.Program, "kube", "drive"}
	main.Env = append(main.Env, variable{pod.IPVariable, variableSource{Field: &fieldSource{"status.podIP"}}})
	spec.Volumes = append(spec.Volumes, volume{Name: "spec", ConfigMap: &reference{text(b.Name)}})
	main.Mounts = append(main.Mounts, mount{"spec", pod.SpecDir})
	if len(b.secrets) > 0 {
		spec.Volumes = append(spec.Volumes, volume{Name: "secret", Secret: &secretVolume{b.Name}})
		main.Mounts = append(main.Mounts, mount{"secret", pod.SecretDir})
	}

	service, job := b.object("v1", "Service", b.Job()), b.object("batch/v1", "Job", b.Job())
	control := []servicePort{{pod.ControlPort}}
	service.Spec = serviceSpec{ClusterIP: "None", PublishNotReady: true, Selector: own, Ports: control}
	keep := labels{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
	// The limit is per index, so that one failed driver does not take the leader's results with it.
	job.Spec = jobSpec{
		CompletionMode: "Indexed", Completions: b.Drivers, Parallelism: b.Drivers, BackoffLimitPerIndex: 0,
		Template: template{metadata{Labels: own, Annotations: keep}, spec},
	}
	return []Object{service, job}
}

// pod is what servers and drivers share: the restricted Pod Security level, and limits that equal the requests.
func (b *builder) pod(role string, size pod.Size) podSpec {
	spec := podSpec{
		GraceSeconds: 3,
		NodeSelector: map[string]text{osKey: "linux"},
		Security:     podSecurity{NonRoot: true, User: User, Group: User, Seccomp: seccomp{"RuntimeDefault"}},
		Volumes:      []volume{{Name: "scratch", EmptyDir: &struct{}{}}},
		Containers: []container{{
			Name:  role,
			Image: text(b.Image),
			Env: []variable{
				{pod.TokenVariable, variableSource{Secret: &secretKey{b.tokenSecret(), "token"}}},
				{pod.NodeVariable, variableSource{Field: &fieldSource{"spec.nodeName"}}},
			},
			// An overloaded server must stay in its Service: its slowness is the result.
			Readiness:     &probe{TCP: servicePort{pod.ControlPort}, PeriodSeconds: 2, Failures: 30},
			Resources:     resources{size, size},
			Security:      containerSecurity{ReadOnlyRoot: true, Capabilities: capabilities{Drop: []string{"ALL"}}},
			MessagePolicy: "FallbackToLogsOnError",
			Mounts:        []mount{{"scratch", pod.ScratchDir}},
		}},
	}
	// The pods of an image arm get it too, since they share their node with the built-in servers.
	if arch := b.NodeArch(); arch != "" {
		spec.NodeSelector[ArchLabel] = text(arch)
	}
	for key, value := range b.NodeSelector {
		spec.NodeSelector[key] = text(value)
	}
	if b.PullSecret != "" {
		spec.PullSecrets = []reference{{text(b.PullSecret)}}
	}
	return spec
}

// affinity places the pods of a role. Those of the second stage ask for a pod
// of the first anywhere in the cluster, which keeps the order even when all
// objects are applied at once.
func (b *builder) affinity(role string, withOthers bool) affinity {
	of := func(key, role string) term { return term{key, selector{b.labels(RoleLabel, role)}} }
	if b.Placement == Together {
		return affinity{Near: &rules{Required: []term{{hostKey, selector{b.labels()}}}}}
	}
	if role == ServerRole && b.Placement == Apart {
		return affinity{Near: &rules{Required: []term{of(hostKey, ServerRole)}}}
	}
	placed := affinity{Away: &rules{Preferred: []weightedTerm{{100, of(hostKey, role)}}}}
	first := map[Placement]string{Apart: ServerRole, Spread: DriverRole}[b.Placement]
	if role != first && withOthers {
		placed.Near, placed.Away.Required = &rules{Required: []term{of(osKey, first)}}, []term{of(hostKey, first)}
	}
	return placed
}
