"""Compares how a kernel is started with what llc asks for, on each processor and system.

What depends on the code is left out: the counts of registers, and how much code to prefetch.
"""

import io
import struct

from wavetest import metadata, programs

CPUS = [600, 700, 802, 803, 900, "90a", 950, 1010, 1030, 1100, 1150, 1201, 1250]
KERNEL = """@lds = internal addrspace(3) global [250 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i) #0 {
  %array = alloca [97 x i32], addrspace(5)
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %slot = getelementptr i32, ptr addrspace(5) %array, i32 %y
  store volatile i32 %z, ptr addrspace(5) %slot
  store volatile i32 %i, ptr addrspace(3) @lds
  ret void
}
attributes #0 = { "denormal-fp-math-f32"="preserve-sign" UNUSED }
"""
UNUSED = ["dispatch-ptr", "dispatch-id", "queue-ptr", "implicitarg-ptr", "lds-kernel-id",
          "flat-scratch-init", "workgroup-id-y", "cluster-id-y", "workitem-id-z"]
PROGRAM_BITS, ALLOCATED = 1, 2
RSRC1, COUNT_BITS = 0x2E12, 10


def data_section(code, flags):
    (found,) = (s for s in metadata.sections(code)
                if s.kind == PROGRAM_BITS and s.flags == flags and s.size)
    return code[found.offset:][:found.size]


def descriptor(code):
    words = list(struct.unpack("<16I", data_section(code, ALLOCATED)))
    words[1] = -(-words[1] // 16)  # llc keeps a spare dword on the stack
    words[11] >>= 12
    words[12] >>= COUNT_BITS
    return [hex(word) for word in words]


def config(code):
    pairs = struct.iter_unpack("<II", data_section(code, 0))
    return [(hex(key), hex(value >> COUNT_BITS * (key == 4 * RSRC1))) for key, value in pairs]


def pal(code):
    notes = metadata.read_value(io.BytesIO(code.partition(b"AMDGPU\0\0")[2]))
    registers = notes["amdpal.pipelines"][0][".registers"]
    return {key: hex(value >> COUNT_BITS * (key == RSRC1)) for key, value in registers.items()}


text = KERNEL.replace("UNUSED", " ".join(f'"amdgpu-no-{name}"' for name in UNUSED)).encode()
failures = []
for cpu in CPUS:
    for system, read in (("amd-amdhsa", descriptor), ("mesa-mesa3d", config), ("-amdpal", pal)):
        flags = [f"-mtriple=amdgcn-{system}", f"-mcpu=gfx{cpu}"]
        if (cpu, read) == (600, descriptor):
            continue
        objects = (programs.compile_with(name, text, *flags) for name in ("llc", "wavec"))
        theirs, ours = ((code[7:9], code[48:52], read(code)) for code in objects)
        if theirs != ours:
            failures.append(f"{flags}\nllc:   {theirs}\nwavec: {ours}")
assert not failures, "\n".join(failures)
