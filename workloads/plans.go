package workloads

import (
	"embed"
	"strings"
)

//go:embed *.yaml
var plans embed.FS

// PlanNames lists the built-in plans in alphabetical order.
func PlanNames() []string {
	files, _ := plans.ReadDir(".") // the root of an embedded tree always exists
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".yaml")
	}
	return names
}

// Plan returns the text of a built-in plan, if there is one of that name.
func Plan(name string) (text []byte, ok bool) {
	text, err := plans.ReadFile(name + ".yaml")
	return text, err == nil
}
