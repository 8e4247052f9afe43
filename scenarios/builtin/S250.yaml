version: 1
id: S250
title: a read lags the write before it, twice
faults:
  - {fault: stale-read, on: read, times: 2}
