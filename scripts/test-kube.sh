#!/usr/bin/env bash
# Takes the cluster of kubectl's current context through image, run, report and
# clean, and through the faults that a run must survive or name.
#
#   LOAD="kind load image-archive" scripts/test-kube.sh     every case
#   IMAGE=registry.example/wirecost:test scripts/test-kube.sh cells drivers
#
# LOAD is the command that puts a tarball, its last argument, on every node.
# Without it, IMAGE is pushed. Needs Go, kubectl, jq, two nodes with two free
# cores each, and the right to make namespaces, which are removed at the end.
#
# The case "runtimes" makes a second image with scripts/runtimes-image.sh, which downloads packages. Where the cluster's
# network reaches no registry, make it beforehand with the tag localhost/wirecost:runtimes, and name its tarball in
# RUNTIMES_TARBALL.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
[[ ${LOAD:-} || ${IMAGE:-} ]] || {
  echo "Set LOAD to a command that loads an image tarball, or IMAGE to a name that can be pushed." >&2
  exit 2
}
namespace=wirecost-test-$RANDOM
image=${IMAGE:-localhost/wirecost:$namespace}
work=$(mktemp -d)
background=
side=
leave_namespace() {
  [[ -z $background ]] || kill "$background" 2>/dev/null || true
  kubectl delete namespace "$namespace" --ignore-not-found --wait=false >/dev/null || true
}
trap '[[ -z $side ]] || kill "$side" 2>/dev/null || true; leave_namespace; rm -rf "$work"' EXIT

bench=$(realpath "$(command -v "${BENCH:-$work/bench}" || echo "$work/bench")")
[[ ${BENCH:-} ]] || (cd "$root" && go build -o "$bench" ./cmd/bench)
cd "$work"

k() { kubectl --namespace "$namespace" "$@"; }
kube() { "$bench" kube "$1" --namespace "$namespace" "${@:2}"; }
ours=app.kubernetes.io/managed-by=wirecost

fail() {
  echo "FAIL: $*" >&2
  cat log >&2
  exit 1
}

# exits CODE COMMAND...: the output goes to the file out, the rest to log.
exits() {
  local code=0
  "${@:2}" >out 2>log || code=$?
  [[ $code == "$1" ]] || fail "exit code $code instead of $1: ${*:2}"
}

# holds WHAT FILTER [JQ ARGUMENTS...]: the filter is true of the file out.
holds() {
  jq --exit-status "${@:3}" "$2" out >/dev/null && return
  jq --compact-output '.warnings, (.cells[] | {arm, mode, offered, ok, errors, error_examples, per_op})' out >&2
  fail "$1"
}

says() { grep -Eq -- "$1" log || fail "nothing says: $1"; }

# names_soon PATTERN COMMAND...: the command fails, and long before any timeout.
names_soon() {
  local began=$SECONDS
  exits 1 "${@:2}"
  says "$1"
  ((SECONDS - began < 60)) || fail "it took $((SECONDS - began)) s to say: $1"
}

await() {
  local end=$((SECONDS + 90))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < end)) || fail "gave up waiting for $1"
    sleep 0.2
  done
}

# start DIR ARGUMENTS...: a run in the background, once its first block is on this disk.
start() {
  "${deploy[@]}" --out "$@" >out 2>log &
  background=$!
  await "the first block" compgen -G "$1/meters/r001-c*.json"
}

ends_with() {
  local code=0
  wait "$background" || code=$?
  background=
  [[ $code == "$1" ]] || fail "exit code $code instead of $1"
}

nothing_left() {
  local left
  left=$(k get all,configmaps,secrets,serviceaccounts --selector "$ours" --output name) && [[ -z $left ]]
}

all_well='.complete and all(.cells[]; .offered > 0 and .ok == .offered)'

cat >cells.yaml <<'END'
rounds: 2
duration: 500ms
warmup: 100ms
control: false
arms: [http, mcp, a2a, {protocol: a2a, name: grpc, baseline: http, binding: grpc, tls: mutual, auth: bearer}]
scenarios:
  - {name: sent, mode: [blocking, streaming, push], rate: 20, work: 500ms}
  # The job ends long after the first reply and long before the first poll, however busy the machine is.
  - {name: polled, mode: polling, rate: 20, work: 1500ms, poll: 3s}
END
short=(--mode blocking --rate 20 --duration 2s --warmup 100ms)
cat >pair.yaml <<'END'
{control: false, timeout: 3s, arms: [http, mcp]}
END

case_cells() {
  exits 0 "$bench" run cells.yaml --out local --format json
  mv out local.json
  exits 0 "${deploy[@]}" cells.yaml --out cells
  exits 0 "$bench" report cells --format json
  holds "twelve cells, and four on gRPC, without a failure" "$all_well and (.cells | length == 16)"
  holds "the servers' CPU and memory" 'all(.cells[].server; .cpu_us_per_op > 0 and .peak_rss_bytes > 0)'
  holds "the driver on another node than the servers" '.cluster | [.server_nodes[][]] as $servers
    | ($servers | length == 4) and (.driver_nodes | length == 1) and (.driver_nodes - $servers == .driver_nodes)'
  holds "the cluster's version and the image" '.cluster | (.version | startswith("v1.")) and .image == $image' --arg image "$image"
  local pairs='[.cells, $here[0].cells] | transpose | all(.[]; .[0] as $cell | .[0].per_op as $a | .[1].per_op as $b | '
  holds "the local run's round trips" "$pairs"'$a.round_trips == $b.round_trips and $a.callbacks == $b.callbacks)' --slurpfile here local.json
  # A push request holds the driver's address, and a request's id may gain a digit. An A2A reply varies
  # from run to run anywhere: with its timestamps, and with the state in which it finds a new task.
  holds "the local run's body bytes" "$pairs"'
    (($a.request_body_bytes - $b.request_body_bytes) | fabs) <= (if $cell.mode == "push" then 32 else 1 end) and
    (($a.response_body_bytes - $b.response_body_bytes) | fabs) <= (if $cell.protocol == "a2a" then 0.05 * $b.response_body_bytes else 1 end))' \
    --slurpfile here local.json
  [[ -s cells/report.html ]] || fail "no report.html"
}

case_drivers() {
  exits 0 "${deploy[@]}" pair.yaml --out drivers --drivers 2 --driver-cpu 500m --mode blocking,push --rate 51 --duration 1s --warmup 100ms --rounds 2
  holds "exactly the planned operations" "$all_well"' and .cluster.drivers == 2 and all(.cells[]; .offered == 102 and .per_op.round_trips == 1)'
  [[ $(gzip -dc drivers/samples/r001-c000.csv.gz | awk -F, '$3 == "mcp" {print $6}') == "$(seq 0 50)" ]] || fail "not each operation once"
  echo '{control: false, rounds: 1, arms: [http, a2a], scenarios: [{duration: 100ms, soak: 400ms, idle: 200ms}]}' >soak.yaml
  exits 0 "${deploy[@]}" soak.yaml --out soak --drivers 2 --driver-cpu 500m
  holds "the tasks that a store keeps, and no leak beside them" '[.cells[].metrics] | .[0].retained_bytes < 400
    and .[1].retained_bytes > 600 and .[1].retained_bytes < 1800 and all(.retained_handles < 0.05 and .idle_cpu < 0.2)'
}

case_replicas() {
  cat >replicas.yaml <<'END'
{control: false, rounds: 1, duration: 1s, warmup: 0s, arms: [http, a2a],
 scenarios: [{mode: [blocking, polling], rate: 40, connection: close, work: 50ms, poll: 100ms}]}
END
  exits 3 "${deploy[@]}" replicas.yaml --out replicas --replicas 2 --placement spread
  holds "lost jobs when polling, and only then" 'all(.cells[]; .ok > 0 and (.failed > 0) == (.mode == "polling"))'
  holds "a warning of lost jobs" 'any(.findings[]; .code == "lost_jobs")'
}

case_throttled() {
  exits 0 "${deploy[@]}" pair.yaml "${short[@]}" --rounds 1 --out throttled --cpu 100m --arm http,handicap=10ms --duration 1s
  holds "a warning of the CPU limit" '.cells[0].server.throttled_us > 0 and any(.findings[]; .code == "server_throttled")'
}

# With two loads in a round, the first block is followed by load and not by a setup, in which nothing would fail.
case_deleted_server() {
  start deleted pair.yaml "${short[@]}" --rounds 2 --payload 11B,12B
  k delete pod --selector "wirecost/service=$(k get deployments --selector "$ours" --output 'jsonpath={.items[1].metadata.name}')" --wait=false >/dev/null
  ends_with 3
  holds "counted failures in that arm alone" '.complete and all(.cells[]; .offered == 80)
    and ([.cells[] | select(.failed > 0).arm] | unique == ["mcp"])'
  holds "a warning of the deleted pod" 'any(.warnings[]; test("arm mcp: the pod .* was deleted"))'
}

case_lost_driver() {
  start lost pair.yaml "${short[@]}" --rounds 3
  k delete pod --selector "$ours,wirecost/role=driver" --wait=false >/dev/null
  ends_with 1
  says "driver's pod was deleted"
  holds "the finished rounds" '(.complete | not) and all(.cells[]; .ok >= 40)'
  exits 0 "${deploy[@]}" --resume lost
  holds "the resumed run" "$all_well"' and all(.cells[]; .offered == 120)'
}

# Two drivers must agree on every round, and a resumed run is judged with the rounds that it already has.
case_precision() {
  local two=(--drivers 2 --driver-cpu 500m)
  echo '{control: false, arms: [http, {protocol: mcp, headers: {X-Team: "${TEAM}"}}]}' >team.yaml
  TEAM=a exits 4 "${deploy[@]}" team.yaml "${two[@]}" "${short[@]}" --duration 200ms --out precise --precision 1ns --max-time 2s
  holds "a run that its time limit ended" "$all_well"' and any(.findings[]; .code == "imprecise")'
  TEAM=b exits 2 "${deploy[@]}" "${two[@]}" --resume precise
  says "a variable or a value that is not stored differs"
  TEAM=a exits 0 "${deploy[@]}" "${two[@]}" --resume precise --precision 1s --max-time 2m
  holds "the eight rounds that a precision needs" "$all_well"' and all(.cells[]; .rounds == 8 and .offered == 32)'
}

case_more_rounds() {
  exits 0 "${deploy[@]}" pair.yaml "${short[@]}" --duration 200ms --rounds 1 --out more
  exits 2 "${deploy[@]}" --resume more
  exits 0 "${deploy[@]}" --resume more --rounds 3
  holds "three rounds in all" "$all_well"' and all(.cells[]; .rounds == 3)'
}

case_detached() {
  k create configmap bystander >/dev/null
  exits 0 "${deploy[@]}" pair.yaml "${short[@]}" --rounds 1 --duration 500ms --detach --placement together --driver-cpu 500m
  local name
  name=$(<out)
  await "the run's end" sh -c "kubectl --namespace $namespace logs job/$name-driver | grep -q 'bench kube fetch'"
  exits 0 kube fetch "$name" --out detached --format json
  holds "the detached run, on one node" "$all_well"' and .cluster.driver_nodes == .cluster.server_nodes.mcp'
  exits 0 kube clean
  k get configmap bystander >/dev/null || fail "clean removed what is not its own"
}

# The image's own "bench serve" stands for a user's server, and its Service for a gateway.
case_foreign() {
  cat >foreign.yaml <<END
{control: false, arms: [http, {protocol: mcp, name: mine, image: "$image",
  command: [/bench, serve, mcp, --listen, "0.0.0.0:{{port}}"], env: {API_KEY: "\${KEY}"}, headers: {X-Key: "\${KEY}"}},
  {protocol: mcp, name: gateway, url: "http://own-arm1:8080/mcp"}]}
END
  KEY=hunter2-hunter2 exits 0 "$bench" kube render foreign.yaml --image "$image" --name own --keep --mode blocking,push --rate 20 --duration 1s --rounds 1
  # A url must be up before the run, so the drivers' Job, which comes last, is applied later.
  sed "$(grep -n '^apiVersion: batch' out | tail -n 1 | cut -d: -f1),\$d" out | k apply --filename - >/dev/null
  await "the image's pod" k wait pods --selector wirecost/service=own-arm1 --for condition=Ready --timeout 1s
  k apply --filename out >/dev/null
  exits 0 kube fetch --out foreign --format json
  holds "an image and a url" "$all_well"' and (.cells | length == 6)'
  ! grep -rq hunter2 foreign out log || fail "a secret is in the results"
  exits 0 kube clean own
}

# An image with an entry point of its own and 2 ms of work in each call, and the same image as a gateway with 6 ms.
case_gateway() {
  [[ ${LOAD:-} ]] || return 0 # nothing here pushes such an image
  local known=localhost/known:$namespace
  mkdir known
  (cd "$root" && CGO_ENABLED=0 GOOS=linux GOARCH=$arch go build -o "$OLDPWD/known/known" ./scripts/knownrate)
  tar -C known -cf known/layer.tar known
  jq -n --arg architecture "$arch" --arg layer "sha256:$(openssl sha256 -r known/layer.tar | cut -c-64)" '{$architecture, os: "linux",
    config: {Entrypoint: ["/known", "-host=", "-port=8080", "-work=2ms"]}, rootfs: {type: "layers", diff_ids: [$layer]}}' >known/config.json
  jq -n --arg tag "$known" '[{Config: "config.json", RepoTags: [$tag], Layers: ["layer.tar"]}]' >known/manifest.json
  tar -C known -cf known.tar manifest.json config.json layer.tar
  load "$PWD/known.tar"
  cat >gateway.yaml <<END
{control: false, rounds: 2, duration: 1s, warmup: 200ms, arms: [{protocol: http, name: mine, image: "$known"},
  {protocol: http, name: gateway, upstream: mine, image: "$known",
   command: [/known, -host=, "-port={{port}}", -work=6ms, "-upstream={{upstream}}"]}], scenarios: [{rate: 50}]}
END
  exits 0 "${deploy[@]}" gateway.yaml --cpu 200m --detach
  local name
  name=$(<out)
  exits 0 kube fetch "$name" --out gateway --format json
  holds "each image's own CPU time and memory" "$all_well"' and all(.cells[]; .metrics.memory > 1e6)
    and (.cells[0].metrics.cpu | . > 2000 and . < 4000) and (.cells[1].metrics.cpu | . > 6000 and . < 8000)'
  holds "the gateway's throttling, and the bytes behind it" '.cells[1] | .server.throttled_us > 0 and .metrics.upstream_bytes > 200'
  holds "the pods' limits" '.cluster.server_limits == {cpu: "200m", memory: "512Mi"}'
  (($(k get pods --selector "wirecost/service=$name-arm0" --output name | wc -l) >= 2)) || fail "one pod served both rounds"
  exits 0 kube clean "$name"
}

# pod_of ROLE: the name of the run's last pod in that role.
pod_of() { k get pods --selector "$ours,wirecost/role=$1" --output 'jsonpath={.items[-1].metadata.name}'; }

# evict POD: what kubectl drain does to each pod of a node.
evict() {
  echo "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$1\"}}" |
    kubectl create --raw "/api/v1/namespaces/$namespace/pods/$1/eviction" --filename - >/dev/null
}

case_drained() {
  start drained pair.yaml "${short[@]}" --rounds 20
  evict "$(pod_of server)"
  await "a warning of the evicted server" grep -Eq "arm mcp: the pod .* was evicted from .*EvictionByEvictionAPI" log
  evict "$(pod_of driver)"
  ends_with 1
  says "driver's pod .* was evicted from .*EvictionByEvictionAPI"
  holds "the reason in the stored run" 'any(.warnings[]; test("arm mcp: the pod .* was evicted"))'
}

# The kubelet evicts a pod that writes more than its limit, as it does when its node runs short.
case_evicted() {
  k create --filename - >/dev/null <<<'{"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "disk"},
    "spec": {"limits": [{"type": "Container", "default": {"ephemeral-storage": "1Ki"}}]}}'
  exits 1 "${deploy[@]}" pair.yaml "${short[@]}" --rounds 100 --out evicted
  says "was evicted from .*(ephemeral|storage)"
  k delete limitrange disk >/dev/null
}

case_passing_refusal() {
  k create quota none --hard pods=0 >/dev/null
  "${deploy[@]}" pair.yaml "${short[@]}" --rounds 1 --duration 500ms --out refused >out 2>log &
  background=$!
  await "the refusal" grep -q "waiting up to .*refuses the run's pods: .*quota" log
  k delete quota none >/dev/null
  ends_with 0
  holds "a whole run" "$all_well"
}

case_lasting_refusal() {
  k create quota two --hard pods=2 >/dev/null
  exits 1 "${deploy[@]}" pair.yaml
  says "^bench: the cluster refuses the run's pods: .*driver.*exceeded quota"
  k delete quota two >/dev/null
}

case_architecture() {
  exits 0 "$bench" kube render pair.yaml --image "$image"
  [[ $(grep -c "kubernetes.io/arch: \"$arch\"" out) == 3 ]] || fail "the pods are not kept on $arch nodes"
  names_soon "takes only riscv64 nodes" "${deploy[@]}" pair.yaml --arch riscv64
}

case_missing_image() { names_soon "cannot pull the image $image-missing" "${deploy[@]}" pair.yaml --image "$image-missing"; }

case_unschedulable() { names_soon "cannot be scheduled: .*Insufficient cpu" "${deploy[@]}" pair.yaml --cpu 5000; }

case_out_of_memory() {
  names_soon "ran out of memory.*--memory" "${deploy[@]}" pair.yaml --out memory --memory 48Mi --arm mcp --mode blocking --rate 4 --payload 16MiB --concurrency 4
}

case_permission() {
  k create serviceaccount nobody >/dev/null
  kubectl config view --minify --flatten --output json |
    jq --arg token "$(k create token nobody)" '.users[0].user = {$token}' >nobody.json
  KUBECONFIG=nobody.json names_soon "lack the permission to .*create jobs" "${deploy[@]}" pair.yaml
}

case_kustomize() {
  mkdir overlay && cp -r "$root/k8s" overlay/base
  sed -E 's/^( *"rounds": )[0-9]+/\11/' "$root/k8s/run.yaml" >overlay/base/run.yaml
  echo "{resources: [base], images: [{name: localhost/wirecost, newName: '${image%:*}', newTag: '${image##*:}'}]}" >overlay/kustomization.yaml
  k apply --kustomize overlay >/dev/null
  k wait job/wirecost-driver --for 'jsonpath={.status.conditions}' --timeout 180s >/dev/null
  k logs job/wirecost-driver >log
  [[ $(k get job/wirecost-driver --output 'jsonpath={.status.succeeded}') == 1 ]] ||
    says '^bench: [0-9]+ of [0-9]+ operations were shed$' # the base's rates can be too much for a busy test machine
  says "a2a .*[0-9]"
  k delete --kustomize overlay --ignore-not-found >/dev/null
}

case_runtimes() {
  local tag=localhost/wirecost:runtimes tarball=${RUNTIMES_TARBALL:-$work/runtimes.tar}
  if [[ -z ${RUNTIMES_TARBALL:-} ]]; then
    tag=$image-runtimes
    BENCH=$bench exits 0 "$root/scripts/runtimes-image.sh" --tag "$tag" --output "$tarball" "$push"
  fi
  load "$tarball"
  cat >runtimes.yaml <<'END'
{control: false, rounds: 2, duration: 500ms, warmup: 0s, scenarios: [{mode: [blocking, push], rate: 10}],
 arms: [{protocol: mcp, runtime: python}, {protocol: a2a, runtime: node, client: sdk, baseline: mcp-python}]}
END
  exits 0 "${deploy[@]}" runtimes.yaml --image "$tag" --cpu 800m --out runtimes
  holds "both runtimes, with their CPU and memory" "$all_well"' and ([.cells[].runtime] | unique == ["node", "python"])
    and all(.cells[].server; .cpu_us_per_op > 0 and .peak_rss_bytes > 0)'
  holds "the versions, read in the pods" 'all(.servers[]; .runtime_version and .sdk_version != "")'
  cat >rust.yaml <<'END'
{control: false, rounds: 1, duration: 500ms, warmup: 0s, scenarios: [{mode: [blocking, push], rate: 10}],
 runtimes: [rust], arms: [mcp, {protocol: a2a, client: sdk, baseline: mcp-rust}]}
END
  exits 0 "${deploy[@]}" rust.yaml --image "$tag" --out rust
  holds "Rust's static programs" "$all_well"' and all(.cells[]; .runtime == "rust" and .server.cpu_us_per_op > 0)'
}

case_missing_runtime() {
  names_soon "the image lacks the python servers" "${deploy[@]}" pair.yaml --arm http,runtime=python --out no-python
}

# Three sessions do not divide evenly between two drivers.
case_steps() {
  printf '%s\n' '{"text": "<one>"}' '{"text": "<two>"}' >inputs.jsonl
  cat >steps.yaml <<'END'
{control: false, rounds: 1, duration: 1s, warmup: 100ms, arms: [mcp], scenarios: [
  {name: script, rate: 6, script: [connect, list, {call: work, input: {text: "${KEY}"}, expect: ":15"}, close]},
  {name: mix, rate: 20, sessions: 3, mix: [{call: work, inputs: inputs.jsonl, expect: ":5"}]}]}
END
  KEY=hunter2-hunter2 exits 0 "${deploy[@]}" steps.yaml --drivers 2 --driver-cpu 500m --out steps
  holds "each step of each operation, once" "$all_well"' and [.cells[].calls[].ok] == [6, 6, 6, 6, 20]'
  ! grep -rq hunter2 steps out log || fail "a secret is in the results"
}

# load TARBALL
load() {
  # shellcheck disable=SC2086 # LOAD is a command with its arguments
  [[ -z ${LOAD:-} ]] || exits 0 $LOAD "$1"
}

# run_cases CASE...: in a new namespace, with the further flags of each run in $flags.
run_cases() {
  deploy=("$bench" kube run --namespace "$namespace" --image "$image" --format json ${flags[@]+"${flags[@]}"})
  kubectl create namespace "$namespace" >/dev/null
  kubectl label namespace "$namespace" pod-security.kubernetes.io/enforce=restricted >/dev/null
  await "the namespace's account" k get serviceaccount default
  local case began
  for case; do
    began=$SECONDS
    "case_$case"
    await "the last objects to go" nothing_left
    echo "ok $case ($((SECONDS - began)) s)"
  done
}

arch=$(kubectl get nodes --output 'jsonpath={.items[0].status.nodeInfo.architecture}')
push=--push
[[ -z ${LOAD:-} ]] || push=--push=false
exits 0 "$bench" kube image --tag "$image" --arch "$arch" --output image.tar "$push"
cat out
(($(wc -c <image.tar) < 30000000)) || fail "the image is not under 30 MB"
load "$work/image.tar"

if (($# == 0)); then
  # These cases mostly wait for the cluster, so they run beside the rest, in pods that leave room for those.
  (
    namespace+=-side flags=(--cpu 50m --driver-cpu 200m)
    trap leave_namespace EXIT
    mkdir side && cp pair.yaml side && cd side
    run_cases evicted lasting_refusal passing_refusal drained architecture missing_image missing_runtime unschedulable \
      permission more_rounds
  ) &
  side=$!
  set -- cells drivers steps runtimes replicas throttled deleted_server lost_driver precision detached foreign gateway \
    out_of_memory kustomize
fi
flags=()
run_cases "$@"
[[ -z $side ]] || wait "$side"
side=
