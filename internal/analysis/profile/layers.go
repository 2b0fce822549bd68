package profile

import (
	"slices"
	"strings"

	"wirecost/internal/registry/runtimelist"
)

// Layer is a part of a server's code.
type Layer string

// The layers. Server is bench's own code: the work function and the handlers around it.
const (
	SDK     Layer = "SDK"
	JSON    Layer = "JSON"
	HTTP    Layer = "HTTP"
	Runtime Layer = "runtime"
	Server  Layer = "server"
)

// layerOf returns the layer of a stack's running function. A helper that belongs to
// no layer, such as a system call or a function on strings, counts with its caller.
func layerOf(stack []string) Layer {
	for _, function := range stack {
		if layer := ownLayer(function); layer != "" {
			return layer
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

// sdkCaller returns the SDK's function that is nearest to the running one, or "" if that is in the SDK itself.
func sdkCaller(stack []string) string {
	if at := slices.IndexFunc(stack, func(function string) bool { return ownLayer(function) == SDK }); at > 0 {
		return stack[at]
	}
	return ""
}
