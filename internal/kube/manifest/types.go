package manifest

import (
	"strconv"

	"wirecost/internal/kube/pod"
)

// The few fields of the Kubernetes API that a run sets.

// text came from the user. It is always quoted, so that YAML reads nothing into it.
type text string

func (t text) MarshalYAML() ([]byte, error) { return []byte(strconv.QuoteToASCII(string(t))), nil }

type labels map[string]string

// Object is one manifest.
type Object struct {
	APIVersion string            `yaml:"apiVersion"`
	Kind       string            `yaml:"kind"`
	Metadata   metadata          `yaml:"metadata"`
	Type       string            `yaml:"type,omitempty"`
	Data       map[string]string `yaml:"data,omitempty"`
	// Spec is a serviceSpec, a deploymentSpec or a jobSpec.
	Spec any `yaml:"spec,omitempty"`
}

type metadata struct {
	Name        string `yaml:"name,omitempty"`
	Labels      labels `yaml:"labels"`
	Annotations labels `yaml:"annotations,omitempty"`
}

type serviceSpec struct {
	ClusterIP       string        `yaml:"clusterIP,omitempty"`
	PublishNotReady bool          `yaml:"publishNotReadyAddresses,omitempty"`
	Selector        labels        `yaml:"selector"`
	Ports           []servicePort `yaml:"ports"`
}

type servicePort struct {
	Port int `yaml:"port"`
}

type deploymentSpec struct {
	Replicas int      `yaml:"replicas"`
	Selector selector `yaml:"selector"`
	Template template `yaml:"template"`
}

type jobSpec struct {
	CompletionMode       string   `yaml:"completionMode"`
	Completions          int      `yaml:"completions"`
	Parallelism          int      `yaml:"parallelism"`
	BackoffLimitPerIndex int      `yaml:"backoffLimitPerIndex"`
	Template             template `yaml:"template"`
}

type selector struct {
	MatchLabels labels `yaml:"matchLabels"`
}

type template struct {
	Metadata metadata `yaml:"metadata"`
	Spec     podSpec  `yaml:"spec"`
}

type podSpec struct {
	RestartPolicy      string          `yaml:"restartPolicy,omitempty"`
	Subdomain          string          `yaml:"subdomain,omitempty"`
	GraceSeconds       int             `yaml:"terminationGracePeriodSeconds"`
	MountAccountToken  bool            `yaml:"automountServiceAccountToken"`
	EnableServiceLinks bool            `yaml:"enableServiceLinks"`
	PullSecrets        []reference     `yaml:"imagePullSecrets,omitempty"`
	NodeSelector       map[string]text `yaml:"nodeSelector"`
	Affinity           affinity        `yaml:"affinity"`
	Security           podSecurity     `yaml:"securityContext"`
	ShareProcesses     bool            `yaml:"shareProcessNamespace,omitempty"`
	InitContainers     []container     `yaml:"initContainers,omitempty"`
	Containers         []container     `yaml:"containers"`
	Volumes            []volume        `yaml:"volumes"`
}

type reference struct {
	Name text `yaml:"name"`
}

type affinity struct {
	Near *rules `yaml:"podAffinity,omitempty"`
	Away *rules `yaml:"podAntiAffinity,omitempty"`
}

type rules struct {
	Required  []term         `yaml:"requiredDuringSchedulingIgnoredDuringExecution,omitempty"`
	Preferred []weightedTerm `yaml:"preferredDuringSchedulingIgnoredDuringExecution,omitempty"`
}

type term struct {
	TopologyKey string   `yaml:"topologyKey"`
	Selector    selector `yaml:"labelSelector"`
}

type weightedTerm struct {
	Weight int  `yaml:"weight"`
	Term   term `yaml:"podAffinityTerm"`
}

type podSecurity struct {
	NonRoot bool    `yaml:"runAsNonRoot"`
	User    int     `yaml:"runAsUser"`
	Group   int     `yaml:"runAsGroup"`
	Seccomp seccomp `yaml:"seccompProfile"`
}

type seccomp struct {
	Type string `yaml:"type"`
}

type container struct {
	Name          string            `yaml:"name"`
	Image         text              `yaml:"image"`
	Command       []text            `yaml:"command,omitempty"`
	Env           []variable        `yaml:"env,omitempty"`
	Readiness     *probe            `yaml:"readinessProbe,omitempty"`
	Resources     resources         `yaml:"resources"`
	Security      containerSecurity `yaml:"securityContext"`
	MessagePolicy string            `yaml:"terminationMessagePolicy"`
	Mounts        []mount           `yaml:"volumeMounts"`
}

type variable struct {
	Name text           `yaml:"name"`
	From variableSource `yaml:"valueFrom"`
}

type variableSource struct {
	Field  *fieldSource `yaml:"fieldRef,omitempty"`
	Secret *secretKey   `yaml:"secretKeyRef,omitempty"`
}

type fieldSource struct {
	Path string `yaml:"fieldPath"`
}

type secretKey struct {
	Name string `yaml:"name"`
	Key  string `yaml:"key"`
}

type probe struct {
	TCP           servicePort `yaml:"tcpSocket"`
	PeriodSeconds int         `yaml:"periodSeconds"`
	Failures      int         `yaml:"failureThreshold"`
}

type resources struct {
	Requests pod.Size `yaml:"requests"`
	Limits   pod.Size `yaml:"limits"`
}

type containerSecurity struct {
	Escalation   bool         `yaml:"allowPrivilegeEscalation"`
	ReadOnlyRoot bool         `yaml:"readOnlyRootFilesystem"`
	Capabilities capabilities `yaml:"capabilities"`
}

type capabilities struct {
	Drop []string `yaml:"drop"`
}

type mount struct {
	Name string `yaml:"name"`
	Path string `yaml:"mountPath"`
}

type volume struct {
	Name      string        `yaml:"name"`
	EmptyDir  *struct{}     `yaml:"emptyDir,omitempty"`
	ConfigMap *reference    `yaml:"configMap,omitempty"`
	Secret    *secretVolume `yaml:"secret,omitempty"`
}

type secretVolume struct {
	Name string `yaml:"secretName"`
}
