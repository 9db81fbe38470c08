//! What should happen, from the language specifications, LangRef and the targets' manuals.
//!
//! The model is not a copy of LLVM, and does no I/O. Where a release chose a behaviour on purpose, a rule names that
//! release. Where a release is wrong, the model stays right.
//!
//! [`superset::Relation`] says which space contains which in clang. This asks where LLVM has to move an access:
//!
//! ```
//! use asfuzz::model::Targets;
//! use asfuzz::model::bounds::{Graph, May, Must};
//!
//! let module = asfuzz::ir::parse(
//!     "define i32 @f(ptr addrspace(3) %shared) {
//!        %generic = addrspacecast ptr addrspace(3) %shared to ptr
//!        %next = getelementptr i32, ptr %generic, i64 1
//!        %value = load i32, ptr %next
//!        ret i32 %value
//!      }",
//! )?;
//! let function = module.definitions[0].function.clone()?;
//! let platform = Targets::default().platform("nvptx64-nvidia-cuda", None)?;
//! let graph = Graph::new(&platform, &function);
//! let load = graph.accesses().next().unwrap();
//!
//! assert_eq!(Must::new(&graph, 22).of(&load), Ok(Some(3)));
//! assert!(!May::new(&graph).allows(&load, 1));
//! # anyhow::Ok(())
//! ```

pub mod bounds;
pub mod builtins;
pub mod construct;
pub mod machine;
pub mod meaning;
pub mod numbering;
pub mod overload;
pub mod pipeline;
pub mod platform;
mod reason;
pub mod superset;
pub mod target;

pub use platform::Platform;
pub use reason::{Doubt, Reason};
pub use target::{Target, Targets};

/// A major version of LLVM.
pub type Release = u32;

/// The oldest release that the model describes.
pub const OLDEST: Release = 16;

/// The newest release that the model describes. A later one gets this one's rules.
pub const NEWEST: Release = 23;
