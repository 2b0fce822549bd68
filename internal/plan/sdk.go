package plan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wirecost/internal/registry/runtimelist"
)

// Latest stands for the newest release of an SDK.
const Latest = "latest"

// resolveSDK turns the text of sdk into a version as its registry writes it, or
// into the absolute path of a checkout and its git ref. Paths start at dir.
func (a *Arm) resolveSDK(dir string) error {
	typed, runtime := a.SDK, a.Language()
	switch version := strings.TrimLeft(typed, "vV"); {
	case typed == "" || runtime == nil:
	case strings.EqualFold(typed, Latest):
		a.SDK = Latest
	case runtime.Version.MatchString(version):
		a.SDK = runtime.VersionPrefix + version
	default:
		a.SDK, a.SDKRef = splitRef(dir, typed)
		hasAt := absolute(dir, typed) != a.SDK
		if a.SDK == "" || !hasAt && !exists(filepath.Join(a.SDK, runtime.Manifest)) {
			folder := "a checkout's folder"
			if runtime.Manifest != "" {
				folder = "a folder with a " + runtime.Manifest
			}
			return keyError("sdk", "%s is not a version such as %s2.0.0, nor latest, nor %s; a relative path starts "+
				"at %s", quoteIfSafe(typed), runtime.VersionPrefix, folder, dir)
		}
		return checkRef("sdk", typed, hasAt, a.SDKRef)
	}
	return nil
}

// checkLibrary refuses a library or a version that the arm's runtime has no server for.
func (a Arm) checkLibrary() error {
	runtime := a.Language()
	if runtime == nil || a.Library == "" && a.SDK == "" || a.Package() != "" {
		return nil
	}
	if lines := runtime.Libraries.Lines(a.Protocol, a.Library); len(lines) > 0 {
		oldest := lines[len(lines)-1]
		return keyError("sdk", "the %s server needs %s %s or later; to measure an older one, give a server of your "+
			"own as the arm's command", runtime.Name, oldest.Package, oldest.Oldest)
	}
	if a.Library == "" {
		return keyError("sdk", "the %s server is built on no SDK", a.Protocol)
	}
	var known []string
	for _, other := range runtimelist.All {
		for _, library := range other.Libraries {
			if library.Protocol == a.Protocol && library.Name != "" {
				known = append(known, library.Name+" with runtime: "+other.Name)
			}
		}
	}
	return keyError("library", "%s has no library %q in %s; choose %s", a.Protocol, a.Library, runtime.Name,
		strings.Join(slices.Compact(append([]string{officialLibrary}, known...)), ", or "))
}

// splitRef reads PATH or PATH@REF. Both halves may hold an @, so the path is
// the longest start of the text that exists. It is empty if none does.
func splitRef(dir, typed string) (path, ref string) {
	for end := len(typed); end > 0; end = strings.LastIndex(typed[:end], "@") {
		if path := absolute(dir, typed[:end]); exists(path) {
			return path, strings.TrimPrefix(typed[end:], "@")
		}
	}
	return "", ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
