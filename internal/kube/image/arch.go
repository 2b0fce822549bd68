package image

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// archFile is where this machine keeps the architecture of the image that it last made under a name.
func archFile(tag name.Tag) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "wirecost", "images", url.QueryEscape(tag.Name())), err
}

// RecordArch keeps the image's architecture for RecordedArch. An image that is loaded from a tarball is in no
// registry, so nothing else can tell a run which nodes it needs.
func (i *Image) RecordArch() error {
	file, err := archFile(i.tag)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o755)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(i.arch), 0o644)
}

// RecordedArch returns the architecture of an image that was made on this machine, or else "".
func RecordedArch(image string) string {
	tag, err := name.NewTag(image)
	if err != nil {
		return ""
	}
	file, err := archFile(tag)
	if err != nil {
		return ""
	}
	arch, _ := os.ReadFile(file) // no file means that the image was made elsewhere
	return string(arch)
}

// RegistryArch asks the registry in an image's name for the image's architecture. It returns "" if the name has no
// registry, if that does not answer soon, or if the image has several architectures.
func RegistryArch(ctx context.Context, image string) string {
	reference, err := name.ParseReference(image, name.WithDefaultRegistry(""))
	if err != nil || slices.Contains([]string{"", "localhost"}, reference.Context().RegistryStr()) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	found, err := remote.Get(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return ""
	}
	if all, err := archsOf(found); err == nil && len(all) == 1 {
		return all[0]
	}
	return ""
}

func archsOf(found *remote.Descriptor) (all []string, _ error) {
	if !found.MediaType.IsIndex() {
		image, err := found.Image()
		if err != nil {
			return nil, err
		}
		config, err := image.ConfigFile()
		if err != nil {
			return nil, err
		}
		return []string{config.Architecture}, nil
	}
	index, err := found.ImageIndex()
	if err != nil {
		return nil, err
	}
	listing, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	for _, entry := range listing.Manifests {
		// An index also lists attestations, whose system is "unknown".
		if entry.Platform != nil && entry.Platform.OS == "linux" {
			all = append(all, entry.Platform.Architecture)
		}
	}
	return all, nil
}
