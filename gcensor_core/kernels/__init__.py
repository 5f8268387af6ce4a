"""The compiled loops behind `ego.fused`. None makes an edges x width array.

Their arrays are C-contiguous, and nothing checks their bounds. Numba renews a cached kernel only
when its own file changes, so after a change to `simd` or `jit`, delete `__pycache__` here.
"""
