"""Threads, Dask, memory, progress, atomic writes, the record of inputs, and compiled kernels."""
