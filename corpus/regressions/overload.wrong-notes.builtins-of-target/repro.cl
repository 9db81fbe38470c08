// RUN: %clang_cc1 -triple aarch64-linux-gnu -x cl -cl-std=CL2.0 -cl-ext=+cl_khr_global_int32_base_atomics,+cl_khr_local_int32_base_atomics,-cl_khr_fp64,-cl_khr_fp16,-cl_khr_int64_base_atomics,-cl_khr_int64_extended_atomics -finclude-default-header -fdeclare-opencl-builtins -fsyntax-only -w -verify %s
// Rule: no overload fits, and each note gives the true reason.
void test(int4 a, int b, __constant int *c) { vstore4(a, b, c); } // expected-error {{no matching}} expected-note@*:* 1 {{address space}} expected-note@*:* 8 {{not viable}}
