//! The kinds of record that hold nothing said, or only a copy of it. Any other is kept if it has prose.

use crate::formats::common::is_among;

const LINES_AND_ITEMS: &str = "additional_tools compaction compaction_summary compaction_trigger configuration_update \
    context_compaction dynamic_tools_updated ghost_snapshot inter_agent_communication_metadata retained_context \
    security_risk_score session_meta token_usage_record tool_search_call tool_search_output turn_context world_state";

const EVENTS: &str = "agent_message background_event context_compacted deprecation_notice entered_review_mode error \
    exited_review_mode get_history_entry_response guardian_assessment hook_completed hook_started item_started plan_update \
    session_configured stream_error sub_agent_activity token_count user_message view_image_tool_call warning";
const EVENT_OPENINGS: &str = "agent_reasoning apply_patch_ collab_ dynamic_tool_call exec_ image_generation_ mcp_ \
    patch_apply_ task_ thread_ turn_ undo_ web_search_";

const COMPLETED_ITEMS: &str = "AgentMessage CollabAgentToolCall CommandExecution ContextCompaction DynamicToolCall \
    EnteredReviewMode ExitedReviewMode Extension FileChange FunctionCallOutput HookPrompt ImageGeneration ImageView \
    McpToolCall Plan Reasoning SubAgentActivity UserMessage WebSearch";

/// The oldest files' headers and marks have no kind.
pub(super) fn is_bookkeeping(kind: &str) -> bool {
    kind.is_empty() || is_among(LINES_AND_ITEMS, kind)
}

pub(super) fn is_plain_event(kind: &str, item: Option<&str>) -> bool {
    match item.filter(|_| kind == "item_completed") {
        Some(item) => is_among(COMPLETED_ITEMS, item),
        None => {
            is_among(EVENTS, kind)
                || EVENT_OPENINGS.split_whitespace().any(|it| kind.starts_with(it))
        }
    }
}
