; IR in tinygrad's style goes through its sequence of calls, and runs right.
; RUN: %python %S/Inputs/tinygrad_calls.py %s

; Each of four work-items sums the squares of eight floats; the first then adds up the four.
@partial = internal unnamed_addr addrspace(3) global [4 x float] undef, align 16

define float @square(float %x) {
  %y = fmul nsz arcp contract afn float %x, %x
  ret float %y
}

define amdgpu_kernel void @r_4_8(float* noalias align 32 %data0, float* noalias align 32 %data1) #0
{
  %sum = alloca [1 x float]
  %shared = addrspacecast [4 x float] addrspace(3)* @partial to [4 x float]*
  %item = tail call i32 @llvm.amdgcn.workitem.id.x();
  %slot = getelementptr inbounds float, float* %sum, i32 0
  store float 0.0, float* %slot
  br label %latch
latch:
  %i = phi i32 [ 0, %0 ], [ %next, %body ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, 8
  br i1 %more, label %body, label %exit
body:
  %row = shl i32 %item, 3
  %index = add nsw i32 %row, %i
  %at = getelementptr inbounds float, float* %data1, i32 %index
  %x = load float, float* %at
  %y = call float @square(float %x)
  %old = load float, float* %slot
  %new = fadd nsz arcp contract afn float %old, %y
  store float %new, float* %slot
  br label %latch
exit:
  %own = getelementptr inbounds float, float* %shared, i32 %item
  %result = load float, float* %slot
  store float %result, float* %own
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %all = load <4 x float>, <4 x float>* %shared
  %total = call float @llvm.vector.reduce.fadd.v4f32(float 0.0, <4 x float> %all)
  %first = icmp eq i32 %item, 0
  br i1 %first, label %write, label %done
write:
  store float %total, float* %data0
  br label %done
done:
  ret void
}
attributes #0 = { alwaysinline nounwind "no-builtins" "amdgpu-flat-work-group-size"="1,4" }
