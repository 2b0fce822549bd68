package server

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server/checkout"
	"wirecost/internal/server/install"
	"wirecost/internal/server/sdkbuild"
	"wirecost/internal/server/version"
)

// Build makes the server of each Go arm that names an SDK version, for Local.Binaries.
// The other built-in arms of that protocol are then built alone too, against
// this program's version, so that a comparison sees the SDK and not the binary around it.
func Build(
	ctx context.Context, protocols arms.Set, all []plan.Arm, target sdkbuild.Target, announce func(what string),
) (map[string]Binary, error) {
	binaries, byVersion := map[string]Binary{}, map[string]Binary{}
	for _, arm := range all {
		namesSDK := func(other plan.Arm) bool {
			return other.Protocol == arm.Protocol && other.Runtime == "" && other.SDK != ""
		}
		if arm.Server().Runtime != plan.Go || !slices.ContainsFunc(all, namesSDK) {
			continue
		}
		protocol := protocols.Find(arm.Protocol)
		wanted := cmp.Or(arm.SDK, version.Of(protocol.SDK.Module))
		what := fmt.Sprintf("the %s server against %s", protocol.Name, wanted)
		if arm.SDKRef != "" {
			what += "@" + arm.SDKRef
		}
		if _, done := byVersion[what]; !done {
			announce(what)
			built, err := build(ctx, protocol, wanted, arm.SDKRef, target)
			if err != nil {
				return nil, fmt.Errorf("arm %s: %w", arm.Name, err)
			}
			byVersion[what] = built
		}
		binaries[arm.Name] = byVersion[what]
	}
	return binaries, nil
}

// build makes one server against a version, or against a checkout and its git ref.
func build(ctx context.Context, protocol *arms.Protocol, sdk, ref string, target sdkbuild.Target) (Binary, error) {
	var source checkout.Source
	if filepath.IsAbs(sdk) {
		var err error
		if source, err = checkout.Open(ctx, sdk, ref); err == nil {
			sdk, err = install.Export(ctx, source)
		}
		if err != nil {
			return Binary{}, err
		}
	}
	built, err := sdkbuild.Server(ctx, protocol, sdk, target)
	if ref != "" {
		built.Version = source.String() // The path of the copy would tell the user nothing.
	}
	return Binary{Path: built.Path, SDKVersion: built.Version, Checkout: source}, err
}
