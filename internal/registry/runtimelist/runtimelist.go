// Package runtimelist names the runtimes that bench knows. A new one needs one line here.
package runtimelist

import (
	"wirecost/runtimes"
	"wirecost/runtimes/golang"
	"wirecost/runtimes/node"
	"wirecost/runtimes/python"
	"wirecost/runtimes/rust"
)

// All holds the runtimes in the order of every report.
var All = []*runtimes.Runtime{
	golang.Runtime,
	python.Runtime,
	node.Runtime,
	rust.Runtime,
}

// Find returns the runtime of that name, or nil.
func Find(name string) *runtimes.Runtime {
	for _, runtime := range All {
		if runtime.Name == name {
			return runtime
		}
	}
	return nil
}
