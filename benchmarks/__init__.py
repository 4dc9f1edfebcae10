"""Speed, memory and quality targets, each against a peer in the same run. See docs/benchmarks.md."""
