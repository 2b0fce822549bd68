// Package image makes the container image without Docker. The image has no base and one layer, which holds bench
// itself and any servers that were built against other SDK versions.
package image

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"wirecost/internal/kube/manifest"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/store"
)

// Image is a container image for Linux, with its name.
type Image struct {
	tag     name.Tag
	arch    string
	content v1.Image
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

// Fill puts in the program bench, and the servers that were built for some of
// the arms, by arm name. The same files give the same image.
func (i *Image) Fill(bench string, all []plan.Arm, servers map[string]server.Binary) error {
	packed, err := pack(bench, all, servers)
	if err != nil {
		return err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressionLevel(6), tarball.WithCompressedCaching)
	if err != nil {
		return err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: i.arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{pod.Program}, User: fmt.Sprintf("%d:%[1]d", manifest.User), WorkingDir: pod.ScratchDir,
		},
	})
	if err != nil {
		return err
	}
	i.content, err = mutate.AppendLayers(base, layer)
	return err
}

func pack(bench string, all []plan.Arm, servers map[string]server.Binary) ([]byte, error) {
	// inImage maps a program on this machine to its place in the image.
	inImage, index := map[string]string{bench: pod.Program}, map[string]server.Binary{}
	for _, arm := range all {
		if binary, built := servers[arm.Name]; built {
			if inImage[binary.Path] == "" {
				inImage[binary.Path] = fmt.Sprintf("%s/%s-%d", path.Dir(pod.ServersFile), arm.Protocol, len(inImage))
			}
			index[pod.ServerKey(all, arm)] = server.Binary{Path: inImage[binary.Path], SDKVersion: binary.SDKVersion}
		}
	}
	listed, err := json.Marshal(index)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{pod.ServersFile: listed}
	for here, there := range inImage {
		if files[there], err = os.ReadFile(here); err != nil {
			return nil, err
		}
	}

	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	headers := []tar.Header{
		{Typeflag: tar.TypeDir, Name: pod.ScratchDir[1:] + "/", Mode: 0o1777},
		{Typeflag: tar.TypeDir, Name: path.Dir(pod.ServersFile)[1:] + "/", Mode: 0o755},
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		size := int64(len(files[file]))
		headers = append(headers, tar.Header{Typeflag: tar.TypeReg, Name: file[1:], Mode: 0o555, Size: size})
	}
	for _, header := range headers {
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files["/"+header.Name]); err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return packed.Bytes(), err
}

// Size is what a node downloads.
func (i *Image) Size() (int64, error) {
	layers, err := i.content.Layers()
	if err != nil {
		return 0, err
	}
	return layers[0].Size()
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
