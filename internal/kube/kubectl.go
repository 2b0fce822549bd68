// Package kube carries out a plan on a Kubernetes cluster, through the user's
// own kubectl: it deploys the run, watches its pods and brings its results home.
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
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"wirecost/internal/kube/manifest"
)

// Cluster is one namespace of a cluster. What is empty is left to the user's kubeconfig.
type Cluster struct {
	Context, Namespace string
	// Log hears of the progress.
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

// stream runs kubectl until it ends. Its error is kubectl's last words.
func (c *Cluster) stream(ctx context.Context, input []byte, output io.Writer, args ...string) error {
	var complaints strings.Builder
	command := exec.CommandContext(ctx, "kubectl", append(c.Flags(), args...)...)
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), output, &complaints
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
	lines := strings.Split(strings.TrimSpace(complaints.String()), "\n")
	return errors.New(cmp.Or(lines[len(lines)-1], "kubectl: "+err.Error()))
}

// kubectl runs a short command and returns its output, even if it failed.
func (c *Cluster) kubectl(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("kubectl %s gave no answer for a minute", args[0]))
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

// version returns the cluster's, which shows that there is one.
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

// kinds is what a run creates.
var kinds = []string{"jobs.batch", "deployments.apps", "services", "configmaps", "secrets"}

// checkPermissions asks first, so that no run is measured that could not be collected or removed.
func (c *Cluster) checkPermissions(ctx context.Context) error {
	needs := []string{"list pods", "get pods", "create pods --subresource=exec"}
	for _, kind := range kinds {
		needs = append(needs, "create "+kind, "list "+kind, "delete "+kind)
	}
	denied := make([]bool, len(needs))
	var asking errgroup.Group
	asking.SetLimit(6)
	for i, need := range needs {
		asking.Go(func() error {
			answer, err := c.kubectl(ctx, nil, strings.Fields("auth can-i "+need)...)
			if denied[i] = bytes.HasPrefix(answer, []byte("no")); denied[i] {
				return nil
			}
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	var missing []string
	for i, need := range needs {
		if denied[i] {
			missing = append(missing, strings.Replace(need, " --subresource=", "/", 1))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("you lack the permission to %s; the role edit in the namespace has all that a run needs", strings.Join(missing, ", "))
	}
	return nil
}
