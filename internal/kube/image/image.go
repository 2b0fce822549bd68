// Package image makes the container image without Docker. One layer holds bench itself, any servers that were built
// against other SDK versions, and those of other runtimes. The last need an interpreter, which a base image supplies.
// Without them, the image needs no base.
package image

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"wirecost/internal/kube/manifest"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
	"wirecost/internal/server/install"
	"wirecost/internal/store"
)

// Image is a container image for Linux, with its name.
type Image struct {
	tag     name.Tag
	arch    string
	content v1.Image
	// base is nil for an image that starts from nothing.
	base v1.Image
	// servers lists the installations by their keys. folders maps their folders in the image to those on this machine.
	servers map[string]install.Installation
	folders map[string]string
}

// New checks the name and the architecture, before anything is built.
func New(tag, arch string) (*Image, error) {
	if arch != "amd64" && arch != "arm64" {
		return nil, plan.Invalid(fmt.Errorf("--arch is amd64 or arm64, not %q", arch))
	}
	parsed, err := name.NewTag(tag)
	if err != nil {
		return nil, plan.Invalid(fmt.Errorf("--tag is a name such as localhost/wirecost:1: %w", err))
	}
	return &Image{tag: parsed, arch: arch}, nil
}

// fill puts in the program bench and the servers. The same files give the same image.
func (i *Image) fill(bench string) error {
	packed, err := i.pack(bench)
	if err != nil {
		return err
	}
	base, err := i.configuredBase()
	if err != nil {
		return err
	}
	options := []tarball.LayerOption{tarball.WithCompressionLevel(6), tarball.WithCompressedCaching}
	// Some registries refuse an image whose parts are of two formats.
	if format, err := base.MediaType(); err == nil && format == types.OCIManifestSchema1 {
		options = append(options, tarball.WithMediaType(types.OCILayer))
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }
	layer, err := tarball.LayerFromOpener(open, options...)
	if err != nil {
		return err
	}
	i.content, err = mutate.AppendLayers(base, layer)
	return err
}

// configuredBase returns the base, or an empty image, set to run bench. Of a base's settings it keeps the environment.
func (i *Image) configuredBase() (v1.Image, error) {
	base := cmp.Or(i.base, empty.Image)
	config, err := base.ConfigFile()
	if err != nil {
		return nil, err
	}
	config = config.DeepCopy()
	config.OS, config.Architecture = "linux", i.arch
	config.Config = v1.Config{
		Entrypoint: []string{pod.Program}, User: fmt.Sprintf("%d:%[1]d", manifest.User), WorkingDir: pod.ScratchDir,
		Env: config.Config.Env,
	}
	return mutate.ConfigFile(base, config)
}

// Size is what a node downloads.
func (i *Image) Size() (total int64, _ error) {
	listing, err := i.content.Manifest()
	if err != nil {
		return 0, err
	}
	for _, layer := range listing.Layers {
		total += layer.Size
	}
	return total, nil
}

// Save writes a tarball that Docker, Podman, kind, k3s and containerd load.
func (i *Image) Save(file string) error {
	return store.WriteFile(file, func(w io.Writer) error { return tarball.Write(i.tag, i.content, w) })
}

// Push sends the image to the registry in its name, with the credentials of docker login or podman login.
func (i *Image) Push(ctx context.Context) error {
	err := remote.Write(i.tag, i.content, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return fmt.Errorf("cannot push to %s (is it the right registry, and are you logged in?): %w",
			i.tag.RegistryStr(), err)
	}
	return nil
}
