// RUN: %clang_cc1 -triple aarch64-linux-gnu -x cl -cl-std=CL2.0 -cl-ext=+cl_khr_global_int32_base_atomics,+cl_khr_local_int32_base_atomics,-cl_khr_fp64,-cl_khr_fp16,-cl_khr_int64_base_atomics,-cl_khr_int64_extended_atomics -finclude-default-header -fdeclare-opencl-builtins -fsyntax-only -w -verify -verify-ignore-unexpected=note %s
// Rule: the specification has an overload for these arguments.
// expected-no-diagnostics
void test(float a, __generic float *b) { _Static_assert(__builtin_types_compatible_p(__typeof__(sincos(a, b)), float), ""); } // valid, and calls this overload
