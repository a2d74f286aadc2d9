# shellcheck shell=bash
# The parts of scripts/gpu-check, which sources this file and calls them by name.
# shellcheck disable=SC2034,SC2154 # the variables are shared with that script

all_parts=(run module torch cupy triton cudnn duels tests sanitizer)
# Seconds of work, and the number of processes that open the device one after another.
declare -A usual_cost=([run]="130 40" [module]="40 4" [torch]="35 10" [cupy]="8 1" [triton]="10 1"
  [cudnn]="20 3" [duels]="20 60" [tests]="40 2" [sanitizer]="40 10")

# PyTorch and JAX bring cuDNN in a pip package, where the dynamic loader does not look.
find_cudnn_in_pip_packages() {
  local folder
  folder=$(timed "${python[@]}" -c 'import nvidia.cudnn as c; print(*c.__path__, sep="\n")' 2>/dev/null |
    head -n 1)
  [[ -f $folder/lib/libcudnn.so.9 ]] || return 0
  # cuDNN's own libraries find each other and cuBLAS relative to this one.
  export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder/lib
}

part_run() {
  if ! timed "${cli[@]}" --version; then
    step "the rules" "$bin/streamgauge-check" --device="$device" --verbose
    step "the cases" "${bench[@]}" --benchmark_min_time=0.05 --benchmark_repetitions=5 \
      --benchmark_display_aggregates_only=true --benchmark_out="$work/result.json"
    [[ $outcome != passed ]] ||
      outcome="passed in one process and without a report, since the command line needs Python"
    return
  fi
  local pace=()
  ((deadline - SECONDS >= $(seconds_for run))) || pace=(--quick)
  step "streamgauge run" "${cli[@]}" run --device "$device" --output "$work" "${pace[@]}"
  [[ $outcome != passed || ! ${pace[*]} ]] || outcome="passed with --quick, for lack of time"
}

has_module() { timed "${python[@]}" -c 'import streamgauge._runtime' 2>/dev/null; }

# Builds the module for this machine's Python and GPU, unless there is one.
need_module() {
  needs "pytest" "${python[@]}" -c 'import pytest' || return
  ! has_module || return 0
  [[ ! -e $scratch/build ]] || not_run "the Python module did not build" || return
  needs "CMake, to build the Python module" cmake --version &&
    needs "nvcc, to build the Python module" nvcc --version &&
    needs "pybind11 3, to build the Python module" \
      "${python[@]}" -c 'import pybind11; assert pybind11.version_info >= (3,)' || return
  export STREAMGAUGE_BUILD=$scratch/build
  local architectures=()
  [[ ${CUDAARCHS:-} ]] || architectures=(-DCMAKE_CUDA_ARCHITECTURES=native)
  step "configuring the module" cmake --log-level=WARNING -S "$root" -B "$STREAMGAUGE_BUILD" \
    -DSTREAMGAUGE_{CUDA,PYTHON}=ON -DSTREAMGAUGE_{BENCHMARKS,TESTS}=OFF -DCMAKE_RULE_MESSAGES=OFF \
    "-DPython_EXECUTABLE=$(command -v "$interpreter")" "${architectures[@]}" &&
    step "building the module" cmake --build "$STREAMGAUGE_BUILD" --parallel "$(nproc)" \
      --target streamgauge_python
}

# python_tests NAME: runs scripts/tests/gpu/test_NAME.py, none of whose tests can skip.
python_tests() {
  local folder=$root/scripts/tests/gpu
  step "the tests of $1" env "STREAMGAUGE_TEST_DEVICE=$device" "${python[@]}" -m pytest \
    --config-file=/dev/null --rootdir="$folder" --confcutdir="$folder" -p no:cacheprovider \
    --disable-warnings --quiet --tb=short -rP "$folder/test_$1.py"
}

needs_torch() {
  needs "PyTorch with CUDA" "${python[@]}" -c 'import torch; assert torch.version.cuda'
}

part_module() { need_module && python_tests module; }

part_torch() {
  needs_torch && need_module || return
  python_tests torch
  step "measuring the layers" "${cli[@]}" run --device "$device" --python --filter ^layer/ \
    --no-check --processes 3 --output "$work/layers" || return
  local layer
  for layer in python torch_cuda torch_generic; do
    grep -qs "\"run_name\":\"layer/query/$layer" "$work"/layers/*.json ||
      fail "the layer $layer was not measured"
  done
}

part_cupy() {
  needs CuPy "${python[@]}" -c 'import cupy' && need_module && python_tests cupy
}

part_triton() {
  needs Triton "${python[@]}" -c 'import triton' && needs_torch && need_module &&
    python_tests triton
}

# The part `run` measures the LSTM's cases.
part_cudnn() {
  needs "cuDNN 9, and a build that had its headers" \
    sh -c '"$@" --serve </dev/null | grep \"skip\":null' - "${bench[@]}" --filter=^lstm/ &&
    step "the LSTM's tests" "$bin/streamgauge-bench-tests" --gtest_brief=1 \
      --gtest_filter="Lstm*/${device%%:*}"
}

# duel MODE SECONDS: duels one binary against itself, where only the cases planted/* do 5% more work
# on the second side. It takes as many pairs as fit, but at least the 12 that a verdict needs.
duel() {
  local cases='^(query|planted)/|^timing/elapsed_call|^wait/(hop|same_stream)$|^sync/round_trip'
  local side pairs=$((1000 * $2 / (2 * start_ms + 500) - 2))
  pairs=$((pairs < 12 ? 12 : pairs > 40 ? 40 : pairs))
  printf -v side '%q ' "$bin/streamgauge-planted-bench" --device="$device"
  step "the duel in mode $1" "${cli[@]}" duel --mode "$1" --pairs "$pairs" --format csv \
    --filter "$cases" "PLANTED_PERCENT=0 $side" "PLANTED_PERCENT=5 $side" >"$scratch/duel.csv" &&
    tee "$work/duel-$1.csv" <"$scratch/duel.csv"
}

# Prints the distinct verdicts among the rows on standard input.
verdicts() { grep -owE 'slower|faster|same|inconclusive|missing|error' | sort -u; }

part_duels() {
  needs "a Python for the command line" "${cli[@]}" --version || return
  local mode identical planted undecided=()
  for mode in processes slices; do
    duel "$mode" $((spare * 3 / 8)) || continue # a quarter of the spare time stays in reserve
    identical=$(grep -v ^planted/ "$work/duel-$mode.csv" | verdicts)
    planted=$(grep ^planted/ "$work/duel-$mode.csv" | verdicts)
    [[ ! $identical$planted =~ missing|error ]] || fail "a case failed in mode $mode"
    [[ ! $identical =~ slower|faster ]] || fail "mode $mode raised a false alarm"
    [[ ! $planted =~ same|faster ]] || fail "mode $mode misjudged a planted slowdown"
    [[ $identical =~ same && $planted == slower ]] || undecided+=("$mode")
  done
  [[ $outcome != passed || ! ${undecided[*]} ]] && return
  outcome="inconclusive: no verdict was wrong, but too many rows were undecided (mode: ${undecided[*]})"
  status=1
}

part_tests() {
  local only=(--gtest_brief=1 "--gtest_filter=*/${device%%:*}:*Cuda*:-Lstm*")
  step "the runtime's tests" "$bin/streamgauge-runtime-tests" "${only[@]}"
  step "the harness's tests" "$bin/streamgauge-bench-tests" "${only[@]}"
}

part_sanitizer() {
  needs compute-sanitizer compute-sanitizer --version || return
  # Tests and rules provoke errors of the API on purpose.
  local watched=(compute-sanitizer --error-exitcode=99 --report-api-errors=no --target-processes=all)
  needs "a device that compute-sanitizer supports" \
    "${watched[@]}" "${bench[@]}" --filter=^sync/round_trip --benchmark_min_time=0.001 || return
  # The tool may serialize launches, and then every gate would wait for its deadline.
  local gates=true
  if ! timed timeout 20 "${watched[@]}" "${bench[@]}" --filter=^query/event/pending \
    --benchmark_min_time=0.001; then
    gates=false watched=(env CUDA_LAUNCH_BLOCKING=1 "${watched[@]}")
  fi
  step "the rules" "${watched[@]}" "$bin/streamgauge-check" --device="$device" --operations=2000 \
    --effort=0.02
  step "the cases" "${watched[@]}" "${bench[@]}" --profile
  if $gates; then
    step "the runtime's tests" "${watched[@]}" "$bin/streamgauge-runtime-tests" --gtest_brief=1 \
      --gtest_filter="*/${device%%:*}:*Cuda*"
  elif [[ $outcome == passed ]]; then
    outcome="partly run: gates do not work under compute-sanitizer here, so the tests, and the rules and cases that need gates, were not run; the rest had no error"
  fi
}
