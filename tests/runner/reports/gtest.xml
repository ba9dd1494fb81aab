<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="1" disabled="1" errors="0" time="0." timestamp="2026-12-25T12:00:48.144" name="AllTests">
  <testsuite name="Softmax" tests="4" failures="1" disabled="1" skipped="1" errors="0" time="0." timestamp="2026-12-25T12:00:48.144">
    <testcase name="Sums" file="g.cc" line="2" status="run" result="completed" time="0." timestamp="2026-12-25T12:00:48.144" classname="Softmax" />
    <testcase name="Wide" file="g.cc" line="3" status="run" result="completed" time="0." timestamp="2026-12-25T12:00:48.144" classname="Softmax">
      <failure message="g.cc:3&#x0A;Expected equality of these values:&#x0A;  lanes&#x0A;    Which is: 32&#x0A;  64&#x0A;" type=""><![CDATA[g.cc:3
Expected equality of these values:
  lanes
    Which is: 32
  64
]]></failure>
      <failure message="g.cc:3&#x0A;Value of: false&#x0A;  Actual: false&#x0A;Expected: true&#x0A;" type=""><![CDATA[g.cc:3
Value of: false
  Actual: false
Expected: true
]]></failure>
    </testcase>
    <testcase name="Fp8" file="g.cc" line="4" status="run" result="skipped" time="0." timestamp="2026-12-25T12:00:48.145" classname="Softmax">
      <skipped message="g.cc:4&#x0A;no fp8&#x0A;"><![CDATA[g.cc:4
no fp8
]]></skipped>
    </testcase>
    <testcase name="DISABLED_Old" file="g.cc" line="5" status="notrun" result="suppressed" time="0." timestamp="1970-01-01T00:00:00.000" classname="Softmax" />
  </testsuite>
</testsuites>
