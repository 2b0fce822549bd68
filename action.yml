name: wirecost gate
description: Measures an old and a new version side by side, and fails if the new one costs more.

inputs:
  old:
    description: The old arm, as in mcp,sdk=v1.8.0 or mcp,source=.@HEAD^1,command=[…]. Leave both out if the plan has them.
  new:
    description: The new arm, as in mcp,sdk=./go-sdk, or mcp,source=.@HEAD to take the old arm's other keys
  plan:
    description: A plan's file, in place of the built-in one
  threshold:
    description: The rises that matter, with spaces between them, as in "5% alloc_bytes=20%"
  metrics:
    description: The metrics that decide, as in p50,alloc_bytes
  max-time:
    description: How long the gate may measure
    default: 10m
  undecided:
    description: What a gate that cannot decide does to the job, fail or pass
    default: fail
  profile:
    description: When the summary shows the functions that grew, always, worse or never
    default: always
  out:
    description: The folder for the run and the profiles
    default: wirecost-results

outputs:
  verdict:
    description: pass, worse or undecided
    value: ${{ steps.gate.outputs.verdict }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build bench
      shell: bash
      run: go -C "$GITHUB_ACTION_PATH" build -o "$RUNNER_TEMP/bench" ./cmd/bench
    - name: Measure and judge
      id: gate
      shell: bash
      run: BENCH="$RUNNER_TEMP/bench" bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        INPUT_OLD: ${{ inputs.old }}
        INPUT_NEW: ${{ inputs.new }}
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_THRESHOLD: ${{ inputs.threshold }}
        INPUT_METRICS: ${{ inputs.metrics }}
        INPUT_MAX_TIME: ${{ inputs.max-time }}
        INPUT_UNDECIDED: ${{ inputs.undecided }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_OUT: ${{ inputs.out }}
