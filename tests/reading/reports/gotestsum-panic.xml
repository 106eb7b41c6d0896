<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="1" failures="1" errors="0" time="0.277027">
	<testsuite tests="1" failures="1" time="0.005000" name="example.com/shop/boom" timestamp="2027-01-02T14:10:56Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/shop/boom" name="TestBoom" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestBoom&#xA;--- FAIL: TestBoom (0.00s)&#xA;panic: no [recovered, repanicked]&#xA;&#xA;goroutine 20 [running]:&#xA;testing.tRunner.func1.2({0x550fc0, 0x594580})&#xA;&#x9;/workspace/src/testing/testing.go:1974 +0x232&#xA;testing.tRunner.func1()&#xA;&#x9;/workspace/src/testing/testing.go:1977 +0x349&#xA;panic({0x550fc0?, 0x594580?})&#xA;&#x9;/workspace/src/runtime/panic.go:860 +0x13a&#xA;example.com/shop/boom.TestBoom(0x21a40a454248?)&#xA;&#x9;/workspace/boom/a_test.go:3 +0x25&#xA;testing.tRunner(0x21a40a454248, 0x592e28)&#xA;&#x9;/workspace/src/testing/testing.go:2036 +0xea&#xA;created by testing.(*T).Run in goroutine 1&#xA;&#x9;/workspace/src/testing/testing.go:2101 +0x4c5&#xA;</failure>
		</testcase>
	</testsuite>
</testsuites>
