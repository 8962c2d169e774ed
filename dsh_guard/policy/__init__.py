"""The guard: state, budget, ways to recover and notes. No I/O: events and the time go in, whole decisions come out."""
