//! The kinds of record that hold nothing said, or only a copy of it. Any other is kept if it has prose.

use crate::formats::common::is_among;

const RECORDS: &str = "agent-color agent-name agent-setting artifact-autoreact-ledger artifact-comment-monitor \
    atis-latch attribution-snapshot bridge-session content-replacement continued-in cost-state ended-by-model \
    file-history-delta file-history-snapshot fork-context-ref frame-link history-suppression isolation-latch \
    last-prompt marble-origami-commit marble-origami-snapshot memory-mode mode observer-ref permission-mode \
    pr-link progress relocated speculation-accept tag task-summary worktree-state";

/// Early versions give their notices no subtype.
const SYSTEM: &str = "agents_killed api_error bridge_status cloud_session_status compact_boundary file_snapshot \
    informational init memory_saved microcompact_boundary permission_retry scheduled_task_fire stop_hook_summary \
    turn_duration";

const ATTACHMENTS: &str = "advisor_tool agent_mention already_read_file artifact_opening_prefetch \
    at_mention_reference attention_budget bash_output_audience_note budget_usd command_permissions \
    compact_file_reference context_efficiency context_sections date date_change diagnostics directory \
    dynamic_skill edited_image_file edited_text_file environment file goal_status inlined_image_paths \
    instructions invoked_skills language max_turns_reached mcp_resource memory_update model nested_memory \
    new_diagnostics opened_file_in_ide pdf_reference peer_mention plan_file_reference proactivity prompt_render_point \
    prompt_snapshot queued_command relevant_memories remote_session_change repl_mcp_needs_auth sandbox_instructions \
    skill_listing structured_output task_progress task_status teammate_shutdown_batch thread_state todo \
    tool_host_result_lines unknown_command_fallback";
const ATTACHMENT_OPENINGS: &str = "hook_ async_hook_ auto_mode plan_mode output_style selected_lines_ thinking_ deferred_tools_ ultra workflow_";
const ATTACHMENT_ENDINGS: &str = "_reminder _reminder_sent _delta _context _notice _usage";

pub(super) fn is_bookkeeping(kind: &str) -> bool {
    // These copy each request to the model, with the wake-up in it.
    kind.starts_with("api-request") || is_among(RECORDS, kind)
}

pub(super) fn is_notice(subtype: &str) -> bool {
    subtype.is_empty() || subtype.starts_with("model_") || is_among(SYSTEM, subtype)
}

pub(super) fn is_injected(attachment: &str) -> bool {
    is_among(ATTACHMENTS, attachment)
        || ATTACHMENT_OPENINGS.split(' ').any(|opening| attachment.starts_with(opening))
        || ATTACHMENT_ENDINGS.split(' ').any(|ending| attachment.ends_with(ending))
}
