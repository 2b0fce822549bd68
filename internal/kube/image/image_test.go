package image

import (
	"archive/tar"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"wirecost/internal/server/install"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filesOf(t *testing.T, image v1.Image) map[string]string {
	t.Helper()
	files := map[string]string{}
	for archive := tar.NewReader(mutate.Extract(image)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		content, err := io.ReadAll(archive)
		must(t, err)
		if header.Typeflag == tar.TypeReg {
			files[header.Name] = string(content)
		}
	}
}

func TestArchIsFound(t *testing.T) {
	for _, variable := range []string{"DOCKER_CONFIG", "XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	web := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer web.Close()
	tag := strings.TrimPrefix(web.URL, "http://") + "/wirecost:1"
	want := func(recorded, inRegistry string) {
		t.Helper()
		if a, b := RecordedArch(tag), RegistryArch(t.Context(), tag); a != recorded || b != inRegistry {
			t.Errorf("got %q and %q, want %q and %q", a, b, recorded, inRegistry)
		}
	}
	want("", "")
	made, err := New(tag, "arm64")
	must(t, err)
	must(t, made.fill("image_test.go"))
	must(t, made.Push(t.Context()))
	want("", "arm64")
	must(t, made.RecordArch())
	want("arm64", "arm64")

	var index v1.ImageIndex = empty.Index
	for _, step := range [][3]string{{"linux", "amd64", "amd64"}, {"unknown", "unknown", "amd64"},
		{"linux", "arm64", ""}} {
		platform := &v1.Platform{OS: step[0], Architecture: step[1]}
		index = mutate.AppendManifests(index,
			mutate.IndexAddendum{Add: made.content, Descriptor: v1.Descriptor{Platform: platform}})
		must(t, remote.WriteIndex(made.tag, index))
		want("arm64", step[2])
	}
}

func TestSavedAndPushed(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	web := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer web.Close()
	bench, old, file := filepath.Join(dir, "bench"), filepath.Join(t.TempDir(), "old"), filepath.Join(dir, "image.tar")
	must(t, errors.Join(os.WriteFile(bench, []byte("the harness"), 0o600),
		os.WriteFile(old, []byte("an old server"), 0o600)))

	made, err := New(strings.TrimPrefix(web.URL, "http://")+"/wirecost:1", "arm64")
	must(t, err)
	made.servers = map[string]install.Installation{"go sdk latest": {Dir: "/servers/go-1"}}
	made.folders = map[string]string{"/servers/go-1": filepath.Dir(old)}
	must(t, made.fill(bench))
	must(t, errors.Join(made.Save(file), made.Push(t.Context())))

	saved, err := tarball.ImageFromPath(file, &made.tag)
	must(t, err)
	pushed, err := remote.Image(made.tag)
	must(t, err)
	want := map[string]string{
		"bench":              "the harness",
		"servers/go-1/old":   "an old server",
		"servers/index.json": `{"go sdk latest":{"Dir":"/servers/go-1","Command":null,"Client":null}}`,
	}
	for _, image := range []v1.Image{saved, pushed} {
		if diff := cmp.Diff(want, filesOf(t, image)); diff != "" {
			t.Error(diff)
		}
		config, err := image.ConfigFile()
		must(t, err)
		if config.OS != "linux" || config.Architecture != "arm64" || config.Config.User != "65532:65532" {
			t.Errorf("the configuration is %+v", config)
		}
	}
}
