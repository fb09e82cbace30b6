"""Compiled CPU kernels. Each has a readable twin that the tests hold it to."""
