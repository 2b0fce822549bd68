package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wirecost/arms"
	"wirecost/internal/registry/runtimelist"
	"wirecost/runtimes"
)

// Setup stands for all the settings of a built-in server at once. Reading a plan turns it into single options, and
// only those reach a server.
type Setup string

// The setups.
const (
	QuickStart Setup = "quickstart"
	Tuned      Setup = "tuned"
	// Steps stands for several arms: the quick start, and then one more setting tuned in each.
	Steps Setup = "steps"
)

// Tuning is the one setting by which an arm of setup: steps differs from the arm before it.
type Tuning struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Code and OwnPart are those of the runtimes.Setting, as they were when the run began.
	Code    string `json:"code"`
	OwnPart string `json:"own_part,omitempty"`
}

// IsStep reports whether setup: steps added the arm.
func (a Arm) IsStep() bool { return a.Tuning.Key != "" }

// officialLibrary is how a plan names the protocol's own SDK. An Arm has "" for it.
const officialLibrary = "official"

func (s Setup) valueOf(setting runtimes.Setting) string {
	if s == Tuned {
		return setting.Tuned
	}
	return setting.QuickStart
}

// Settings returns the choices that Setup stands for in this arm's runtime and library.
func (a Arm) Settings() runtimes.Settings {
	if a.Language() == nil || a.From.File != "" { // an entry that cannot be started has no command
		return nil
	}
	return a.Language().Settings.For(a.Config())
}

// resolveSetup fills in the setup and the library. A server without settings has no setup.
func (a *Arm) resolveSetup() {
	if !a.Server().BuiltIn() {
		return
	}
	if a.Library = strings.ToLower(a.Library); a.Library == officialLibrary {
		a.Library = ""
	}
	if a.Setup = cmp.Or(a.Setup, QuickStart); len(a.Settings()) == 0 {
		a.Setup = ""
	}
}

// withSetup resolves an arm's options, with its setup's value for each key that the plan left unset. A setting that
// the arm's other keys rule out, as stdio does a form of HTTP reply, is left out.
func (a Arm) withSetup(protocol *arms.Protocol, options arms.Options) (arms.Options, error) {
	settings, config := a.Settings(), a.Config()
	for _, option := range protocol.Options {
		if option.Setting && options[option.Key] != "" && settings.Find(option.Key) == nil {
			return nil, keyError(option.Key, "is no choice in this server; %s", whoHas(a.Protocol, option.Key))
		}
	}
	config.Options = options
	resolved, err := protocol.Resolve(config)
	if err != nil {
		return nil, err
	}
	for _, setting := range settings {
		if options[setting.Key] != "" {
			continue
		}
		config.Options = merged(options, arms.Options{setting.Key: a.Setup.valueOf(setting)})
		if fuller, err := protocol.Resolve(config); err == nil {
			options, resolved = config.Options, fuller
		}
	}
	return resolved, nil
}

// addTunings puts after each arm of setup: steps those that lead from it to the tuned server. A key that the plan set
// stays as it is in all of them.
func (d *draft) addTunings(protocols arms.Set, sources []armSource) []armSource {
	for i := len(d.Arms) - 1; i >= 0; i-- {
		if d.Arms[i].Setup != Steps {
			continue
		}
		d.Arms[i].Setup, d.Ladder = QuickStart, true
		last := i
		for _, setting := range d.Arms[i].Settings() {
			before := d.Arms[last]
			if sources[i].find(setting.Key) != nil || before.Options[setting.Key] == setting.Tuned {
				continue
			}
			step, _ := before.second()
			step.Options = merged(step.Options, arms.Options{setting.Key: setting.Tuned})
			step, err := step.Resolved(protocols)
			if err != nil { // the arm's other keys rule the setting out
				continue
			}
			step.Name = d.freeName(before.nameWith(optionWord(setting.Key, setting.Tuned)))
			step.Tuning = Tuning{setting.Key, setting.Tuned, setting.Code, setting.OwnPart}
			last++
			d.Arms, sources = slices.Insert(d.Arms, last, step), slices.Insert(slices.Clone(sources), last, sources[i])
		}
	}
	return sources
}

func whoHas(protocol, key string) string {
	var names []string
	for _, runtime := range runtimelist.All {
		if slices.ContainsFunc(runtime.Settings, func(s runtimes.Setting) bool {
			return s.Protocol == protocol && s.Key == key
		}) {
			names = append(names, runtime.Name)
		}
	}
	return "it is for some servers in " + cmp.Or(strings.Join(names, " and "), "other runtimes")
}

// UnusualOptions returns what sets the arm's server apart from the plain one of its protocol, each as key=value.
func (a Arm) UnusualOptions(protocol *arms.Protocol) (unusual []string) {
	if a.Library != "" {
		unusual = append(unusual, "library="+a.Library)
	}
	if a.Setup == Tuned {
		unusual = append(unusual, "setup="+string(Tuned))
	}
	settings := a.Settings()
	for _, option := range protocol.Options {
		usual := ""
		if setting := settings.Find(option.Key); setting != nil {
			usual = a.Setup.valueOf(*setting)
		} else if len(option.Values) > 0 {
			usual = option.Values[0]
		}
		if value := a.Options[option.Key]; value != "" && value != usual {
			unusual = append(unusual, option.Key+"="+value)
		}
	}
	return unusual
}

// AddFormerSettings completes the options of a plan that was stored before arms had a setup, so that it is shown,
// compared and resumed with the settings that it ran with. Such an arm's Setup stays empty: it was neither.
func (p *Plan) AddFormerSettings() {
	for i, arm := range p.Arms {
		former := arms.Options{}
		for _, setting := range arm.Settings() {
			if arm.Setup == "" && setting.Former != "" {
				former[setting.Key] = setting.Former
			}
		}
		maps.Copy(former, arm.Options)
		p.Arms[i].Options = merged(former)
	}
}

// checkFormer refuses to go on with an arm from before there were setups, where today's servers cannot be as they
// were then. The former settings give the same call, but not the same handshake or list of tools.
func (p *Plan) checkFormer(arm Arm) error {
	scripted := slices.ContainsFunc(p.Conditions, func(c Condition) bool {
		return c.Traffic != nil && c.Traffic.Script
	})
	if arm.Setup == "" && len(arm.Settings()) > 0 && (scripted || arm.Options["tools"] != "") {
		return fmt.Errorf("arm %s: the built-in servers introduce themselves and list their tools otherwise than "+
			"when the run began, so more rounds would measure another server; start a new run", arm.Name)
	}
	return nil
}
