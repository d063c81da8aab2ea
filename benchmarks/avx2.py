"""As on a processor without AVX-512: `python benchmarks/avx2.py`.

structpr is compiled for Haswell, and stringzillas is held to its kernels for that. The wheels of
sassy and RapidFuzz use nothing newer.
"""

import os

os.environ["NUMBA_CPU_NAME"] = "haswell"
os.environ["NUMBA_CPU_FEATURES"] = ""

if __name__ == "__main__":
    import regular
    import searching

    regular.pairs(capabilities=("serial", "haswell"))
    searching.motifs()
