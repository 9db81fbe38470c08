//! The machine's integer and memory semantics agree with real execution on this host.
//!
//! Random functions run under `lli`. Each is then compared with a copy that returns what `lli` printed, which must be
//! the same, and with one that returns another value, which must not.

mod common;

use std::fmt::Write;

use asfuzz::ir;
use asfuzz::model::machine::{Effort, Outcome, Program, Rewrite, compare};
use asfuzz::model::{Platform, Target};
use fastrand::Rng;
use itertools::Itertools;

const FUNCTIONS: usize = 400;
const WIDTHS: [u32; 7] = [1, 8, 16, 24, 32, 64, 128];

struct Body {
    rng: Rng,
    text: String,
    /// Each value's width.
    values: Vec<u32>,
}

impl Body {
    fn emit(&mut self, width: u32, operation: String) -> String {
        writeln!(self.text, "  %v{} = {operation}", self.values.len()).unwrap();
        self.values.push(width);
        format!("%v{}", self.values.len() - 1)
    }

    fn value(&mut self, width: u32) -> String {
        let index = self.rng.usize(..self.values.len() + 2);
        match self.values.get(index).copied() {
            Some(from) if from == width => format!("%v{index}"),
            Some(from) => {
                let cast = if from > width { "trunc" } else { self.rng.choice(["zext", "sext"]).unwrap() };
                self.emit(width, format!("{cast} i{from} %v{index} to i{width}"))
            }
            None => ir::sign_extend(self.rng.u128(..) >> self.rng.u32(..128), width).to_string(),
        }
    }

    /// A pointer to somewhere in the first half of the frame, by one of several ways.
    fn address(&mut self, align: u32) -> String {
        let index = self.value(8);
        let index = self.emit(8, format!("and i8 {index}, {}", 31 & !(align - 1)));
        let name = format!("%p{}", self.values.len());
        let steps = match self.rng.u8(..3) {
            0 => format!("{name} = getelementptr inbounds i8, ptr %frame, i8 {index}"),
            1 => format!(
                "{name}a = getelementptr {{ i8, [3 x i16], i64 }}, ptr %frame, i32 1, i32 2\n  {name}b = getelementptr i64, ptr {name}a, i16 -3\n  {name} = getelementptr i8, ptr {name}b, i8 {index}"
            ),
            _ => format!(
                "{name}a = ptrtoint ptr %frame to i64\n  {name}b = zext i8 {index} to i64\n  {name}c = add i64 {name}a, {name}b\n  {name} = inttoptr i64 {name}c to ptr"
            ),
        };
        writeln!(self.text, "  {steps}").unwrap();
        name
    }

    fn step(&mut self) {
        let width = self.rng.choice(WIDTHS).unwrap();
        let (a, b) = (self.value(width), self.value(width));
        let choose = |rng: &mut Rng, words: &'static str| rng.choice(words.split(' ').collect_vec()).unwrap();
        let (result, operation) = match self.rng.u8(..10) {
            0 | 1 => (width, format!("{} i{width} {a}, {b}", choose(&mut self.rng, "add sub mul and or xor"))),
            2 => (width, format!("{} i{width} {a}, {}", choose(&mut self.rng, "shl lshr ashr"), self.rng.u32(..width))),
            3 if (8..=64).contains(&width) => (
                width,
                format!(
                    "{} i{width} {a}, {}",
                    choose(&mut self.rng, "udiv sdiv urem srem"),
                    self.rng.choice([3, -7, 100]).unwrap()
                ),
            ),
            4 => {
                let predicate = choose(&mut self.rng, "eq ne ult ule ugt uge slt sle sgt sge");
                let holds = self.emit(1, format!("icmp {predicate} i{width} {a}, {b}"));
                (width, format!("select i1 {holds}, i{width} {a}, i{width} {b}"))
            }
            5 if width > 1 => {
                let to = self.address(1);
                return writeln!(self.text, "  store i{width} {a}, ptr {to}, align 1").unwrap();
            }
            6 if width > 1 => (width, format!("load i{width}, ptr {}, align 1", self.address(1))),
            7 if width.is_power_of_two() && (8..=64).contains(&width) => {
                let operation = choose(&mut self.rng, "xchg add sub and nand or xor max min umax umin");
                (width, format!("atomicrmw {operation} ptr {}, i{width} {a} monotonic", self.address(8)))
            }
            8 => {
                let (to, from, len) = (self.address(1), self.address(1), self.rng.u8(..20));
                return writeln!(
                    self.text,
                    "  call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {from}, i64 {len}, i1 false)"
                )
                .unwrap();
            }
            _ => {
                let (word, lanes) = (self.value(64), format!("%l{}", self.values.len()));
                let order = (0..4).map(|_| format!("i32 {}", self.rng.u8(..8))).join(", ");
                writeln!(self.text, "  {lanes} = bitcast i64 {word} to <4 x i16>").unwrap();
                writeln!(self.text, "  {lanes}s = shufflevector <4 x i16> {lanes}, <4 x i16> <i16 1, i16 -2, i16 3, i16 4>, <4 x i32> <{order}>").unwrap();
                (64, format!("bitcast <4 x i16> {lanes}s to i64"))
            }
        };
        self.emit(result, operation);
    }
}

/// A function whose result depends on every value that it computes and on all of its memory.
fn function(number: usize) -> String {
    let mut body = Body { rng: Rng::with_seed(number as u64), text: String::new(), values: Vec::new() };
    (0..25).for_each(|_| body.step());
    for word in 0..8 {
        writeln!(body.text, "  %w{word} = getelementptr i64, ptr %frame, i32 {word}").unwrap();
        body.emit(64, format!("load i64, ptr %w{word}"));
    }
    let mut sum = "0".to_owned();
    for (index, width) in body.values.clone().into_iter().enumerate() {
        let wide = if width == 128 {
            format!("%v{index}")
        } else {
            body.emit(128, format!("zext i{width} %v{index} to i128"))
        };
        let mixed = body.emit(128, format!("mul i128 {sum}, 1000003"));
        sum = body.emit(128, format!("add i128 {mixed}, {wide}"));
    }
    let high = body.emit(128, format!("lshr i128 {sum}, 64"));
    let folded = body.emit(128, format!("xor i128 {sum}, {high}"));
    let result = body.emit(64, format!("trunc i128 {folded} to i64"));
    let frame =
        "  %frame = alloca [64 x i8], align 16\n  call void @llvm.memset.p0.i64(ptr %frame, i8 90, i64 64, i1 false)";
    format!("define i64 @f{number}() {{\n{frame}\n{}  ret i64 {result}\n}}\n", body.text)
}

#[test]
fn the_machine_computes_what_the_host_does() {
    let Some(toolchain) = common::llvm(22) else { return };
    let lli = toolchain.opt.unwrap().canonicalize().unwrap();
    let lli = lli.with_file_name(lli.file_name().unwrap().to_str().unwrap().replace("opt", "lli"));
    let functions = (0..FUNCTIONS).map(function).join("");
    let calls = (0..FUNCTIONS)
        .map(|n| format!("  %r{n} = call i64 @f{n}()\n  call i32 (ptr, ...) @printf(ptr @format, i64 %r{n})\n"))
        .join("");
    let main = format!(
        "@format = constant [6 x i8] c\"%lld\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\ndefine i32 @main() {{\n{calls}  ret i32 0\n}}\n"
    );
    let ran = common::finish(std::process::Command::new(lli).arg("-O0"), (functions.clone() + &main).as_bytes());
    let results: Vec<i64> = ran.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(results.len(), FUNCTIONS, "{}", ran.stderr);

    let platform = Platform::new(Target::undescribed("host"), "host", Some("e-i64:64-i128:128")).unwrap();
    let module = ir::parse(&functions).unwrap();
    for (definition, result) in module.definitions.iter().zip(results) {
        let against = |value: i64| {
            let (body, _) = functions[definition.span.clone()].rsplit_once("ret i64").unwrap();
            let constant = ir::parse(&format!("{body}ret i64 {value} }}")).unwrap();
            let [before, after] = [definition, &constant.definitions[0]]
                .map(|it| Program { function: it.function.as_ref().unwrap(), symbols: &module.symbols });
            compare(&platform, before, after, Rewrite::PointersOnly, Effort { steps: 100, overtime: 1, witness: true })
                .outcome
        };
        let same = against(result);
        assert!(matches!(same, Outcome::Same), "{}: {same:?}", definition.name);
        assert!(matches!(against(result ^ 1), Outcome::Differs { .. }));
    }
}
