"""The Python package."""

import ctypes
import importlib.util
import unittest
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import wavec

SAXPY = Path(__file__).resolve().parents[3] / "examples/saxpy.ll"
CODE = wavec.compile(SAXPY, mcpu="gfx1100")
MIXED = """
declare i32 @triple(i32)
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(3) %lds, {i8, i32} %pair) {
  %second = extractvalue {i8, i32} %pair, 1
  store volatile i32 %second, ptr addrspace(3) %lds
  %again = load volatile i32, ptr addrspace(3) %lds
  %result = call i32 @triple(i32 %again)
  store i32 %result, ptr addrspace(1) %out
  ret void
}"""


def saxpy(x, y, count=2, grid=64):
    return wavec.run(
        CODE, "saxpy", ctypes.c_float(2), x, y, ctypes.c_int(count), grid=grid, block=64
    )


class Pair(ctypes.Structure):
    _fields_ = [("first", ctypes.c_int8), ("second", ctypes.c_int32)]


class Package(unittest.TestCase):
    @unittest.skipUnless(importlib.util.find_spec("numpy"), "needs numpy")
    def test_numpy(self):
        import numpy as np

        x, y = np.arange(100, dtype=np.float32).reshape(10, 10), np.ones(100, np.float32)
        wavec.run(CODE, "saxpy", np.float32(3), x, y, np.uint32(100), grid=128, block=64)
        np.testing.assert_array_equal(y, 3 * x.ravel() + 1)
        with self.assertRaisesRegex(ValueError, "argument 1 is not contiguous"):
            saxpy(x.T, y)

    def test_buffers(self):
        x, y = array("f", [1, 2]).tobytes(), bytearray(8)
        self.assertTrue(saxpy(x, y).counts)
        self.assertEqual(array("f", y).tolist(), [2, 4])
        saxpy(y, x)
        self.assertEqual(array("f", x).tolist(), [1, 2])

    def test_structures_lds_and_libraries(self):
        library = b"define i32 @triple(i32 %x) { %y = mul i32 %x, 3  ret i32 %y }"
        code, out = wavec.compile(MIXED, libraries=[library], mcpu="gfx942"), array("i", [0])
        wavec.run(code, "k", out, wavec.Local(4), Pair(1, 7), grid=(1, 1), block=[1, 1])
        self.assertEqual((out[0], code.warnings), (21, []))

    def test_results(self):
        self.assertEqual(
            (CODE.kernels["saxpy"].wave_size, CODE.kernels["saxpy"].limit), (32, "none")
        )
        code = wavec.compile(
            SAXPY, mcpu="gfx90a", filetype="asm", report=True, enable_misched=False
        )
        self.assertIn(b"s_endpgm", code.data)
        self.assertIn("<svg", code.report)
        self.assertEqual([warning.severity for warning in code.warnings], ["warning"])
        self.assertIn("gfx942", wavec.processors())

    def test_errors(self):
        with self.assertRaises(wavec.Error) as caught:
            wavec.compile("\n nonsense", mcpu="gfx942")
        (error,) = caught.exception.diagnostics
        self.assertEqual((error.severity, error.line, error.column), ("error", 2, 2))
        with self.assertRaises(wavec.Fault):
            saxpy(bytes(8), bytearray(8), count=3)
        with self.assertRaisesRegex(TypeError, "argument 0 needs a width"):
            wavec.run(CODE, "saxpy", 2.0, grid=1, block=1)
        with self.assertRaisesRegex(ValueError, "grid cannot be -1"):
            saxpy(bytes(8), bytearray(8), grid=-1)

    def test_threads(self):
        with ThreadPoolExecutor(8) as pool:
            codes = list(pool.map(lambda _: wavec.compile(SAXPY, mcpu="gfx1100"), range(64)))
        self.assertEqual(codes, [CODE] * 64)


unittest.main()
