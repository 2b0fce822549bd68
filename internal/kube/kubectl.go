// Package kube carries out a plan on a Kubernetes cluster, through the user's own kubectl.
//
// Cluster.Deploy creates the objects that package manifest builds, and waits for their pods. From then on the run
// needs nothing from this machine: package pod measures inside the cluster and writes a journal. RemoteRun.Follow and
// Fetch copy that journal into an ordinary run folder, and meanwhile watch the pods for faults that only the API
// shows. Cluster.Clean removes the objects, which it finds by their labels.
package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"wirecost/internal/kube/manifest"
)

// Cluster is one namespace of a cluster. An empty Context or Namespace means the one in the user's kubeconfig.
type Cluster struct {
	Context, Namespace string
	// Log receives progress messages and warnings.
	Log io.Writer
}

// Flags returns the flags that choose this cluster, for kubectl and for bench kube alike.
func (c *Cluster) Flags() []string {
	var flags []string
	if c.Context != "" {
		flags = append(flags, "--context="+c.Context)
	}
	if c.Namespace != "" {
		flags = append(flags, "--namespace="+c.Namespace)
	}
	return flags
}

// stream runs kubectl until it ends. Its error is the last line that kubectl wrote to standard error.
func (c *Cluster) stream(ctx context.Context, input []byte, output io.Writer, args ...string) error {
	var stderr strings.Builder
	command := exec.CommandContext(ctx, "kubectl", append(c.Flags(), args...)...)
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), output, &stderr
	command.WaitDelay = time.Second
	err := command.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("kubectl is not on the PATH; bench kube works through it")
	}
	lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
	return errors.New(cmp.Or(lines[len(lines)-1], "kubectl: "+err.Error()))
}

// kubectl runs a short command and returns its output, even if it failed.
func (c *Cluster) kubectl(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	tooLate := fmt.Errorf("kubectl %s gave no answer for a minute", args[0])
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, tooLate)
	defer cancel()
	var output bytes.Buffer
	err := c.stream(ctx, input, &output, args...)
	return output.Bytes(), err
}

func list[Item any](ctx context.Context, c *Cluster, args ...string) ([]Item, error) {
	output, err := c.kubectl(ctx, nil, append([]string{"get", "--output=json"}, args...)...)
	if err != nil {
		return nil, err
	}
	var found struct{ Items []Item }
	err = json.Unmarshal(output, &found)
	return found.Items, err
}

// selecting returns the flag that picks the objects of a run, or with no name of every run.
func selecting(run string) string {
	selector := "--selector=" + manifest.OwnerLabel + "=" + manifest.Owner + "," + manifest.RunLabel
	if run != "" {
		selector += "=" + run
	}
	return selector
}

// version returns the cluster's Kubernetes version. It also serves as the test that the cluster can be reached.
func (c *Cluster) version(ctx context.Context) (string, error) {
	output, err := c.kubectl(ctx, nil, "version", "--output=json", "--request-timeout=8s")
	var versions struct{ ServerVersion struct{ GitVersion string } }
	if err == nil {
		err = json.Unmarshal(output, &versions)
	}
	if err != nil {
		return "", fmt.Errorf("cannot reach a cluster (check --context and KUBECONFIG): %w", err)
	}
	return versions.ServerVersion.GitVersion, nil
}

// kinds are the kinds of object that a run creates.
var kinds = []string{"jobs.batch", "deployments.apps", "services", "configmaps", "secrets"}

// checkPermissions is called before a run starts, so that nothing is measured that could not be collected or removed.
func (c *Cluster) checkPermissions(ctx context.Context) error {
	needs := []string{"list pods", "get pods", "create pods --subresource=exec"}
	for _, kind := range kinds {
		needs = append(needs, "create "+kind, "list "+kind, "delete "+kind)
	}
	missing := make([]string, len(needs))
	var asking errgroup.Group
	asking.SetLimit(6)
	for i, need := range needs {
		asking.Go(func() error {
			answer, err := c.kubectl(ctx, nil, strings.Fields("auth can-i "+need)...)
			if bytes.HasPrefix(answer, []byte("no")) {
				missing[i] = strings.Replace(need, " --subresource=", "/", 1)
				return nil
			}
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	if missing = slices.DeleteFunc(missing, func(need string) bool { return need == "" }); len(missing) > 0 {
		return fmt.Errorf("you lack the permission to %s; the role edit in the namespace has all that a run needs",
			strings.Join(missing, ", "))
	}
	return nil
}
