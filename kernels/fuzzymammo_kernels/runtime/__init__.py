"""How kernels are compiled, cached and scheduled, and the arithmetic that they share."""
