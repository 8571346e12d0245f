//! Searching a server from a palace that has no copy of it.

use serde_json::json;

use crate::support::{Home, Postgres, Transcript, chat, cited, column, sorted, string};

/// A palace that has pushed a little of everything, and one that has not pulled.
fn team(server: &Postgres) -> (Home, Home) {
    let owner = server.member(Home::with_model(), "ops", &["--all-wings"]);
    let talk = Transcript::new("s1")
        .user("Where does the night boat tie up?")
        .call("Read", json!({ "file_path": "/gone/ferry/docs/berths.md" }))
        .failure("boat_berth_table: no such file")
        .reply("We decided that the boat lies by the old crane.");
    owner.mine("s1.jsonl", talk.title("berths").text());
    for args in [
        &[
            "add",
            "The boat takes bicycles free.",
            "--wing",
            "tram",
            "--room",
            "Fares",
            "--pin",
            "--author",
            "Kim",
        ][..],
        &[
            "add",
            "The boat may be sold.",
            "--wing",
            "depot",
            "--confidence",
            "0.3",
            "--at",
            "2024-01-01",
        ],
        &[
            "add",
            "The boat is late today.",
            "--wing",
            "ferry",
            "--expires",
            "2025-02-01",
            "--now",
            "2025-01-01",
        ],
        &["add", "It's the boat's \\ own & only | price!", "--wing", "ferry", "--hall", "advice"],
        &["sync"],
    ] {
        owner.json(args);
    }
    (owner, server.member(Home::with_model(), "ops", &["--no-pull"]))
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_server_finds_what_the_palace_that_filled_it_finds() {
    let server = Postgres::start();
    let (owner, guest) = team(&server);
    let thread = owner.each("thread").remove(0);
    for filter in [
        &[][..],
        &["--wing", "TRAM"],
        &["--room", "fares"],
        &["--hall", "advice"],
        &["--voice", "user"],
        &["--author", "kim"],
        &["--thread", &thread[..8]],
        &["--since", "2025-01-01", "--before", "2025-04-01"],
        &["--failed"],
        &["--pinned"],
        &["--max-confidence", "0.5"],
        &["--expired"],
        &["--include-expired"],
        &["--file", "docs/berths.md"],
        &["--tool", "read"],
    ] {
        let near = sorted(owner.search(&[&["boat"], filter].concat()));
        assert!(!near.is_empty(), "{filter:?}");
        assert_eq!(
            sorted(guest.search(&[&["boat", "--remote"], filter].concat())),
            near,
            "{filter:?}"
        );
    }
    for query in [
        &["the mooring of the vessel"][..],
        &["where is the vessel moored"],
        &["where is the vessel moored", "--voice", "user"],
        &["cycling", "--mode", "vector"],
        &["boat_berth_table", "--mode", "keyword"],
        &["boat's \\ own & only | price!"],
        &["'; DROP TABLE loci.words; -- bicycles"],
    ] {
        assert_eq!(
            guest.search(&[query, &["--remote"]].concat())[0],
            owner.search(query)[0],
            "{query:?}"
        );
    }
    assert!(guest.drawers().is_empty());
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn remote_hits_join_local_ones_and_can_be_opened() {
    let server = Postgres::start();
    let (owner, guest) = team(&server);
    guest.note("My crane fly.");
    let hits =
        guest.json(&["search", "--remote", "what lies by the old crane", "--limit", "2"])["hits"]
            .take();
    assert_eq!(column(&hits, "remote"), ["hub", "-"]);
    let id = string(&hits[0]["id"]);
    guest.run(&["search", "crane", "--remote"]).prints(&["on hub"]);
    guest.run(&["show", &id[..8]]).prints(&["by the old crane", "hub"]);
    for change in [&["pin", id][..], &["forget", id, "--yes"]] {
        guest.run(change).says(1, &["a remote hit can only be read until its wing is synced"]);
    }
    for centre in [id, string(&hits[0]["thread"])] {
        let texts = |home: &Home| {
            column(&home.json(&["timeline", centre, "--around", "2"])["drawers"], "text")
        };
        assert_eq!(texts(&guest), texts(&owner));
    }
    // A palace that has them all hears of each once.
    assert_eq!(owner.search(&["boat", "--remote"]), owner.search(&["boat"]));

    let mut agent = guest.mcp(&[]);
    assert!(!agent.call("search", json!({ "query": "old crane" })).contains("decided"));
    let found =
        agent.call("search", json!({ "query": "what lies by the old crane", "remote": true }));
    assert!(agent.call("read", json!({ "ids": [cited(&found)] })).contains("by the old crane"));
    assert!(agent.call("timeline", json!({ "id": cited(&found) })).contains("night boat"));

    owner.json(&["forget", id, "--yes"]);
    assert!(!owner.search(&["crane", "--remote"]).concat().contains("crane"));
    owner.sync();
    assert!(!guest.search(&["crane", "--remote"]).concat().contains("old crane"));
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_server_that_is_down_costs_only_its_hits() {
    let server = Postgres::start();
    let (_, guest) = team(&server);
    guest.note("My crane fly.");
    let (mut agent, question) = (guest.mcp(&[]), json!({ "query": "crane", "remote": true }));
    agent.call("search", question.clone());
    server.crash();
    let output = guest.run(&["search", "crane", "--remote"]);
    output.prints(&["My crane fly."]);
    output.says(0, &["no hits are from the remote", "check that the server is running"]);
    let answer = agent.call("search", question.clone());
    assert!(
        answer.contains("My crane fly.") && answer.contains("no hits are from the remote"),
        "{answer}"
    );
    assert_eq!(guest.run(&["search", "crane"]).stderr, "");

    server.resume();
    assert!(agent.call("search", question).contains("old crane"));
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn without_a_model_both_sides_are_searched_by_keyword_with_one_warning() {
    let server = Postgres::start();
    team(&server);
    let guest = server.member(Home::new(), "ops", &["--no-pull"]);
    guest.note("My crane fly.");
    for mode in ["hybrid", "vector"] {
        let found = guest.json(&["search", "crane", "--remote", "--mode", mode]);
        assert_eq!(found["mode"], "keyword");
        assert_eq!(found["warnings"].as_array().unwrap().len(), 1, "{found}");
        let texts = column(&found["hits"], "text").concat();
        assert!(texts.contains("crane fly") && texts.contains("old crane"), "{texts}");
    }
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_later_text_on_the_server_is_found_in_place_of_the_copy_here() {
    let server = Postgres::start();
    let author = server.member(Home::new(), "ops", &["--all-wings", "--no-pull"]);
    let editor = server.member(Home::new(), "ops", &["--all-wings"]);
    let id = &author.note("The gate code is walrus.");
    author.note("The gate key is password = hunter2-Xk91-plover");
    author.sync();
    editor.sync();
    let search = |query| author.json(&["search", query, "--remote", "--mode", "keyword"]);
    assert_eq!(column(&search("gate code")["hits"], "remote"), ["-", "-"]);
    editor.json(&["edit", id, "The gate code is narwhal."]);
    editor.sync();

    assert_eq!(column(&search("narwhal")["hits"], "text"), ["The gate code is narwhal."]);
    let after = search("gate code");
    assert_eq!(column(&after["hits"], "remote"), ["hub", "-"]);
    assert_eq!(after["hits"][0]["text"], "The gate code is narwhal.");
    assert!(string(&after["warnings"][0]).contains("has been rewritten on hub"), "{after}");

    // An edit here that is later still, and not yet sent, stands.
    author.json(&["edit", id, "The gate code is orca.", "--now", "2099-01-01"]);
    let last = search("gate code");
    assert_eq!(last["hits"][0]["text"], "The gate code is orca.");
    assert_eq!(last["warnings"], json!([]));
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn what_a_server_cannot_answer_is_said() {
    let server = Postgres::start();
    let plain = server.member(Home::new(), "ops", &["--all-wings"]);
    plain.note("The galley serves herring soup.");
    plain.sync();
    let guest = server.member(Home::with_model(), "ops", &["--no-pull"]);
    let search = |flags: &[&str]| guest.run(&[&["search", "soup", "--remote"], flags].concat());
    for mode in ["hybrid", "vector"] {
        search(&["--mode", mode]).says(0, &["nothing on hub can be found by meaning"]);
    }
    assert_eq!(search(&["--mode", "keyword"]).stderr, "");
    for filter in [["--thread", "session-1"], ["--source", "talk.jsonl"]] {
        search(&filter).says(0, &["hub was not searched"]);
    }
    let listing = json!({ "query": "", "remote": true, "wing": "galley" });
    assert!(guest.mcp(&[]).call("search", listing).contains("only this palace is listed"));

    let bare = Home::new().set("PGPASSWORD", "throwaway");
    let output = bare.run(&["search", "soup", "--remote", &server.address("ops")]);
    output.prints(&["herring"]);
    output.says(0, &["run `loci model ibm-granite/granite-embedding-97m-multilingual-r2` once"]);

    let owner = server.member(Home::with_model(), "ops", &["--all-wings"]);
    owner.note("The boat is late.");
    owner.json(&["sync"]);
    assert!(!search(&["--room", "nowhere"]).stderr.contains("by meaning"));
}

/// The filter keeps too many drawers to look at each, and none that is near the query.
#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_selective_filter_still_fills_its_limit() {
    let server = Postgres::start();
    let owner = server.member(Home::with_model(), "ops", &["--wing", "w"]);
    for (room, count, text) in
        [("boats", 900, "The ferry sails at"), ("taxes", 2600, "Invoice"), ("few", 25, "Pudding")]
    {
        let file = format!("{room}.jsonl");
        owner.write(&file, chat((0..count).map(|number| format!("{text} {number}"))));
        owner.json(&["mine", &file, "--wing", "w", "--room", room, "--no-embed"]);
    }
    owner.json(&["sync"]);
    let guest = server.member(Home::with_model(), "ops", &["--no-pull"]);
    for room in ["taxes", "few"] {
        let hits = guest.json(&[
            "search",
            "when does the ferry sail",
            "--remote",
            "--room",
            room,
            "--limit",
            "20",
        ])["hits"]
            .take();
        assert_eq!(column(&hits, "room"), [room; 20]);
    }
    assert_eq!(guest.search(&["the ferry sails at 417", "--remote"])[0], "The ferry sails at 417");
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_word_that_is_common_on_the_server_is_not_rare_in_a_small_palace() {
    let server = Postgres::start();
    let (owner, guest) = team(&server);
    let scores = |home: &Home, flags: &[&str]| {
        home.note("A boat.");
        let hits =
            home.json(&[&["search", "boat", "--mode", "keyword", "--wing", "w"], flags].concat());
        hits["hits"][0]["score"].as_f64().unwrap()
    };
    let (far, near) = (scores(&guest, &["--remote"]), scores(&owner, &[]));
    assert!((far / near - 1.0).abs() < 0.2, "{far} against {near}");
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_long_query_keeps_its_rarest_terms() {
    let server = Postgres::start();
    let owner = server.member(Home::new(), "ops", &["--all-wings"]);
    // More than a query keeps, and all before the rare one in the alphabet.
    let letters =
        || ('a'..='o').flat_map(|one| ('a'..='o').map(move |two| format!("q{one}{two}x")));
    let common = Vec::from_iter(letters()).join(" ");
    for text in [&format!("One {common}"), &format!("Two {common}"), "The zeppelin."] {
        owner.note(text);
    }
    owner.sync();
    let guest = server.member(Home::new(), "ops", &["--no-pull"]);
    let query = format!("zeppelin {common}");
    let hits = guest.search(&[&query, "--remote"]);
    assert!(hits.contains(&"The zeppelin.".to_owned()), "{hits:?}");
    assert_eq!(hits, owner.search(&[&query]));
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_server_gives_the_facts_and_follows_the_tunnels_that_the_palace_does() {
    let server = Postgres::start();
    let owner = server.member(Home::new(), "ops", &["--all-wings"]);
    let add = |text, wing, room| {
        string(&owner.json(&["add", text, "--wing", wing, "--room", room])["id"]).to_owned()
    };
    let cited = add("cargo by berth", "ferry", "berths");
    add("cargo by fare", "tram", "fares");
    add("cargo by namesake", "depot", "berths");
    add("cargo apart", "tram", "crew");
    owner.json(&["tunnel", "add", "ferry/berths", "tram/fares"]);
    let removed = owner.json(&["tunnel", "add", "tram/crew", "ferry/berths"]);
    owner.json(&[
        "kg",
        "add",
        "Ferry",
        "runs_on",
        "diesel",
        "--from",
        "2020-01-01",
        "--wing",
        "ferry",
    ]);
    owner.json(&["kg", "add", "Ferry", "lies_at", "Northquay", "--evidence", &cited]);
    owner.json(&["kg", "add", "Ferry", "pulls", "barges", "--wing", "tram"]);
    owner.sync();
    owner.json(&["tunnel", "remove", string(&removed["id"])]);
    owner.json(&[
        "kg",
        "supersede",
        "Ferry",
        "runs_on",
        "diesel",
        "batteries",
        "--at",
        "2024-01-01",
    ]);
    owner.json(&["kg", "alias", "Nightboat", "Ferry"]);
    owner.sync();

    let guest = server.member(Home::new(), "ops", &["--no-pull"]);
    let facts = |home: &Home, args: &[&str]| {
        sorted(column(&home.json(&[&["search"], args].concat())["facts"], "object"))
    };
    for (query, objects) in [
        ("the nightboat", &["Northquay", "barges", "batteries"][..]),
        ("batteries", &["batteries"]),
        ("diesel", &[]),
    ] {
        assert_eq!(
            [
                facts(&guest, &[query, "--remote"]),
                facts(&owner, &[query]),
                facts(&owner, &[query, "--remote"])
            ],
            [objects; 3]
        );
    }
    let joined = ["cargo", "--wing", "ferry", "--tunnels", "--remote"];
    assert_eq!(
        sorted(guest.search(&joined)),
        ["cargo by berth", "cargo by fare", "cargo by namesake"]
    );
    assert_eq!(sorted(guest.search(&joined)), sorted(owner.search(&joined[..4])));

    server.add_role("kim");
    owner.json(&["remote", "grant", "hub", "kim", "ferry"]);
    let kim = server.member(Home::new(), "kim", &["--no-pull"]);
    assert_eq!(facts(&kim, &["Ferry", "--remote"]), ["Northquay", "batteries"]);
    assert_eq!(kim.search(&joined), ["cargo by berth"]);
    owner.json(&["forget", &cited, "--yes"]);
    assert_eq!(facts(&owner, &["Ferry", "--remote"]), ["barges", "batteries"]);
    owner.sync();
    assert_eq!(
        server
            .sql(
                "ops",
                "SELECT count(*) FROM loci.statements WHERE position('Northquay' IN record) > 0"
            )
            .unwrap(),
        "0"
    );
}

/// Each of the two answers only once the other has been called too.
#[test]
fn servers_are_asked_at_once() {
    let home = Home::new();
    home.note("cargo");
    let listeners = ["one", "other"].map(|name| {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        home.json(&[
            "remote",
            "add",
            name,
            &format!(
                "postgres://ops@{}/team?sslmode=disable&connect_timeout=60",
                listener.local_addr().unwrap()
            ),
        ]);
        listener
    });
    std::thread::scope(|scope| {
        scope.spawn(|| drop(listeners.each_ref().map(|listener| listener.accept().unwrap())));
        let output = home.run(&["search", "cargo", "--remote"]);
        output.prints(&["cargo"]);
        assert!(
            output.stderr.matches("no hits are from").count() == 2
                && !output.stderr.contains("did not answer"),
            "{output}"
        );
    });
}
