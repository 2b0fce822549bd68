package server

import (
	"context"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server/install"
)

// Build goes once cmd/bench calls Installer.
func Build(context.Context, arms.Set, []plan.Arm, any, func(string)) (any, error) { return nil, nil }

// Install goes once cmd/bench calls Installer.
func Install(ctx context.Context, all []plan.Arm, progress func(string)) (map[string]install.Installation, error) {
	return Installer(progress).Arms(ctx, all)
}
