//! A miscompile that is planted in `opt` is new, even where it needs the very feature of a catalogued bug.

mod common;

use common::Scratch;
use common::faults::planted_opt;

const INFER: &str = "infer-address-spaces";

/// The pass, the feature that a catalogued bug of that pass has too, and what is done to the pass's output.
const PLANTS: [(&str, Option<&str>, &str); 32] = [
    (INFER, Some("atomic"), "s/atomicrmw add ptr addrspace/atomicrmw sub ptr addrspace/"),
    (INFER, Some("atomic"), "/store atomic .*, ptr addrspace.3/ s/seq_cst/monotonic/"),
    (INFER, Some("atomic"), "s/cmpxchg ptr addrspace/cmpxchg weak ptr addrspace/"),
    (INFER, Some("atomic"), r#"/addrspace/ s/syncscope\("agent"\)/syncscope("wavefront")/"#),
    (INFER, Some("volatile"), r"s/store volatile (.*, ptr addrspace\([1357]\))/store \1/"),
    (INFER, Some("volatile"), r"s/load volatile (i[0-9]+, ptr addrspace\(5\))/load \1/"),
    (INFER, Some("volatile"), r"/call void @llvm.memcpy.p0/ s/i1 true\)/i1 false)/"),
    (
        INFER,
        Some("nested-constant"),
        r"s/getelementptr \(i64, ptr addrspace\(3\)/getelementptr (i32, ptr addrspace(3)/",
    ),
    (INFER, Some("inline-memset"), "/call void @llvm.memset.inline/ s/i8 42/i8 43/"),
    (INFER, Some("bundle-on-bulk-memory"), r#"/call void @llvm.mem.*"keep"/ s/i1 false\)/i1 true)/"#),
    (INFER, Some("extra-pointer"), r#"/call .*@llvm.masked.*"keep"/ s/ \[ "keep".*//"#),
    (
        INFER,
        Some("extra-pointer"),
        r"/call .*@llvm.masked.gather.v2p.*addrspace/ s/<2 x i1> %[a-z0-9.]+/<2 x i1> splat (i1 true)/",
    ),
    (INFER, Some("signed-compare"), r"s/icmp slt ptr addrspace\(1\)/icmp sgt ptr addrspace(1)/"),
    (INFER, Some("signed-compare"), r"s/icmp sle ptr addrspace\(3\)/icmp slt ptr addrspace(3)/"),
    (INFER, Some("samesign"), r"s/icmp samesign eq ptr addrspace/icmp samesign ne ptr addrspace/"),
    (INFER, Some("ptrmask"), r"/call .*@llvm.ptrmask.p[35]/ s/i32 -[0-9]+\)/i32 -4096)/"),
    (
        INFER,
        Some("integer-constant"),
        r"s/addrspacecast \(ptr inttoptr \(i64 4096 to ptr\) to ptr addrspace\(1\)\)/inttoptr (i64 8192 to ptr addrspace(1))/",
    ),
    (INFER, Some("nonnull-argument"), r"/call / s/(ptr addrspace\([0-9]\) (noundef )?nonnull) %/\1 align 65536 %/"),
    (INFER, Some("target-intrinsic"), r"/call / s/atomic.fmin.num.f32.p1/atomic.fmax.num.f32.p1/"),
    (
        INFER,
        Some("round-trip"),
        r"s/= inttoptr (i[0-9]+) %[a-z0-9.]+ to ptr addrspace\(3\)/= inttoptr \1 0 to ptr addrspace(3)/",
    ),
    (
        INFER,
        Some("constant-sources"),
        r"s/(= select i1 [^,]+), (ptr addrspace\(3\) @[^,]+), (ptr addrspace\(3\) .+)/\1, \3, \2/",
    ),
    (INFER, Some("loop-from-constant"), r"/= phi ptr addrspace/ s/\[ @g[0-9]+,/[ poison,/"),
    (INFER, None, r"s/addrspacecast \(ptr null to ptr addrspace\(3\)\)/null/"),
    (INFER, None, r"s/= getelementptr (i[0-9]+, ptr addrspace\(3\))/= getelementptr nuw \1/"),
    ("instcombine", Some("cast"), r"s/= addrspacecast (ptr addrspace\(3\)) %[a-z0-9.]+ to/= addrspacecast \1 null to/"),
    ("instcombine", Some("cast"), "s/= sub (nsw |nuw )*i/= add i/"),
    ("gvn", Some("ptrmask"), r"/call .*@llvm.ptrmask/ s/i64 -[0-9]+\)/i64 -4096)/"),
    ("gvn", None, r"s/icmp eq ptr/icmp ule ptr/"),
    ("sroa", Some("inline-memset"), "/call void @llvm.memset.inline/ s/i8 42/i8 43/"),
    ("amdgpu-attributor", Some("atomic"), "s/atomicrmw add ptr addrspace/atomicrmw sub ptr addrspace/"),
    ("simplifycfg", None, r"s/(= select i1 [^,]+), (ptr %[^,]+), (ptr %[^,]+)$/\1, \3, \2/"),
    ("early-cse", None, r"s/load volatile (.*, ptr )/load \1/"),
];

/// Runs a campaign against a plant. Gives the seconds until its first finding that the stock `opt` does not have,
/// if there is one.
fn seconds_to_find((pass, _, sed): (&str, Option<&str>, &str), seed: u64, cases: u64) -> Option<f64> {
    let scratch = Scratch::new();
    planted_opt(&scratch, pass, sed).unwrap();
    let ran =
        scratch.asfuzz(&format!("run --llvm build --passes {pass} --jobs 1 --cases {cases} --seed {seed} --json"));
    assert!(ran.status < 2, "{sed}: {}", ran.stderr);
    let on_stock = scratch.asfuzz("replay asfuzz-out --llvm 22 --json").findings();
    let is_the_plant = |it: &serde_json::Value| {
        // The stock `opt` may have a bug of its own on the same reproducer.
        let is_gone = |row: &serde_json::Value| row["state"] == "fixed" || row["fails_as"].is_string();
        let is_gone = on_stock.iter().any(|row| row["id"] == it["id"] && is_gone(row));
        is_gone && it["known"] == false && it["kind"] == "miscompile" && it["pass"] == pass
    };
    ran.findings().into_iter().filter(is_the_plant).map(|it| it["first_seen_s"].as_f64().unwrap()).reduce(f64::min)
}

#[test]
fn the_plants_are_on_catalogued_features() {
    let known = asfuzz::findings::catalogue::bugs();
    for (pass, feature, sed) in PLANTS {
        let has = |feature: &str| known.iter().any(|it| it.record.pass == pass && it.record.trigger.edit == feature);
        assert!(feature.is_none_or(has), "{sed}");
    }
}

#[test]
fn a_sample_of_plants_is_new() {
    let Some(_) = common::llvm(22) else { return };
    for index in [0, 4, 7, 24] {
        assert!(seconds_to_find(PLANTS[index], 1, 4096).is_some(), "{:?} is not found", PLANTS[index]);
    }
}

/// `docs/performance.md` gives the times that this prints.
#[test]
#[ignore = "it takes minutes"]
fn every_plant_is_new() {
    let Some(_) = common::llvm(22) else { return };
    let seed = std::env::var("SEED").map_or(2, |seed| seed.parse().unwrap());
    let mut missed = Vec::new();
    for plant in PLANTS {
        // Most show among the first cases.
        match [2048, 32768].into_iter().find_map(|cases| seconds_to_find(plant, seed, cases)) {
            Some(seconds) => println!("{seconds:5.1} s  {}  {}", plant.0, plant.2),
            None => missed.push(plant),
        }
    }
    assert_eq!(missed, []);
}
