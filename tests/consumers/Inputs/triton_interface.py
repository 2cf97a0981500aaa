"""The errors and switches of the Triton library."""

import ctypes
import unittest
from ctypes import byref

import wavec
from wavec import triton

SUM = """
define internal float @product(float %a, float %b) { %p = fmul float %a, %b  ret float %p }
define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, float inreg %a, float inreg %b) {
  %p = call float @product(float %a, float %b)
  %s = fadd float %p, %a
  store float %s, ptr addrspace(1) %out
  ret void
}"""


class Interface(unittest.TestCase):
    def test_fusion_follows_the_switch_and_calls_are_inlined(self):
        fused = triton.to_assembly(SUM, "gfx942")
        self.assertIn("v_fma", fused)
        self.assertNotIn("s_swappc", fused)
        self.assertNotIn("v_fma", triton.to_assembly(SUM, "gfx942", fuse=False))

    def test_errors_have_locations(self):
        with self.assertRaisesRegex(wavec.Error, "^llir:2:1: error: "):
            triton.to_assembly("\nnonsense", "gfx942")
        with self.assertRaisesRegex(wavec.Error, "^amdgcn:1:1: error: "):
            triton.to_object("v_nonsense", "gfx942")

    def test_versions(self):
        texts = b"amdgcn-amd-amdhsa", b"gfx942", b"", b"", b"amdgpu-use-amdgpu-trackers", b""
        compile_ = triton._c.triton_amdgpu_compile
        self.assertIn(
            b"s_endpgm", triton._translate(compile_, SUM, byref(triton._Options(2, texts)))
        )
        with self.assertRaisesRegex(wavec.Error, "versions 1 and 2"):
            triton._translate(compile_, SUM, byref(triton._Options(3, texts)))
        with self.assertRaisesRegex(wavec.Error, "machine IR"):
            triton._translate(triton._c.triton_amdgpu_translate_mir_to_asm, "", ctypes.c_void_p())
        self.assertEqual(triton._c.triton_amdgpu_revision().decode(), f"wavec-{wavec.__version__}")


unittest.main()
