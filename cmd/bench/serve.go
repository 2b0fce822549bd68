package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"wirecost/internal/plan"
	"wirecost/internal/server"
)

// tokenVariable holds the token that a served arm accepts; a flag would show in process lists.
const tokenVariable = "WIRECOST_TOKEN"

func newServeCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "serve ARM",
		Short: "Run one built-in server in the foreground",
		Long: "Run one built-in server in the foreground, and print its address.\n" +
			"An arm that wants a credential accepts the one in $" + tokenVariable + ".",
		Example: `  bench serve mcp
  bench serve a2a,store=lean --listen 127.0.0.1:8080
  bench serve http,tls=on --cert-dir certs`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeArm(app.Protocols),
	}
	listen := command.Flags().String("listen", "127.0.0.1:0", "the `ADDRESS` to listen on; port 0 is any free one")
	certDir := command.Flags().String("cert-dir", "",
		"with tls, the `DIR` that gets the throw-away cert.pem and key.pem")

	command.RunE = func(command *cobra.Command, args []string) error {
		arm, err := plan.ParseArm(app.Protocols, args[0])
		if err != nil {
			return err
		}
		if !arm.Server().BuiltIn() {
			return plan.Invalid(errors.New("serve runs the built-in servers: leave out url, command and image"))
		}
		launcher, err := app.Launcher(command.Context(), arm)
		if err != nil {
			return err
		}
		launcher.Listen, launcher.Token = *listen, os.Getenv(tokenVariable)
		if launcher.Token == "" && server.NeedsToken(app.Protocols.Find(arm.Protocol), arm) {
			return plan.Invalid(fmt.Errorf("this arm wants a credential: set $%s to the token that it should accept",
				tokenVariable))
		}
		return launcher.Foreground(command.Context(), arm, *certDir, os.Stdin, app.stdout)
	}
	return command
}
