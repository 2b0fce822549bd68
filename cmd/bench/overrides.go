package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wirecost/arms"
	"wirecost/internal/plan"
)

// addOverrideFlags gives a command that takes a PLAN the flags that replace
// the plan's keys, and completion for both.
func addOverrideFlags(command *cobra.Command, protocols arms.Set) *plan.Overrides {
	var o plan.Overrides
	flags := command.Flags()
	flags.StringArrayVar(&o.Arms, "arm", nil, "an `ARM` as PROTOCOL[,key=value...]; repeat it, the baseline first")
	flags.StringArrayVar(&o.Mode, "mode", nil, "a `LIST` of blocking, polling, streaming, push")
	flags.StringArrayVar(&o.Rate, "rate", nil,
		"a `LIST` of operations a second for each arm; max is unpaced, and serial is one call at a time")
	flags.StringArrayVar(&o.Concurrency, "concurrency", nil, "a `LIST` of operations in flight for each arm")
	flags.StringArrayVar(&o.Connection, "connection", nil, "a `LIST` of reuse, close")
	flags.StringArrayVar(&o.Payload, "payload", nil, "a `LIST` of sizes, such as 11B,1KiB")
	flags.StringArrayVar(&o.Runtime, "runtime", nil,
		fmt.Sprint("repeat the built-in arms in a `LIST` of runtimes, from ", plan.Runtimes))
	flags.StringVar(&o.Rounds, "rounds", "", "`N` passes over every cell, each on fresh servers")
	flags.StringVar(&o.Precision, "precision", "",
		"add rounds until each overhead is known to this `WIDTH`: a time such as 5us, "+
			"or a share of its result lag such as 2%")
	flags.StringVar(&o.MaxTime, "max-time", "",
		"start no round that would end after this `TIME` (default 10m with --precision)")
	flags.StringVar(&o.Duration, "duration", "", "measured `TIME` for each cell and round, such as 3s")
	flags.StringVar(&o.Warmup, "warmup", "", "unrecorded `TIME` before each measured one")
	flags.StringVar(&o.Schedule, "schedule", "", "the `KIND` of schedule: interleaved or sequential")
	flags.StringVar(&o.Seed, "seed", "", "the `N` that fixes the texts, the jitter and the order of arms")

	completions := map[string]cobra.CompletionFunc{
		"arm":         completeArm(protocols),
		"mode":        completeList(arms.Modes()...),
		"runtime":     completeList(plan.Runtimes...),
		"rate":        completeList("50", "100", "1000", "max", "serial"),
		"connection":  completeList(plan.Reuse, plan.Close),
		"payload":     completeList("11B", "1KiB", "64KiB", "1MiB"),
		"schedule":    completeList(plan.Interleaved, plan.Sequential),
		"concurrency": cobra.NoFileCompletions, "rounds": cobra.NoFileCompletions, "seed": cobra.NoFileCompletions,
		"duration": cobra.NoFileCompletions, "warmup": cobra.NoFileCompletions,
	}
	for flag, complete := range completions {
		_ = command.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that is not above
	}
	if command.ValidArgsFunction == nil {
		command.ValidArgsFunction = completePlan
	}
	return &o
}

func completeList[W ~string](words ...W) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var offers []string
		for _, word := range words {
			if offer := typed[:strings.LastIndex(typed, ",")+1] + string(word); strings.HasPrefix(offer, typed) {
				offers = append(offers, offer)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func completeArm(protocols arms.Set) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		offers, directive := completeList(plan.ArmWords(protocols, typed)...)(command, args, typed)
		return offers, directive | cobra.ShellCompDirectiveNoSpace
	}
}

// completePlan offers the built-in plans, and leaves files to the shell when none fits.
func completePlan(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var offers []string
	for _, builtIn := range plan.BuiltIn() {
		if strings.HasPrefix(builtIn.Name, typed) {
			offers = append(offers, cobra.CompletionWithDesc(builtIn.Name, builtIn.Description))
		}
	}
	return offers, cobra.ShellCompDirectiveDefault
}
