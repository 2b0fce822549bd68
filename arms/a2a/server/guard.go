package server

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"wirecost/arms"
)

const (
	apiKeyHeader = "X-API-Key"
	tokenPath    = "/oauth/token"
	refusal      = "a valid API key or bearer token is required"
)

// guard enforces the card's three schemes, which all rest on the host's token.
// It stands before the SDK, whose JSON-RPC handlers would refuse with HTTP 200.
type guard struct{ host arms.Host }

func (g guard) admits(header func(name string) []string) bool {
	for _, value := range header("Authorization") {
		if scheme, token, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") && g.host.Accepts(token) {
			return true
		}
	}
	return !g.host.RequireToken && slices.ContainsFunc(header(apiKeyHeader), g.host.Accepts)
}

func refuse(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusUnauthorized)
	_, _ = io.WriteString(w, `{"error":{"code":401,"status":"UNAUTHENTICATED","message":"`+refusal+`"}}`)
}

func (g guard) grpcOptions() []grpc.ServerOption {
	admitted := func(ctx context.Context) bool {
		return g.admits(func(name string) []string { return metadata.ValueFromIncomingContext(ctx, name) })
	}
	refused := status.Error(codes.Unauthenticated, refusal)
	return []grpc.ServerOption{
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo,
			next grpc.UnaryHandler) (any, error) {
			if !admitted(ctx) {
				return nil, refused
			}
			return next(ctx, request)
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo,
			next grpc.StreamHandler) error {
			if !admitted(stream.Context()) {
				return refused
			}
			return next(server, stream)
		}),
	}
}

// issueToken is the least of an OAuth2 token endpoint: the token is both the
// client's secret and the access token that it buys.
func (g guard) issueToken(w http.ResponseWriter, r *http.Request) {
	var reply struct {
		AccessToken string `json:"access_token,omitempty"`
		TokenType   string `json:"token_type,omitempty"`
		Error       string `json:"error,omitempty"`
	}
	_, secret, _ := r.BasicAuth()
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	switch {
	case !g.host.Accepts(secret):
		reply.Error = "invalid_client"
		w.Header().Set("WWW-Authenticate", `Basic realm="wirecost"`)
		w.WriteHeader(http.StatusUnauthorized)
	case r.PostFormValue("grant_type") != "client_credentials":
		reply.Error = "unsupported_grant_type"
		w.WriteHeader(http.StatusBadRequest)
	default:
		reply.AccessToken, reply.TokenType = g.host.Token, "Bearer"
	}
	_ = json.NewEncoder(w).Encode(reply) // fails only if the client has left
}
