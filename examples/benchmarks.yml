# Compares each pull request with its base in a duel, and keeps a history of main with a dashboard.
# Copy this to .github/workflows/; docs/reference/commits.md lists the required settings.
name: Benchmarks

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]
  push:
    branches: [main]

env:
  STREAMGAUGE: . # The package to install. In another project, use git+URL@TAG of streamgauge.
  DEVICE: cuda:0 # Without this, a job with a broken driver would fall back to the CPU and pass.
  BUILD: "" # In another project, set BUILD and BENCH to the values of --build and --bench.
  BENCH: ""
  HISTORY: benchmark-history # The branch that stores the result files.

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  measure:
    # A fork's code runs only when a maintainer adds the label, and then only that revision of it.
    if: >-
      github.event_name == 'push' ||
      github.event.label.name == 'benchmark' ||
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    timeout-minutes: 120
    concurrency: # A new revision of a pull request cancels the job of the previous one.
      group: benchmarks-${{ github.event.pull_request.number || github.sha }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install streamgauge
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --quiet "$STREAMGAUGE"
          echo "$RUNNER_TEMP/venv/bin" >>"$GITHUB_PATH"
      - name: Measure
        run: |
          # The lock allows one job per GPU. A concurrency group would cancel all but one waiting job.
          locked=(flock --close "/tmp/streamgauge-$DEVICE.lock")
          flags=(--device "$DEVICE") rules=(--check)
          [[ -z $BENCH ]] || flags=(--build "$BUILD" --bench "$BENCH") rules=()
          flags+=(--output "$RUNNER_TEMP/results")
          if [[ $GITHUB_EVENT_NAME == push ]]; then
            # The commit is measured together with three from the history, so that a slower day or
            # runner does not look like a slower commit.
            history=$(mktemp --directory --tmpdir="$RUNNER_TEMP")
            if git rev-parse --quiet --verify "origin/$HISTORY" >/dev/null; then
              git archive "origin/$HISTORY" | tar --extract --directory "$history"
            fi
            "${locked[@]}" streamgauge backfill HEAD^..HEAD --history "$history" \
              "${flags[@]}" "${rules[@]}"
          else
            # HEAD is the pull request merged into its base, so that is their only difference.
            "${locked[@]}" streamgauge duel --commits HEAD^ HEAD "${flags[@]}" \
              --format markdown --fail-on-regression >>"$GITHUB_STEP_SUMMARY"
          fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: ${{ runner.temp }}/results
          overwrite: true

  # Make this job the required check. GitHub counts a skipped job as passed, and this one always runs.
  verdict:
    if: always() && github.event_name == 'pull_request'
    needs: measure
    runs-on: ubuntu-latest
    env:
      RESULT: ${{ needs.measure.result }}
    steps:
      - name: Require a passed measurement
        run: |
          if [[ $RESULT == skipped ]]; then
            echo "::error::This revision was not measured. A maintainer must add the label 'benchmark'."
          fi
          [[ $RESULT == success ]]

  # This job uses a hosted runner, so that the GPU machine never receives a token with write access.
  store:
    if: github.event_name == 'push'
    needs: measure
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: results
          path: ${{ runner.temp }}/results
      - name: Add to the history
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          git switch --quiet --orphan "$HISTORY"
          for attempt in 1 2 3 4 5 6; do
            if git fetch --quiet origin "$HISTORY"; then git reset --quiet --hard FETCH_HEAD; fi
            find "$RUNNER_TEMP/results" -name '*.json' -printf '%P\n' | while read -r file; do
              name=$(dirname "$file")/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-${file##*/}
              install -D --mode 644 "$RUNNER_TEMP/results/$file" "$name"
            done
            git add -- '*.json'
            git diff --cached --quiet || git commit --quiet --message "Measure $GITHUB_SHA"
            if git push --quiet origin "HEAD:refs/heads/$HISTORY"; then exit 0; fi
            sleep $((RANDOM % (attempt * 5)))
          done
          exit 1

  dashboard:
    needs: store
    runs-on: ubuntu-latest
    # Each job reads the whole history, so no result is lost if a waiting job is cancelled.
    concurrency: benchmark-dashboard
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.ref_name }}
          fetch-depth: 0
      - name: Build the dashboard
        run: |
          pipx install "$STREAMGAUGE"
          git worktree add --detach "$RUNNER_TEMP/history" "origin/$HISTORY"
          streamgauge track "$RUNNER_TEMP/history" --repo . --output "$RUNNER_TEMP/site" \
            --format markdown >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
