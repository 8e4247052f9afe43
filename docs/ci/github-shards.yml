# A sweep on four machines, merged into one verdict.
name: mishap sweep
on: pull_request
permissions:
  contents: read
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --no-index --find-links vendor mishap # its wheel, which you commit there
      - run: pip install -r requirements.txt # whatever installs your agent
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # The verdict is the merge's, which does not pass without every shard.
      - run: mishap sweep --shard ${{ matrix.shard }}/4
        continue-on-error: true
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: mishap-out/shard-${{ matrix.shard }}
  verdict:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --no-index --find-links vendor mishap # its wheel, which you commit there
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: mishap-out
      - run: mishap report mishap-out/shard-*
      - if: always()
        run: cat mishap-out/report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: mishap
          path: mishap-out
