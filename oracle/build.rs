//! The binary carries these folders, and `include_dir!` cannot tell Cargo so.

fn main() {
    println!("cargo::rerun-if-changed=targets");
    println!("cargo::rerun-if-changed=regressions");
    // `cargo fuzz` sets it.
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
}
