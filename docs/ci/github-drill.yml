# The monthly drill.
name: mishap drill
on:
  schedule:
    - cron: "0 6 1 * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  drill:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/mishap-dev/mishap/cmd/mishap@latest
      - run: npm ci # whatever installs your agent
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: mishap drill
      - if: always()
        run: cat mishap-out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: mishap-drill
          path: mishap-out
          retention-days: 90
