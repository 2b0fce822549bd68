package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"time"

	"wirecost/internal/plan"
)

// beforeRoundTimeout is how long a before_round command may take.
const beforeRoundTimeout = 5 * time.Minute

// BeforeRound runs the arms' before_round commands one after another. A command that several arms share runs once.
func BeforeRound(ctx context.Context, launcher Launcher, all []plan.Arm) error {
	if local, ok := launcher.(*Local); ok {
		all = slices.Clone(all)
		for i, arm := range all {
			all[i] = local.inTree(arm)
		}
	}
	for i, arm := range all {
		same := func(other plan.Arm) bool {
			return slices.Equal(other.BeforeRound, arm.BeforeRound) && other.Dir == arm.Dir &&
				maps.Equal(other.Env, arm.Env)
		}
		if len(arm.BeforeRound) == 0 || slices.ContainsFunc(all[:i], same) {
			continue
		}
		if err := runBeforeRound(ctx, arm); err != nil {
			return cmp.Or(ctx.Err(),
				fmt.Errorf("arm %s: before_round failed: %s", arm.Name, arm.Scrubber().Replace(err.Error())))
		}
	}
	return nil
}

func runBeforeRound(ctx context.Context, arm plan.Arm) error {
	ctx, cancel := context.WithTimeoutCause(ctx, beforeRoundTimeout,
		fmt.Errorf("it had not ended after the limit of %v", beforeRoundTimeout))
	defer cancel()
	var output tail
	command := exec.CommandContext(ctx, arm.BeforeRound[0], arm.BeforeRound[1:]...)
	command.Dir, command.Stdout, command.Stderr = arm.Dir, &output, &output
	command.Env = command.Environ()
	for name, value := range arm.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	command.SysProcAttr, command.WaitDelay = ownGroup(), time.Second
	command.Cancel = func() error {
		killGroup(command.Process)
		return nil
	}
	// A command may leave a service running, which then still holds its output.
	if err := command.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return WithOutput(cmp.Or(context.Cause(ctx), err), output.String())
	}
	return nil
}
