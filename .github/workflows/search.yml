name: Search for faults

on:
  schedule:
    - cron: "43 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # To repeat a failure, run the same command with this run's number.
  TEST_SEED: ${{ github.run_id }}

jobs:
  search:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make test-unit test-python
      - run: make test-acceptance ARGS="-run 'randomEdits|affectedLeaves' -trials 4"
      - run: make fuzz FUZZTIME=3m
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failing-input
          path: |
            **/testdata/fuzz
            **/testdata/rapid
