#!/usr/bin/env python3
"""Runs the Triton kernels, piglit and the differential suite on an AMD GPU, if there is one.

Each launch goes to the emulator first, and to the GPU only if it does not fault there. The runtime
lives in a process of its own, because it ends the process when a kernel faults.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import run_differential
import run_piglit
import run_triton
from wavetest import gpu, numbers, programs
from wavetest.programs import Argument, Buffer, Dispatch, Outcome

ROOT = Path(__file__).resolve().parents[2]
WINDOW_BYTES = 1 << 16
PRINTS = re.compile(rb"amdhsa\.printf|__ockl_(printf|hostcall)")
emulate = programs.run


def closed(dispatch: Dispatch) -> Dispatch:
    """Open memory repeats a buffer without end; here it fills a window. Memory at a fixed address
    cannot be had, so a kernel that uses any faults on the emulator."""

    def window(argument: Argument) -> Argument:
        if not isinstance(argument, Buffer):
            return argument
        repeated = argument.data * (WINDOW_BYTES // max(len(argument.data), 1) + 1)
        return replace(argument, data=b"" if argument.extra else repeated[:WINDOW_BYTES])

    options = [option for option in dispatch.options if option != "--open-memory"]
    return replace(dispatch, arguments=list(map(window, dispatch.arguments)), options=options)


def changed_words(dispatch: Dispatch, buffers: dict[int, bytes]) -> dict[str, int]:
    """As the emulator lists them with open memory."""
    return {
        f"@arg{index}+{at:x}": int.from_bytes(after[at:at + 4], "little")
        for index, after in buffers.items()
        if after != (before := dispatch.arguments[index].data)
        for at in range(0, len(after), 4)
        if after[at:at + 4] != before[at:at + 4]
    }


def for_gpu(argument: Argument) -> bytes | bytearray | int:
    if isinstance(argument, Buffer):
        return bytearray(argument.data)
    if isinstance(argument, bytes):
        return argument
    kind, text = argument.split(":")
    if kind == "local":
        return int(text)
    if kind in numbers.FLOATS:
        return numbers.pack_one(kind, float(text))
    return (int(text, 0) % (1 << 64)).to_bytes(8, "little")


@lru_cache(maxsize=2)
def linked(code: bytes) -> bytes:
    return programs.compile_with("wavec", code, output="hsaco")


class Hardware:
    def __init__(self) -> None:
        self.pool = ProcessPoolExecutor(1)
        self.launches = 0

    def launch(self, code: bytes, dispatch: Dispatch) -> dict[int, bytes]:
        words = [part for option in dispatch.options for part in option.split("=")]
        options = dict(zip(words, words[1:]))
        given = [i for i, a in enumerate(dispatch.arguments) if not getattr(a, "extra", False)]
        launch = gpu.Launch(
            linked(code),
            dispatch.kernel,
            list(dispatch.grid),
            list(dispatch.block),
            [int(size) for size in options.get("--offset", "0").split(",")],
            int(options.get("--lds", 0)),
            [for_gpu(dispatch.arguments[index]) for index in given],
        )
        self.launches += 1
        return {given[i]: data for i, data in self.pool.submit(gpu.run, launch).result().items()}

    def run(self, code: bytes, dispatch: Dispatch, *options: str) -> Outcome:
        """In place of programs.run."""
        is_open = "--open-memory" in dispatch.options
        dispatch = closed(dispatch) if is_open else dispatch
        if PRINTS.search(code):
            return Outcome(programs.FAULT, "printf needs the runtime of HIP or OpenCL", {}, {})
        outcome = emulate(code, dispatch, *options)
        if outcome.status or "--races" in options:
            return outcome
        try:
            outcome.buffers |= self.launch(code, dispatch)
        except (RuntimeError, programs.CompileError) as error:
            crashed = isinstance(error, BrokenProcessPool)
            self.pool = ProcessPoolExecutor(1) if crashed else self.pool
            reason = "it faults or hangs" if crashed else str(error)
            return replace(outcome, status=programs.FAULT, message=f"on the GPU: {reason}")
        if is_open:
            outcome.counts |= changed_words(dispatch, outcome.buffers)
        return outcome


def run_suite(main: Callable[[], int], *words: object) -> int:
    sys.argv[1:] = map(str, words)
    return main()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder; built if it lacks the GPU's processor")
    parser.add_argument("--only", default="", help="a regular expression for CPU/SET/NAME")
    parser.add_argument("--every", type=int, default=1, help="take one file in so many")
    options = parser.parse_args()
    hardware = Hardware()
    try:
        cpu = hardware.pool.submit(gpu.name).result()
    except gpu.Unavailable as reason:
        print(f"hardware-test: skipped, as {reason}")
        return 0
    if not (options.corpus / cpu).is_dir():
        subprocess.run([ROOT / "tools/require", "test"], check=True)
        subprocess.run([ROOT / "bench/make-corpus", options.corpus, "--mcpu", cpu], check=True)
    programs.run = hardware.run
    # The suites' workers have to share the one runtime.
    run_piglit.ProcessPoolExecutor = run_differential.ProcessPoolExecutor = ThreadPoolExecutor
    chosen = ["--cpu", cpu, "--only", options.only, "--every", options.every]
    selection = argparse.Namespace(**vars(options), cpu=[cpu])
    failed = 0
    for suite, corpus, sets in (
        (run_triton, ROOT / "bench/triton", "triton"),
        (run_piglit, options.corpus, "piglit"),
        (run_differential, options.corpus, "*"),
    ):
        selection.corpus = corpus
        if programs.corpus_files(selection, sets):
            failed += run_suite(suite.main, corpus, *chosen)
    print(f"hardware-test: {hardware.launches} launches on {cpu}, {failed} suites failed")
    return int(failed > 0 or not hardware.launches)


if __name__ == "__main__":
    sys.exit(main())
