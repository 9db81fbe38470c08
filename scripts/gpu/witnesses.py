"""Runs witnesses.ll on an NVIDIA GPU, before and after the pass. It needs CuPy.

    llc-22 -O0 -mcpu=sm_90 witnesses.ll -o before.ptx
    opt-22 -passes=infer-address-spaces witnesses.ll | llc-22 -O0 -mcpu=sm_90 -o after.ptx
    python3 witnesses.py before.ptx; python3 witnesses.py after.ptx
"""

import sys

import cupy  # type: ignore[import-not-found]  # Only a machine with a GPU has it.

NAMES: list[str] = ["integer-constant", "round-trip", "masked-pointer-data", "shared or null"]

results, cells = cupy.zeros(len(NAMES), cupy.uint64), cupy.zeros(2, cupy.uint64)
cupy.RawModule(path=sys.argv[1]).get_function("witnesses")((1,), (1,), (results, cells))
for name, result in zip(NAMES, results.tolist()):
    print(f"{sys.argv[1]}: {name}: {result:#x}")
