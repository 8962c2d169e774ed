"""Detectors: loops in a stream, stuck turns and unfinished endings. No I/O."""
