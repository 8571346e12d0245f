CREATE TABLE sdk_sessions (content_session_id TEXT, memory_session_id TEXT, project TEXT, user_prompt TEXT, started_at_epoch INTEGER);
INSERT INTO sdk_sessions VALUES ('winch', 'm1', 'ferry/fix-winch', 'Grease the winch', 1742600000000),
    ('watcher', 'm2', 'observer-sessions', '<observed_from_primary_session>Grease the winch</observed_from_primary_session>', 1742600001000);
CREATE TABLE observations (memory_session_id TEXT, project TEXT, merged_into_project TEXT, title TEXT, created_at_epoch INTEGER);
INSERT INTO observations VALUES ('m1', 'ferry/fix-winch', 'ferry', 'Winch greased', 1742600002000);
