#![no_std]
#![feature(abi_gpu_kernel, link_llvm_intrinsics)]
#![allow(internal_features)]

extern "C" {
    #[link_name = "llvm.amdgcn.workitem.id.x"]
    fn item() -> u32;
}

/// Replaces each number by the sum of its proper divisors.
#[no_mangle]
pub unsafe extern "gpu-kernel" fn divisors(numbers: *mut u64, count: usize) {
    if let Some(n) = core::slice::from_raw_parts_mut(numbers, count).get_mut(item() as usize) {
        *n = (1..*n).filter(|&d| n.checked_rem(d) == Some(0)).sum();
    }
}
