"""Runs a kernel on an AMD GPU, through the HSA runtime of ROCm. The numbers are those of hsa.h."""

import ctypes
import os
import struct
import time
from contextlib import ExitStack
from ctypes import byref, c_int64, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from functools import cache

from wavetest import metadata

AGENT_NAME, AGENT_DEVICE, DEVICE_GPU = 0, 17, 1
REGION_SEGMENT, REGION_FLAGS, KERNARG, COARSE_GRAINED = 0, 1, 1, 4
PROFILE_FULL, KERNEL_OBJECT, LESS_THAN = 1, 22, 2
DISPATCH_HEADER = 2 | 2 << 9 | 2 << 11  # with system-wide fences before and after
QUEUE_SIZE, PACKET_BYTES, DYNAMIC_STACK_BYTES, SECONDS = 64, 64, 16384, 20
Visitor = ctypes.CFUNCTYPE(ctypes.c_int, c_uint64, c_void_p)


class Unavailable(Exception):
    pass


@dataclass
class Launch:
    """An argument is a value as bytes, a buffer as a bytearray, or a size of LDS."""

    code: bytes
    kernel: str
    grid: list[int]
    block: list[int]
    offset: list[int]
    lds: int
    arguments: list[bytes | bytearray | int]


def three(sizes: list[int], filler: int) -> list[int]:
    return [*sizes, filler, filler, filler][:3]


def hidden_arguments(launch: Launch) -> dict[str, int]:
    values = {"hidden_grid_dims": len(launch.grid), "hidden_dynamic_lds_size": launch.lds}
    axes = zip("xyz", three(launch.grid, 1), three(launch.block, 1), three(launch.offset, 0))
    for axis, grid, block, offset in axes:
        values[f"hidden_block_count_{axis}"] = grid // block
        values[f"hidden_group_size_{axis}"] = block
        values[f"hidden_remainder_{axis}"] = grid % block
        values[f"hidden_global_offset_{axis}"] = offset
    return values


class Device:
    """The first GPU. WAVEC_HSA_RUNTIME names another library than ROCm's."""

    def __init__(self) -> None:
        rocm = os.path.join(os.environ.get("ROCM_PATH", "/opt/rocm"), "lib/libhsa-runtime64.so.1")
        default = rocm if os.path.exists(rocm) else os.path.basename(rocm)
        try:
            self.library = ctypes.CDLL(os.environ.get("WAVEC_HSA_RUNTIME", default))
        except OSError as error:
            raise Unavailable(f"the ROCm runtime does not load: {error}") from error
        agents = [] if self.library.hsa_init() else self.handles("iterate_agents")
        gpus = [a for a in agents if self.number("agent", a, AGENT_DEVICE) == DEVICE_GPU]
        if not gpus:
            raise Unavailable("the ROCm runtime finds no GPU")
        self.agent = gpus[0]
        name = ctypes.create_string_buffer(64)
        self.call("agent_get_info", self.agent, AGENT_NAME, name)
        self.name = name.value.decode()
        regions = self.handles("agent_iterate_regions", self.agent)
        self.regions = [r for r in regions if not self.number("region", r, REGION_SEGMENT)]
        self.queue = self.make("queue_create", self.agent, QUEUE_SIZE, 0, None, None, -1, -1)
        self.done = self.make("signal_create", c_int64(1), 0, None)
        self.library.hsa_queue_add_write_index_relaxed.restype = c_uint64
        self.library.hsa_signal_wait_scacquire.restype = c_int64

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, f"hsa_{name}")(*arguments):
            raise RuntimeError(f"hsa_{name} fails with status {status:#x}")

    def make(self, name: str, *arguments: object) -> c_uint64:
        """For a function whose last parameter takes a handle or an address."""
        result = c_uint64()
        self.call(name, *arguments, byref(result))
        return result

    def number(self, kind: str, handle: c_uint64, attribute: int) -> int:
        return self.make(f"{kind}_get_info", handle, attribute).value

    def handles(self, name: str, *arguments: object) -> list[c_uint64]:
        found: list[c_uint64] = []
        self.call(name, *arguments, Visitor(lambda h, _: found.append(c_uint64(h)) or 0), None)
        return found

    def upload(self, cleanup: ExitStack, data: bytes, flag: int) -> c_uint64:
        flagged = [r for r in self.regions if self.number("region", r, REGION_FLAGS) & flag]
        address = self.make(
            "memory_allocate", (flagged or self.regions)[0], c_uint64(len(data) + 1)
        )
        cleanup.callback(self.call, "memory_free", address)
        self.call("memory_copy", address, data, c_uint64(len(data)))
        return address

    def load(self, cleanup: ExitStack, code: bytes, symbol: str) -> int:
        reader = self.make("code_object_reader_create_from_memory", code, c_uint64(len(code)))
        cleanup.callback(self.call, "code_object_reader_destroy", reader)
        program = self.make("executable_create_alt", PROFILE_FULL, 0, None)
        cleanup.callback(self.call, "executable_destroy", program)
        self.call("executable_load_agent_code_object", program, self.agent, reader, None, None)
        self.call("executable_freeze", program, None)
        found = self.make(
            "executable_get_symbol_by_name", program, symbol.encode(), byref(self.agent)
        )
        return self.number("executable_symbol", found, KERNEL_OBJECT)

    def submit(self, dimensions: int, body: bytes) -> None:
        """The header goes in last, and in one store: from then on the packet is the GPU's."""
        base, doorbell, size = struct.unpack("<8xQQI", ctypes.string_at(self.queue.value, 28))
        self.library.hsa_signal_store_screlease(self.done, c_int64(1))
        index = self.library.hsa_queue_add_write_index_relaxed(self.queue, c_uint64(1))
        packet = base + index % size * PACKET_BYTES
        ctypes.memmove(packet + 4, body, len(body))
        c_uint32.from_address(packet).value = DISPATCH_HEADER | dimensions << 16
        self.library.hsa_signal_store_screlease(c_uint64(doorbell), c_int64(index))
        deadline = time.monotonic() + SECONDS
        wait = self.library.hsa_signal_wait_scacquire
        while wait(self.done, LESS_THAN, c_int64(1), c_uint64(10**8), 0) >= 1:
            if time.monotonic() > deadline:
                os._exit(1)  # Only the end of the process takes a kernel off the GPU.

    def run(self, launch: Launch) -> dict[int, bytes]:
        """Gives the buffers afterwards, by the index of the argument."""
        kernel = metadata.kernels(launch.code)[launch.kernel]
        kernargs = bytearray(kernel[".kernarg_segment_size"] + 64)
        lds, hidden = kernel[".group_segment_fixed_size"] + launch.lds, hidden_arguments(launch)
        addresses = {}
        with ExitStack() as cleanup:
            for index, parameter in enumerate(kernel.get(".args", [])):
                size, at = parameter[".size"], parameter[".offset"]
                if index >= len(launch.arguments):
                    value = hidden.get(parameter[".value_kind"], 0).to_bytes(size, "little")
                elif isinstance(argument := launch.arguments[index], bytearray):
                    addresses[index] = self.upload(cleanup, bytes(argument), COARSE_GRAINED)
                    value = bytes(addresses[index])
                elif isinstance(argument, int):
                    lds += -lds % parameter.get(".pointee_align", 16)
                    value, lds = lds.to_bytes(size, "little"), lds + argument
                else:
                    value = argument
                kernargs[at:at + size] = value.ljust(size, b"\0")[:size]
            stack = DYNAMIC_STACK_BYTES * kernel.get(".uses_dynamic_stack", False)
            body = struct.pack(
                "<3H2x3I2I2Q8xQ",
                *three(launch.block, 1),
                *three(launch.grid, 1),
                kernel[".private_segment_fixed_size"] + stack,
                lds,
                self.load(cleanup, launch.code, kernel[".symbol"]),
                self.upload(cleanup, bytes(kernargs), KERNARG).value,
                self.done.value,
            )
            self.submit(len(launch.grid), body)
            return {i: self.download(at, len(launch.arguments[i])) for i, at in addresses.items()}

    def download(self, address: c_uint64, size: int) -> bytes:
        data = ctypes.create_string_buffer(size + 1)
        self.call("memory_copy", data, address, c_uint64(size))
        return data.raw[:size]


@cache
def device() -> Device:
    return Device()


def name() -> str:
    return device().name


def run(launch: Launch) -> dict[int, bytes]:
    return device().run(launch)
