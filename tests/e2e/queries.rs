//! Queries that are misspelt, that nothing answers, or that match a question or an old rule best.

use serde_json::json;

use crate::support::{Home, Transcript, chat};

#[test]
fn a_slip_or_another_style_of_a_name_is_respelled_and_that_is_said() {
    let home = Home::new();
    let (login, name, constant) = (
        "Authentication goes through the gateway",
        "call getUserId before the audit",
        "MAX_RETRY_COUNT is four",
    );
    home.mine("c.jsonl", chat([login, name, constant, "get the user and its id, and retry"]));
    for (written, searched, wanted) in [
        ("autentication", "Authentication", login),
        ("authentciation", "Authentication", login),
        ("gatewayy", "gateway", login),
        ("get_user_id", "getUserId", name),
        ("maxRetryCount", "MAX_RETRY_COUNT", constant),
    ] {
        let found = home.json(&["search", written]);
        assert_eq!(found["hits"][0]["text"], wanted, "{written}");
        assert_eq!(found["respelled"], json!([{ "written": written, "searched": searched }]));
    }
    let said = "No drawer has “autentication”, so “Authentication” was searched instead.";
    assert!(home.run(&["search", "where does autentication go"]).stdout.contains(said));
    assert!(home.mcp(&[]).call("search", json!({ "query": "autentication" })).contains(said));
}

#[test]
fn what_is_known_or_filtered_out_or_a_word_of_its_own_is_not_respelled() {
    let home = Home::with_model();
    home.json(&["add", "the gateway is getUserId or get_user_id, release 4417-a", "--wing", "a"]);
    home.json(&["add", "the monkey patch is gone", "--wing", "b"]);
    for query in [&["get_user_id"][..], &["4418-a"], &["gatewai", "--wing", "b"], &["getaway"]] {
        assert!(home.json(&[&["search"], query].concat())["respelled"].is_null(), "{query:?}");
    }
    home.note("mind the subset of the plant");
    for word in ["subnet", "planet"] {
        assert!(home.json(&["search", word])["respelled"].is_null(), "{word}");
    }
}

#[test]
fn when_nothing_matches_well_that_is_said_and_few_hits_are_given() {
    let home = Home::with_model();
    home.mine("c.jsonl", chat((0..20).map(|it| format!("The ferry leaves berth {it} at noon"))));
    for query in ["zzzzqqqq", "how did we tune the Kafka consumers at noon"] {
        let found = home.json(&["search", query, "--limit", "30"]);
        assert_eq!((&found["weak"], found["hits"].as_array().unwrap().len()), (&json!(true), 5));
        assert_eq!(home.search(&[query, "--voice", "user"]).len(), 10);
        assert!(home.run(&["search", query]).stdout.contains("Nothing matches well"));
    }
    for query in [&["when does the boat depart"][..], &["berth"], &["zzzzqqqq", "--mode", "vector"]]
    {
        let found = home.json(&[&["search"], query].concat());
        assert!(found["weak"].is_null() && found["hits"][9].is_object(), "{query:?}");
    }
}

#[test]
fn an_answer_comes_before_its_question_and_an_announcement_is_no_hit() {
    let home = Home::with_model();
    let (asked, announced, answer) = (
        "Why did the nightly export break?",
        "Let me check the nightly export.",
        "The volume was full, since old archives were never removed.",
    );
    let transcript = Transcript::new("s").user(asked).reply(announced);
    let transcript = transcript.call("Bash", json!({ "command": "df" })).result("100%");
    home.mine("s.jsonl", transcript.reply(answer).text());

    let query = "why did the nightly export break";
    let first = &home.json(&["search", query])["hits"][0];
    assert_eq!([&first["text"], &first["regarding"]], [answer, asked]);
    assert_eq!(home.search(&[query]), [answer, asked]);
    assert_eq!(home.search(&[query, "--voice", "user"]), [asked]);
    assert_eq!(home.search(&["let me check the nightly"])[0], announced);
}

#[test]
fn a_pasted_line_finds_the_output_that_had_it_in_any_script() {
    for (line, like) in [
        (
            "the lease was lost before the write finished",
            "We lost the write lease, and it never finished",
        ),
        ("写入完成之前租约已经丢失", "租约已经丢失了，写入完成之前要小心"),
    ] {
        let home = Home::with_model();
        let output = format!("{}{line}\n", "compiling another unit\n".repeat(200));
        home.mine("s.jsonl", Transcript::new("s").user(like).run("make", &output).text());
        assert_eq!(home.json(&["search", line])["hits"][0]["voice"], "tool_result", "{line}");
    }
}

#[test]
fn an_amendment_comes_before_its_rule_unless_the_past_is_asked_about() {
    let home = Home::new();
    let (rule, amendment) = (
        "From now on, never push directly to main.",
        "From now on you may push to main for docs changes.",
    );
    home.mine_session("one", &Transcript::new("one").user(rule).reply("Noted."));
    home.mine_session("two", &Transcript::new("two").user(amendment).reply("Noted.").days_later(5));
    let hits = &home.json(&["search", "never directly"])["hits"];
    assert_eq!([&hits[0]["text"], &hits[1]["text"]], [amendment, rule]);
    assert_eq!(hits[1]["corrected_by"]["text"], amendment);
    assert_eq!(home.search(&["never directly, originally"])[0], rule);
}

#[test]
fn a_thread_whose_best_match_is_an_announcement_keeps_its_place() {
    let home = Home::new();
    let found = "There are two ledgers here, and both of them balance to the last cent.";
    let transcript = Transcript::new("s").user("Go").reply("Let me check the ledger totals.");
    home.mine("s.jsonl", transcript.reply(found).text());
    assert_eq!(home.search(&["ledger totals", "--by-thread"]), [found]);
}
