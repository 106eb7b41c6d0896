"""The sample project and the scripted agents of `acc demo`."""
