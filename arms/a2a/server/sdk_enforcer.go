//go:build !a2a_no_enforcer

package server

import "github.com/a2aproject/a2a-go/v2/a2asrv"

var newEnforcer = a2asrv.NewAgentCardEnforcer
