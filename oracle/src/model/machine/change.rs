//! Words for what a pass did to one instruction. They go into signatures, which findings store, so they keep their
//! meaning.
//!
//! They are coarse on purpose. One fault should get the same words whichever access or intrinsic it meets, and a change
//! that cannot do harm, such as dropping `inbounds`, gets none.

use itertools::Itertools;
use smol_str::{SmolStr, format_smolstr};

use crate::ir::{Attrs, Call, Flags, Inst, Intrinsic, Marks, Op, Type, without_pointer_mangling};
use crate::model::Target;

/// The sort of operation that an instruction is.
pub fn role<'i>(target: &Target, inst: &'i Inst) -> &'i str {
    let Some(call) = inst.call() else {
        return if inst.addresses().is_empty() { inst.op.keyword() } else { "access" };
    };
    match call.intrinsic {
        Some(Intrinsic::PtrMask) => "ptrmask",
        Some(intrinsic) if intrinsic.is_bulk_memory() => "memory intrinsic",
        Some(_) if !inst.addresses().is_empty() => "masked access",
        _ if target.intrinsic(call.name()).is_some_and(|it| it.tests.is_some() || it.casts_or_null) => "space test",
        _ if call.name().starts_with("llvm.") => "intrinsic",
        _ => "call",
    }
}

/// What an instruction keeps if only the spaces of its pointers and its details change.
pub(super) fn kind(inst: &Inst) -> SmolStr {
    match inst.call() {
        Some(Call { intrinsic: Some(Intrinsic::PtrMask), .. }) => SmolStr::new_static("ptrmask"),
        Some(Call { intrinsic: Some(Intrinsic::MemSet { .. }), .. }) => SmolStr::new_static("memset"),
        Some(Call { intrinsic: Some(Intrinsic::MemCpy { .. }), .. }) => SmolStr::new_static("memcpy"),
        Some(call) if call.name().starts_with("llvm.") => without_pointer_mangling(call.name()),
        Some(call) => call.name().into(),
        None => inst.op.keyword().into(),
    }
}

/// What differs between two instructions of one [`kind`], apart from the values of their operands.
pub(super) fn changes(old: &Inst, new: &Inst) -> Vec<SmolStr> {
    let types = || old.arguments().iter().zip(new.arguments()).map(|(old, new)| (&old.ty, &new.ty));
    let accessed = |inst: &Inst| -> Option<Type> {
        let ty = if matches!(inst.op, Op::Store(_)) { &inst.args[0].ty } else { &inst.ty };
        inst.op.access().map(|_| ty.clone())
    };
    let accesses = old.op.access().zip(new.op.access());
    let calls = old.call().zip(new.call());
    let details = [
        ("space", types().chain([(&old.ty, &new.ty)]).any(|(old, new)| old.space() != new.space())),
        ("type", accessed(old) != accessed(new)),
        ("alignment", accesses.is_some_and(|(old, new)| old.align != 0 && new.align > old.align)),
        ("ordering", accesses.is_some_and(|(old, new)| (&old.ordering, &old.scope) != (&new.ordering, &new.scope))),
        ("volatile", old.is_volatile() != new.is_volatile()),
        ("bundle", calls.is_some_and(|(old, new)| old.bundles != new.bundles)),
        match (&old.op, &new.op) {
            (Op::ICmp(old), Op::ICmp(new)) => ("predicate", old != new),
            (Op::Gep(old), Op::Gep(new)) => ("stride", old != new),
            (Op::AtomicRmw(old, _), Op::AtomicRmw(new, _)) => ("operation", old != new),
            (Op::CmpXchg(_, old), Op::CmpXchg(_, new)) => ("ordering on failure", old != new),
            _ => ("", false),
        },
    ];
    let mut changes = details.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name.into()).collect_vec();
    let flags = (new.flags - old.flags) - Flags::VOLATILE - Flags::UNCHECKED_PROMISE;
    changes.extend(flags.iter_names().map(|(name, _)| format_smolstr!("flag ({})", name.to_lowercase())));
    if let Some((old, new)) = calls {
        let attrs = old.arg_attrs.iter().zip(&new.arg_attrs).chain([(&old.return_attrs, &new.return_attrs)]);
        changes.extend(added_attributes(attrs));
    }
    changes
}

/// The promises that the second of each pair makes and the first does not.
pub(super) fn added_attributes<'i>(pairs: impl Iterator<Item = (&'i Attrs, &'i Attrs)>) -> Vec<SmolStr> {
    let added = pairs.flat_map(|(old, new)| {
        let marks = (new.marks - old.marks) & (Marks::NONNULL | Marks::NOUNDEF | Marks::READONLY);
        let sizes =
            [("align", new.align > old.align.max(1)), ("dereferenceable", new.dereferenceable > old.dereferenceable)];
        marks.iter_names().map(|(name, _)| name).chain(sizes.into_iter().filter(|it| it.1).map(|it| it.0))
    });
    added.map(|name| format_smolstr!("attribute ({})", name.to_lowercase())).sorted().dedup().collect()
}
