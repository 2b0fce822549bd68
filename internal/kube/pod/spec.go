// Package pod is the code that runs inside the cluster.
//
// A server's pod runs an Agent, which starts a fresh built-in server for each round and reports its CPU and memory.
// Beside a user's image, Watch does the like. A driver's pod runs Drive, which carries out the plan with the same code
// as a local run. Several drivers each send a share of the operations, and a barrier keeps them in step. Driver 0 is
// the leader: it calls the agents, merges the drivers' samples and appends each block to a journal file, which bench
// reads through kubectl exec.
//
// The pods call one another on a control port. None of them uses the Kubernetes API, so they need no permission.
package pod

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// ServerPort takes the load, and ControlPort takes the calls between drivers and agents.
const (
	ServerPort  = 8080
	ControlPort = 8081
)

// Where things are in a pod.
const (
	Program    = "/bench"
	ScratchDir = "/tmp"
	SpecDir    = "/etc/wirecost/spec"
	SpecFile   = "spec.json"
	SecretDir  = "/etc/wirecost/secret"
	// ServersFile lists the image's installations, by install.Request.Key.
	ServersFile = "/servers/index.json"
)

// The environment of a pod.
const (
	TokenVariable = "WIRECOST_TOKEN"
	NodeVariable  = "WIRECOST_NODE"
	IPVariable    = "WIRECOST_POD_IP"
	// indexVariable is set by Kubernetes in an Indexed Job.
	indexVariable = "JOB_COMPLETION_INDEX"
)

// Size is what a pod gets, in Kubernetes quantities.
type Size = store.PodSize

// Spec tells the drivers what to do. It holds no secret.
type Spec struct {
	// Name is the run's, and begins the name of each of its objects.
	Name           string   `json:"name"`
	Image          string   `json:"image"`
	ClusterVersion string   `json:"cluster_version,omitempty"`
	Drivers        int      `json:"drivers"`
	Replicas       int      `json:"replicas"`
	Server         Size     `json:"server"`
	Driver         Size     `json:"driver"`
	Command        []string `json:"command"`
	// Keep makes the first driver wait with its results. Otherwise it prints the report and ends.
	Keep bool      `json:"keep"`
	Plan plan.Plan `json:"plan"`
	// Resume is set for a run that is partly done. In a pod it has no folder.
	Resume *store.Run `json:"resume,omitempty"`
}

// Job names the drivers' Job and their headless Service.
func (s Spec) Job() string { return s.Name + "-driver" }

// PEMFiles returns the fields of an arm that name a PEM file, by the name that the file has in SecretDir.
func PEMFiles(index int, arm *plan.Arm) map[string]*string {
	files := map[string]*string{}
	for kind, file := range map[string]*string{"ca": &arm.CAFile, "cert": &arm.CertFile, "key": &arm.KeyFile} {
		if *file != "" {
			files[fmt.Sprintf("arm%d-%s.pem", index, kind)] = file
		}
	}
	return files
}

// readSpec returns the spec, and its plan with the secrets.
func readSpec() (spec Spec, p plan.Plan, err error) {
	if err := readJSON(path.Join(SpecDir, SpecFile), &spec); err != nil {
		return spec, p, err
	}
	packed, err := os.ReadFile(path.Join(SecretDir, SecretsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return spec, spec.Plan, nil
	} else if err != nil {
		return spec, p, err
	}
	p, err = WithSecrets(spec.Plan, packed)
	return spec, p, err
}

func readJSON(file string, value any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// controlToken is a hash, because the Secret may be a service account's token,
// which should not cross the network.
func controlToken() (string, error) {
	secret := os.Getenv(TokenVariable)
	if secret == "" {
		return "", errors.New(TokenVariable + " is empty, and the control port is never opened without a token")
	}
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:]), nil
}
