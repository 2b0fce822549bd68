//go:build a2a_no_enforcer

package server

import (
	"errors"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

func newEnforcer(*a2a.AgentCard) (a2asrv.CallInterceptor, error) {
	return nil, errors.New("this a2a-go cannot hold requests to the agent's card; leave out profile: hardened")
}
