"""The pages for researchers: Benchmark and Train."""
