//! What a pipeline of passes is held to.

pub const INFERENCE: &str = "infer-address-spaces";

/// The pass uses a dominator tree only if one is cached, which makes this a second behaviour.
pub const INFERENCE_WITH_DOMINATORS: &str = "function(require<domtree>,infer-address-spaces)";

/// The target-independent pipelines that also handle casts between address spaces.
pub const OTHERS: [&str; 5] = ["instcombine", "simplifycfg", "sroa", "gvn", "default<O2>"];

/// More passes that a `default` pipeline holds.
const INSIDE_DEFAULT: [&str; 7] =
    ["early-cse", "instsimplify", "sccp", "jump-threading", "correlated-propagation", "memcpyopt", "dse"];

/// The passes that a pipeline names and that change the IR, without their parameters.
pub fn passes(pipeline: &str) -> impl Iterator<Item = &str> {
    let names = pipeline.split([',', '(', ')']).filter_map(|pass| pass.split('<').next()).map(str::trim);
    names.filter(|name| {
        !matches!(*name, "" | "module" | "function" | "cgscc" | "loop" | "require" | "invalidate" | "verify")
    })
}

/// Whether it only infers address spaces. Then each access's space is judged, beside validity and behaviour.
pub fn is_inference(pipeline: &str) -> bool {
    passes(pipeline).eq([INFERENCE])
}

/// Simpler pipelines that `pipeline` is made of, one of which may be enough to show a bug.
pub fn parts<'a>(pipeline: &'a str, target: &'a super::Target) -> Vec<&'a str> {
    let mut parts: Vec<&str> = passes(pipeline).collect();
    if parts.contains(&"default") {
        parts.extend(
            [INFERENCE].into_iter().chain(OTHERS).chain(INSIDE_DEFAULT).chain(target.passes.iter().map(|pass| &**pass)),
        );
    }
    parts.retain(|part| *part != pipeline && !part.starts_with("default"));
    parts
}
