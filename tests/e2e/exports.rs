//! The exports of ChatGPT, Claude.ai and Slack.

use serde_json::{Value, json};

use crate::support::{Home, zipped};

/// A ChatGPT conversation of turns that alternate, a minute apart.
pub(crate) fn conversation(number: usize, turns: usize) -> Value {
    let mut mapping = json!({ "0": { "id": "0", "message": null } });
    for turn in 1..=turns {
        let role = ["assistant", "user"][turn % 2];
        mapping[turn.to_string()] = node(
            turn - 1,
            role,
            json!({ "content_type": "text", "parts": [format!("Turn {turn}")] }),
        );
    }
    json!({ "id": format!("chat-{number}"), "title": "Night fares", "current_node": turns.to_string(), "mapping": mapping })
}

fn node(parent: usize, role: &str, content: Value) -> Value {
    let at = 1_740_823_200.5 + 60.0 * parent as f64;
    json!({ "parent": parent.to_string(), "message": { "author": { "role": role }, "create_time": at, "content": content } })
}

#[test]
fn a_newer_export_adds_only_what_is_new_whatever_its_wrapping() {
    let home = Home::new();
    let mut chats: Vec<Value> = (0..65).map(|number| conversation(number, 2)).collect();
    let older = zipped(&[
        ("conversations.json", json!(chats).to_string().as_bytes()),
        ("user.json", b"{\"id\": 1}"),
    ]);
    assert_eq!(home.mine("older.zip", older)["added"], 130);

    chats[7] = conversation(7, 4);
    chats.splice(..0, [conversation(65, 2), conversation(66, 2)]);
    let [first, second] = [&chats[..30], &chats[30..]].map(|part| json!(part).to_string());
    let inner = zipped(&[
        ("conversations-000.json", first.as_bytes()),
        ("conversations-001.json", second.as_bytes()),
    ]);
    let newer = home.mine("newer.zip", zipped(&[("part-1.zip", &inner)]));
    assert_eq!(
        (&newer["added"], &newer["unchanged"], &newer["revised"]),
        (&json!(6), &json!(130), &json!(0))
    );

    home.write("unpacked/conversations-000.json", first);
    home.write("unpacked/chat.html", "<p>Turn 1</p>");
    home.write("one.json", format!("{:#}", chats[9]));
    assert_eq!(home.json(&["mine", "unpacked", "one.json", "--no-embed"])["added"], 0);
    assert_eq!(home.json(&["status"])["threads"], 67);
}

#[test]
fn chatgpts_branches_are_kept_and_marked_as_the_latest_export_has_them() {
    let home = Home::new();
    let mut chat = conversation(0, 2);
    home.mine("c.json", chat.to_string());
    let picture = json!({ "content_type": "multimodal_text", "parts": [{ "content_type": "image_asset_pointer" }, "Look"] });
    chat["mapping"]["3"] = node(0, "user", picture);
    chat["mapping"]["4"] =
        node(3, "assistant", json!({ "content_type": "code", "text": "zoom()" }));
    chat["mapping"]["4"]["message"]["recipient"] = json!("python");
    chat["mapping"]["5"] =
        node(4, "tool", json!({ "content_type": "execution_output", "text": "a boat" }));
    chat["mapping"]["6"] = node(
        5,
        "user",
        json!({ "content_type": "user_editable_context", "user_profile": "A pilot" }),
    );
    chat["current_node"] = json!("6");
    home.mine("c.json", chat.to_string());

    assert_eq!(
        home.said(),
        [
            "user: Turn 1",
            "assistant: Turn 2",
            "document: [image]",
            "user: Look",
            "tool_call: zoom()",
            "tool_result: a boat"
        ]
    );
    assert_eq!(home.each("abandoned"), ["true", "true", "false", "false", "false", "false"]);
    assert_eq!(home.each("said_at")[1], "2025-03-01T10:01:00.500Z");
    assert_eq!(home.rooms(), ["chats/night-fares"]);
}

#[test]
fn an_export_that_is_cut_short_keeps_what_it_has_and_says_so_each_time() {
    let home = Home::new();
    let whole = json!([conversation(0, 2), conversation(1, 2)]).to_string();
    home.write("conversations.json", &whole[..whole.len() - 30]);
    for _ in 0..2 {
        home.run(&["mine", "conversations.json", "--no-embed"])
            .says(1, &["cut short", "download it again"]);
    }
    assert_eq!(home.mine("conversations.json", whole)["added"], 2);
}

#[test]
fn claude_ai_is_read_from_its_blocks_with_attachments_and_retries() {
    let home = Home::new();
    let message = |id: u8, parent: u8, sender, fields: Value| {
        let mut message = json!({ "uuid": format!("m{id}"), "parent_message_uuid": format!("m{parent}"), "sender": sender, "created_at": format!("2025-03-01T11:00:0{id}+01:00") });
        message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        message
    };
    let blocks =
        json!([{ "type": "thinking", "thinking": "Hm." }, { "type": "text", "text": "Nine." }]);
    let messages = [
        message(
            1,
            0,
            "human",
            json!({ "text": "Which berth?", "content": [], "attachments": [{ "file_name": "plan.txt", "extracted_content": "Berth 9" }] }),
        ),
        message(2, 1, "assistant", json!({ "text": "Ten." })),
        message(3, 1, "assistant", json!({ "text": "Hm. Nine.", "content": blocks })),
    ];
    let chats = json!([{ "uuid": "empty", "chat_messages": [] }, { "uuid": "c", "name": "Berths", "chat_messages": messages }]);
    home.mine(
        "data.zip",
        zipped(&[
            ("conversations.json", chats.to_string().as_bytes()),
            ("users.json", b"[{\"uuid\": \"u\"}]"),
        ]),
    );

    assert_eq!(
        home.said(),
        [
            "user: Which berth?",
            "document: Berth 9",
            "assistant: Ten.",
            "thinking: Hm.",
            "assistant: Nine."
        ]
    );
    assert_eq!(home.each("abandoned"), ["false", "false", "true", "false", "false"]);
    assert_eq!(home.each("said_at")[4], "2025-03-01T10:00:03Z");
    assert_eq!(home.rooms(), ["chats/berths"]);
}

#[test]
fn slack_gives_channels_rooms_and_people_wings_from_a_zip_or_a_folder() {
    let said =
        |user, ts: &str, text| json!({ "type": "message", "user": user, "ts": ts, "text": text });
    let (mut question, mut answer) = (
        said("U1", "1740823200.000100", "<@U2> fares &lt; 5? <https://example.org|See>"),
        said("U2", "1740909600.000100", "Yes"),
    );
    (question["thread_ts"], answer["thread_ts"]) = (question["ts"].clone(), question["ts"].clone());
    let files = [
        ("users.json", json!([{ "id": "U1", "real_name": "Åsa Berg", "is_primary_owner": true }, { "id": "U2", "name": "bo" }])),
        ("channels.json", json!([{ "id": "C1", "name": "fares" }])),
        ("dms.json", json!([{ "id": "D1", "members": ["U1", "U2"] }])),
        ("D1/2025-03-01.json", json!([said("U1", "1740823100.000100", "Lunch?")])),
        ("fares/2025-03-01.json", json!([{ "subtype": "channel_join", "ts": "1740823000.0", "text": "joined" }, question])),
        ("fares/2025-03-02.json", json!([answer])),
    ]
    .map(|(name, content)| (name, content.to_string()));

    let (from_zip, from_folder) = (Home::new(), Home::new());
    from_zip.mine(
        "export.zip",
        zipped(&files.each_ref().map(|(name, content)| (*name, content.as_bytes()))),
    );
    files.iter().for_each(|(name, content)| from_folder.write(&format!("export/{name}"), content));
    from_folder.json(&["mine", "export", "--no-embed"]);
    for home in [&from_zip, &from_folder] {
        assert_eq!(
            home.said(),
            ["user: Lunch?", "user: @bo fares < 5? See (https://example.org)", "user: Yes"]
        );
        assert_eq!(home.each("author"), ["Åsa Berg", "Åsa Berg", "bo"]);
        assert_eq!(home.rooms(), ["bo/direct-messages", "slack/fares"]);
        assert_eq!(home.json(&["status"])["threads"], 2);
        assert_eq!(home.each("said_at")[2], "2025-03-02T10:00:00Z");
    }
    assert_eq!(from_zip.each("id"), from_folder.each("id"));
}

#[test]
fn a_role_is_read_in_any_case_and_an_unknown_one_is_named() {
    let home = Home::new();
    home.write(
        "c.json",
        conversation(0, 2).to_string().replace("user", "USER ").replace("assistant", "critic"),
    );
    home.run(&["mine", "c.json", "--no-embed"]).says(0, &["the role \"critic\" is unknown"]);
    assert_eq!(home.each("voice"), ["user", "assistant"]);
}

#[test]
fn slack_keeps_what_was_forwarded_or_said_only_in_blocks() {
    let home = Home::new();
    let day = json!([
        { "user": "U1", "ts": "1740823200.1", "text": "", "attachments": [{ "is_share": true, "text": "Fog ahead" }] },
        { "bot_id": "B1", "ts": "1740823201.1", "blocks": [{ "type": "section", "text": { "type": "mrkdwn", "text": "Deployed" } }] },
    ]);
    home.mine("fares/2025-03-01.json", day.to_string());
    assert_eq!(home.said(), ["document: Fog ahead", "assistant: Deployed"]);
}
