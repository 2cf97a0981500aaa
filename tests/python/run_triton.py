#!/usr/bin/env python3
"""Runs the Triton kernels of a corpus, and compares their results with the host's."""

import argparse
import itertools
import math
import operator
import random
import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from wavetest import metadata, numbers, programs
from wavetest.programs import Argument, Buffer, Dispatch

Rows = list[list[float]]
# Triton passes the size of its dynamic LDS beside the code; no kernel has any other LDS.
ALL_LDS = 65536
UNUSED_POINTERS: list[Argument] = ["u64:0", "u64:0"]


@dataclass
class Problem:
    programs: Sequence[int]  # the grid, in workgroups
    inputs: list[Argument]  # the parameters before the output
    scalars: list[Argument]  # and those after it
    kind: str
    expected: Rows
    tolerance: float = 0  # beyond one unit in the last place


def matrix(kind: str, height: int, width: int) -> Rows:
    return [
        numbers.rounded(kind, (random.uniform(-1, 1) for _ in range(width))) for _ in range(height)
    ]


def buffer(kind: str, rows: Rows) -> Buffer:
    return Buffer(numbers.pack(kind, itertools.chain(*rows)))


def products(rows: Sequence[Sequence[float]], columns: Sequence[Sequence[float]]) -> Rows:
    return [[sum(map(operator.mul, row, column)) for column in columns] for row in rows]


def normalized_exponentials(row: Sequence[float], base: float) -> list[float]:
    peak = max(row)
    weights = [math.pow(base, value - peak) for value in row]
    mass = sum(weights)
    return [weight / mass for weight in weights]


def matmul(kind: str, tile_height: int, tile_width: int) -> Problem:
    """No size is a multiple of its tile, so that every mask matters."""
    m, n, k = tile_height + 16, tile_width + 16, 80
    a, b = matrix(kind, m, k), matrix(kind, k, n)
    return Problem(
        (2, 2),
        [buffer(kind, a), buffer(kind, b)],
        [f"i32:{size}" for size in (m, n, k)],
        kind,
        products(a, list(zip(*b))),
        1e-5,
    )


def attention(kind: str, tile_height: int, depth: int, causal: bool) -> Problem:
    length, scale = 128, 0.5
    q, k, v = (matrix(kind, length, depth) for _ in range(3))
    weights = [
        normalized_exponentials([score * scale for score in row[: i + 1 if causal else None]], 2)
        for i, row in enumerate(products(q, k))
    ]
    return Problem(
        (length // tile_height, 1),
        [buffer(kind, rows) for rows in (q, k, v)],
        [f"f32:{scale}", f"i32:{length}"],
        kind,
        products(weights, list(zip(*v))),
        numbers.ulp(kind, 0.5),
    )


def softmax() -> Problem:
    x = matrix("f32", 3, 3008)
    return Problem(
        (3,),
        [buffer("f32", x)],
        ["i32:3008"],
        "f32",
        [normalized_exponentials(row, math.e) for row in x],
        1e-9,
    )


def layer_norm() -> Problem:
    x, (gain, bias) = matrix("f16", 2, 3008), matrix("f16", 2, 3008)
    expected = []
    for row in x:
        mean, deviation = statistics.fmean(row), math.sqrt(statistics.pvariance(row) + 0.25)
        expected.append(
            [(value - mean) / deviation * g + b for value, g, b in zip(row, gain, bias)]
        )
    return Problem(
        (2,),
        [buffer("f16", rows) for rows in (x, [gain], [bias])],
        ["f32:0.25", "i32:3008"],
        "f16",
        expected,
        1e-5,
    )


def cumsum() -> Problem:
    x = matrix("f32", 2, 3008)
    return Problem(
        (2,),
        [buffer("f32", x)],
        ["i32:3008"],
        "f32",
        [list(itertools.accumulate(row)) for row in x],
        1e-4,
    )


def histogram() -> Problem:
    x = matrix("f32", 1, 3008)
    bins = [min(max(int(value * 512), 0), 255) for value in x[0]]
    return Problem(
        (3,),
        [buffer("f32", x)],
        ["f32:512", "i32:3008"],
        "i32",
        [[bins.count(index) for index in range(256)]],
    )


def swiglu() -> Problem:
    """With a rate of zero, nothing is dropped."""
    x, gate = matrix("bf16", 2, 2000)
    return Problem(
        (2,),
        [buffer("bf16", [x]), buffer("bf16", [gate])],
        ["f32:0", "i32:16", "i32:2000"],
        "bf16",
        [[value * g / (1 + math.exp(-g)) for value, g in zip(x, gate)]],
    )


def sort() -> Problem:
    x = matrix("f32", 2, 512)
    return Problem((2,), [buffer("f32", x)], [], "f32", [sorted(row) for row in x])


PROBLEMS: dict[str, Callable[[], Problem]] = {
    "matmul-64-f16": partial(matmul, "f16", 64, 64),
    "matmul-128-f16": partial(matmul, "f16", 128, 128),
    "matmul-128-bf16": partial(matmul, "bf16", 128, 128),
    "matmul-256-bf16": partial(matmul, "bf16", 256, 128),
    "attention-f16": partial(attention, "f16", 128, 64, False),
    "attention-causal-bf16": partial(attention, "bf16", 64, 128, True),
    "softmax": softmax,
    "layer-norm": layer_norm,
    "cumsum": cumsum,
    "histogram": histogram,
    "swiglu-dropout": swiglu,
    "sort": sort,
}


@cache
def make_problem(name: str) -> Problem:
    random.seed(name)
    return PROBLEMS[name]()


def make_dispatch(code: bytes, problem: Problem) -> Dispatch:
    ((name, kernel),) = metadata.kernels(code).items()
    block = kernel[".max_flat_workgroup_size"]
    output = Buffer(bytes(sum(map(len, problem.expected)) * numbers.size_of(problem.kind)))
    return Dispatch(
        name,
        [problem.programs[0] * block, *problem.programs[1:]],
        [block],
        [*problem.inputs, output, *problem.scalars, *UNUSED_POINTERS],
        ["--lds", str(ALL_LDS)],
    )


def failure(options: argparse.Namespace, path: Path) -> str | None:
    try:
        code = programs.corpus_object(options, options.compiler, path)
    except programs.CompileError as error:
        return str(error)
    problem = make_problem(path.stem)
    outcome = programs.run(code, make_dispatch(code, problem), *["--cycles"] * options.cycles)
    if outcome.status:
        return outcome.message
    if options.cycles:
        print(f"{outcome.counts['cycles']:9} cycles  ", end="")
    results = numbers.unpack(problem.kind, outcome.buffers[len(problem.inputs)])
    for index, (expected, actual) in enumerate(zip(itertools.chain(*problem.expected), results)):
        unit = numbers.ulp(problem.kind, expected) if problem.kind in numbers.FLOATS else 0
        if not numbers.close(expected, actual, unit + problem.tolerance):
            return f"result {index} is {actual}, not {expected}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    programs.add_corpus_options(parser)
    parser.add_argument("--compiler", choices=("wavec", "llc"), default="wavec")
    parser.add_argument("--cycles", action="store_true", help="show the estimated run time")
    options = parser.parse_args()
    reasons = []
    for path in programs.corpus_files(options, "triton"):
        reasons.append(failure(options, path))
        print(f"{programs.corpus_name(path)}: {reasons[-1] or 'ok'}", flush=True)
    print(f"{reasons.count(None)} of {len(reasons)} kernels are right")
    return 0 if reasons and not any(reasons) else 1


if __name__ == "__main__":
    sys.exit(main())
