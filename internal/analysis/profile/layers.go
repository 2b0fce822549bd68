package profile

import (
	"regexp"
	"slices"
	"strings"

	"wirecost/internal/registry/runtimelist"
)

// Layer is a part of a server's code.
type Layer string

// The layers. Server is a user's own code, or bench's: the work function and the handlers around it.
const (
	SDK     Layer = "SDK"
	JSON    Layer = "JSON"
	HTTP    Layer = "HTTP"
	Runtime Layer = "runtime"
	Server  Layer = "server"
)

// layerOf returns the layer of a stack's running function. A helper that belongs to
// no layer, such as a system call or a function on strings, counts with its caller.
func layerOf(stack []function) Layer {
	for _, f := range stack {
		if layer := ownLayer(f.name); layer != "" {
			return layer
		}
		if isUsers(f) {
			return Server
		}
	}
	return Runtime
}

// ownLayer tries JSON first, since an SDK's own JSON package is JSON.
func ownLayer(function string) Layer {
	for _, runtime := range runtimelist.All {
		of := runtime.Layers
		for i, prefixes := range [][]string{of.JSON, of.SDK, of.HTTP, of.Server, of.Runtime} {
			if slices.ContainsFunc(prefixes, func(start string) bool { return strings.HasPrefix(function, start) }) {
				return []Layer{JSON, SDK, HTTP, Server, Runtime}[i]
			}
		}
	}
	return ""
}

func inSDK(f function) bool { return ownLayer(f.name) == SDK }

var (
	// usersName matches Go's main package, and what the samplers of Python and Node name by its file.
	usersName = regexp.MustCompile(`^main\.|^[^:/]+\.(py|[cm]?[jt]s):`)
	// hostedPackage matches a Go package whose path starts with a host, as none of the standard library's does.
	hostedPackage = regexp.MustCompile(`^[\w-]+\.[\w.-]+/`)
)

// isUsers reports whether a function is in a user's own code. The files of a Go dependency have its version after an @.
func isUsers(f function) bool {
	return usersName.MatchString(f.name) || hostedPackage.MatchString(f.name) && ownLayer(f.name) == "" &&
		!strings.Contains(f.file, "@") && !strings.Contains(f.file, "vendor/")
}

// usersCaller looks no further than the SDK. Beyond it is only the code that started the server.
func usersCaller(stack []function) string {
	if at := slices.IndexFunc(stack, inSDK); at >= 0 {
		stack = stack[:at]
	}
	return callerIn(stack, func(f function) bool { return isUsers(f) && !strings.HasSuffix(f.name, ":<module>") })
}

// callerIn returns the nearest function of some kind, or "" if the running one is of that kind itself.
func callerIn(stack []function, kind func(function) bool) string {
	if at := slices.IndexFunc(stack, kind); at > 0 {
		return stack[at].name
	}
	return ""
}
