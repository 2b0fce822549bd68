#!/usr/bin/env bash
# Makes an image with every runtime's servers where no registry can supply a base. The base is put together from
# this machine's own interpreters, so it needs Linux, /usr/bin/python3 and /usr/bin/node, and also Go, cargo and jq.
#
#   scripts/runtimes-image.sh --tag localhost/wirecost:runtimes --output runtimes.tar
#
# The arguments go to bench kube image.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need go cargo jq ldd /usr/bin/python3 /usr/bin/node
use_bench

python=$(realpath /usr/bin/python3)
library=$(/usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
mkdir -p "$work/links/usr/bin"
ln -s "$python" "$work/links/usr/bin/python3"
{
  printf '%s\n' "$python" /usr/bin/node "$library"
  # Wheels take these for granted, although the interpreter does not load them.
  printf '%s\n' "$(dirname "$(ldd "$python" | awk '$1 == "libc.so.6" {print $3}')")"/lib{dl.so.2,pthread.so.0,rt.so.1}
  # Debian's build of Node keeps some of its own modules here.
  [[ ! -d /usr/share/nodejs ]] || echo /usr/share/nodejs
  ldd "$python" /usr/bin/node "$library"/lib-dynload/*.so | awk '/\(0x/ && $(NF-1) ~ /^\// {print $(NF-1)}'
} | sort -u | cut -c2- >"$work/files"
tar -C / --dereference --exclude 'config-3*' --exclude sitecustomize.py -cf "$work/layer.tar" --files-from "$work/files"
tar -C "$work/links" -rf "$work/layer.tar" usr/bin/python3

arch=$(go env GOHOSTARCH)
jq -n --arg architecture "$arch" --arg layer "sha256:$(sha256 "$work/layer.tar" | cut -c-64)" \
  '{$architecture, os: "linux", config: {Env: ["PATH=/usr/bin"]}, rootfs: {type: "layers", diff_ids: [$layer]}}' \
  >"$work/config.json"
# A compressed layer spares bench compressing it each time that it is read.
gzip -1 "$work/layer.tar"
echo '[{"Config": "config.json", "Layers": ["layer.tar.gz"]}]' >"$work/manifest.json"
tar -C "$work" -cf "$work/base.tar" manifest.json config.json layer.tar.gz

"$BENCH" kube image --base "$work/base.tar" --runtime python,node,rust --arch "$arch" "$@"
