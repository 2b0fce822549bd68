package pod

import (
	"context"
	"fmt"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/install"
)

// interpreterStartTime is ample for an interpreter that compiles its SDK under a small CPU limit.
const interpreterStartTime = 3 * time.Minute

// serverKey names an arm's installation in ServersFile. It is empty if the image's own program serves the arm.
func serverKey(all []plan.Arm, arm plan.Arm) string {
	if arm.Language() == nil || install.RequestFor(all, arm).InBench() {
		return ""
	}
	return install.RequestFor(all, arm).Key()
}

// useInstallation tells a launcher where the image has an arm's server.
func (a *agent) useInstallation(ctx context.Context, local *server.Local, arm plan.Arm, key string) error {
	runtime := arm.Language()
	needsBase := ""
	if runtime.Interpreter != "" {
		needsBase = " --base IMAGE"
	}
	pinned, hasPinned := a.servers[install.Request{Runtime: runtime}.Key()]
	own, hasOwn := a.servers[key]
	switch {
	case !hasPinned && !runtime.InBench:
		return fmt.Errorf("the image lacks the %s servers: make it with bench kube image%s --runtime %[1]s",
			runtime.Name, needsBase)
	case !hasOwn:
		return fmt.Errorf("the image lacks the %s server with this arm's sdk or library: "+
			"make it with bench kube image PLAN%s", runtime.Name, needsBase)
	}
	own.Base = &pinned
	local.Installed = map[string]install.Installation{arm.Name: own}
	if runtime.Interpreter == "" {
		return nil
	}
	if local.StartTimeout = interpreterStartTime; a.loaded {
		return nil
	}
	if _, err := install.Identify(ctx, runtime); err != nil {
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
