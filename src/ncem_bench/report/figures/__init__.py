"""The figures of any experiment."""
