// Command bench measures what agent protocols cost. Run it without arguments for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"wirecost/arms"
	"wirecost/internal/drive/bridge"
	"wirecost/internal/registry"
	"wirecost/internal/server"
)

func main() { mainWith(registry.Protocols()) }

func mainWith(protocols arms.Set) {
	if name, started := server.ClientProtocol(); started {
		bridge.ClientMain(protocols.Find(name))
	}
	server.ActAsChild(protocols)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second interrupt ends the program at once.
	context.AfterFunc(ctx, stop)
	bench := newApp(protocols, os.Stdout, os.Stderr)
	os.Exit(int(bench.execute(ctx, os.Args[1:])))
}
