<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="3" errors="0" time="0.284897">
	<testsuite tests="0" failures="0" time="0.000000" name="" timestamp="2027-01-02T14:10:56Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
	</testsuite>
	<testsuite tests="0" failures="0" time="0.000000" name="example.com/shop/broken" timestamp="2027-01-02T14:10:56Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">FAIL&#x9;example.com/shop/broken [build failed]&#xA;</failure>
		</testcase>
	</testsuite>
	<testsuite tests="4" failures="2" time="0.003000" name="example.com/shop/cart" timestamp="2027-01-02T14:10:56Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/shop/cart" name="TestRounds/half_up" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestRounds/half_up&#xA;    a_test.go:4: no&#xA;--- FAIL: TestRounds/half_up (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestRounds" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestRounds&#xA;--- FAIL: TestRounds (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestLater" time="0.000000">
			<skipped message="=== RUN   TestLater&#xA;    a_test.go:5: &#xA;--- SKIP: TestLater (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestAdds" time="0.000000"></testcase>
	</testsuite>
</testsuites>
