//! What a tool call does, as far as its input shows: the files that it names or writes, and whether
//! it only reads the palace. Shell lines and scripts are read, and never run.

mod actions;
mod input;
mod operands;
mod recalling;
mod script;
mod shell;
mod writes;

pub use self::actions::Actions;
pub(crate) use self::input::ToolInput;
pub use self::operands::SHELL_TOOL;
pub(crate) use self::operands::{SHELL_COMMAND, shell_operands};
pub(crate) use self::recalling::{is_locis_tool, only_recalls, with_server};
pub use self::script::{SCRIPT_TOOL, ScriptPart, script_parts};
pub use self::shell::{Joint, ShellCommand, shell_commands};
pub use self::writes::edits_by;
