#!/usr/bin/env bash
# Measures every GPU of the job, and reports the slow ones.
#
#   sbatch --nodes=16 --ntasks-per-node=GPUS_PER_NODE fleet.sbatch BUNDLE.tar.gz [FOLDER]
#
# The archive and the folder must be on a shared file system. Nothing needs to be installed.
#
#SBATCH --job-name=streamgauge
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=2
#SBATCH --time=20
#SBATCH --no-kill
set -euo pipefail
bundle=${1:?pass the archive that scripts/bundle made}
results=${2:-streamgauge-$SLURM_JOB_ID}

mkdir -p "$results"
unpacked=$(mktemp -d "$results/.bundle-XXXXXX")
trap 'rm -rf "$unpacked"' EXIT
tar -xzf "$bundle" -C "$unpacked"
bin=$unpacked/streamgauge/bin

# A failed task or node must not stop the others. srun does not inherit --no-kill from sbatch, and
# some versions do not inherit --cpus-per-task.
launch=(srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --no-kill --kill-on-bad-exit=0 --wait=0 --label)
status=0
if "$bin/streamgauge" --version; then
  "${launch[@]}" "$bin/streamgauge" run --device cuda --output "$results" || status=$?
  "$bin/streamgauge" fleet "$results" --output "$results/fleet"
else
  # Without Python, each process writes its own file. The file is hidden until it is complete.
  # shellcheck disable=SC2016 # each task expands these
  "${launch[@]}" bash -ec '
    for process in 1 2 3 4 5; do
      file=$SLURMD_NODENAME-$SLURM_JOB_ID-$SLURM_PROCID-$process.json
      "$0" --device=cuda --benchmark_min_time=0.07 --benchmark_out="$1/.$file" >/dev/null
      mv "$1/.$file" "$1/$file"
    done' "$bin/streamgauge-bench" "$results" || status=$?
  echo "This machine lacks Python or the report's packages. On another machine, run: streamgauge fleet $results"
fi
exit "$status"
