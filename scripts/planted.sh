# Plants slowdowns in a checkout of the MCP Go SDK. Source it after lib.sh.
# shellcheck shell=bash

# sdk_checkout DIR makes a git repository of the version that bench is built with, on the branch main.
sdk_checkout() {
  cp -R "$(go list -C "${root:?}" -m -f '{{.Dir}}' github.com/modelcontextprotocol/go-sdk)" "$1"
  chmod -R u+w "$1"
  git -C "$1" init -q -b main
  git -C "$1" add -A
  git -C "$1" -c user.name=test -c user.email=test@example.com commit -q -m "The release"
}

# plant_slowdown client|progress|large adds a sleep of 1 ms to the checkout in the current folder.
plant_slowdown() {
  local file=mcp/server.go function sleep='time.Sleep(time.Millisecond)'
  case $1 in
  client) file=mcp/client.go function='(cs *ClientSession) CallTool(' ;;
  progress) function='(ss *ServerSession) NotifyProgress(' ;;
  large) function='(s *Server) callTool(' sleep="if len(req.Params.Arguments) > 64<<10 { $sleep }" ;;
  *) fail "$1 is not client, progress or large" ;;
  esac
  awk -v head="func $function" -v line="$sleep" '{ print } index($0, head) == 1 { print line }' "$file" >"$file.new"
  mv "$file.new" "$file"
  ! git diff --quiet || fail "$file has no $function"
}
