package plan

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// nameArms names each arm that has no name after its protocol and those of its
// written keys in which the protocol's arms differ.
func nameArms(list []Arm, sources []armSource) error {
	names := newNamer()
	for i, arm := range list {
		if err := names.claim(arm.Name, "arm", sources[i].node); err != nil {
			return err
		}
	}
	nameParts := make([]map[string]string, len(list))
	for i, arm := range list {
		nameParts[i] = arm.nameParts()
	}
	differs := map[[2]string]bool{}
	for i, arm := range list {
		first := slices.IndexFunc(list, func(other Arm) bool {
			return other.Protocol == arm.Protocol && other.Runtime == arm.Runtime
		})
		for _, side := range []int{first, i} {
			for key := range nameParts[side] {
				if nameParts[i][key] != nameParts[first][key] {
					differs[[2]string{arm.Protocol + arm.runtimeSuffix(), key}] = true
				}
			}
		}
	}
	for i := range list {
		if list[i].Name != "" {
			continue
		}
		name, kind := cmp.Or(list[i].From.Server, list[i].Protocol), list[i].Protocol+list[i].runtimeSuffix()
		for _, e := range sources[i].entries {
			if word := nameParts[i][e.key]; word != "" && differs[[2]string{kind, e.key}] {
				name += "-" + word
			}
		}
		list[i].Name = names.unique(name+list[i].runtimeSuffix(), sources[i].at)
	}
	return nil
}

// namer numbers the repeats of a name.
type namer struct {
	// taken maps each name to its place.
	taken map[string]string
	last  map[string]int
}

func newNamer() namer { return namer{map[string]string{}, map[string]int{}} }

// claim takes the name, if any, that was written for an arm, a scenario or a step. It refuses a repeat.
func (n namer) claim(name, what string, source *node) error {
	if first := n.taken[name]; first != "" && name != "" {
		return errorAt(source.where("name"), "name", "%q is already the name of the %s at %s", name, what, first)
	}
	n.taken[name] = source.where("name")
	return nil
}

func (n namer) unique(base, at string) string {
	name := base
	for n.taken[name] != "" {
		n.last[base] = max(n.last[base], 1) + 1
		name = base + "-" + strconv.Itoa(n.last[base])
	}
	n.taken[name] = at
	return name
}

// nameParts returns a word for each key that may go into a name. None is secret.
func (a Arm) nameParts() map[string]string {
	a = a.Redacted()
	nameParts := map[string]string{
		"client":  string(a.Client) + "-client",
		"tls":     map[TLS]string{TLSOn: "tls", TLSMutual: "mtls"}[a.TLS],
		"http":    "h" + string(a.HTTP),
		"auth":    map[Auth]string{Bearer: "bearer", OAuth: "oauth"}[a.Auth],
		"call":    a.Call,
		"setup":   map[Setup]string{QuickStart: string(QuickStart), Tuned: string(Tuned)}[a.Setup],
		"library": cmp.Or(a.Library, officialLibrary),
	}
	for key, path := range map[string]string{"sdk": a.SDK, "source": a.Source, "image": a.Image} {
		if path != "" {
			nameParts[key] = filepath.Base(path)
		}
	}
	if key, _, ref := a.Checkout(); ref != "" {
		nameParts[key] += "@" + ref
	}
	for key, length := range map[string]time.Duration{"rtt": a.RTT, "handicap": a.Handicap} {
		if length > 0 {
			nameParts[key] = key + "-" + strings.ReplaceAll(length.String(), "µ", "u")
		}
	}
	if len(a.Command) > 0 {
		nameParts["command"] = filepath.Base(a.Command[0])
	}
	if a.URL != "" {
		nameParts["url"] = "url"
		if address, err := url.Parse(a.URL); err == nil && address.Host != "" {
			nameParts["url"] = address.Host
		}
	}
	for key, word := range a.Options {
		nameParts[key] = optionWord(key, word)
	}
	return nameParts
}

// optionWord puts the key before a value that says nothing alone.
func optionWord(key, value string) string {
	if _, err := strconv.Atoi(value); err == nil || value == "on" || value == "off" {
		return key + "-" + value
	}
	return value
}

// FormatRate writes a rate as a plan would.
func FormatRate(rate float64) string {
	if rate == 0 {
		return "max"
	}
	return strconv.FormatFloat(rate, 'f', -1, 32) + "/s"
}

// FormatSize writes a size as a plan would, without rounding.
func FormatSize(bytes int) string {
	for _, unit := range []struct {
		name  string
		bytes int
	}{{"MiB", 1 << 20}, {"MB", 1e6}, {"KiB", 1 << 10}, {"kB", 1e3}} {
		if bytes > 0 && bytes%unit.bytes == 0 {
			return strconv.Itoa(bytes/unit.bytes) + unit.name
		}
	}
	return strconv.Itoa(bytes) + "B"
}
