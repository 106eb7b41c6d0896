<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="7" failures="3" errors="0" time="0.045988709">
    <testsuite name="v/broken.test.js" timestamp="2027-01-02T14:04:16.272Z" hostname="check" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="v/broken.test.js" name="v/broken.test.js" time="0">
            <failure message="Cannot find module &apos;./gone.js&apos; imported from &apos;/workspace/v/broken.test.js&apos;" type="Error">
Error: Cannot find module &apos;./gone.js&apos; imported from &apos;/workspace/v/broken.test.js&apos;
 ❯ v/broken.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
Caused by: Error: Failed to load url ./gone.js (resolved id: ./gone.js) in /workspace/v/broken.test.js. Does the file exist?
 ❯ loadAndTransform node_modules/vite/dist/node/chunks/config.js:22907:33
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="v/cart.test.js" timestamp="2027-01-02T14:04:16.323Z" hostname="check" tests="5" failures="2" errors="0" skipped="1" time="0.018017278">
        <testcase classname="v/cart.test.js" name="cart &gt; adds" time="0.004884593">
        </testcase>
        <testcase classname="v/cart.test.js" name="cart &gt; rounds" time="0.006161278">
            <failure message="no" type="Error">
Error: no
 ❯ v/cart.test.js:1:117
            </failure>
        </testcase>
        <testcase classname="v/cart.test.js" name="cart &gt; later" time="0">
            <skipped/>
        </testcase>
        <testcase classname="v/cart.test.js" name="cart &gt; empty &gt; adds" time="0.000184246">
        </testcase>
        <testcase classname="v/cart.test.js" name="top" time="0.001007089">
            <failure message="no" type="Error">
Error: no
 ❯ v/cart.test.js:2:27
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="v/leak.test.js" timestamp="2027-01-02T14:04:16.394Z" hostname="check" tests="1" failures="0" errors="0" skipped="0" time="0.027971431">
        <testcase classname="v/leak.test.js" name="leaks" time="0.022284292">
        </testcase>
    </testsuite>
</testsuites>
