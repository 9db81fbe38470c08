//! Real compilers behind wrappers that inject a fault.

use super::{Scratch, llvm};

pub const SKIP_THE_PASS: &str = r#"set -- "${@/infer-address-spaces/verify}""#;

/// A build folder whose `opt` runs `body`, in which `$real` is the real one and `$input` holds standard input.
pub fn wrapped_opt(scratch: &Scratch, body: &str) -> Option<()> {
    let real = llvm(22)?.opt.unwrap();
    let start = format!("real='{}'\n[[ $1 == --version ]] && exec $real --version\ninput=$(cat)", real.display());
    scratch.script("build/bin/opt", &format!("{start}\n{body}\nexec $real \"$@\" <<<\"$input\""));
    Some(())
}

/// A build folder whose `opt` has a bug: where its arguments match the glob `passes`, its output goes through `sed -E`.
pub fn planted_opt(scratch: &Scratch, passes: &str, sed: &str) -> Option<()> {
    let sed = shlex::try_quote(sed).unwrap();
    wrapped_opt(
        scratch,
        &format!("set -o pipefail\n[[ $* == *{passes}* ]] && {{ $real \"$@\" <<<\"$input\" | sed -E {sed}; exit; }}"),
    )
}
