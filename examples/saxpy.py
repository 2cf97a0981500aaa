"""Compiles a kernel, and runs it on the emulator. numpy's arrays and scalars work as well."""

from array import array
from ctypes import c_float, c_uint32
from pathlib import Path

import wavec

code = wavec.compile(Path(__file__).with_name("saxpy.ll"), mcpu="gfx942")
print(code.kernels["saxpy"].vgprs, "VGPRs")
x, y = array("f", [1, 2, 3, 4]), array("f", [10, 20, 30, 40])
wavec.run(code, "saxpy", c_float(2), x, y, c_uint32(4), grid=64, block=64)
print(y.tolist())
