package plan

import "slices"

// SpecWithout returns an arm that is written as PROTOCOL[,key=value...] without some of its keys.
func SpecWithout(spec string, keys ...string) string {
	parts := splitSpec(spec)
	kept := parts[0].value
	for _, part := range parts[1:] {
		if !slices.Contains(keys, part.key) {
			kept += "," + part.key + "=" + part.value
		}
	}
	return kept
}
