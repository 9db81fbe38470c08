target triple = "nvptx64-nvidia-cuda"
define i32 @poll(ptr addrspace(5) %flag) {
  %a = addrspacecast ptr addrspace(5) %flag to ptr
  %x = load volatile i32, ptr %a
  ret i32 %x
}
