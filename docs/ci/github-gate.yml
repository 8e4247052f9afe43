# The gate: the numbered scenarios on every pull request. It needs no API key.
name: mishap
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/mishap-dev/mishap/cmd/mishap@latest
      - run: npm ci # whatever installs your agent
      # Lets mishap cut the agent off from the network.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: mishap run
      - if: always()
        run: cat mishap-out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: mishap
          path: mishap-out
