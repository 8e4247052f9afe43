package main

import "github.com/spf13/cobra"

func configTopic() *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "The keys of mishap.yaml",
		Long: `mishap.yaml, in the current folder, says what to test. Only command and tape are needed.

  version: 1
  command: node agent.mjs          # or a list of arguments
  tape: agent.tape
  tapes: [{tape: cancel.tape, command: node agent.mjs cancel}]
  via: [SHOP_URL]                  # variables that hold a service's URL
  live: [REDIS_URL]                # services that are really called
  databases: [DATABASE_URL]        # each run gets a private copy of this PostgreSQL database
  effects: [credits]               # tables whose writes are effects
  bookkeeping: ["dbos.*"]          # tables that are only the agent's own store
  writable: [coverage]             # files that really change; all others are private to each run
  env: {OUT: "{run_dir}/out"}      # {run_dir} is fresh for each run, and survives restarts
  submit: node submit.mjs A100     # gives a worker its task
  workers: 2                       # how many of that worker run at once
  setup: ./reset.sh                # before each run
  resume: node agent.mjs --resume  # after a kill; restart: false turns restarts off
  check: ./claimed.sh              # after each run; exit 0 means that success was claimed
  verify: ./balanced.sh            # after that; exit 0 means that the run's files and databases are fine
  success: {pattern: "^Refunded"}  # or: what standard output says on success
  allow: [freeze, redeliver, duplicate-delivery]
  wall: 120s
  warp: 20                         # also real_time: true, network: true, parallel: 4
  cold_starts: true                # each start of a Python agent imports its packages itself
  scenarios: mishap-scenarios
  drills: mishap-drills

  containers:                      # new for each run, and really called
    - {image: "redis:7", port: 6379, variable: REDIS_URL, url: "redis://{address}", env: {}, command: []}
  drill:
    id: A100                       # what named the task when it was recorded
    command: node server.mjs       # also env; {task}, {tenant} and {port} are filled in
    request: {method: POST, path: /tasks, headers: {}, body: '{"order":"{task}"}'}

  tools:
    - {name: POST /refunds, class: write, key_header: Idempotency-Key, identity: [order]}
    - {name: POST /emails, key_field: meta.key, ignores_key: true, gated: true, resource: mail}
    - {name: POST /graphql refundCreate, api: shopify}
    - {name: GET /refunds, reflects: POST /refunds}
    - {name: DELETE /refunds/*, undoes: POST /refunds, answer: {status: 200, body: {}}}

  limits: {time: 60s, steps: 12, tokens: 50000, cost: 0.5, input_price: 3, output_price: 15,
           attempts: 4, retry_share: 0.2, concurrency: {mail: 4}, starvation: 30s, converge: 5m}
  secrets: [{variable: SHOP_TOKEN, tools: [POST /refunds]}]
  tenants: {acme: [acme-account-7]}
  ignore: {fields: [meta.nonce], query: [ts], patterns: ['job-\d+']}
  redact: ['[\w.]+@[\w.]+']
  never_redact: ['^4539\d{12}$']   # numbers and path segments that only look like secrets
  offline_env: {SHOP_KEY: shop_00000000}  # made up, for an agent that checks a key's form
  mechanisms: [breaker.open]
  accept:
    - {code: no-key, subject: POST /emails, reason: a second e-mail is harmless}  # see mishap explain CODE
    - {invariant: retry-after, reason: the gateway paces our calls}               # also cause
    - {doubt: still busy, reason: the SDK backs off for minutes}                  # words of a doubt`,
	}
}
