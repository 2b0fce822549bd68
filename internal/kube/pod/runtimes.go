package pod

import (
	"context"
	"fmt"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/registry/runtimelist"
	"wirecost/internal/server"
	"wirecost/internal/server/install"
)

// RuntimesFile lists the image's servers in other runtimes than Go, by RuntimeKey.
const RuntimesFile = "/servers/runtimes.json"

// interpreterStartTime is ample for an interpreter that compiles its SDK under a small CPU limit.
const interpreterStartTime = 3 * time.Minute

// RuntimeKey names the installation that serves an arm which is not in Go.
func RuntimeKey(arm plan.Arm) string {
	if arm.SDK == "" {
		return string(arm.Runtime)
	}
	return string(arm.Runtime) + " " + sdkKey(arm)
}

// useRuntime tells a launcher where the image has an arm's server.
func (a *agent) useRuntime(ctx context.Context, local *server.Local, arm plan.Arm) error {
	pinned, hasRuntime := a.runtimes[string(arm.Runtime)]
	own, hasSDK := a.runtimes[RuntimeKey(arm)]
	switch {
	case !hasRuntime:
		return fmt.Errorf("the image lacks the %s servers: make it with bench kube image --base IMAGE --runtime %[1]s",
			arm.Runtime)
	case !hasSDK:
		return fmt.Errorf("the image lacks the %s server with this arm's sdk: "+
			"make it with bench kube image PLAN --base IMAGE", arm.Runtime)
	}
	local.Installed = map[string]install.Installation{arm.Name: own.Installation(pinned)}
	local.StartTimeout = interpreterStartTime
	if a.loaded {
		return nil
	}
	runtime := runtimelist.Find(string(arm.Runtime))
	if err := (install.Installer{Runtime: runtime}).CheckInterpreter(ctx); err != nil {
		return fmt.Errorf("in the base image, %w", err)
	}
	// A ported program compiles its modules at its first start, and that process would need more memory than the rest.
	if runtime.Porter != nil {
		first, err := local.Start(ctx, arm)
		if err != nil {
			return err
		}
		first.Stop()
	}
	a.loaded = true
	return nil
}
