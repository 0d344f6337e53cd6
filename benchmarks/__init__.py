"""Side-by-side timings against peers. Run `python -m benchmarks`."""
