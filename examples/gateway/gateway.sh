#!/usr/bin/env bash
# Runs a built-in server with nginx in front of it, on 127.0.0.1:PORT.
#
#   gateway.sh PORT ARM
#
# Needs bench on PATH or in $BENCH, and nginx on PATH or in /usr/sbin.
set -euo pipefail

port=${1:?usage: gateway.sh PORT ARM}
arm=${2:?usage: gateway.sh PORT ARM}
PATH=$PATH:/usr/sbin

prefix=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$prefix"' EXIT

mkfifo "$prefix/address"
TMPDIR=$prefix "${BENCH:-bench}" serve "$arm" >"$prefix/address" &
IFS=/ read -r _ _ upstream _ <"$prefix/address"

sed -e "s/@PORT@/$port/" -e "s/@UPSTREAM@/$upstream/" -e '/^#/d' "$(dirname "$0")/nginx.conf" >"$prefix/nginx.conf"
nginx -p "$prefix" -c nginx.conf -e stderr &
wait $!
