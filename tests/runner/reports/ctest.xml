<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="5"
	failures="1"
	disabled="1"
	skipped="2"
	hostname=""
	time="0"
	timestamp="2026-12-25T12:00:49"
	>
	<testcase name="good" classname="good" time="0.002099" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="wrong" classname="wrong" time="0.0014605" status="fail">
		<failure message=""/>
		<system-out>33 of 33 differ
</system-out>
	</testcase>
	<testcase name="unbuilt" classname="unbuilt" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: ./absent</system-out>
	</testcase>
	<testcase name="off" classname="off" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="skips" classname="skips" time="0.00134118" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<system-out></system-out>
	</testcase>
</testsuite>
