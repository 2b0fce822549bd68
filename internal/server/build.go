package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server/sdkbuild"
	"wirecost/internal/server/version"
)

// Build makes the server of each arm that names an SDK version, for Local.Binaries.
// The other built-in arms of that protocol are then built alone too, against
// this program's version, so that a comparison sees the SDK and not the binary around it.
func Build(
	ctx context.Context, protocols arms.Set, all []plan.Arm, target sdkbuild.Target, announce func(what string),
) (map[string]Binary, error) {
	binaries, byVersion := map[string]Binary{}, map[string]Binary{}
	for _, arm := range all {
		namesSDK := func(other plan.Arm) bool { return other.Protocol == arm.Protocol && other.SDK != "" }
		if arm.Server().Runtime != plan.Go || !slices.ContainsFunc(all, namesSDK) {
			continue
		}
		protocol := protocols.Find(arm.Protocol)
		wanted := cmp.Or(arm.SDK, version.Of(protocol.SDK.Module))
		what := fmt.Sprintf("the %s server against %s", protocol.Name, wanted)
		if _, done := byVersion[what]; !done {
			announce(what)
			built, err := sdkbuild.Server(ctx, protocol, wanted, target)
			if err != nil {
				return nil, fmt.Errorf("arm %s: %w", arm.Name, err)
			}
			byVersion[what] = Binary{Path: built.Path, SDKVersion: built.Version}
		}
		binaries[arm.Name] = byVersion[what]
	}
	return binaries, nil
}
