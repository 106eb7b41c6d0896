<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="/workspace/n/broken.test.js" time="0.463578" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testsuite name="cart" time="0.017039" disabled="0" errors="0" tests="4" failures="1" skipped="1" hostname="check">
		<testcase name="adds" time="0.001599" classname="test"/>
		<testcase name="rounds" time="0.000488" classname="test" failure="no">
			<failure type="testCodeFailure" message="no">
Error [ERR_TEST_FAILURE]: no
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: no
}
			</failure>
		</testcase>
		<testcase name="later" time="0.000168" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testsuite name="empty" time="0.000454" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="check">
			<testcase name="adds" time="0.000219" classname="test"/>
		</testsuite>
	</testsuite>
	<testcase name="top" time="0.000148" classname="test" failure="no">
		<failure type="testCodeFailure" message="no">
[Error [ERR_TEST_FAILURE]: no] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: no
}
		</failure>
	</testcase>
	<testsuite name="parent" time="0.000640" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="check">
		<testcase name="child" time="0.000275" classname="test"/>
	</testsuite>
	<testcase name="wip" time="0.000157" classname="test" failure="x">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="x">
[Error [ERR_TEST_FAILURE]: x] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: x
}
		</failure>
	</testcase>
	<!-- tests 9 -->
	<!-- suites 2 -->
	<!-- pass 3 -->
	<!-- fail 4 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 1128.071364 -->
</testsuites>
