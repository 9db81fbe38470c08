use asfuzz::toolchain::{Toolchain, select};

pub fn llvm(release: u32) -> Option<Toolchain> {
    select(Some(&release.to_string())).inspect_err(|_| eprintln!("skipped: no LLVM {release}")).ok()
}
