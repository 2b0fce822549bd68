package main

// This file has the help of the commands for a cluster.

const kubeImageHelp = `Make the container image. This needs Go and no Docker, and builds for either
architecture from any system.

The image holds bench, runs as user 65532 and has no shell. It runs any plan in
Go, unless that has sdk or library: give such a PLAN to put its servers in. The
repository's Dockerfile makes an image without such servers.

For Rust, give --runtime rust. Its programs are static, and for another system
or architecture than this machine's they need a cross compiler.

For Python or Node, give --runtime and a --base that has each interpreter on its
PATH. bench installs the servers on this machine, so it needs the interpreter
here too. Python packages with native code are then replaced by the wheels for
the base's Python version, C library and architecture. Nothing in the base is
run.

A base for another system or architecture is refused, and so is a package that
has no wheel for it. An interpreter that is too old is refused if its file's
name, PYTHON_VERSION or NODE_VERSION tells; otherwise bench kube run refuses it
before any load.

The tag's architecture is noted in your cache folder, so that run and render
keep all pods on nodes that have it. For a tag made elsewhere, run asks the
registry. If neither tells, give run --arch on a mixed cluster.`

const kubeRunHelp = `Deploy a plan, measure it in the cluster, collect the run and clean up.

These are refused with exit 2, before anything is deployed:
  - a command without an image, also one from an MCP client's file;
  - transport: stdio, and a url on loopback;
  - before_round, cwd and the step start;
  - binding: grpc in Python, which needs a second port;
  - inputs files and secrets that, compressed, pass the 1 MiB of a Secret;
  - fewer sessions than drivers.
An image that lacks an arm's runtime or sdk is refused before any load.

Several drivers divide the concurrency and the sessions. The memory of a session
is measured only with one driver, in the rounds that begin with that scenario.
With --precision, the first driver decides from the samples of all, and
--max-time counts from when the pods are up.

client: sdk runs in the driver's pod. A Python pod compiles its SDK once, before
the first round. Unless the plan sets group, the cores of this machine decide
how many arms share a window. With --placement spread, arms may not share
hardware.

Faults:
  - No cluster, or a missing permission, is named before anything is created.
  - If an image cannot be pulled or is for another architecture, or no node
    fits, the cause is named and the run is removed.
  - If a quota, a policy, a missing service account or a slow registry holds up
    the pods, the cluster gets 30s or --patience to try again. Raise that for an
    autoscaler.
  - If a server crashes, runs out of memory or is evicted, what is finished is
    stored and the run is removed. Under bench kube fetch, this is a warning.
  - If a server's pod is deleted, drained or preempted, its failures are
    counted. The new pod serves from the next round.
  - If a driver's pod is lost, what is finished is kept, and --resume measures
    the rest.
  - If the cluster is out of reach for 30s, or your disk is full, the run stays
    in the cluster, and the command to fetch it is printed.`

const kubeRenderHelp = `Print the manifests that run a plan. The first driver prints the report in its
log, and its Job fails if any operation did.

The manifests hold the plan's own secrets, in a Secret. They hold no token for
the drivers' orders: the cluster makes one, for a service account that has no
permissions.`

const kubeCleanHelp = `Remove a run from the cluster, with any results that were not fetched. NAME may
be left out if the namespace has one run.

Only objects with both the label app.kubernetes.io/managed-by=wirecost and a
label wirecost/run are touched.`
