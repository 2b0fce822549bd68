package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/registry"
	"wirecost/internal/store"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	benchCall = regexp.MustCompile(`(?m)(?:^|&& |run: |\$ )\s*(?:\w+=\S+ )*(?:go run \./cmd/)?bench ` +
		`((?:'[^'\n]*'|"[^"\n]*"|[^\n#|>&;])*)`)
	word     = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)
	quoted   = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
	variable = regexp.MustCompile(`\$\{(\w+)\}`)
	planKey  = regexp.MustCompile(`(?m)^(arms|scenarios):`)
)

func testRoot() *cobra.Command {
	root := newRootCommand(newApp(registry.Protocols(), io.Discard, io.Discard))
	root.InitDefaultCompletionCmd()
	return root
}

// checkCalls parses every call of bench in a text, and the arms that it names.
func checkCalls(t *testing.T, where, text string) (calls int) {
	for _, match := range benchCall.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		line, _, _ := strings.Cut(match[1], "    ") // what follows a wide gap explains the call
		args := word.FindAllString(line, -1)
		for i := range args {
			args[i] = quoted.ReplaceAllString(args[i], "$1$2")
		}
		if len(args) > 1 && args[0] == "help" {
			checkTopic(t, where, args[1:])
		}
		command, rest, err := testRoot().Find(args)
		if err == nil {
			err = command.ParseFlags(rest)
		}
		if err == nil {
			err = command.ValidateArgs(command.Flags().Args())
		}
		if specs, _ := command.Flags().GetStringArray("arm"); err == nil && command.Name() != "compare" {
			if name := command.Name(); name == "wire" || name == "serve" || name == "check" {
				specs = command.Flags().Args()
			}
			if !namesLocalFiles(line) {
				err = checkArms(command.Flags().Arg(0), specs)
			}
		}
		if err != nil {
			t.Errorf("%s: bench %s: %v", where, line, err)
		}
		calls++
	}
	return calls
}

func checkArms(firstArgument string, specs []string) (err error) {
	if slices.ContainsFunc(plan.BuiltIn(), func(builtIn plan.Summary) bool { return builtIn.Name == firstArgument }) {
		_, _, err = plan.Load(registry.Protocols(), firstArgument, plan.Overrides{Arms: specs})
	} else if len(specs) > 0 {
		_, err = plan.ParseArms(registry.Protocols(), specs)
	}
	return err
}

func namesLocalFiles(text string) bool {
	return regexp.MustCompile(`sdk(=|: )[./~$]|\.pem|config=`).MatchString(text)
}

func TestTheDocsMatchTheProgram(t *testing.T) {
	calls, plans := 0, 0
	for _, path := range manual(t) {
		text := readText(t, path)
		for _, name := range variable.FindAllStringSubmatch(text, -1) {
			t.Setenv(name[1], "value")
		}
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			if block[1] == "sh" || block[1] == "console" {
				calls += checkCalls(t, path, block[2])
			} else if block[1] == "yaml" && planKey.MatchString(block[2]) {
				plans++
				checkPlan(t, path, block[2])
			}
		}
	}
	for _, path := range filesUnder(t, ".", ".go") {
		if filepath.Base(path) == "doc.go" {
			calls += checkCalls(t, path, strings.ReplaceAll(readText(t, path), "\n//\t", "\n"))
		}
	}
	if calls < 30 || plans < 3 {
		t.Errorf("found only %d commands and %d plans", calls, plans)
	}
}

func TestTheExamplePlansAreValid(t *testing.T) {
	for _, name := range []string{"everything", "a2a-ladder", "sdks", "js/plan", "gateway/plan"} {
		path := "../../examples/" + name + ".yaml"
		data, _ := os.ReadFile(path) // Load names a file that is missing
		for _, name := range variable.FindAllSubmatch(data, -1) {
			t.Setenv(string(name[1]), "1")
		}
		if _, warnings, err := plan.Load(registry.Protocols(), path, plan.Overrides{}); err != nil ||
			len(warnings) > 0 {
			t.Errorf("%s: %v %v", name, err, warnings)
		}
	}
}

// checkPlan reads a plan in a folder that has the files which it names.
func checkPlan(t *testing.T, where, text string) {
	dir := t.TempDir()
	for _, name := range regexp.MustCompile(`[\w./-]+\.pem`).FindAllString(text, -1) {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, nil, 0o666) != nil {
			t.Fatal("cannot make", path)
		}
	}
	if _, _, err := plan.Parse(registry.Protocols(), filepath.Join(dir, "plan.yaml"), []byte(text),
		plan.Overrides{}); err != nil {
		t.Errorf("%s: %v", where, err)
	}
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.Hidden || command.Name() == "completion" {
			return
		}
		for _, name := range variable.FindAllStringSubmatch(command.Example, -1) {
			t.Setenv(name[1], "value")
		}
		if checkCalls(t, command.CommandPath(), command.Example) == 0 {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(testRoot())
}

var ratioWithInterval = regexp.MustCompile(`([\d.]+)× ± [\d.]+`)

// The headline ratios are quoted on two pages, and must be those of the stored run.
func TestTheHeadlineFiguresAreThoseOfTheStoredRun(t *testing.T) {
	t.Chdir("../..")
	run, err := store.Open("results/sdks")
	if err != nil {
		t.Fatal(err)
	}
	summary, err := analysis.Of(run)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"README.md", "docs/choosing.md"} {
		figures := ratioWithInterval.FindAllStringSubmatch(readText(t, path), -1)
		if len(figures) == 0 {
			t.Errorf("%s quotes no ratio", path)
		}
		for _, figure := range figures {
			if !slices.ContainsFunc(summary.Cells, func(c analysis.Cell) bool {
				return c.Ratio != nil && slices.Contains(
					[]string{fmt.Sprintf("%.2f", c.Ratio.P50), fmt.Sprintf("%.1f", c.Ratio.P50)}, figure[1])
			}) {
				t.Errorf("%s has %s, which results/sdks does not", path, figure[0])
			}
		}
	}
}
