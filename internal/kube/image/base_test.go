package image

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"wirecost/internal/plan"
	"wirecost/runtimes"
)

// baseWith makes an image for arm64. Each file is "NAME -> TARGET" for a link, or else its name and its content.
func baseWith(t *testing.T, env []string, files ...string) v1.Image {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, file := range files {
		name, content, _ := strings.Cut(file, " ")
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(t, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}))
			continue
		}
		must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		must(t, err)
	}
	must(t, archive.Close())
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(packed.Bytes())), nil
	})
	must(t, err)
	config := v1.Config{Env: env, Cmd: []string{"python3"}}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "arm64", Config: config})
	must(t, err)
	base, err = mutate.AppendLayers(base, layer)
	must(t, err)
	return base
}

func TestTheBaseTellsItsInterpreter(t *testing.T) {
	for _, c := range []struct {
		runtime plan.Runtime
		base    v1.Image
		want    runtimes.Platform
		refusal string
	}{
		{runtime: "python",
			want: runtimes.Platform{Arch: "arm64", Interpreter: "/bin/python3", Version: "3.12", Glibc: 36},
			base: baseWith(t, []string{"PATH=/opt:/bin"}, "bin -> usr/bin", "usr/bin/python3 -> ../lib/python3.12",
				"usr/lib/python3.12", "usr/lib/libc.so.6 GLIBC_2.4 GLIBC_2.36 GLIBC_2.17")},
		{runtime: "node", want: runtimes.Platform{Arch: "arm64", Interpreter: "/usr/bin/node", Version: "22.1.0"},
			base: baseWith(t, []string{"NODE_VERSION=22.1.0"}, "usr/bin/node")},
		{runtime: "node", refusal: "has version 18.9.0",
			base: baseWith(t, []string{"NODE_VERSION=18.9.0"}, "bin/node")},
		{runtime: "python", refusal: "has version 3.9",
			base: baseWith(t, nil, "bin/python3 -> /python3.9", "python3.9")},
		{runtime: "python", refusal: "none on its PATH", base: baseWith(t, nil, "bin/python3 -> python3", "bin/node")},
		{runtime: "python", refusal: "name one with --base"},
	} {
		targets, err := (&Image{arch: "arm64", base: c.base}).targets([]plan.Arm{{Runtime: c.runtime}})
		refused := plan.IsInvalid(err) && strings.Contains(err.Error(), c.refusal)
		if targets[plan.Arm{Runtime: c.runtime}.Language()] != c.want || refused != (c.refusal != "") {
			t.Errorf("got %+v and %v, want %+v and %q", targets, err, c.want, c.refusal)
		}
	}
}

func TestBaseFromATarballOrARegistry(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	web := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer web.Close()
	tag, file := strings.TrimPrefix(web.URL, "http://")+"/base:1", filepath.Join(t.TempDir(), "base.tar")
	base, err := New(tag, "arm64")
	must(t, err)
	base.content = baseWith(t, []string{"PATH=/opt"}, "opt/python3 the interpreter")
	must(t, base.Save(file))
	must(t, base.Push(t.Context()))

	for _, source := range []string{file, tag} {
		made := &Image{arch: "arm64"}
		must(t, made.UseBase(t.Context(), source))
		must(t, made.fill("base_test.go"))
		config, err := made.content.ConfigFile()
		must(t, err)
		if files := filesOf(t, made.content); files["opt/python3"] != "the interpreter" || files["bench"] == "" ||
			!slices.Equal(config.Config.Env, []string{"PATH=/opt"}) || config.Config.Cmd != nil {
			t.Errorf("from %s: %d files, and %+v", source, len(files), config.Config)
		}
		if err := (&Image{arch: "amd64"}).UseBase(t.Context(), source); !plan.IsInvalid(err) {
			t.Errorf("%s for another architecture: %v", source, err)
		}
	}
	if err := base.UseBase(t.Context(), file+".missing.tar"); !plan.IsInvalid(err) {
		t.Errorf("a missing tarball: %v", err)
	}
}
