# What well-known APIs do with idempotency keys. apis.go explains each field.
# The first entry that fits a request is its API. `make docs` lists them.

- name: draft
  summary: any other service, taken to follow the IETF's Idempotency-Key draft
  any_key: true
  # These vendors' names are keys on every host, so that a mock or a gateway needs no config.
  key_headers: [Idempotency-Key, X-Idempotency-Key, PayPal-Request-Id, X-Unique-Transaction-ID, X-Amz-Client-Token,
    X-Amzn-Client-Token]
  key_fields: [idempotency_key, idempotencyKey, ClientToken, ClientRequestToken, MessageDeduplicationId, unique_token]
  spans_endpoints: true
  saves_errors: true
  replayed: Idempotent-Replayed
  mismatch:
    status: 422
    header: {Content-Type: application/problem+json}
    body: '{"status":422,"title":"This idempotency key was used for another request"}'
  in_flight:
    status: 409
    header: {Content-Type: application/problem+json}
    body: '{"status":409,"title":"A request with this idempotency key is still being processed"}'
  sources: [https://github.com/ietf-wg-httpapi/idempotency]

- name: lenient
  summary: a service that answers a known key with its first success, whatever the request holds
  any_key: true
  sources: [https://docs.qonto.com/get-started/general/idempotent-requests]

- name: stripe-v2
  summary: Stripe's API v2
  hosts: [api.stripe.com]
  signs: [Stripe-Version, X-Stripe-Client-User-Agent]
  paths: [/v2/]
  key_headers: [Idempotency-Key]
  replayed: Idempotent-Replayed
  mismatch: &stripe-mismatch
    status: 400
    header: {Stripe-Should-Retry: "false"}
    body: '{"error":{"type":"idempotency_error","message":"This key was first used with another endpoint or other parameters."}}'
  in_flight: &stripe-in-flight
    status: 409
    header: {Stripe-Should-Retry: "true"}
    body: '{"error":{"type":"invalid_request_error","code":"idempotency_key_in_use","message":"A request with this key is in progress."}}'
  sources: [https://docs.stripe.com/api/idempotent_requests]

- name: stripe
  summary: Stripe's API v1
  hosts: [api.stripe.com, files.stripe.com]
  signs: [Stripe-Version, X-Stripe-Client-User-Agent]
  key_headers: [Idempotency-Key]
  spans_endpoints: true
  saves_errors: true
  replayed: Idempotent-Replayed
  mismatch: *stripe-mismatch
  in_flight: *stripe-in-flight
  failure:
    status: 500
    header: {Stripe-Should-Retry: "false"}
    body: '{"error":{"type":"api_error","message":"An unknown error occurred."}}'
  sources: [https://docs.stripe.com/api/idempotent_requests, https://docs.stripe.com/error-low-level,
    https://www.npmjs.com/package/stripe]

- name: paypal
  summary: PayPal's REST APIs
  hosts: [api.paypal.com, api-m.paypal.com, api.sandbox.paypal.com, api-m.sandbox.paypal.com]
  signs: [PayPal-Request-Id]
  key_headers: [PayPal-Request-Id]
  in_flight:
    status: 409
    body: '{"name":"RESOURCE_CONFLICT","details":[{"issue":"PREVIOUS_REQUEST_IN_PROGRESS"}]}'
  sources: [https://developer.paypal.com/api/rest/reference/idempotency/]

- name: square
  summary: Square
  hosts: [connect.squareup.com, connect.squareupsandbox.com]
  signs: [Square-Version]
  key_fields: [idempotency_key]
  mismatch:
    status: 400
    body: '{"errors":[{"category":"INVALID_REQUEST_ERROR","code":"IDEMPOTENCY_KEY_REUSED","field":"idempotency_key"}]}'
  reads: ["*retrieve*", search-catalog-items, calculate]
  sources: [https://www.npmjs.com/package/square]

- name: adyen
  summary: Adyen
  hosts: ["*.adyen.com", "*.adyenpayments.com"]
  key_headers: [Idempotency-Key]
  in_flight:
    status: 409
    header: {Transient-Error: "true"}
    body: '{"status":409,"errorCode":"704","message":"request already processed or in progress","errorType":"validation"}'
  sources: [https://docs.adyen.com/development-resources/api-idempotency]

- name: shopify
  summary: Shopify's GraphQL APIs, where the directive `@idempotent` holds a key too
  hosts: ["*.myshopify.com"]
  signs: [X-Shopify-Access-Token]
  paths: [/graphql.json]
  any_key: true
  mismatch:
    status: 200
    body: '{"data":{"$operation":{"userErrors":[{"code":"IDEMPOTENCY_KEY_PARAMETER_MISMATCH","message":"This key was used with other parameters."}]}}}'
  in_flight:
    status: 200
    body: '{"data":{"$operation":{"userErrors":[{"code":"IDEMPOTENCY_CONCURRENT_REQUEST","message":"A request with this key is in progress."}]}}}'
  sources: [https://shopify.dev/docs/api/usage/implementing-idempotency]

- name: shopify-rest
  summary: Shopify's REST Admin API
  hosts: ["*.myshopify.com"]
  signs: [X-Shopify-Access-Token]
  any_key: true
  key_fields: [unique_token]
  sources: [https://shopify.dev/docs/api/admin-rest/usage/idempotent-requests]

- name: slack
  summary: Slack's Web API and webhooks
  hosts: [slack.com, "*.slack.com", slack-gov.com]
  signs: ["User-Agent: @slack:", "User-Agent: slackclient/"]
  reads: ["*.list*", "*.info", "*.get", "*.getPermalink", "*.getPresence", "*.history", "*.replies", "*.members",
    "*.lookup*", "*.search", "search.*", "*.test", "*.teamInfo", "*Logs", "*.billableInfo", users.conversations,
    users.identity]
  writes_over_get: true
  sources: [https://www.npmjs.com/package/@slack/web-api]

- name: github
  summary: GitHub's REST and GraphQL APIs
  hosts: [api.github.com, uploads.github.com]
  signs: [X-GitHub-Api-Version]
  reads: [markdown]
  sources: [https://www.npmjs.com/package/@octokit/openapi-types]

- name: twilio-calls
  summary: Twilio's payments and messages within a call
  hosts: [api.twilio.com]
  paths: [/Payments, /UserDefinedMessage]
  key_fields: [IdempotencyKey]
  sources: [https://www.npmjs.com/package/twilio]

- name: twilio
  summary: Twilio's messages, calls and verifications
  hosts: [api.twilio.com, verify.twilio.com]
  sources: [https://www.npmjs.com/package/twilio]

- name: sendgrid
  summary: SendGrid
  hosts: [api.sendgrid.com, api.eu.sendgrid.com]
  sources: [https://www.npmjs.com/package/@sendgrid/mail]

- name: aws-queues
  summary: Amazon SQS and SNS
  hosts: ["sqs.*.amazonaws.com", "sns.*.amazonaws.com"]
  signs: ["X-Amz-Target: AmazonSQS."]
  key_fields: [MessageDeduplicationId]
  reads: ["Get*", "List*"]
  sources: [https://pypi.org/project/botocore/]

- name: aws
  summary: Amazon's own APIs
  hosts: ["*.amazonaws.com"]
  # What answers at these is a customer's service.
  not_hosts: ["*.execute-api.*", "*.appsync-api.*", "*.elb.*", "*.compute*.amazonaws.com", "*.es.amazonaws.com"]
  signs: [X-Amz-Target]
  key_headers: [X-Amz-Client-Token, X-Amzn-Client-Token, X-Client-Token]
  key_fields: [ClientToken, ClientRequestToken, IdempotencyToken, CreatorRequestId, client-token]
  mismatch:
    status: 400
    header: {X-Amzn-Errortype: IdempotentParameterMismatchException}
    body: '{"__type":"IdempotentParameterMismatchException","message":"This token was used with other parameters."}'
  deletes_again: true
  reads: ["Get*", "List*", "Describe*", "Search*", "Lookup*", "BatchGet*", "AdminGet*", "AdminList*", TransactGetItems,
    Query, Scan, FilterLogEvents]
  sources: [https://pypi.org/project/botocore/]

- name: google
  summary: Google's APIs
  hosts: ["*.googleapis.com"]
  key_fields: [requestId, request_id]
  reads: [runQuery, runAggregationQuery, freeBusy, testIamPermissions]
  sources: [https://google.aip.dev/155]
