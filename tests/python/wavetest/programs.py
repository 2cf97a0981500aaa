"""Compiles with wavec or llc, and runs a kernel with wavec-run."""

import argparse
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(os.environ.get("WAVEC_BUILD", Path(__file__).resolve().parents[3] / "build"))
FAULT = 3


@dataclass(frozen=True)
class Buffer:
    """Global memory. An extra one takes no parameter: other arguments hold its address."""

    data: bytes
    extra: bool = False


# Bytes are passed by value; a string is an argument in wavec-run's own syntax.
Argument = Buffer | bytes | str


@dataclass
class Dispatch:
    kernel: str
    grid: Sequence[int]
    block: Sequence[int]
    arguments: list[Argument]
    options: list[str] = field(default_factory=list)


@dataclass
class Outcome:
    status: int
    message: str
    buffers: dict[int, bytes]  # by the index of the argument
    counts: dict[str, int]


class CompileError(Exception):
    pass


def argument_address(index: int) -> int:
    """As wavec_argument_address."""
    return (1 << 45) + (5 + index << 33) + (1 << 32) - 256


def one_line(text: str) -> str:
    return " ".join(text.split("error: ", 1)[-1].split())[:400]


def command_line(dispatch: Dispatch, folder: Path) -> list[str]:
    """What follows the object for wavec-run. Writes each buffer to a file named by its index."""
    words = [
        dispatch.kernel,
        "--grid",
        ",".join(map(str, dispatch.grid)),
        "--block",
        ",".join(map(str, dispatch.block)),
        *dispatch.options,
    ]
    kind = "in" if "--open-memory" in dispatch.options else "inout"
    for index, argument in enumerate(dispatch.arguments):
        if isinstance(argument, str):
            words.append(argument)
            continue
        path = folder / str(index)
        if isinstance(argument, Buffer):
            path.write_bytes(argument.data)
            words.append(f"{'extra:' * argument.extra}{kind}:{path}")
        elif 0 < len(argument) <= 64:
            words.append("u8:" + ",".join(map(str, argument)))
        else:
            path.write_bytes(argument)
            words.append(f"bytes:{path}")
    return words


def run(code: bytes, dispatch: Dispatch, *options: str) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="wavec-run-") as folder:
        command = [
            str(BUILD / "wavec-run"),
            "-",
            *command_line(dispatch, Path(folder)),
            "--coverage",
            *options,
        ]
        done = subprocess.run(command, input=code, capture_output=True, check=False)
        buffers = {
            index: Path(folder, str(index)).read_bytes()
            for index, argument in enumerate(dispatch.arguments)
            if isinstance(argument, Buffer)
        }
    lines = (line.rsplit(" ", 1) for line in done.stdout.decode(errors="replace").splitlines())
    message = done.stderr.decode(errors="replace") or f"exit status {done.returncode}"
    return Outcome(
        done.returncode,
        one_line(message) if done.returncode else "",
        buffers,
        {name: int(count, 0) for name, count in lines},
    )


def compile_with(compiler: str, source: Path | bytes, *flags: str, output: str = "obj") -> bytes:
    """`compiler` is "wavec" or "llc"; `source` is a file, or IR itself."""
    program = str(BUILD / "wavec") if compiler == "wavec" else "llc-22"
    text = source if isinstance(source, bytes) else None
    if text == b"":
        raise CompileError("llc: the module is invalid")
    command = [program, f"-filetype={output}", *flags, "-" if text else str(source), "-o", "-"]
    try:
        done = subprocess.run(command, input=text, capture_output=True, check=False, timeout=300)
    except subprocess.TimeoutExpired as error:
        raise CompileError(f"{compiler} does not finish") from error
    if done.returncode:
        raise CompileError(
            f"{compiler}: "
            + (one_line(done.stderr.decode(errors="replace")) or f"exit status {done.returncode}")
        )
    return done.stdout


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="a folder of CPU/SET/NAME.bc")
    parser.add_argument("--cpu", action="append", help="only this folder of the corpus")
    parser.add_argument("--only", default="", help="a regular expression for CPU/SET/NAME")
    parser.add_argument("--every", type=int, default=1, help="take one file in so many")
    parser.add_argument("--llc-objects", type=Path, help="llc's output, as CPU/SET/NAME.o")
    parser.add_argument("--flag", action="append", default=[], help="passed to wavec")
    parser.add_argument("--jobs", type=int, default=1)


def corpus_files(options: argparse.Namespace, pattern: str = "*") -> list[Path]:
    """The bitcode files of the sets that match the pattern."""
    files = [
        path
        for cpu in options.cpu or ["*"]
        for path in sorted(options.corpus.glob(f"{cpu}/{pattern}/*.bc"))
    ]
    return [path for path in files if re.search(options.only, corpus_name(path))][:: options.every]


def corpus_name(path: Path) -> str:
    return "/".join(path.with_suffix("").parts[-3:])


def corpus_object(options: argparse.Namespace, compiler: str, path: Path) -> bytes:
    if compiler == "llc" and options.llc_objects:
        cached: Path = options.llc_objects / f"{corpus_name(path)}.o"
        if cached.exists():
            return cached.read_bytes()
    flags = options.flag if compiler == "wavec" else []
    return compile_with(compiler, path, f"-mcpu={path.parts[-3]}", "-O3", *flags)
