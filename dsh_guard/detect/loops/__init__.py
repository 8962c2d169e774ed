"""Loops in a stream: text goes in, a verdict comes out. `scanner` ties the rules together."""
