package main

import (
	"errors"

	"github.com/spf13/cobra"

	"wirecost/internal/plan"
	"wirecost/internal/report/page"
	"wirecost/internal/report/preview"
)

func newPlanCommand(app *app) *cobra.Command {
	var list, schema bool
	command := &cobra.Command{
		Use:   "plan [PLAN]",
		Short: "Check a plan, and show its arms, its cells and its running time",
		Long:  planHelp,
		Example: `  bench plan --list
  bench plan study
  bench plan --arm http --arm a2a,binding=grpc --mode blocking --rate 50,500
  bench plan --schema > plan.schema.json`,
		Args: cobra.MaximumNArgs(1),
	}
	overrides := addOverrideFlags(command, app.Protocols)
	command.Flags().BoolVar(&list, "list", false, "name the built-in plans")
	command.Flags().BoolVar(&schema, "schema", false, "print a JSON Schema for plans, for editors")
	command.MarkFlagsMutuallyExclusive("list", "schema")
	command.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case (list || schema) && len(args) > 0:
			return plan.Invalid(errors.New("--list and --schema take no PLAN"))
		case list:
			return page.Terminal(app.stdout, preview.BuiltIn(), true)
		case schema:
			return plan.WriteSchema(app.stdout, app.Protocols)
		}
		p, err := app.loadPlan(args, overrides)
		if err != nil {
			return err
		}
		return page.Terminal(app.stdout, preview.Page(app.Protocols, p), true)
	}
	return command
}
