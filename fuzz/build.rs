//! Keeps libFuzzer from tracing the comparisons of `infer`, which takes a third of its time. It would copy their operands
//! into inputs, but an input is a row of choices and holds no such values.

fn main() {
    for size in ["cmp1", "cmp2", "cmp4", "cmp8", "const_cmp1", "const_cmp2", "const_cmp4", "const_cmp8", "switch"] {
        let hook = format!("__sanitizer_cov_trace_{size}");
        println!("cargo::rustc-link-arg-bin=infer=-Wl,--wrap={hook},--defsym=__wrap_{hook}=asfuzz_ignore_comparison");
    }
}
