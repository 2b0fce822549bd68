// Package contract is one suite of tests that holds every runtime to the same behaviour.
//
// It knows a runtime only by its description. It starts the server of each protocol and library, at the pinned
// version and at each tested release, in processes of its own. It then tries all that the plan and Runtime.Lacks
// offer, with the wire client and with the runtime's own: every mode, on both kinds of connection, for every pair of
// values of two arm keys. At another release than the pinned one, each value is tried at least once.
//
// Without a flag, the suite takes only the servers that bench holds itself, and installs nothing. To test every
// runtime, one, or a part of one:
//
//	go test ./runtimes/contract -runtime all
//	go test ./runtimes/contract -runtime python
//	go test ./runtimes/contract -runtime python -run 'Variant/python/mcp,sdk=2.0.0'
package contract
