//! What a tool call does, as far as its input shows: the files that it names or writes, and whether
//! it only reads the palace. Shell lines and scripts are read, and never run.

mod input;
mod operands;
mod recalling;
mod script;
mod writes;

pub(crate) use self::input::ToolInput;
pub(crate) use self::operands::{SHELL_COMMAND, SHELL_TOOL, shell_operands};
pub(crate) use self::recalling::{is_locis_tool, only_recalls};
pub use self::script::{SCRIPT_TOOL, ScriptPart, script_parts};
pub use self::writes::{written_by_input, written_by_script};
