// Package registry names the protocols that bench knows. A new one needs one line here.
package registry

import "wirecost/arms"

// Protocols returns the protocols, the usual baseline first.
func Protocols() arms.Set {
	return arms.Set{}
}
