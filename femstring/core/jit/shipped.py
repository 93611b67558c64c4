"""The machine code that a wheel carries: where it is, and which processors can run it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("compiled")
"""It holds entries like those of the cache. Only a wheel from `scripts/wheel` has it."""


class Level(NamedTuple):
    """An instruction set that code is shipped for. ``needs`` is what it adds to the first x86-64, by LLVM's names."""

    name: str
    tuning: str
    needs: frozenset[str]


AVX2 = Level(
    "x86-64-v3",
    "",
    frozenset(
        {"cx16", "sahf", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2"}
        | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
    ),
)
"""Intel's since 2013, and AMD's since 2015."""

AVX512 = Level(
    "x86-64-v4",
    "-prefer-256-bit",
    AVX2.needs | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "avx512bf16"},
)
"""It is 5 % quicker on a long beam. Asking for bf16 leaves out older processors, which may slow down for it."""


class Processor(NamedTuple):
    """What Numba compiles for."""

    platform: str  # such as "x86_64-unknown-linux-gnu"
    name: str
    features: str  # such as "+avx2,-avx512f"


def targets_for(processor: Processor) -> list[Processor]:
    """What code may have been compiled for, to be shipped to this processor: the quickest first."""
    if not processor.platform.startswith("x86_64"):
        return []
    present = {feature[1:] for feature in processor.features.split(",") if feature.startswith("+")}
    return [Processor(processor.platform, one.name, one.tuning) for one in (AVX512, AVX2) if present >= one.needs]
