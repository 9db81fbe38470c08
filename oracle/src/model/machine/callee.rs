//! What is known of a call's callee from its name and the module. It is the same on every input, so it is worked out once.

use std::rc::Rc;

use smol_str::SmolStr;

use super::value::{Lane, Lanes};
use super::{Flow, Machine, Stop, World};
use crate::ir::{Call, Inst, Traits, Type, without_pointer_mangling};
use crate::model::Reason;
use crate::model::target::TargetIntrinsic;

pub struct CalleeFacts<'a> {
    pub target: Option<&'a TargetIntrinsic>,
    /// Its name on both sides, whatever the spaces of its pointers.
    pub stem: SmolStr,
    is_intrinsic: bool,
    pub is_variable: bool,
    /// Its result is a function of its arguments, and it has no effect.
    pub is_pure: bool,
    /// Why another pipeline need not leave the call as it is.
    pub pipeline_may: Option<Reason>,
    /// Whether it works in the spaces that it is used in.
    pub support: Flow<()>,
}

impl CalleeFacts<'_> {
    /// The operands as the callee sees them. An intrinsic's pointers may change their space, while another function's
    /// are part of its signature.
    pub fn seen(&self, world: &World, inst: &Inst, args: &[Lanes]) -> impl Iterator<Item = Lane> {
        inst.args.iter().zip(args).flat_map(move |(operand, lanes)| {
            lanes.iter().map(move |lane| if self.is_intrinsic { world.as_address(&operand.ty, *lane) } else { *lane })
        })
    }
}

impl<'a> Machine<'a, '_> {
    /// For the instruction that is running.
    pub(super) fn callee_facts(&mut self, inst: &Inst, call: &Call) -> Rc<CalleeFacts<'a>> {
        let (world, is_original) = (&*self.world, self.run.is_original);
        self.run.callees.entry(self.run.at).or_insert_with(|| world.study(inst, call, is_original).into()).clone()
    }
}

impl<'a> World<'a> {
    fn study(&self, inst: &Inst, call: &Call, is_original: bool) -> CalleeFacts<'a> {
        let (name, platform) = (call.name(), self.platform);
        let is_intrinsic = name.starts_with("llvm.");
        let target = (is_intrinsic && !call.arg_attrs.is_empty()).then(|| platform.target.intrinsic(name)).flatten();
        let declared = self.programs.iter().filter_map(|program| program.symbols.functions.get(name));
        let traits = declared.fold(Traits::empty(), |traits, more| traits | *more);
        let writes_nothing = traits.contains(Traits::WRITES_NOTHING);
        // Reserved names are the libraries', and a target without a file may have all of C's.
        let is_familiar =
            is_intrinsic || name.starts_with('_') || name == "printf" || platform.target.spaces.is_empty();
        let pipeline_may = if traits.contains(Traits::DEFINED) {
            Some(Reason::CalleeMayBeInlined)
        } else {
            (is_familiar && !writes_nothing).then_some(Reason::CalleeMayBeReplaced)
        };
        let is_mangled = is_intrinsic && call.intrinsic.is_none() && inst.args.iter().any(|it| it.ty.space().is_some());
        CalleeFacts {
            target,
            stem: if is_mangled { without_pointer_mangling(name) } else { name.into() },
            is_intrinsic,
            is_variable: self.programs[0].symbols.variables.contains_key(name),
            is_pure: (writes_nothing || target.is_some_and(|target| target.pure)) && call.bundles.is_empty(),
            pipeline_may,
            support: target.filter(|_| !is_original).map_or(Ok(()), |known| self.check_support(inst, known)),
        }
    }

    /// Refuses a target's intrinsic in a space that it does not work in, unless the original had it there.
    fn check_support(&self, inst: &Inst, known: &TargetIntrinsic) -> Flow<()> {
        let (platform, Some(allowed)) = (self.platform, &known.spaces) else { return Ok(()) };
        let fits = |space: u32| {
            space == platform.flat() || platform.space(space).is_some_and(|it| allowed.contains(&it.number))
        };
        let was_there = |index: usize, ty: &Type| {
            let same = |old: &&Inst| old.call().map(Call::name) == inst.call().map(Call::name);
            self.programs[0]
                .function
                .insts()
                .filter(same)
                .any(|old| old.args.get(index).is_some_and(|old| old.ty == *ty))
        };
        let mut movable = (0..)
            .zip(inst.args.iter().zip(&known.call.inst.args))
            .filter(|(_, (_, flat))| flat.ty == Type::Ptr(platform.flat()));
        if movable.all(|(index, (operand, _))| operand.ty.space().is_none_or(fits) || was_there(index, &operand.ty)) {
            Ok(())
        } else {
            Err(Stop::Undefined("an intrinsic is used in a space that does not support it"))
        }
    }
}
