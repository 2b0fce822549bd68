package plan

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Latest stands for the newest release of an SDK.
const Latest = "latest"

var (
	moduleVersion = regexp.MustCompile(`^[vV]?(\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?)$`)
	// Python and npm have more forms than Go, such as 2.0 and 1.1.2rc1.
	packageVersion = regexp.MustCompile(`^[vV]?(\d+\.\d[0-9A-Za-z.+-]*)$`)
)

// resolveSDK turns the text of sdk into a version as its registry writes it, or
// into the absolute path of a checkout and its git ref. Paths start at dir.
func (a *Arm) resolveSDK(dir string) error {
	pattern, prefix, example := packageVersion, "", "2.0.0"
	if a.Runtime == "" {
		pattern, prefix, example = moduleVersion, "v", "v1.8.0"
	}
	typed := a.SDK
	switch version := pattern.FindStringSubmatch(typed); {
	case typed == "":
	case strings.EqualFold(typed, Latest):
		a.SDK = Latest
	case version != nil:
		a.SDK = prefix + version[1]
	default:
		a.SDK, a.SDKRef = splitRef(dir, typed)
		switch {
		case a.SDK == "" || a.Runtime == "" && a.SDKRef == "" && !exists(filepath.Join(a.SDK, "go.mod")):
			folder := "a checkout's folder"
			if a.Runtime == "" {
				folder = "a folder with a go.mod"
			}
			return keyError("sdk", "%s is not a version such as %s, nor latest, nor %s; a relative path starts at %s",
				quoteIfSafe(typed), example, folder, dir)
		case strings.HasPrefix(a.SDKRef, "-"):
			return keyError("sdk", "a git ref cannot start with -")
		}
	}
	return nil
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
