<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="mishap sweep" tests="6" failures="1" errors="2" skipped="3" time="0.84">
    <testcase classname="mishap.sweep.invariants" name="fenced" time="0">
      <skipped message="not exercised: it needs lease events"></skipped>
    </testcase>
    <testcase classname="mishap.sweep.invariants" name="effect-once: POST /refunds, key-per-attempt" time="0">
      <failure message="POST /refunds took effect twice; the recording has it once">✗ effect-once  POST /refunds took effect twice; the recording has it once&#xA;  S005 the reply to a write is lost · only if the model retries · 2 more runs show the same&#xA;  {code: key-per-attempt, subject: &#34;POST /refunds&#34;} · also under hang, rate-limit&#xA;&#xA;     #6   0.41s  POST /refunds {&#34;order&#34;:&#34;A100&#34;,&#34;amount&#34;:49.99}   applied&#xA;     #8   0.41s  fault lose-reply: the agent saw a reset&#xA;    #11   0.63s  POST /refunds {&#34;order&#34;:&#34;A100&#34;,&#34;amount&#34;:49.99}   applied again&#xA;&#xA;  The two requests had different keys. Send one made from the order, not from the attempt.&#xA;  mishap replay mishap-out/S005.tape -- node agent.mjs&#xA;</failure>
    </testcase>
    <testcase classname="mishap.sweep.invariants" name="retry-after" time="0">
      <error message="gpt-5 was called again after 1s; it asked for 7s">? retry-after (flaky)  gpt-5 was called again after 1s; it asked for 7s&#xA;  S003&#xA;&#xA;  It did not recur when the run was repeated. Look for a race, or for state that outlives a run.&#xA;</error>
    </testcase>
    <testcase classname="mishap.sweep.invariants" name="terminates: gpt-5" time="0">
      <skipped message="accepted: the queue has a timeout"></skipped>
    </testcase>
    <testcase classname="mishap.sweep.inconclusive" name="the recording has no answer to GET /refunds" time="0">
      <error message="the recording has no answer to GET /refunds">? inconclusive  the recording has no answer to GET /refunds&#xA;  2 runs, such as S009 · {code: unrecorded-call, subject: &#34;GET /refunds&#34;}&#xA;  Give the call an answer in mishap.yaml.&#xA;</error>
    </testcase>
    <testcase classname="mishap.sweep.skipped" name="the agent uses no MCP server" time="0">
      <skipped message="S040, S041"></skipped>
    </testcase>
  </testsuite>
</testsuites>
