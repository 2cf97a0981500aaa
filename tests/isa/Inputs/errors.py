"""Each case is a processor, a text, and the place and the words of the error that it must get."""

import subprocess

CASES = [
    ("gfx900", "v_frobnicate v0", "1:1: error: unknown instruction"),
    ("gfx900", "\n  v_fmac_f32 v0, v1, v2", "2:3: error: gfx900 has no instruction"),
    ("gfx900", "v_add_f32 v0, v1", "too few operands"),
    ("gfx900", "v_add_f32 v0, s1, s2", "too many scalar sources"),
    ("gfx900", "v_fma_f32 v0, 1.5, v1, v2", "the long form takes no literal"),
    ("gfx900", "v_mov_b32 v256, 0", "no such register"),
    ("gfx900", "s_mov_b64 s[1:2], 0", "misaligned scalar registers"),
    ("gfx900", "s_add_u32 s0, 100, 200", "only one literal"),
    ("gfx900", "s_mov_b32 s0, 0x100000000", "does not fit"),
    ("gfx900", "global_load_dword v0, v[0:1], off offset:4096", "out of range"),
    ("gfx900", "global_load_dword v0, v[0:1], off dlc", "modifier is not allowed"),
    ("gfx900", "v_mov_b32 v0, v1 dmask:1", "modifier is not allowed"),
    ("gfx908", "global_load_dword a0, v[0:1], off", "AGPR is not allowed"),
    ("gfx908", "global_atomic_add_f32 v0, v[0:1], v2, off glc", "cannot return"),
    ("gfx90a", "v_add_f64 v[1:2], 0, 0", "must start at an even one"),
    ("gfx942", "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[8:23]", "apart from it"),
    ("gfx1100", "v_add_f16_e32 v128.l, v0.l, v1.l", "do not fit the short form"),
    ("gfx1100", "v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v8", "different VGPR banks"),
    ("gfx1100", "v_dual_mov_b32 v0, 1 :: v_dual_mov_b32 v2, 2", "even and the other odd"),
    ("gfx1100", "ds_cmpst_b32 v0, v1, v2", "has no instruction"),
    ("gfx900", "s_branch .Lnowhere", "1:1: error: the label '.Lnowhere' is not defined"),
    ("gfx900", "s_branch far\n.zero 0x20000\nfar:", "cannot reach"),
    ("gfx900", "a:\na:", "defined twice"),
    ("gfx900", "a = b\nb = a\n.long a", "defined by itself"),
    ("gfx900", ".long 1 / 0", "division by zero"),
    ("gfx900", ".byte 256", "does not fit 8 bits"),
    ("gfx900", ".long (1", "expected ')'"),
    ("gfx900", ".frobnicate", "unknown directive"),
    ("gfx900", ".bss\ns_nop 0", "only zeros"),
    ("gfx900", ".zero 1 << 40", "too large"),
    ("gfx900", ".if 1", "has no .endif"),
    ("gfx900", ".macro m\nm\n.endm\nm", "nested too deeply"),
    ("gfx900", ".macro m a:req\n.endm\nm", "'a' is missing"),
    ("gfx900", ".rept 1 << 40\n;" + "x" * 4000 + "\n.endr", "too much text"),
    ("gfx900", '.amdgcn_target "amdgcn-amd-amdhsa--gfx906"', "not the chosen target"),
    ("gfx900", ".amdhsa_kernel k\n.amdhsa_tg_split 1", "has no descriptor field"),
    ("gfx900", ".amdhsa_kernel k\n.end_amdhsa_kernel", "needs .amdhsa_next_free_vgpr"),
    ("gfx900", ".amdgpu_metadata\na: 1\n  b: 2\n.end_amdgpu_metadata", "wrong indentation"),
    ("gfx1250", "v_fma_f64 v[0:1], 0, 0, v[1:2]", "must start at an even one"),
    ("gfx1250", "v_lshl_add_u64 v[0:1], 0x123456789, 0, 0", "does not fit"),
    ("gfx1200", "exp param0 off, off, off, off", "export target that gfx1200 has"),
    ("cypress", "s_nop 0", "needs the r600 architecture"),
    ("gfx1234", "s_nop 0", "unknown processor"),
    ("gfx1100:xnack+", "s_nop 0", "has no setting"),
]

for cpu, text, expected in CASES:
    command = ["wavec", f"-mcpu={cpu}", "-x", "assembler", "-filetype=null", "-"]
    run = subprocess.run(command, input=text, capture_output=True, text=True)
    assert run.returncode == 1 and expected in run.stderr, (text[:80], run.returncode, run.stderr)
