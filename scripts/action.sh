#!/usr/bin/env bash
# The work of action.yml, which passes its inputs in the environment, so that no shell reads them as code.
set -euo pipefail

refuse() {
  echo "::error::$1"
  exit 2
}
[[ $INPUT_UNDECIDED =~ ^(fail|pass)$ ]] || refuse "The input undecided is fail or pass."
[[ $INPUT_PROFILE =~ ^(always|worse|never)$ ]] || refuse "The input profile is always, worse or never."

flags=("--out=$INPUT_OUT/run" --format=markdown --full)
[[ -z $INPUT_OLD ]] || flags+=("--arm=$INPUT_OLD")
[[ -z $INPUT_NEW ]] || flags+=("--arm=$INPUT_NEW")
[[ -z $INPUT_METRICS ]] || flags+=("--gate=$INPUT_METRICS")
[[ -z $INPUT_MAX_TIME ]] || flags+=("--max-time=$INPUT_MAX_TIME")
set -f
for threshold in $INPUT_THRESHOLD; do
  flags+=("--threshold=$threshold")
done

status=0
"$BENCH" gate "${flags[@]}" -- "${INPUT_PLAN:-gate}" | tee -a "$GITHUB_STEP_SUMMARY" || status=$?
case $status in
0) verdict=pass ;;
3) verdict=worse ;;
4) verdict=undecided ;;
*)
  echo "The gate could not run. The job's log says why." >>"$GITHUB_STEP_SUMMARY"
  exit "$status"
  ;;
esac
echo "verdict=$verdict" >>"$GITHUB_OUTPUT"

if [[ -n $INPUT_OLD && -n $INPUT_NEW && ($INPUT_PROFILE == always || $INPUT_PROFILE == "$verdict") ]]; then
  echo >>"$GITHUB_STEP_SUMMARY"
  # A function may have grown on only one path, so the load is the first that failed. A profile cannot follow a start.
  load=(--format=markdown --full)
  [[ -z $INPUT_PLAN ]] || load+=("--plan=$INPUT_PLAN")
  failed=$("$BENCH" compare --format=json -- "$INPUT_OUT/run" | jq -r 'first(.cells[] |
    select(any(.metrics[]; .decides and .verdict == "worse")) | .condition | split(" ")[0] |
    select(. != "start" and . != "idle"))') || true
  [[ -z $failed ]] || load+=("--scenario=$failed")
  "$BENCH" profile "${load[@]}" "--out=$INPUT_OUT/profile" -- "$INPUT_OLD" "$INPUT_NEW" |
    tee -a "$GITHUB_STEP_SUMMARY" || echo "::warning::The servers could not be profiled. The verdict stands."
fi

[[ $verdict == undecided && $INPUT_UNDECIDED == pass ]] || exit "$status"
