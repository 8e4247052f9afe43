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
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --no-index --find-links vendor mishap # its wheel, which you commit there
      - run: pip install -r requirements.txt # whatever installs your agent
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
