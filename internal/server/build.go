package server

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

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
// An arm with an official client in a process of its own gets that client built in the same way.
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
		against := wanted
		if arm.SDKRef != "" {
			against += "@" + arm.SDKRef
		}
		once := func(role string, compile compiler) (built Binary, err error) {
			what := fmt.Sprintf("the %s %s against %s", protocol.Name, role, against)
			if _, done := byVersion[what]; !done {
				announce(what)
				byVersion[what], err = build(ctx, buildRequest{protocol, role, wanted, arm.SDKRef, target}, compile)
			}
			return byVersion[what], err
		}
		binary, err := once("server", sdkbuild.Server)
		if err == nil && arm.HasClientProcess() {
			var client Binary
			client, err = once("client", sdkbuild.Client)
			binary.Client = client.Path
		}
		if err != nil {
			return nil, fmt.Errorf("arm %s: %w", arm.Name, err)
		}
		binaries[arm.Name] = binary
	}
	return binaries, nil
}

type compiler func(context.Context, *arms.Protocol, string, sdkbuild.Target) (sdkbuild.Binary, error)

// buildRequest asks for a server or a client, against a version or against a checkout and its git ref.
type buildRequest struct {
	protocol       *arms.Protocol
	role, sdk, ref string
	target         sdkbuild.Target
}

// builtAtCommit maps a buildRequest, with its ref resolved, to the path of its binary.
// A bisection asks for one commit many times.
var builtAtCommit sync.Map

func build(ctx context.Context, wanted buildRequest, compile compiler) (Binary, error) {
	var source checkout.Source
	sdk := wanted.sdk
	if filepath.IsAbs(sdk) {
		var err error
		if source, err = checkout.Open(ctx, sdk, wanted.ref); err == nil {
			sdk, err = install.Export(ctx, source)
		}
		if err != nil {
			return Binary{}, err
		}
	}
	if wanted.ref == "" {
		built, err := compile(ctx, wanted.protocol, sdk, wanted.target)
		return Binary{Path: built.Path, SDKVersion: built.Version, Checkout: source}, err
	}
	wanted.ref = source.Commit
	path, done := builtAtCommit.Load(wanted)
	if !done {
		built, err := compile(ctx, wanted.protocol, sdk, wanted.target)
		if err != nil {
			return Binary{}, err
		}
		path, _ = builtAtCommit.LoadOrStore(wanted, built.Path)
	}
	// The path of the copy would tell the user nothing.
	return Binary{Path: path.(string), SDKVersion: source.String(), Checkout: source}, nil
}
