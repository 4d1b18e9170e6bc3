# Fails a pull request that makes a kernel slower. Copy it to .github/workflows/kernels.yml, and set the repository's
# variables KERNCAST_GIT and KERNCAST_COMMIT to where kerncast comes from. docs/check.md says how to make the baseline.
name: Kernels

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4

      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/kerncast/target/release/kerncast
          key: kerncast-${{ vars.KERNCAST_COMMIT }}

      - name: Build kerncast
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          GIT: ${{ vars.KERNCAST_GIT }}
          COMMIT: ${{ vars.KERNCAST_COMMIT }}
        run: |
          git clone "$GIT" ~/kerncast
          git -C ~/kerncast checkout "$COMMIT"
          ~/kerncast/scripts/kerncast --version

      - name: Compare with the baseline
        run: >
          ~/kerncast/target/release/kerncast check kernels --baseline kerncast-baseline.json
          --sarif kerncast.sarif --markdown "$GITHUB_STEP_SUMMARY"

      - name: Show the results on their lines
        if: ${{ !cancelled() && hashFiles('kerncast.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: kerncast.sarif
          category: kerncast
