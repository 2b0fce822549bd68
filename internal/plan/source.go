package plan

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// resolveSource turns the text of source into the absolute path of a folder and its git ref. Paths start at dir.
func (a *Arm) resolveSource(dir string) error {
	typed := a.Source
	if typed == "" {
		return nil
	}
	a.Source, a.SourceRef = splitRef(dir, typed)
	if info, err := os.Stat(a.Source); err != nil || !info.IsDir() {
		return keyError("source", "%s is not a folder, as PATH or PATH@REF; a relative path starts at %s",
			quoteIfSafe(typed), dir)
	}
	return checkRef("source", typed, absolute(dir, typed) != a.Source, a.SourceRef)
}

// checkRef refuses what follows the @ of a PATH@REF, if it cannot be a git ref.
func checkRef(key, typed string, hasAt bool, ref string) error {
	return firstBroken(
		rule{key, hasAt && ref == "", quoteIfSafe(typed) + " has no git ref after the @; is a variable unset?"},
		rule{key, strings.HasPrefix(ref, "-"), "a git ref cannot start with -"},
	)
}

func (a Arm) checkSource() error {
	_, inside := a.InSource(cmp.Or(a.Dir, a.Source))
	return firstBroken(
		rule{"source", a.Source != "" && a.Server().Origin != FromCommand,
			"needs the command that starts the server, and takes no url or image; an SDK's checkout goes in sdk"},
		rule{"build", len(a.Build) > 0 && a.Source == "", "needs source, the folder to build in, as in source: ."},
		rule{"build", len(a.Build) > 0 && a.Build[0] == "", "the program's name is empty"},
		rule{"cwd", a.Source != "" && !inside, "is outside source, so the command would not run in its copy"},
	)
}

// InSource returns an absolute path as it is from the arm's source, if it lies there.
func (a Arm) InSource(path string) (relative string, inside bool) {
	relative, err := filepath.Rel(a.Source, path)
	return relative, a.Source != "" && err == nil && filepath.IsLocal(relative)
}

// Checkout returns the folder that the arm's server or its SDK is built from, with the key that names it.
func (a Arm) Checkout() (key, dir, ref string) {
	switch {
	case a.Source != "":
		return "source", a.Source, a.SourceRef
	case filepath.IsAbs(a.SDK):
		return "sdk", a.SDK, a.SDKRef
	}
	return "", "", ""
}

// repeatSourceArms gives an arm that has a source and no server the other keys of the arm before it, so that two
// versions of a server are written once.
func repeatSourceArms(sources []armSource) {
	for i := 1; i < len(sources); i++ {
		own, before := sources[i], sources[i-1]
		has := func(key string) bool { return own.find(key) != nil }
		if !has("source") || before.find("source") == nil || own.dir != before.dir ||
			slices.ContainsFunc([]string{"command", "config", "url", "image"}, has) {
			continue
		}
		for _, e := range before.without("name").without("baseline").entries {
			if !has(e.key) {
				sources[i].node = sources[i].with(e.key, e.value)
			}
		}
	}
}

// withWorkingFiles follows a lone arm at a git ref with the same arm on its folder as it is.
func withWorkingFiles(sources []armSource) []armSource {
	for _, key := range []string{"source", "sdk"} {
		if len(sources) != 1 || sources[0].find(key) == nil {
			continue
		}
		lone := sources[0]
		typed, _ := expanded(lone.find(key)) // reading the arm reports it
		if path, ref := splitRef(lone.dir, typed); ref != "" {
			lone.node = lone.without("name").with(key, &node{at: lone.where(key), text: path})
			return append(sources, lone)
		}
	}
	return sources
}
