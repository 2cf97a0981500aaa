# Prints the IR of a kernel. Julia alone emits it for the host, so this script does what
# GPUCompiler.jl would: it sets the target and the calling convention, and drops the wrapper.
using InteractiveUtils

const Global = Core.LLVMPtr{Float32,1}
item() = ccall("llvm.amdgcn.workitem.id.x", llvmcall, Int32, ())
load(p::Global, i) = Base.llvmcall("""
    %at = getelementptr float, ptr addrspace(1) %0, i32 %1
    %value = load float, ptr addrspace(1) %at
    ret float %value""", Float32, Tuple{Global,Int32}, p, i)
store(p::Global, i, x) = Base.llvmcall("""
    %at = getelementptr float, ptr addrspace(1) %0, i32 %1
    store float %2, ptr addrspace(1) %at
    ret void""", Cvoid, Tuple{Global,Int32,Float32}, p, i, x)

function kernel(x::Global, n::Int32)
    total = 0f0
    for k in Int32(1):n
        total += evalpoly(load(x, item()) + k, (1f0, 2f0, 3f0))
    end
    store(x, item(), clamp(total, 0f0, 1000f0))
end

params = Base.CodegenParams(safepoint_on_entry=false, gcstack_arg=false)
ir = sprint(io -> code_llvm(io, kernel, (Global, Int32); dump_module=true, raw=true, params))
print(replace(ir, r"^target .*"m => "", r"^define [^\n]*@jfptr_.*?^}"ms => "",
              r"define void @julia_kernel_\d+" => "define amdgpu_kernel void @kernel"))
