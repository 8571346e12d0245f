//! Behaviour that only shows among thousands of drawers.

use loci_models::{Model, ModelSpec};
use loci_palace::{HintRequest, Note, Palace, ThreadId, WingRef};

use crate::support::{Home, MODEL, chat, sorted, string};

#[test]
fn an_identifier_ranks_first_among_5000_notes_like_it() {
    let home = Home::with_model();
    let palace = Palace::create(&home.path("palace")).unwrap();
    let wanted =
        "After a long evening on call we finally rolled back deploy-v2.4.7-hotfix and went home.";
    for number in 0..5000 {
        // A note's room is part of its identity, so 500 texts make 5,000 notes and embed quickly.
        let (variant, room) = (number % 500, number / 500);
        let version = format!("v{}.{}.{}", 2 + variant / 200, variant / 20 % 10, variant / 2 % 10);
        let mut note = Note::new(
            if variant % 2 == 0 {
                format!("deploy-{version}")
            } else {
                format!("hotfix deploy {version}")
            },
            "ops",
        );
        note.room = Some(format!("week {room}"));
        palace.add(&if number == 2500 { Note::new(wanted, "ops") } else { note }).unwrap();
    }
    assert_eq!(home.json(&["index"])["embedded"], 5000);
    for mode in ["hybrid", "keyword"] {
        assert_eq!(home.search(&["deploy-v2.4.7-hotfix", "--mode", mode])[0], wanted);
    }
}

#[test]
fn a_narrow_filter_gives_what_an_exact_scan_would() {
    let home = Home::with_model();
    let foods =
        ["soup", "bread", "rice", "cheese", "apples", "fish", "beans", "pasta", "eggs", "cake"];
    let things = [
        "hammers", "engines", "rain", "violins", "taxes", "ladders", "gravel", "maps", "coats",
        "kites",
    ];
    let few: Vec<String> =
        foods.iter().chain(&things).map(|thing| format!("We talked about {thing}.")).collect();
    // Every one of the others is nearer to the query. They repeat, so that they embed quickly.
    let many = |count: usize, what: &'static str| {
        (0..count).map(move |number| format!("{what} {}", number % 150))
    };
    for (wing, file) in [
        ("few", chat(&few)),
        ("some", chat(many(4980, "a snack"))),
        ("many", chat(many(45_000, "something to eat"))),
    ] {
        home.write(&format!("{wing}.jsonl"), file);
        home.json(&["mine", &format!("{wing}.jsonl"), "--wing", wing]);
    }
    let status = home.json(&["status"]);
    assert_eq!(
        (status["drawers"].as_u64(), status["pending_vectors"].as_u64()),
        (Some(50_000), Some(0))
    );
    let sketches = || {
        home.files("palace/index")
            .into_iter()
            .filter(|file| file.extension().is_some_and(|it| it == "sketches"))
            .collect::<Vec<_>>()
    };
    assert_eq!(sketches().len(), 1);

    let query = "something to eat";
    let embedder =
        Model::locate(&ModelSpec::new(MODEL.to_str().unwrap(), &MODEL)).unwrap().load().unwrap();
    let asked = embedder.embed_query(query).unwrap();
    let vectors =
        embedder.embed_passages(&few.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    let mut exact: Vec<(f32, &String)> = vectors
        .iter()
        .map(|vector| vector.iter().zip(&asked).map(|(a, b)| a * b).sum())
        .zip(&few)
        .collect();
    exact.sort_by(|a, b| b.0.total_cmp(&a.0));
    let narrow = |mode| home.search(&[query, "--wing", "few", "--mode", mode]);
    let found = narrow("vector");
    // Vectors are stored in half precision, in which two that are as good as tied may swap.
    for (found, (best, _)) in found.iter().zip(&exact) {
        let (cosine, _) = exact.iter().find(|(_, text)| *text == found).unwrap();
        assert!((cosine - best).abs() < 0.001, "{found} {cosine} {exact:?}");
    }
    let exact: Vec<String> = exact[..10].iter().map(|(_, text)| (*text).clone()).collect();
    assert_eq!(sorted(found), sorted(exact.clone()));
    // Other signals, such as length, order those that are about as near.
    assert_eq!(sorted(narrow("hybrid")), sorted(exact));

    // A filter too wide for a look at each goes through the sketches, and still fills its limit.
    let wide = || home.search(&[query, "--wing", "some", "--mode", "vector"]);
    let nominated = wide();
    assert!(nominated.len() == 10 && nominated.iter().all(|text| text.starts_with("a snack")));
    std::fs::File::options().write(true).open(&sketches()[0]).unwrap().set_len(1000).unwrap();
    assert_eq!(sorted(wide()).len(), 10, "truncated sketches are passed over");
    home.json(&["index"]);
    assert!(sketches().len() == 1 && sketches()[0].metadata().unwrap().len() == 50_000 / 32 * 2048);
}

#[test]
fn hints_in_a_large_wing_follow_it_from_one_process_to_the_next() {
    let home = Home::new();
    home.write(
        "chat.jsonl",
        chat((0..4100).map(|number| format!("Crossing {number} left on time."))),
    );
    home.json(&["mine", "chat.jsonl", "--wing", "ferry"]);
    let text = "The heron lantern on the quay burns paraffin all winter.";
    let is_hinted = || {
        let mut request = HintRequest::new(home.path("ferry"), ThreadId::new("test", &["new"]));
        request.wing = WingRef::Named("ferry".into());
        let palace = Palace::open(&home.path("palace")).unwrap();
        let hints =
            palace.hints().for_prompt("What does the heron lantern on the quay burn?", &request);
        hints.unwrap().iter().any(|hint| hint.text == text)
    };
    let room = string(&home.json(&["list"])["drawers"][0]["room"]).to_owned();
    assert!(!is_hinted());
    let [saved] = &home.files("palace/index/filters")[..] else { panic!("one answer is kept") };
    let note = home.json(&["add", text, "--wing", "ferry", "--room", &room]);
    assert!(is_hinted());
    std::fs::write(saved, vec![0; saved.metadata().unwrap().len() as usize]).unwrap();
    assert!(is_hinted(), "a damaged answer is made again");
    home.json(&["add", "Another wing.", "--wing", "payroll"]);
    home.json(&["move", string(&note["id"]), "--wing", "payroll"]);
    assert!(!is_hinted());
}
