//! The symptom of a crash or of invalid IR, from what the compiler printed.
//!
//! Names, numbers, types and addresses are left out, as they differ between the cases of one fault. The wording and the
//! frames still differ between builds.

use itertools::Itertools;
use smol_str::{SmolStr, format_smolstr};

/// The frames of the handler that prints a stack, and of the ways to die.
const DYING: [&str; 5] =
    ["llvm::sys::", "llvm::report_fatal_", "llvm::llvm_unreachable", "__restore_rt", "SignalHandler"];

/// The rule that a verifier or a parser says is broken, and the sort of instruction that it shows.
///
/// One fault can break several rules, which are printed in the order of the blocks. The one that is about the fewest
/// instructions is nearest to the fault, and one about a branch only follows from what is wrong where the branch goes.
pub fn of_verifier(words: &str) -> SmolStr {
    let lines = words.lines().filter(|line| !line.trim().is_empty()).collect_vec();
    let is_shown = |line: &str| [" ", "label ", "declare ", "ptr ", "i1 "].iter().any(|start| line.starts_with(start));
    let complaints = lines.chunk_by(|_, next| is_shown(next)).map(|complaint| {
        let rule = complaint[0].split_once("error: ").map_or(complaint[0], |(_, message)| message);
        // The rule on dominance first shows a definition, which can be of any sort.
        let subject = complaint
            .get(1)
            .filter(|line| line.starts_with("  ") && !rule.contains("dominate"))
            .map(|line| sort_of(line));
        let instructions = complaint.iter().filter(|line| line.starts_with("  ") || line.starts_with("label ")).count();
        (plain_words(rule), subject, instructions)
    });
    // A parser goes on to quote the line.
    let complaints = complaints.take(if words.contains("error: ") { 1 } else { usize::MAX });
    match complaints.min_by_key(|(_, subject, instructions)| (*subject == Some("a branch"), *instructions)) {
        Some((rule, Some(subject), _)) => format_smolstr!("{rule}, at {subject}"),
        Some((rule, None, _)) => rule.into(),
        None => SmolStr::default(),
    }
}

/// Which of the instructions of one sort meets a fault is chance, so they share a word.
fn sort_of(instruction: &str) -> &str {
    let operation = instruction.split_once(" = ").map_or(instruction, |(_, operation)| operation).trim();
    match operation.split(' ').next().unwrap_or_default() {
        "getelementptr" | "phi" | "select" | "bitcast" | "addrspacecast" | "inttoptr" => "an address expression",
        "call" if operation.contains("@llvm.ptrmask") => "an address expression",
        "load" | "store" | "atomicrmw" | "cmpxchg" => "an access",
        "landingpad" | "catchswitch" | "catchpad" | "cleanuppad" => "an exception pad",
        "br" | "switch" | "indirectbr" | "invoke" | "callbr" | "catchret" | "cleanupret" => "a branch",
        opcode => opcode,
    }
}

/// The assertion or the error that a crash printed, or else its top frame that has a name.
pub fn of_crash(said: &str) -> SmolStr {
    let message = |line: &str| {
        let assertion = line.split_once("Assertion `").map(|(_, rest)| rest.trim_end_matches("' failed."));
        let error = ["LLVM ERROR: ", "error in backend: ", "Sanitizer: ", "runtime error: "]
            .iter()
            .find_map(|marker| Some(line.split_once(marker)?.1));
        assertion.map(str::to_owned).or(error.map(plain_words))
    };
    let unreachable = || {
        let (before, _) = said.lines().tuple_windows().find(|(_, line)| line.starts_with("UNREACHABLE executed"))?;
        Some(format!("unreachable: {}", plain_words(before)))
    };
    let frames =
        said.lines().filter_map(frame).filter(|name| !DYING.iter().any(|dying| name.starts_with(dying))).collect_vec();
    // The verifier is only the first to trip over what a pass has broken, at any depth.
    let is_verifying = frames.iter().any(|name| name.starts_with("llvm::Verifier") || name.starts_with("llvm::verify"));
    let top = || {
        if is_verifying { Some("in the verifier".to_owned()) } else { frames.first().map(|name| format!("in {name}")) }
    };
    let status = || said.lines().next().unwrap_or_default().to_owned();
    said.lines().find_map(message).or_else(unreachable).or_else(top).unwrap_or_else(status).into()
}

/// The function of LLVM's in a line of a stack such as `4  libLLVM.so.22.1 0x00007fbb93063458 llvm::f(int) + 4`.
fn frame(line: &str) -> Option<&str> {
    let (place, rest) = line.split_once(" 0x")?;
    let function = rest.split_once(' ')?.1;
    let is_frame = place.starts_with(|c: char| c.is_ascii_digit()) && !place.contains("libc.so");
    let name = function[function.find("llvm::").or(function.find("clang::"))?..].split(['(', '<', ' ']).next();
    name.filter(|_| is_frame)
}

/// A message up to its details, without what it quotes and the words that hold a name, a number, a type or a class.
fn plain_words(message: &str) -> String {
    let start = message.split(" (").next().unwrap_or_default();
    let unquoted = start
        .split(" '")
        .enumerate()
        .map(|(index, part)| if index == 0 { part } else { part.split_once('\'').map_or("", |it| it.1) });
    let is_plain =
        |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "%@<>/\"".contains(c)) && !word.ends_with("Inst");
    unquoted.flat_map(str::split_whitespace).filter(is_plain).join(" ").trim_end_matches(['!', '.', ':']).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cases_of_one_fault_get_the_same_words() {
        let [select, gep] = ["%sel = select i1 %c, <null operand!>, ptr addrspace(3) %p", "%7 = getelementptr"]
            .map(|shown| of_verifier(&format!("Operand is null\n  {shown}\nOperand is null\n  ret")));
        assert_eq!([&*select, &*gep], ["Operand is null, at an address expression"; 2]);
        assert_eq!(of_verifier("Operand is null\n  ret <null operand!>"), "Operand is null, at ret");
        let terminator =
            |name: &str| of_verifier(&format!("Basic Block in function '{name}' does not have terminator!"));
        assert_eq!(terminator("f"), terminator("case.7"));
    }

    #[test]
    fn a_crash_is_its_assertion_or_its_top_frame() {
        let stack = "signal: 11 (SIGSEGV)
1.\tRunning pass \"function(infer-address-spaces)\" on module \"<stdin>\"
0  libLLVM.so.22.1 0x00007fbb922b8786 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 54
3  libc.so.6       0x00007fbb8ce5a050
4  libLLVM.so.22.1 0x00007fbb9340ee36
5  libLLVM.so.22.1 0x00007fbb9340af55 llvm::InferAddressSpacesPass::run(llvm::Function&) + 357";
        assert_eq!(of_crash(stack), "in llvm::InferAddressSpacesPass::run");
        let assertion = "opt: /src/Value.cpp:507: void llvm::Value::doRAUW(): Assertion `New && \"is null\"' failed.";
        assert_eq!(of_crash(&format!("{stack}\n{assertion}")), "New && \"is null\"");
        assert_eq!(of_crash("signal: 11 (SIGSEGV)"), "signal: 11 (SIGSEGV)");
    }
}
