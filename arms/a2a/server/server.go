// Package server is the built-in A2A agent, on the official Go SDK. One request
// handler stands behind every version and binding.
//
// JSON-RPC is at /, where A2A-Version chooses the version and no header means 0.3. REST is below
// /, and below /v1 for 0.3. With "binding: grpc", gRPC shares the port and is listed in the card.
// The card takes its addresses from the request's Host, so it works through a relay or a Service.
//
// The card declares an API key (X-API-Key), a bearer token, OAuth2 client credentials and an
// extended card. One token serves as all three, the last at /oauth/token, and the harness sends it
// by itself. The agent has one user, so tasks are not separated by owner.
//
// The default profile is the SDK as it comes. The hardened one requires credentials on every
// binding, also for the extended card and the task list. It honours the history length of a sent
// message, refuses a part of an undeclared media type, and keeps tasks on disk. Its callbacks are
// application/a2a+json in place of application/json.
//
// Three things differ from the bare SDK in both profiles. The task list is open to the one user,
// where the SDK refuses anyone unnamed. A patch number in A2A-Version is ignored. Callbacks go
// through the harness's HTTP client, as on the other protocols, and may reach private addresses.
// Webhook settings stay in memory with every store.
package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	grpc03 "github.com/a2aproject/a2a-go/v2/a2agrpc/v0"
	grpc10 "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/a2asrv/push"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"
	"google.golang.org/grpc"

	"wirecost/arms"
	"wirecost/arms/a2a/server/backend"
	"wirecost/arms/a2a/server/store"
)

// Serve makes the agent that host.Options describe.
func Serve(host arms.Host) (*arms.Server, error) {
	var held closers
	handler, err := newHandler(host, &held)
	if err != nil {
		return nil, errors.Join(err, held.close())
	}
	server := &arms.Server{Handler: routes(host, handler), Close: held.close}
	if host.Options["binding"] == "grpc" {
		options := []grpc.ServerOption{grpc.MaxRecvMsgSize(arms.MaxRequest)}
		if host.RequireToken || hardened(host) {
			options = append(options, guard{host}.grpcOptions()...)
		}
		rpc := grpc.NewServer(options...)
		grpc10.NewHandler(handler).RegisterWith(rpc)
		grpc03.NewHandler(handler).RegisterWith(rpc)
		server.HTTP2 = rpc.Serve
		held = append(held, func() error { rpc.Stop(); return nil })
	}
	return server, nil
}

type closers []func() error

func (c *closers) close() (err error) {
	for i := len(*c) - 1; i >= 0; i-- {
		err = errors.Join(err, (*c)[i]())
	}
	return err
}

func hardened(host arms.Host) bool { return host.Options["profile"] == "hardened" }

func newHandler(host arms.Host, held *closers) (a2asrv.RequestHandler, error) {
	agent := &executor{work: host.Worker.Work, bareMessage: host.Options["reply"] == "message"}
	agent.chunks = host.Options["progress"] == "chunks"
	if host.Options["backend"] == "mcp" {
		tool, err := backend.Connect(host.Backend)
		if err != nil {
			return nil, err
		}
		agent.work = tool.Work
		*held = append(*held, tool.Close)
	}

	hooks := push.NewInMemoryStore()
	var tasks taskstore.Store
	switch host.Options["store"] {
	case "lean":
		tasks = store.NewLean(store.UsualLimits, hooks)
	case "disk":
		disk, err := store.OpenDisk(host.Dir)
		if err != nil {
			return nil, err
		}
		tasks = disk
		*held = append(*held, disk.Close)
	default:
		// The store lists tasks only to a named user, and this agent has just one.
		oneUser := func(context.Context) (string, error) { return "client", nil }
		tasks = taskstore.NewInMemory(&taskstore.InMemoryStoreConfig{Authenticator: oneUser})
	}

	options := []a2asrv.RequestHandlerOption{
		a2asrv.WithTaskStore(tasks),
		a2asrv.WithPushNotifications(hooks, newSender(host)),
		a2asrv.WithExtendedAgentCardProducer(cards{host}),
	}
	if !hardened(host) {
		return a2asrv.NewHandler(agent, options...), nil
	}
	enforcer, err := newEnforcer(cards{host}.public(""))
	if err != nil {
		return nil, err
	}
	return historyLimiter{a2asrv.NewHandler(agent, append(options, a2asrv.WithCallInterceptors(enforcer))...)}, nil
}

// routes has JSON-RPC at the root and REST below it. Each of the SDK's handlers
// refuses the versions that it does not speak, in its binding's own form.
func routes(host arms.Host, handler a2asrv.RequestHandler) http.Handler {
	rpc10, rpc03 := a2asrv.NewJSONRPCHandler(handler), a2av0.NewJSONRPCHandler(handler)
	rest10, rest03 := a2asrv.NewRESTHandler(handler), a2av0.NewRESTHandler(handler)
	guarded := hardened(host)
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		version := askedVersion(r)
		r.Header.Set(authorityParam, r.Host)
		switch path := r.URL.Path; {
		case path == a2asrv.WellKnownAgentCardPath:
			cards{host}.serve(w, r, version)
		case path == tokenPath:
			guard{host}.issueToken(w, r)
		case guarded && !(guard{host}).admits(r.Header.Values):
			refuse(w)
		case path == "/" && version == a2av0.Version:
			rpc03.ServeHTTP(w, r)
		case path == "/":
			rpc10.ServeHTTP(w, r)
		case strings.HasPrefix(path, a2av0.RESTPathPrefix+"/"):
			rest03.ServeHTTP(w, r)
		default:
			rest10.ServeHTTP(w, r)
		}
	}), arms.MaxRequest)
}

// askedVersion returns the version that a request asks for. It drops a patch
// number, which the specification says to ignore and the SDK would refuse.
func askedVersion(r *http.Request) a2a.ProtocolVersion {
	version := r.Header.Get(a2a.SvcParamVersion)
	if version == "" && r.URL.RawQuery != "" {
		version = r.URL.Query().Get(a2a.SvcParamVersion)
	}
	if strings.Count(version, ".") == 2 {
		version = version[:strings.LastIndex(version, ".")]
		r.Header.Set(a2a.SvcParamVersion, version)
	}
	return cmp.Or(a2a.ProtocolVersion(version), a2av0.Version)
}
