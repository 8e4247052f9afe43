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
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --no-index --find-links vendor mishap # its wheel, which you commit there
      - run: pip install -r requirements.txt # whatever installs your agent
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
