#!/usr/bin/env bash
# The client that the suite starts: bench wire, with curl as its browser. The server's address is the one argument.
set -euo pipefail
arm="mcp,url=$1,auth=oauth,client=$CLIENT,call=test-tool,input={}"
if [[ $MCP_CONFORMANCE_SCENARIO == auth/client-credentials-basic ]]; then
  SECRET=$(jq -r .client_secret <<<"$MCP_CONFORMANCE_CONTEXT")
  export SECRET
  arm+=",client_id=$(jq -r .client_id <<<"$MCP_CONFORMANCE_CONTEXT"),client_secret=\${SECRET}"
fi
BROWSER="curl --silent --fail --location" exec "$BENCH" wire "$arm"
