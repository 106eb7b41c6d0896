<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="5" failures="2" errors="1" time="1.541">
  <testsuite name="cart" errors="0" failures="2" skipped="1" timestamp="2027-01-02T14:04:31" time="0.638" tests="5">
    <testcase classname="cart adds" name="cart adds" time="0.008">
    </testcase>
    <testcase classname="cart rounds" name="cart rounds" time="0.002">
      <failure>Error: no
    at runTest (/workspace/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart later" name="cart later" time="0">
      <skipped/>
    </testcase>
    <testcase classname="cart empty adds" name="cart empty adds" time="0">
    </testcase>
    <testcase classname=" top" name=" top" time="0.002">
      <failure>Error: no
    at runTest (/workspace/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
  </testsuite>
  <testsuite name="j/broken.test.js" errors="1" failures="0" skipped="0" timestamp="1970-01-01T00:00:00" time="0" tests="0">
    <testcase classname="Test suite failed to run" name="j/broken.test.js" time="0">
      <error>  ● Test suite failed to run

    Cannot find module &apos;./gone.js&apos; from &apos;j/broken.test.js&apos;

    &gt; 1 | require(&apos;./gone.js&apos;)
        | ^
      2 |

</error>
    </testcase>
    <testcase classname="Test suite failed to run" name="j/broken.test.js" time="0">
      <failure>{&quot;code&quot;:&quot;MODULE_NOT_FOUND&quot;,&quot;hint&quot;:&quot;&quot;,&quot;requireStack&quot;:[&quot;/workspace/j/broken.test.js&quot;],&quot;siblingWithSimilarExtensionFound&quot;:false,&quot;moduleName&quot;:&quot;./gone.js&quot;,&quot;_originalMessage&quot;:&quot;Cannot find module &apos;./gone.js&apos; from &apos;j/broken.test.js&apos;&quot;}</failure>
    </testcase>
  </testsuite>
</testsuites>
