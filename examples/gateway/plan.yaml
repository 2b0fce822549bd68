# What four gateways add to one MCP server. See docs/networks.md. Install them first:
#
#   apt-get install nginx-light        # 1.19.5 or later; it needs no root to run
#   pipx install mcp-proxy==0.13.0 && pipx install fastmcp==4.2.12
#   npm install --global supergateway@4.0.0
#
# To measure only some, name them: --arm nginx --arm fastmcp
name: gateway
description: The built-in MCP server direct, and behind nginx, mcp-proxy, supergateway and FastMCP's proxy
rounds: 6
control: false
arms:
  # Every gateway here speaks this revision, so none is charged for translating another.
  - {protocol: mcp, name: direct, version: "2025-11-25"}
  - &nginx
    protocol: mcp
    name: nginx
    upstream: direct
    # nginx takes its ports only from a file.
    command:
      - sh
      - -c
      - >-
        dir=$(mktemp -d); trap 'rm -r "$dir"' EXIT; trap exit TERM;
        sed 's/@PORT@/{{port}}/; s/@UPSTREAM@/{{upstream_port}}/' nginx.conf >"$dir/nginx.conf";
        PATH=$PATH:/usr/sbin nginx -p "$dir" -c nginx.conf -e stderr
  - {<<: *nginx, name: nginx-buffered, path: /buffered/mcp}
  - protocol: mcp
    name: fastmcp
    upstream: direct
    version: "2025-11-25"
    command: [fastmcp, run, "{{upstream}}", --transport, http, --port, "{{port}}", --no-banner, --log-level, ERROR]
    env: {FASTMCP_CHECK_FOR_UPDATES: "off"}
  # These two offer a server at an address to a client that has only stdio.
  - protocol: mcp
    name: mcp-proxy
    upstream: direct
    transport: stdio
    version: "2025-11-25"
    command: [mcp-proxy, --log-level, ERROR, --transport, streamablehttp, "{{upstream}}"]
  - protocol: mcp
    name: supergateway
    upstream: direct
    transport: stdio
    version: "2025-11-25"
    command: [supergateway, --logLevel, none, --streamableHttp, "{{upstream}}"]
scenarios:
  # The slowest gateway sets the pace of all, so the default length would have few calls.
  - {name: short, rate: serial, duration: 4s}
  # A gateway that holds a stream back finishes on time all the same. Only its first event is late.
  - {name: stream, mode: streaming, rate: 5, work: 1s, steps: 4, duration: 1s}
