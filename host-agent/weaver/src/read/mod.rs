//! Views of a class file. They borrow its bytes and decode only what is asked for.

pub mod annotation;
pub mod attribute;
pub mod call_site;
pub mod class;
pub mod code;
pub mod descriptor;
pub mod frames;
pub mod getter;
pub mod instruction;
pub mod method;
pub mod pool;
