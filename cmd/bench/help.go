package main

import (
	"fmt"
	"io"
	"strings"

	"wirecost/internal/plan"

	"github.com/olekukonko/tablewriter/pkg/twwarp"
	"github.com/spf13/cobra"
)

const helpWidth = 80

// addHelpTopics lists the topics in the root's help, and lets bench help show one whole or in part. A topic is no
// command, or a script with the slip "bench checks" would print a page and pass.
func addHelpTopics(root *cobra.Command, app *app) {
	root.Long = root.Short + ".\n\nTopics:"
	for _, t := range topics {
		root.Long += fmt.Sprintf("\n  bench help %-12s%s", t.name, t.short)
	}
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Use, help.Short = "help [COMMAND | TOPIC [NAME...]]", "Explain a command or a topic"
	help.Long = help.Short + ". After a topic, a NAME picks one entry or section."
	help.Example = "  bench help gate\n  bench help keys mcp\n  bench help warnings noisy_machine"
	explainCommand := help.Run
	help.Run, help.RunE = nil, func(command *cobra.Command, args []string) error {
		for _, t := range topics {
			if len(args) > 0 && strings.EqualFold(args[0], t.name) {
				return plan.Invalid(t.write(app, args[1:]))
			}
		}
		if _, _, err := root.Find(args); err != nil {
			return plan.Invalid(fmt.Errorf("%q is no command and no topic; bench help lists them", args[0]))
		}
		explainCommand(command, args)
		return nil
	}
}

// write shows the entries and sections with these names, or without names the whole topic.
func (t topic) write(app *app, names []string) (err error) {
	sections := t.sections(app.Protocols)
	if len(names) == 0 {
		writeWrapped(app.stdout, "", t.intro+" To see one entry, add its name to this command.")
		fmt.Fprintln(app.stdout)
	} else if sections, err = pick(sections, names); err != nil {
		return err
	}
	writeSections(app.stdout, sections)
	return nil
}

func writeSections(w io.Writer, sections []section) {
	for i, s := range sections {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintln(w, s.title+":")
		for _, e := range s.entries {
			if e.facts != "" {
				e.name += " (" + e.facts + ")"
			}
			writeWrapped(w, "  ", e.name)
			writeWrapped(w, "      ", e.text)
		}
	}
}

func writeWrapped(w io.Writer, indent, text string) {
	lines, _ := twwarp.WrapString(strings.TrimSpace(text), helpWidth-len(indent))
	for _, line := range lines {
		fmt.Fprintln(w, indent+line)
	}
}
