package image

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"wirecost/internal/plan"
	"wirecost/runtimes"
)

// defaultPath is what a container gets if its image sets no PATH.
const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

var (
	looksLikeFile = regexp.MustCompile(`^[./~]|\.(tar|tgz|gz)$`)
	glibcSymbol   = regexp.MustCompile(`GLIBC_2\.(\d+)`)
	versionSuffix = regexp.MustCompile(`\d+\.\d+$`)
)

// UseBase makes the image start from another, which is a tarball as docker save writes it, or a name in a registry.
func (i *Image) UseBase(ctx context.Context, source string) error {
	base, err := openBase(ctx, source, i.arch)
	if err != nil {
		return err
	}
	config, err := base.ConfigFile()
	if err != nil {
		return fmt.Errorf("cannot read the base image %s: %w", source, err)
	}
	if config.OS != "linux" || config.Architecture != i.arch {
		return plan.Invalid(fmt.Errorf("the base image %s is for %s/%s, and not for linux/%s; "+
			"give another --base or --arch", source, config.OS, config.Architecture, i.arch))
	}
	i.base = base
	return nil
}

func openBase(ctx context.Context, source, arch string) (v1.Image, error) {
	if info, err := os.Stat(source); err == nil && !info.IsDir() || looksLikeFile.MatchString(source) {
		base, err := tarball.ImageFromPath(source, nil)
		if err != nil {
			return nil, plan.Invalid(fmt.Errorf(
				"--base %s is not an uncompressed tarball of one image, as docker save writes it: %w", source, err))
		}
		return base, nil
	}
	reference, err := name.ParseReference(source)
	if err != nil {
		return nil, plan.Invalid(fmt.Errorf("--base is a tarball or a name such as python:3.12-slim: %w", err))
	}
	base, err := remote.Image(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
	if err != nil {
		return nil, fmt.Errorf("cannot pull the base image %s: %w", source, err)
	}
	return base, nil
}

// contents is what a base image holds, as far as the runtimes depend on it.
type contents struct {
	env map[string]string
	// programs has the executable files, and links each symbolic link's target. Both are keyed by absolute path.
	programs map[string]bool
	links    map[string]string
	glibc    int
}

func contentsOf(base v1.Image) (*contents, error) {
	config, err := base.ConfigFile()
	if err != nil {
		return nil, err
	}
	c := &contents{env: map[string]string{}, programs: map[string]bool{}, links: map[string]string{}}
	for _, variable := range config.Config.Env {
		key, value, _ := strings.Cut(variable, "=")
		c.env[key] = value
	}
	files := mutate.Extract(base)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return c, nil
		}
		if err == nil {
			err = c.add(header, archive)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the base image: %w", err)
		}
	}
}

func (c *contents) add(header *tar.Header, content io.Reader) error {
	file := path.Join("/", header.Name)
	switch header.Typeflag {
	case tar.TypeSymlink:
		c.links[file] = header.Linkname
	case tar.TypeReg, tar.TypeLink:
		c.programs[file] = header.Mode&0o001 != 0
	}
	// Before 2.34, libc.so.6 was a link to a file such as libc-2.31.so.
	if base := path.Base(file); base != "libc.so.6" && !strings.HasPrefix(base, "libc-2.") {
		return nil
	}
	library, err := io.ReadAll(content)
	for _, symbol := range glibcSymbol.FindAllSubmatch(library, -1) {
		minor, _ := strconv.Atoi(string(symbol[1])) // Too many digits are no version.
		c.glibc = max(c.glibc, minor)
	}
	return err
}

// resolve follows the symbolic links in a path. It returns "" if they lead in a circle.
func (c *contents) resolve(file string) string {
	const mostLinks = 40
	resolved, rest := "/", strings.Split(file, "/")
	for followed := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		target, isLink := c.links[next]
		if rest = rest[1:]; !isLink {
			resolved = next
			continue
		}
		if followed++; followed > mostLinks {
			return ""
		}
		if rest = append(strings.Split(target, "/"), rest...); path.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved
}

// target finds a runtime's interpreter, or says why its servers cannot run in the image.
func (c *contents) target(runtime *runtimes.Runtime, arch string) (runtimes.Platform, error) {
	needs := fmt.Sprintf("the %s servers need %s %s or later", runtime.Name, runtime.Interpreter, runtime.Oldest)
	search := cmp.Or(c.env["PATH"], defaultPath)
	for dir := range strings.SplitSeq(search, ":") {
		target := runtimes.Platform{Arch: arch, Interpreter: path.Join(dir, runtime.Interpreter), Glibc: c.glibc}
		file := c.resolve(target.Interpreter)
		if !c.programs[file] {
			continue
		}
		// The official images of Python and Node set such a variable.
		target.Version = cmp.Or(versionSuffix.FindString(file), c.env[strings.ToUpper(runtime.Name)+"_VERSION"])
		if runtimes.Older(target.Version, runtime.Oldest) {
			return target, plan.Invalid(fmt.Errorf("%s, and the base image has version %s", needs, target.Version))
		}
		return target, nil
	}
	return runtimes.Platform{}, plan.Invalid(fmt.Errorf("%s, and the base image has none on its PATH (%s)", needs,
		search))
}
