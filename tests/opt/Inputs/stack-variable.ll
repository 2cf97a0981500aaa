define void @stack_variable(i32 %x) {
  %cell = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %cell
  ret void
}
