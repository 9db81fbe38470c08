//! What people read: a draft issue for each finding.

mod issue;

pub use issue::{describe_failure, draft_issue};
