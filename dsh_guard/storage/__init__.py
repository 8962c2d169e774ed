"""What the guard keeps on disk: the journal, the log, and where they are."""
