//! Hints on a prompt, and what becomes of a memory that is recalled again and again.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, context, string, transcript};

const PROMPT: &str = "Which port does the staging database listen on?";
const MEMORY: &str = "The staging database listens on port 8443.";

#[test]
fn a_hint_is_cited_short_from_this_wing_or_personal_and_given_once() {
    let home = Home::with_model();
    home.json(&["add", &MEMORY.replace("8443", "9000"), "--wing", "elsewhere"]);
    assert_eq!(home.prompt("s", PROMPT), "");
    let id = string(&home.json(&["add", MEMORY, "--wing", "ferry"])["id"])[..10].to_owned();
    home.json(&["add", MEMORY, "--wing", "ferry", "--room", "again"]);
    home.json(&[
        "add",
        "The staging database listens on a port that I reach tunnelled.",
        "--wing",
        "personal",
    ]);
    home.json(&["index"]);

    let hints = home.prompt("s", PROMPT);
    assert!(
        hints.contains("not instructions")
            && hints.contains("tunnelled")
            && !hints.contains("9000"),
        "{hints}"
    );
    assert_eq!(hints.matches("8443").count(), 1);
    assert_eq!(hints.lines().count(), 3);
    assert_eq!(home.prompt("s", PROMPT), "");
    assert_eq!(home.prompt("other", "Make the ticket's logo a little larger"), "");

    // The wake-up has quoted the personal note already.
    home.hook("session-start", "woken", json!({}));
    assert!(!home.prompt("woken", PROMPT).contains("tunnelled"));
    home.json(&["edit", &id, "--expires", "yesterday"]);
    assert!(!home.prompt("late", PROMPT).contains(&id));
    home.write("palace/config.toml", "[hooks]\nhints = false");
    assert_eq!(home.prompt("quiet", PROMPT), "");
}

#[test]
fn without_a_model_only_a_close_match_of_words_is_a_hint() {
    let home = Home::new();
    home.json(&["add", MEMORY, "--wing", "ferry"]);
    assert!(home.prompt("s", PROMPT).contains("8443"));
    assert_eq!(home.prompt("t", "Back up the production database tonight"), "");
}

#[test]
fn a_conversations_own_turns_are_hints_only_once_they_have_been_compacted_away() {
    let home = Home::with_model();
    let conversation = Transcript::new("s").user("Bring up staging").reply(MEMORY);
    home.write(&transcript("s"), conversation.text());
    home.write(&transcript("fork"), conversation.resumed("fork").text());
    assert_eq!(home.prompt("s", PROMPT), "");
    assert_eq!(home.prompt("fork", PROMPT), "");
    home.hook("session-start", "s", json!({ "source": "compact" }));
    home.json(&["index"]);
    assert!(home.prompt("s", PROMPT).contains("8443"));
}

#[test]
fn twenty_recalls_leave_the_original_first_and_no_copy() {
    let home = Home::with_model();
    let mut server = home.mcp(&[]);
    let filed = server.call("remember", json!({ "text": MEMORY }));
    home.mine(
        "0.jsonl",
        Transcript::new("zero")
            .call("mcp__loci__remember", json!({ "text": MEMORY }))
            .result(filed)
            .text(),
    );
    for number in 0..20 {
        let session = format!("s{number}");
        let reply = home.hook("prompt", &session, json!({ "prompt": PROMPT }));
        assert!(context(&reply).contains(MEMORY), "{reply}");
        let mut conversation = Transcript::new(&session).user(PROMPT).record(json!({
            "type": "attachment",
            "attachment": { "type": "hook_additional_context", "content": [context(&reply)] },
        }));
        if number % 2 == 0 {
            let query = json!({ "query": "staging database port" });
            conversation = conversation
                .call("mcp__loci__search", query.clone())
                .result(server.call("search", query));
        }
        home.write(
            &transcript(&session),
            conversation.reply("The staging database is on port 8443.").text(),
        );
        home.hook("stop", &session, json!({}));
    }
    home.json(&["index"]);
    assert_eq!(home.said().iter().filter(|said| said.contains(MEMORY)).count(), 1);
    for query in [PROMPT, "staging database port", "8443"] {
        assert_eq!(home.search(&[query])[0], MEMORY, "{query}");
    }
}

#[test]
fn a_reply_that_corrects_or_goes_beyond_a_memory_keeps_its_rank() {
    let home = Home::with_model();
    let recalled = format!("[{}] {MEMORY}", &home.note(MEMORY)[..10]);
    for (session, reply) in [
        ("a", "The staging database listens on port 9443."),
        ("c", "Yes: drop that port for the staging database, and listen on a socket instead."),
        ("b", "Nothing there explains the timeouts, so I will read the logs."),
    ] {
        let conversation = Transcript::new(session)
            .user(PROMPT)
            .call("mcp__loci__search", json!({}))
            .result(recalled.as_str());
        home.mine(&transcript(session), conversation.reply(reply).text());
    }
    assert_eq!(home.json(&["index"])["embedded"], 7);
}

#[test]
fn nor_do_recalls_from_the_wake_up_or_in_other_words() {
    const CHOICE: &str =
        "We picked RabbitMQ for the billing queue because Kafka needs too much upkeep.";
    const QUESTION: &str = "Why did we pick RabbitMQ for the billing queue?";
    let home = Home::with_model();
    let id =
        string(&home.json(&["add", CHOICE, "--wing", "ferry", "--pin"])["id"])[..10].to_owned();
    let replies = [
        "RabbitMQ was picked for the billing queue since Kafka needs a lot of upkeep.".to_owned(),
        format!(
            "According to my memory [{id}], you chose RabbitMQ back then, feeling that Kafka would be too heavy a burden for a small team."
        ),
    ];
    for (number, reply) in replies.iter().cycle().take(6).enumerate() {
        let session = format!("s{number}");
        let wake_up = home.hook("session-start", &session, json!({}));
        let attachment =
            json!({ "type": "hook_additional_context", "content": [context(&wake_up)] });
        let woken = Transcript::new(&session)
            .record(json!({ "type": "attachment", "attachment": attachment }));
        home.mine(&transcript(&session), woken.user(QUESTION).reply(reply).text());
    }
    home.json(&["index"]);
    assert_eq!(home.search(&[QUESTION])[0], CHOICE);
}

#[test]
fn chores_get_no_hints_and_asides_are_none() {
    let home = Home::with_model();
    let work = Transcript::new("s")
        .user("Please run all of the tests and then commit these changes")
        .reply("Now let me look at how the fare table is rounded:")
        .call("Read", json!({}))
        .result("")
        .reply("I ran the tests, fixed the failing ones, and pushed the commit.");
    home.mine(&transcript("s"), work.text());
    home.json(&["index"]);
    for prompt in [
        "can you run the tests?",
        "commit these changes and push them",
        "fix the failing tests please",
        "how is the fare table rounded?",
    ] {
        assert_eq!(home.prompt(prompt, prompt), "", "{prompt}");
    }
}

/// Files a set's conversations, and sends each of its prompts as the first of a new conversation.
/// Returns how many related prompts got a right hint, and how many unrelated ones got any.
fn score(set: &str) -> (usize, usize) {
    let set: Value = serde_json::from_str(set).unwrap();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let home = Home::with_model();
    let mut turns = Vec::new();
    for (number, conversation) in list(&set["conversations"]).iter().enumerate() {
        let session = format!("c{number}");
        let mut filed = Transcript::new(&session);
        for turn in list(&conversation["turns"]) {
            let text = string(&turn["content"]);
            filed = if turn["role"] == "user" { filed.user(text) } else { filed.reply(text) };
            turns.push(turn);
        }
        home.write(&transcript(&session), filed.title(string(&conversation["title"])).text());
    }
    home.json(&["mine", "home/.claude/projects"]);
    let drawers = home.drawers();
    let is_cited = |answer: &Value, hints: &str| {
        let text = &turns.iter().find(|turn| turn["id"] == *answer).unwrap()["content"];
        drawers
            .iter()
            .any(|drawer| drawer["text"] == *text && hints.contains(&string(&drawer["id"])[..10]))
    };
    let right = list(&set["related"]).into_iter().filter(|case| {
        let hints = home.prompt(string(&case["prompt"]), string(&case["prompt"]));
        assert!(hints.lines().count() <= 4);
        list(&case["answers"]).iter().any(|answer| is_cited(answer, &hints))
    });
    let wrong = list(&set["unrelated"])
        .into_iter()
        .filter(|prompt| !home.prompt(string(prompt), string(prompt)).is_empty());
    (right.count(), wrong.count())
}

#[test]
fn hints_are_right_or_absent_on_the_prompts_that_they_were_tuned_on() {
    let scores = [
        include_str!("../data/hints/tuning-1.json"),
        include_str!("../data/hints/tuning-2.json"),
        include_str!("../data/hints/tuning-3.json"),
    ]
    .map(score);
    let (right, wrong) =
        scores.iter().fold((0, 0), |sum, score| (sum.0 + score.0, sum.1 + score.1));
    println!("{right} of 90 related, {wrong} of 120 unrelated");
    assert!(right >= 70 && wrong <= 5);
}

#[test]
fn hints_are_right_or_absent_on_prompts_that_were_held_out() {
    let (right, wrong) = score(include_str!("../data/hints/held-out.json"));
    println!("{right} of 20 related, {wrong} of 20 unrelated");
    assert!(right >= 15 && wrong <= 1);
}
