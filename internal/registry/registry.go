// Package registry names the protocols that bench knows. A new one needs one line here.
package registry

import (
	"wirecost/arms"
	"wirecost/arms/a2a"
	"wirecost/arms/http"
	"wirecost/arms/mcp"
)

// Protocols returns the protocols, the usual baseline first.
func Protocols() arms.Set {
	return arms.Set{
		http.Protocol,
		mcp.Protocol,
		a2a.Protocol,
	}
}
