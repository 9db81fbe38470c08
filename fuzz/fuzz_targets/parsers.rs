//! Whatever text a user or a compiler gives us, each of our parsers has to answer without a panic.

#![no_main]

use asfuzz::checks::infer::RunLines;
use asfuzz::findings::Finding;
use asfuzz::ir;
use asfuzz::model::Target;
use asfuzz::source::{IrTest, LitTest};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    read_module(text);
    let _ = ir::Layout::parse(text);
    let _ = RunLines::parse(text);
    let _ = LitTest::parse(text);
    let _ = IrTest::parse(text);
    let _ = Target::parse(text);
    let _ = Finding::read(|_| Ok(text.to_owned()));
});

/// As the commands do: an error is located, and a function is verified and shown.
fn read_module(text: &str) {
    let Ok(module) = ir::parse(text).map_err(|error| error.located(text)) else { return };
    let _ = module.datalayout.as_deref().map(ir::Layout::parse);
    for definition in &module.definitions {
        let Ok(function) = definition.function.as_ref().map_err(|error| error.located(text)) else { continue };
        match ir::verify(function) {
            Ok(()) => function.positioned().for_each(|(_, inst)| drop(function.show(inst))),
            Err((at, _)) => drop(function.show(&function[at])),
        }
    }
}
