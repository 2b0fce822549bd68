package plan

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan/mcpconfig"
)

// SurveyOptions are the arguments of bench survey.
type SurveyOptions struct {
	Config string
	// Servers names the entries to measure. With none, all are measured that are not disabled.
	Servers []string
	Rounds  int
	Timeout time.Duration
}

// Survey is the plan of bench survey. It has one arm for each server of an MCP
// client's file, none of them paired with another, and one condition.
type Survey struct {
	Plan
	// Problems says, by arm, why an entry cannot be used. Such an arm has only its name.
	Problems map[string]string
	// Disabled names the entries that were left out because the file turns them off.
	Disabled []string
}

// LoadSurvey reads an MCP client's file. It fails only if no entry could be looked at.
func LoadSurvey(protocols arms.Set, o SurveyOptions) (*Survey, error) {
	if _, err := whole(1, MaxRounds).read(&node{text: strconv.Itoa(o.Rounds)}); err != nil {
		return nil, Invalid(withPlace("--rounds", "", err))
	}
	if _, err := positiveDuration.read(&node{text: o.Timeout.String()}); err != nil {
		return nil, Invalid(withPlace("--timeout", "", err))
	}
	file, err := readConfigFile(o.Config)
	if err != nil {
		return nil, Invalid(err)
	}
	wanted, err := wantedEntries(file, o.Servers)
	if err != nil {
		return nil, Invalid(withPlace("--server", "", err))
	}
	if file.Unsure != nil && len(wanted) == 0 {
		return nil, Invalid(fmt.Errorf("%w; mend that file, or name the servers with --server", file.Unsure))
	}
	path, err := filepath.Abs(o.Config)
	if err != nil {
		return nil, err
	}
	s := &Survey{Problems: map[string]string{}, Plan: Plan{
		Name: "survey", Rounds: o.Rounds, Schedule: Sequential, Seed: 1, Timeout: o.Timeout, MaxWait: o.Timeout,
		Conditions: []Condition{surveyCondition()},
	}}
	for _, entry := range file.Entries {
		switch {
		case len(wanted) > 0 && !slices.Contains(wanted, entry.Name):
		case len(wanted) == 0 && entry.Disabled:
			s.Disabled = append(s.Disabled, entry.Name)
		default:
			s.add(protocols.Find(configProtocol), path, entry)
		}
	}
	if len(s.Arms) == 0 {
		return nil, Invalid(fmt.Errorf("every server in %s is disabled; --server NAME measures one all the same",
			o.Config))
	}
	return s, nil
}

// wantedEntries reads the values of --server, each of which is a name or a list of names.
func wantedEntries(file *mcpconfig.File, flags []string) (wanted []string, err error) {
	for _, flag := range flags {
		names := []string{flag}
		if !slices.Contains(file.Names(), flag) {
			names = strings.Split(flag, ",")
		}
		for _, name := range names {
			entry, err := findEntry(file, strings.TrimSpace(name))
			if err != nil {
				return nil, err
			}
			wanted = append(wanted, entry.Name)
		}
	}
	return wanted, nil
}

func (s *Survey) add(protocol *arms.Protocol, path string, entry mcpconfig.Entry) {
	name := cmp.Or(entry.Name, "(no name)")
	bare := Arm{Name: name, Baseline: name, Protocol: protocol.Name, From: FromConfig{File: path, Server: entry.Name}}
	arm := bare
	err := arm.takeEntry(entry)
	secrets := arm.Scrubber()
	if err == nil {
		arm, err = arm.resolve(protocol)
	}
	if refused, ok := errors.AsType[*arms.OptionError](err); ok {
		err = fmt.Errorf("%s: %s", refused.Key, secrets.Replace(refused.Reason))
	}
	if err != nil {
		arm, s.Problems[name] = bare, err.Error()
	}
	s.Arms = append(s.Arms, arm)
}

// surveyCondition is unpaced and as short as can be, which makes it one pass in each round.
func surveyCondition() Condition {
	script := &Traffic{Script: true}
	for _, action := range []arms.Action{arms.ActionStart, arms.ActionConnect, arms.ActionList, arms.ActionClose} {
		script.Steps = append(script.Steps, Step{Name: string(action), Action: action, Repeat: 1})
	}
	return Condition{
		Scenario: "survey", Mode: arms.Blocking, Concurrency: 1, Connection: Reuse, Payload: 1,
		Duration: time.Millisecond, Group: 1, Traffic: script,
	}
}
