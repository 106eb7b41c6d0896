<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="1" time="0.540" timestamp="2027-01-02T14:04:45.045331+00:00" hostname="check"><testcase classname="" name="test_broken" time="0.000"><error message="collection failure">ImportError while importing test module '/workspace/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
test_broken.py:1: in &lt;module&gt;
    import gone
E   ModuleNotFoundError: No module named 'gone'</error></testcase></testsuite></testsuites>
