// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx900 -x cl -cl-std=CL1.2 -cl-ext=+cl_khr_global_int32_base_atomics,+cl_khr_local_int32_base_atomics,-cl_khr_fp64,-cl_khr_fp16,-cl_khr_int64_base_atomics,-cl_khr_int64_extended_atomics -finclude-default-header -fdeclare-opencl-builtins -fsyntax-only -w -verify %s
// Rule: no overload fits, and each note gives the true reason.
void test(float a, int b, __constant half *c) { vstore_half(a, b, c); } // expected-error {{no matching}} expected-note@*:* 3 {{address space}}
