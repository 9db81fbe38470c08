//! libLLVM's C API, loaded at run time so that one binary serves every release.
//!
//! It does what `opt` does with a module. LLVM may crash or hang in here, so a worker process calls it wherever
//! there may be one.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Context, Result};
use itertools::Itertools;
use libloading::Library;
use rustc_hash::FxHashMap;

use super::engine::{Care, Reply, Settings};
use super::process;
use crate::ir;

/// Any of the API's opaque references.
type Ref = *mut c_void;
type Text = *const c_char;

const RETURN_STATUS: c_int = 2;
const SEVERITY_ERROR: c_int = 0;

/// `llvm::sys::PrintStackTraceOnErrorSignal(StringRef, bool)`, which the C API lacks.
const PRINT_STACK_ON_CRASH: &str = "_ZN4llvm3sys28PrintStackTraceOnErrorSignalENS_9StringRefEb";

/// The back ends that a release may have. `LLVMInitializeAllTargets` is in a header, not in the library.
const BACK_ENDS: [&str; 8] = ["AMDGPU", "NVPTX", "SPIRV", "DirectX", "X86", "AArch64", "WebAssembly", "AVR"];

macro_rules! c_api {
    ($($name:ident: fn($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        #[derive(Clone, Copy)]
        struct Api { $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?),* }

        impl Api {
            /// # Safety
            /// `library` must be libLLVM, and stay loaded for as long as the result is used.
            unsafe fn load(library: &Library) -> Result<Self> {
                Ok(Self { $($name: *unsafe { library.get(stringify!($name)) }?),* })
            }
        }
    };
}

c_api! {
    LLVMEnablePrettyStackTrace: fn();
    LLVMContextCreate: fn() -> Ref;
    LLVMContextDispose: fn(Ref);
    LLVMContextSetDiagnosticHandler: fn(Ref, unsafe extern "C" fn(Ref, Ref), Ref);
    LLVMGetDiagInfoSeverity: fn(Ref) -> c_int;
    LLVMGetDiagInfoDescription: fn(Ref) -> *mut c_char;
    LLVMCreateMemoryBufferWithMemoryRangeCopy: fn(*const u8, usize, Text) -> Ref;
    LLVMParseIRInContext: fn(Ref, Ref, *mut Ref, *mut *mut c_char) -> c_int;
    LLVMGetTarget: fn(Ref) -> Text;
    LLVMSetTarget: fn(Ref, Text);
    LLVMGetDataLayoutStr: fn(Ref) -> Text;
    LLVMSetDataLayout: fn(Ref, Text);
    LLVMSetModuleDataLayout: fn(Ref, Ref);
    LLVMNormalizeTargetTriple: fn(Text) -> *mut c_char;
    LLVMGetTargetFromTriple: fn(Text, *mut Ref, *mut *mut c_char) -> c_int;
    LLVMCreateTargetMachine: fn(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    LLVMCreateTargetDataLayout: fn(Ref) -> Ref;
    LLVMCopyStringRepOfTargetData: fn(Ref) -> *mut c_char;
    LLVMCreatePassBuilderOptions: fn() -> Ref;
    LLVMRunPasses: fn(Ref, Text, Ref, Ref) -> Ref;
    LLVMGetErrorMessage: fn(Ref) -> *mut c_char;
    LLVMVerifyModule: fn(Ref, c_int, *mut *mut c_char) -> c_int;
    LLVMVerifyFunction: fn(Ref, c_int) -> c_int;
    LLVMGetFirstFunction: fn(Ref) -> Ref;
    LLVMGetNextFunction: fn(Ref) -> Ref;
    LLVMIsDeclaration: fn(Ref) -> c_int;
    LLVMGetValueName2: fn(Ref, *mut usize) -> Text;
    LLVMDeleteFunction: fn(Ref);
    LLVMGetFirstUse: fn(Ref) -> Ref;
    LLVMGetNextUse: fn(Ref) -> Ref;
    LLVMGetUser: fn(Ref) -> Ref;
    LLVMIsAInstruction: fn(Ref) -> Ref;
    LLVMGetInstructionParent: fn(Ref) -> Ref;
    LLVMGetBasicBlockParent: fn(Ref) -> Ref;
    LLVMPrintModuleToString: fn(Ref) -> *mut c_char;
    LLVMPrintModuleToFile: fn(Ref, Text, *mut *mut c_char) -> c_int;
    LLVMDisposeMessage: fn(*mut c_char);
}

#[derive(Clone, Copy)]
struct Machine {
    machine: Ref,
    layout: Ref,
}

pub struct Llvm {
    api: Api,
    options: Ref,
    /// By triple, processor and features. `None` where the library lacks the target.
    machines: FxHashMap<[CString; 3], Option<Machine>>,
    /// What batches are printed to. LLVM buffers what it writes to a file, and not what it writes to a string.
    printed: File,
    library: Library,
}

/// The errors that passes report. Without a handler for them, LLVM exits at the first.
struct Diagnostics {
    api: Api,
    errors: RefCell<String>,
}

/// # Safety
/// `diagnostics` must point to a [`Diagnostics`] of the library that made `diagnostic`.
unsafe extern "C" fn note_diagnostic(diagnostic: Ref, diagnostics: Ref) {
    unsafe {
        let Diagnostics { api, errors } = &*diagnostics.cast();
        if (api.LLVMGetDiagInfoSeverity)(diagnostic) == SEVERITY_ERROR {
            *errors.borrow_mut() += &format!("error: {}\n", api.take((api.LLVMGetDiagInfoDescription)(diagnostic)));
        }
    }
}

impl Api {
    /// Copies and frees a string.
    ///
    /// # Safety
    /// This library must have allocated it.
    unsafe fn take(&self, message: *mut c_char) -> String {
        let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
        unsafe { (self.LLVMDisposeMessage)(message) };
        text
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

fn present(it: Ref) -> Option<Ref> {
    (!it.is_null()).then_some(it)
}

/// # Safety
/// `next` must lead from `first`, which may be null, through one of LLVM's lists.
unsafe fn list(first: Ref, next: unsafe extern "C" fn(Ref) -> Ref) -> impl Iterator<Item = Ref> {
    std::iter::successors(present(first), move |it| present(unsafe { next(*it) }))
}

// SAFETY, for every block below: each call follows the C API's contract, on references that the same library made and
// that live until their context is disposed of.
impl Llvm {
    pub fn load(path: &Path) -> Result<Self> {
        let library = unsafe { Library::new(path) }.with_context(|| format!("cannot load {}", path.display()))?;
        let api = unsafe { Api::load(&library) }.with_context(|| format!("{} lacks LLVM's C API", path.display()))?;
        for back_end in BACK_ENDS {
            for part in ["TargetInfo", "Target", "TargetMC"] {
                let name = format!("LLVMInitialize{back_end}{part}");
                if let Ok(initialize) = unsafe { library.get::<unsafe extern "C" fn()>(name.as_str()) } {
                    unsafe { initialize() };
                }
            }
        }
        let options = unsafe { (api.LLVMCreatePassBuilderOptions)() };
        Ok(Self { api, options, machines: FxHashMap::default(), printed: process::scratch_file()?, library })
    }

    /// Makes a crash print its stack and the function that the pass was working on. It takes the process's signals, which libFuzzer needs.
    pub fn handle_crashes(&self) {
        unsafe { (self.api.LLVMEnablePrettyStackTrace)() };
        if let Ok(install) =
            unsafe { self.library.get::<unsafe extern "C" fn(Text, usize, bool)>(PRINT_STACK_ON_CRASH) }
        {
            unsafe { install(c"".as_ptr(), 0, false) };
        }
    }

    pub fn has_target(&mut self, triple: &str) -> bool {
        self.machine(c_string(triple), &Settings::default()).is_some()
    }

    fn machine(&mut self, triple: CString, settings: &Settings) -> Option<Machine> {
        let api = &self.api;
        let key = [triple, c_string(&settings.cpu), c_string(&settings.features)];
        *self.machines.entry(key).or_insert_with_key(|[triple, cpu, features]| unsafe {
            let (mut target, mut error) = (null_mut(), null_mut());
            if (api.LLVMGetTargetFromTriple)(triple.as_ptr(), &mut target, &mut error) != 0 {
                return None;
            }
            let machine =
                (api.LLVMCreateTargetMachine)(target, triple.as_ptr(), cpu.as_ptr(), features.as_ptr(), 0, 0, 0);
            (!machine.is_null()).then(|| Machine { machine, layout: (api.LLVMCreateTargetDataLayout)(machine) })
        })
    }

    pub fn run(&mut self, module: &[u8], settings: &Settings, care: Care) -> Reply {
        let context = unsafe { (self.api.LLVMContextCreate)() };
        let diagnostics = Diagnostics { api: self.api, errors: RefCell::default() };
        unsafe {
            (self.api.LLVMContextSetDiagnosticHandler)(
                context,
                note_diagnostic,
                (&raw const diagnostics).cast_mut().cast(),
            )
        };
        let reply = unsafe { self.run_in(context, module, settings, care) }.unwrap_or_else(|reply| reply);
        // Before the reply is sent, so that damage to the heap is blamed on this module and not on the next.
        unsafe { (self.api.LLVMContextDispose)(context) };
        let errors = diagnostics.errors.into_inner();
        if errors.is_empty() { reply } else { Reply::Refused(errors) }
    }

    unsafe fn run_in(&mut self, context: Ref, bytes: &[u8], settings: &Settings, care: Care) -> Result<Reply, Reply> {
        unsafe {
            let bytes = self.with_datalayout(bytes, settings);
            let module = self.parse(context, &bytes)?;
            let machine = self.configure(module, settings);
            if matches!(care, Care::Exact | Care::Echo) {
                self.verify(module).map_err(Reply::Refused)?;
            }
            let echo = (care == Care::Echo).then(|| self.print(module));
            let api = &self.api;
            let error = (api.LLVMRunPasses)(module, c_string(&settings.passes).as_ptr(), machine, self.options);
            if !error.is_null() {
                return Err(Reply::Refused(
                    CStr::from_ptr((api.LLVMGetErrorMessage)(error)).to_string_lossy().into_owned(),
                ));
            }
            if care == Care::Batch {
                let (broken, text) = (self.delete_broken_functions(module), self.print_batch(module)?);
                // Each of them was verified, so only the rest of the module is left to verify.
                self.delete_unused_definitions(module);
                self.verify(module).map_err(Reply::Broken)?;
                let broken = broken.into_iter().map(|name| (name, None)).collect();
                return Ok(Reply::Rewritten { echo, text, broken });
            } else if care != Care::Unverified {
                self.verify(module).map_err(Reply::Broken)?;
            }
            Ok(Reply::Rewritten { echo, text: self.print(module), broken: Vec::new() })
        }
    }

    unsafe fn print(&self, module: Ref) -> String {
        unsafe { self.api.take((self.api.LLVMPrintModuleToString)(module)) }
    }

    /// It is faster, but subject to the limit on the size of files. A batch that dies of that is split.
    unsafe fn print_batch(&self, module: Ref) -> Result<String, Reply> {
        let (path, mut message) = (c_string(&format!("/proc/self/fd/{}", self.printed.as_raw_fd())), null_mut());
        match unsafe { (self.api.LLVMPrintModuleToFile)(module, path.as_ptr(), &mut message) } {
            0 => process::read_back(&self.printed).map_err(|error| Reply::Refused(format!("{error:#}"))),
            _ => Err(Reply::Refused(unsafe { self.api.take(message) })),
        }
    }

    unsafe fn parse(&self, context: Ref, bytes: &[u8]) -> Result<Ref, Reply> {
        let (mut module, mut message) = (null_mut(), null_mut());
        unsafe {
            let buffer =
                (self.api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(bytes.as_ptr(), bytes.len(), c"<stdin>".as_ptr());
            match (self.api.LLVMParseIRInContext)(context, buffer, &mut module, &mut message) {
                0 => Ok(module),
                _ => Err(Reply::Refused(self.api.take(message))),
            }
        }
    }

    /// The text with the datalayout that `opt` would read it under, which decides what `addrspace("G")` and a missing
    /// alignment mean. The C API can only set it afterwards.
    fn with_datalayout<'b>(&mut self, bytes: &'b [u8], settings: &Settings) -> Cow<'b, [u8]> {
        let head = ir::parse_head(bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
        let triple = if settings.triple.is_empty() { head.triple } else { &settings.triple };
        let layout = if bytes.starts_with(b"BC") || head.datalayout.is_some() && settings.datalayout.is_empty() {
            return bytes.into();
        } else if !settings.datalayout.is_empty() {
            settings.datalayout.to_string()
        } else if let Some(machine) = self.machine(c_string(triple), settings) {
            unsafe { self.api.take((self.api.LLVMCopyStringRepOfTargetData)(machine.layout)) }
        } else {
            return bytes.into();
        };
        // On a line that is there, so that errors keep their line numbers.
        let directive = format!(" target datalayout = \"{}\" ", layout.replace('"', r"\22"));
        [&bytes[..head.end], directive.as_bytes(), &bytes[head.end..]].concat().into()
    }

    /// Gives the module its triple and datalayout as `opt` would, and returns its target machine or null.
    unsafe fn configure(&mut self, module: Ref, settings: &Settings) -> Ref {
        unsafe {
            if !settings.triple.is_empty() {
                let normal = self.api.take((self.api.LLVMNormalizeTargetTriple)(c_string(&settings.triple).as_ptr()));
                (self.api.LLVMSetTarget)(module, c_string(&normal).as_ptr());
            }
            let machine = self.machine(CStr::from_ptr((self.api.LLVMGetTarget)(module)).to_owned(), settings);
            if !settings.datalayout.is_empty() {
                (self.api.LLVMSetDataLayout)(module, c_string(&settings.datalayout).as_ptr());
            } else if let Some(machine) = machine.filter(|_| *(self.api.LLVMGetDataLayoutStr)(module) == 0) {
                (self.api.LLVMSetModuleDataLayout)(module, machine.layout);
            }
            machine.map_or(null_mut(), |machine| machine.machine)
        }
    }

    unsafe fn verify(&self, module: Ref) -> Result<(), String> {
        let mut message = null_mut();
        let broken = unsafe { (self.api.LLVMVerifyModule)(module, RETURN_STATUS, &mut message) } != 0;
        let words = unsafe { self.api.take(message) };
        if broken { Err(words.trim().to_owned()) } else { Ok(()) }
    }

    /// Returns their names. Printing a broken function could crash. A broken declaration is blamed on its callers.
    unsafe fn delete_broken_functions(&self, module: Ref) -> Vec<String> {
        let api = &self.api;
        unsafe {
            let functions = list((api.LLVMGetFirstFunction)(module), api.LLVMGetNextFunction);
            let broken = functions.filter(|function| (api.LLVMVerifyFunction)(*function, RETURN_STATUS) != 0);
            let (declared, defined): (Vec<Ref>, Vec<Ref>) =
                broken.partition(|function| (api.LLVMIsDeclaration)(*function) != 0);
            let uses = declared.iter().flat_map(|function| list((api.LLVMGetFirstUse)(*function), api.LLVMGetNextUse));
            let calls = uses.filter_map(|it| present((api.LLVMIsAInstruction)((api.LLVMGetUser)(it))));
            let callers = calls
                .filter_map(|call| present((api.LLVMGetInstructionParent)(call)))
                .map(|block| (api.LLVMGetBasicBlockParent)(block));
            let doomed: Vec<Ref> =
                defined.into_iter().chain(callers).chain(declared.iter().copied()).unique().collect();
            let delete = |function: Ref| {
                let name = CStr::from_ptr((api.LLVMGetValueName2)(function, &mut 0)).to_string_lossy().into_owned();
                (api.LLVMDeleteFunction)(function);
                name
            };
            doomed.into_iter().map(delete).collect()
        }
    }

    unsafe fn delete_unused_definitions(&self, module: Ref) {
        let api = &self.api;
        unsafe {
            let functions = list((api.LLVMGetFirstFunction)(module), api.LLVMGetNextFunction);
            let unused =
                functions.filter(|it| (api.LLVMIsDeclaration)(*it) == 0 && (api.LLVMGetFirstUse)(*it).is_null());
            unused.collect_vec().into_iter().for_each(|function| (api.LLVMDeleteFunction)(function));
        }
    }
}
