package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"wirecost/arms"
)

// bareActions are the steps that a script writes as one word.
var bareActions = []arms.Action{arms.ActionStart, arms.ActionConnect, arms.ActionList, arms.ActionCall,
	arms.ActionClose, arms.ActionAbandon}

func stepSchema() *jsonschema.Schema {
	step := objectSchema(new(Step).keys(""))
	step.AdditionalProperties = forbidden()
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{step, oneOf(bareActions...).schema}}
}

var weight = parsed(typed("number"), func(s string) (float64, error) {
	number, ok := parseNumber(strings.TrimSuffix(s, "%"))
	if !ok || number <= 0 || number > math.MaxInt32 {
		return 0, errors.New("is not a number above zero")
	}
	return number, nil
})

// keys returns the keys of a step. Relative paths start at dir.
func (s *Step) keys(dir string) []key {
	return []key{
		newKey("call", &s.Target, nonEmptyText,
			"Call this tool or method, in the scenario's mode; for A2A, send a message."),
		newKey("read", &s.Target, nonEmptyText, "Read the resource with this URI."),
		newKey("prompt", &s.Target, nonEmptyText,
			"Get this prompt. Its arguments, in input, must be strings."),
		newKey("pause", &s.Pause, positiveDuration, "Wait this long, off the clock."),
		newKey("name", &s.Name, nonEmptyText,
			"Names the step's figures. A second step with the tool search is named search-2. Default: its tool, "+
				"or else its word."),
		newKey("input", &s.Input, jsonTemplate,
			"The arguments, as for an arm. Without them, another tool than the arm's own gets {}."),
		newKey("inputs", &s.InputsFile, pathFrom(dir),
			"A file with one input on each line, as JSON. They are used in turn, through the conditions and "+
				"rounds, and start again at the file's end. Warm-ups take theirs from the end backwards."),
		newKey("answer", &s.Answer, answerObject, "The reply to this step's questions. Default: the arm's."),
		newKey("expect", &s.Expect, nonEmptyText,
			"Text that the result must contain, as for an arm."),
		newKey("hang_up", &s.HangUp, duration(time.Microsecond, 1),
			"Leave this long after the step began, unless the result has come; that is no failure. The client drops "+
				"the connection, or resets the stream on HTTP/2. On stdio and SSE it cancels the request, and an "+
				"official client does what it does at a deadline."),
		newKey("weight", &s.Weight, weight, "In a mix, how often this call is drawn. Default: 1."),
		newKey("repeat", &s.Repeat, whole(1, maxRepeat), "In a script, how many times in a row. Default: 1."),
	}
}

// readTraffic reads a scenario's script or mix, if it has one.
func (s *scenario) readTraffic(dir string, files *inputsFiles) error {
	key, sources := "mix", s.mix
	switch {
	case s.script == nil && s.mix == nil:
		return nil
	case s.script != nil && s.mix != nil:
		return errorAt(s.source.where("mix"), "mix", "a scenario has a script or a mix, not both")
	case s.script != nil:
		key, sources = "script", s.script
	}
	if len(sources) > maxSteps {
		return errorAt(s.source.where(key), key, "has more than the limit of %d entries", maxSteps)
	}
	s.traffic = &Traffic{Script: s.script != nil}
	for _, source := range sources {
		step, err := readStep(source, dir, files, s.traffic.Script)
		if err != nil {
			return withPlace(source.at, key, err)
		}
		s.traffic.Steps = append(s.traffic.Steps, step)
	}
	return cmp.Or(s.traffic.nameSteps(sources), s.checkScript(sources))
}

func readStep(source *node, dir string, files *inputsFiles, inScript bool) (step Step, err error) {
	if source.kind == scalarNode {
		step.Action, err = oneOf(bareActions...).read(source)
	} else if err = readKeys(source, "a step", step.keys(dir)); err == nil {
		step.Action, err = actionOf(source)
	}
	if err != nil {
		return step, err
	}
	takesInput := step.Action == arms.ActionCall || step.Action == arms.ActionPrompt
	err = firstBroken(
		rule{string(step.Action), !inScript && !takesInput && step.Action != arms.ActionRead,
			"is a step of a script; a mix has call, read and prompt"},
		rule{"name", breaksLine(step.Name), "holds a line break or another control character"},
		rule{"weight", inScript && step.Weight != 0, "is for a mix; a script has repeat"},
		rule{"repeat", !inScript && step.Repeat != 0, "is for a script; a mix has weight"},
		rule{"inputs", step.Input != nil && step.InputsFile != "", "a step has input or inputs, not both"},
		rule{"input", !takesInput && step.Input != nil, "is for a call or a prompt"},
		rule{"inputs", !takesInput && step.InputsFile != "", "is for a call or a prompt"},
		rule{"answer", !takesInput && step.Action != arms.ActionRead && step.Answer != nil,
			"is for a call, a read or a prompt"},
		rule{"hang_up", step.Action == arms.ActionPause && step.HangUp > 0, "a pause has no request to hang up on"},
		rule{"expect", step.Action == arms.ActionPause && step.Expect != "", "a pause has no result"},
	)
	if inScript {
		step.Repeat = max(step.Repeat, 1)
	} else {
		step.Weight = cmp.Or(step.Weight, 1)
	}
	if err == nil {
		step, err = step.filled(files)
	}
	if refused, ok := errors.AsType[*arms.OptionError](err); ok {
		err = errorAt(source.where(refused.Key), refused.Key, "%s", refused.Reason)
	}
	return step, err
}

// actionOf returns the one key of a step that says what it does. A step with none is a call of the arm's own.
func actionOf(source *node) (arms.Action, error) {
	found := slices.DeleteFunc([]arms.Action{arms.ActionCall, arms.ActionRead, arms.ActionPrompt, arms.ActionPause},
		func(action arms.Action) bool { return source.find(string(action)) == nil })
	if len(found) > 1 {
		return "", fmt.Errorf("a step does one thing, and this has %s and %s; start each step with -", found[0],
			found[1])
	}
	return append(found, arms.ActionCall)[0], nil
}

// filled returns the step with its variables filled in and its inputs read.
func (s Step) filled(files *inputsFiles) (Step, error) {
	texts := s.asArm()
	err := cmp.Or(texts.fillVariables(), texts.checkCall())
	if s = s.withTextsOf(texts); err != nil || s.InputsFile == "" {
		return s, err
	}
	file, err := files.read(s.InputsFile)
	if err != nil {
		return s, keyError("inputs", "%v", err)
	}
	if s.InputsHash != "" && s.InputsHash != file.hash {
		return s, keyError("inputs", "%s has changed since the run began", s.InputsFile)
	}
	s.Inputs, s.InputsHash, s.Largest = file.inputs, file.hash, file.largest
	return s, nil
}

// shareStepAnswers tells the arms that a step has an answer, since a client must say so when it connects.
func (p *Plan) shareStepAnswers() {
	answers := slices.ContainsFunc(p.Conditions, func(c Condition) bool {
		return c.Traffic != nil && slices.ContainsFunc(c.Traffic.Steps, func(s Step) bool { return s.Answer != nil })
	})
	for i, arm := range p.Arms {
		p.Arms[i].StepsAnswer = answers && !arm.Server().BuiltIn()
	}
}

// nameSteps numbers the repeats of a default name, and refuses those of a written one.
func (t *Traffic) nameSteps(sources []*node) error {
	names := newNamer()
	for i, step := range t.Steps {
		if err := names.claim(step.Name, "step", sources[i]); err != nil {
			return err
		}
	}
	for i, step := range t.Steps {
		name := string(step.Action)
		if step.Action == arms.ActionCall && step.Target != "" {
			name = step.asArm().Redacted().Call
		}
		if step.HangUp > 0 {
			name += "-hang-up"
		}
		if step.Name == "" {
			t.Steps[i].Name = names.unique(name, sources[i].at)
		}
	}
	return nil
}

// checkScript holds a script to the life of one session: start, connect, the rest, close.
func (s *scenario) checkScript(sources []*node) error {
	steps, total := s.traffic.Steps, 0
	connectAt := 0
	if steps[0].Action == arms.ActionStart {
		connectAt = 1
	}
	connects := s.traffic.Has(arms.ActionConnect)
	for i, step := range steps {
		total += step.Repeat
		var problem string
		switch {
		case step.Action == arms.ActionStart && i > 0:
			problem = "start comes first, and once"
		case step.Action == arms.ActionStart && !connects:
			problem = "a new process has no open session; put connect after start"
		case step.Action == arms.ActionConnect && i != connectAt:
			problem = "connect comes first or straight after start, and once"
		case step.Action == arms.ActionConnect && s.sessions[0] > 0:
			problem = "with connect each operation opens a session of its own, so leave out sessions"
		case (step.Action == arms.ActionClose || step.Action == arms.ActionAbandon) && (i < len(steps)-1 || !connects):
			problem = string(step.Action) + " comes last, in a script that has connect"
		case total > maxRepeat:
			problem = fmt.Sprintf("with its repeats the script has more than the limit of %d steps", maxRepeat)
		}
		if problem != "" {
			return errorAt(sources[i].at, "script", "%s", problem)
		}
	}
	if !slices.ContainsFunc(steps, func(step Step) bool { return step.Action != arms.ActionPause }) {
		return errorAt(sources[0].at, "script", "has only pauses, so there is nothing to time")
	}
	return nil
}

// checkInputs lets each arm's protocol refuse the inputs of the steps that the arm will do.
func (s *scenario) checkInputs(protocols arms.Set, list []Arm) error {
	checked := map[string]bool{}
	for _, arm := range list {
		protocol := protocols.Find(arm.Protocol)
		if s.traffic == nil || protocol.CheckInput == nil || checked[arm.Protocol] ||
			s.traffic.skip(protocol, arm) != "" {
			continue
		}
		checked[arm.Protocol] = true
		files := map[string]bool{}
		for _, step := range s.traffic.Steps {
			if step.InputsFile != "" && files[step.InputsFile] {
				continue
			}
			if files[step.InputsFile] = true; step.Input != nil {
				if err := protocol.CheckInput(step.Input); err != nil {
					return errorAt(s.source.at, "input", "step %s: %v", step.Name, err)
				}
			}
			for i, input := range step.Inputs {
				if err := protocol.CheckInput(input); err != nil {
					return errorAt(s.source.at, "inputs", "input %d of %s: %v", i+1, step.InputsFile, err)
				}
			}
		}
	}
	return nil
}
