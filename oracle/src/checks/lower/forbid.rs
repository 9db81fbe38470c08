//! Turns a miscompile into directives for FileCheck that its wrong operation fails.
//!
//! The wrong operation is found by comparing the text of clang's function with that of its meaning. A fix may take a
//! form that the directives do not foresee, so they are for lit only: asfuzz judges a test by running it.

use itertools::Itertools;

use crate::checks::infer::line_pattern;
use crate::ir::{self, Cast, Function, Inst, Op, Operand, Type, Value};
use crate::judge::lowering::MISSING_OFFSET;
use crate::judge::{Failure, Kind};

/// No directives unless `failure` is one that clang lets pass without a word.
pub fn checks(failure: &Failure, meaning: &str) -> Vec<String> {
    let function = |text: &str| ir::parse(text).ok()?.definitions.into_iter().next()?.function.ok();
    let (Some(output), Some(right)) = (&failure.output, function(meaning)) else { return Vec::new() };
    match failure.kind {
        Kind::WrongType => {
            let parameters = right.params.iter().map(|param| format!("{} {{{{[^,(]*}}}}", param.ty)).join(", ");
            vec![format!("CHECK: define {{{{.*}}}}{} @{{{{.*}}}}({parameters})", right.returns)]
        }
        Kind::Miscompile if failure.symptom == MISSING_OFFSET => vec!["CHECK: getelementptr".to_owned()],
        Kind::Miscompile => {
            let culprit =
                function(output).and_then(|wrong| wrong_cast(&wrong, &right).or_else(|| missing_cast(&wrong, &right)));
            vec![culprit.unwrap_or_else(|| format!("CHECK-NOT: {}", line_pattern(wrong_line(failure, output).trim())))]
        }
        _ => Vec::new(),
    }
}

/// Each `addrspacecast` and `ptrtoint`, as an instruction or a constant, with its types.
fn casts(function: &Function) -> Vec<(Cast, Type, Type)> {
    let mut found = Vec::new();
    let mut note = |inst: &Inst| {
        if let Op::Cast(cast @ (Cast::AddrSpaceCast | Cast::PtrToInt)) = inst.op {
            let to = if cast == Cast::PtrToInt { Type::Void } else { inst.ty.clone() };
            found.push((cast, inst.args[0].ty.clone(), to));
        }
    };
    for inst in function.insts() {
        // A variable's own address is cast in every function on some targets.
        let is_alloca = |local| function.insts().any(|it| it.result == Some(local) && matches!(it.op, Op::Alloca(..)));
        if !inst.args.first().and_then(Operand::as_local).is_some_and(is_alloca) {
            note(inst);
        }
        inst.visit_operands(&mut |operand| {
            if let Value::Expr(expr) = &operand.value {
                note(expr)
            }
        });
    }
    found
}

fn pattern((cast, from, to): &(Cast, Type, Type)) -> String {
    let to = if *cast == Cast::PtrToInt { "i".to_owned() } else { format!("{to}{{{{([),]|$)}}}}") };
    format!("{} {{{{\\(?}}}}{from} {{{{[%@n][^ ]*}}}} to {to}", <&str>::from(cast))
}

fn wrong_cast(wrong: &Function, right: &Function) -> Option<String> {
    let wanted = casts(right);
    casts(wrong).iter().find(|cast| !wanted.contains(cast)).map(|cast| format!("CHECK-NOT: {}", pattern(cast)))
}

fn missing_cast(wrong: &Function, right: &Function) -> Option<String> {
    let made = casts(wrong);
    let is_missing = |cast: &&(Cast, Type, Type)| cast.0 == Cast::AddrSpaceCast && !made.contains(cast);
    let has_other_null =
        || wrong.insts().any(|inst| inst.args.iter().any(|it| it.ty.space() > Some(0) && it.value == Value::Bits(0)));
    let wanted = casts(right);
    let missing = wanted.iter().find(is_missing).filter(|_| !has_other_null())?;
    Some(format!("CHECK: {}", pattern(missing)))
}

/// The first line with a constant or a layout that could be at fault, or else the one where the runs part.
fn wrong_line<'a>(failure: &'a Failure, output: &'a str) -> &'a str {
    let is_bare_null = |line: &&str| line.contains("addrspace(") && line.replace("(ptr null to", "").contains(" null");
    let by_keyword = |keyword| output.lines().find(|line| line.contains(keyword));
    let suspect = output
        .lines()
        .find(is_bare_null)
        .or_else(|| ["zeroinitializer", "memset", " sdiv ", " = type "].into_iter().find_map(by_keyword));
    suspect.or(failure.witness.as_ref().map(|witness| witness.parts_at[1].as_str())).unwrap_or("define")
}
