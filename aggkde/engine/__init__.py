"""The hot loops: compiled with numba, free of the GIL, and the same on any number of threads."""
