//! A folder and a backup tell nothing to whoever lacks the key, and lock out nobody who has it.

use std::fs;
use std::path::Path;

use age::secrecy::ExposeSecret;
use serde_json::Value;

use crate::support::{HEADER, Home, Hub, Output, Transcript, column, sorted};

const MINE: &[&str] = &["--all-wings", "--own"];

/// It has been given no phrase.
fn stranger() -> Home {
    Home::new().set("LOCI_PHRASE", "").set("LOCI_NEW_PHRASE", "")
}

fn founder(hub: &Hub) -> Home {
    let home = hub.join(stranger(), MINE);
    home.note("one");
    home.sync();
    home
}

fn join(home: &Home, phrase: &str) -> Output {
    home.run_with_input(&["remote", "join", "hub"], phrase.as_bytes())
}

fn phrase(home: &Home) -> String {
    home.run(&["remote", "phrase", "hub"]).stdout
}

#[test]
fn no_byte_and_no_name_in_a_folder_or_a_backup_gives_anything_away() {
    let hub = Hub::folder();
    let home = hub.join(stranger(), MINE);
    let talk = Transcript::new("s1")
        .in_folder("/gone/zanzibar")
        .user("Is the walrus DB_PASSWORD=opensesame42?")
        .reply("Yes.");
    home.mine("s1.jsonl", talk.title("quokka").text());
    home.json(&["kg", "add", "Narwhal", "lies_at", "Timbuktu"]);
    home.sync();
    home.json(&["backup", &format!("{}/copy", hub.address())]);
    let ids = home.each("id");
    let words = [
        "zanzibar",
        "walrus",
        "opensesame42",
        "quokka",
        "narwhal",
        "timbuktu",
        "personal",
        "sqlite",
    ];
    let files = Vec::from_iter(
        walkdir::WalkDir::new(hub.address())
            .into_iter()
            .flatten()
            .filter(|it| it.file_type().is_file()),
    );
    assert!(files.len() >= 5);
    for file in files {
        let bytes = fs::read(file.path()).unwrap();
        let mut all = [file.path().as_os_str().as_encoded_bytes(), &bytes].concat();
        for at in (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"\x28\xb5\x2f\xfd")) {
            all.extend(zstd::decode_all(&bytes[at..]).unwrap_or_default());
        }
        let all = String::from_utf8_lossy(&all).to_lowercase();
        assert!(
            words.into_iter().chain(ids.iter().map(|id| &id[..10])).all(|word| !all.contains(word)),
            "{file:?}"
        );
    }
}

#[test]
fn another_machine_joins_by_the_phrase_and_nobody_is_left_without_it() {
    let hub = Hub::folder();
    let (desk, laptop) = (founder(&hub), hub.join(stranger(), MINE));
    for command in ["status", "doctor", "sync"] {
        assert!(desk.run(&[command]).to_string().contains("loci remote phrase"), "{command}");
    }
    let (phrase, files) = (phrase(&desk), hub.files());
    laptop.note("two");
    laptop.run(&["sync"]).says(1, &["is encrypted", "loci remote join"]);
    laptop.run(&["remote", "join", "hub"]).says(2, &["standard input"]);
    join(&laptop, &format!("{}vote", "zoo ".repeat(23))).says(2, &["does not open"]);
    assert_eq!(hub.files(), files);
    join(&laptop, &phrase.to_uppercase().replace(' ', "\r\n")).prints(&["Joined"]);
    laptop.sync();
    desk.run_with_input(&["remote", "phrase", "hub", "--confirm"], phrase.as_bytes())
        .prints(&["That is the phrase"]);
    for home in [&desk, &laptop] {
        assert_eq!(home.sync()["warnings"], Value::Array(Vec::new()));
        assert_eq!(sorted(home.each("text")), ["one", "two"]);
        assert!(!home.run(&["status"]).to_string().contains("phrase"));
    }
}

#[test]
#[expect(deprecated, reason = "these are the keys that people have")]
fn a_member_joins_by_a_key_and_once_removed_reads_nothing_new() {
    let hub = Hub::folder();
    let desk = founder(&hub);
    let (classic, modern) = (age::x25519::Identity::generate(), age::pq::Identity::generate());
    let keys = [
        (
            classic.to_public().to_string(),
            format!("# made today\n{}\n", classic.to_string().expose_secret()),
        ),
        (modern.to_public().to_string(), modern.to_string().expose_secret().to_owned()),
        ssh_key(),
    ];
    let members = keys.each_ref().map(|(public, private)| {
        let home = hub.join(stranger(), MINE);
        home.write("key", private);
        let join = || home.run(&["remote", "join", "hub", "--identity", "key"]);
        join().says(2, &["does not open"]);
        desk.json(&["remote", "members", "hub", "--add", public]);
        join().prints(&["Joined"]);
        fs::remove_file(home.path("key")).unwrap();
        home.sync();
        assert_eq!(home.each("text"), ["one"]);
        home
    });
    let keyrings = Path::new(&hub.address()).join("keys");
    let old = Vec::from_iter(
        fs::read_dir(&keyrings)
            .unwrap()
            .flatten()
            .map(|it| (it.path(), fs::read(it.path()).unwrap())),
    );
    assert_eq!(
        desk.json(&["remote", "members", "hub", "--remove", &keys[2].0])["members"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    members[0].note("two");
    members[0].sync();
    members[2].run(&["sync"]).says(1, &["no longer opens"]);
    // The provider's history has the keyring that they could open.
    old.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    members[2].run(&["sync", "--no-embed"]).says(0, &["a key that this palace lacks"]);
    assert_eq!(members[2].each("text"), ["one"]);
    for home in [&members[1], &desk] {
        home.sync();
        assert_eq!(sorted(home.each("text")), ["one", "two"]);
    }
}

/// `ssh-keygen` made it, for this test alone.
fn ssh_key() -> (String, String) {
    let public =
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIE1J6Relp4ko+9D8sCMHFRG1BzLl9VwDHRS1I1JvM3xa test\n";
    let body = "\
b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW
QyNTUxOQAAACBNSekXpaeJKPvQ/LAjBxURtQcy5fVcAx0UtSNSbzN8WgAAAIgG2furBtn7
qwAAAAtzc2gtZWQyNTUxOQAAACBNSekXpaeJKPvQ/LAjBxURtQcy5fVcAx0UtSNSbzN8Wg
AAAEC2NYZ60bW6QivtqGkbGX7L5p5dJCpgtnEElOF0sAc0P01J6Relp4ko+9D8sCMHFRG1
BzLl9VwDHRS1I1JvM3xaAAAABHRlc3QB";
    (
        public.to_owned(),
        ["BEGIN", "END"]
            .map(|edge| format!("-----{edge} OPENSSH PRIVATE KEY-----\n"))
            .join(&format!("{body}\n")),
    )
}

#[test]
fn a_batch_that_was_altered_or_written_without_the_key_is_refused_by_name() {
    let (hub, elsewhere) = (Hub::folder(), Hub::folder());
    let (desk, laptop) = (founder(&hub), hub.join(stranger(), MINE));
    join(&laptop, &phrase(&desk)).prints(&["Joined"]);
    founder(&elsewhere);
    let file = &hub.files()[0];
    let whole = fs::read(file).unwrap();
    let resealed = |format: u8, body: &[u8]| {
        [&whole[..9], &[format], blake3::hash(body).as_bytes(), body].concat()
    };
    let mut altered = whole[HEADER..].to_vec();
    *altered.last_mut().unwrap() ^= 1;
    for (bytes, cause) in [
        (resealed(2, &altered), "was altered"),
        (fs::read(&elsewhere.files()[0]).unwrap(), "a key that this palace lacks"),
        (resealed(1, &zstd::encode_all(&b"{}"[..], 1).unwrap()), "is not encrypted"),
    ] {
        fs::write(file, bytes).unwrap();
        laptop.run(&["sync", "--no-embed"]).says(0, &["batch 1 of", cause, "refused"]);
        assert_eq!(laptop.each("text"), [""; 0]);
    }
    fs::write(file, &whole).unwrap();
    laptop.sync();
    assert_eq!(laptop.each("text"), ["one"]);
}

#[test]
fn a_backup_restores_on_a_bare_machine_with_its_phrase_alone() {
    let hub = Hub::folder();
    let (desk, bare) = (founder(&hub), stranger());
    let file = desk.path("copy").to_str().unwrap().to_owned();
    desk.run(&["backup", &file]).says(0, &["loci backup --phrase"]);
    let phrase = desk.run(&["backup", "--phrase"]).stdout;
    let warns = |command: &[&str]| desk.run(command).to_string().contains("loci backup --confirm");
    assert!(warns(&["status"]) && warns(&["doctor"]));
    desk.run_with_input(&["backup", "--confirm"], phrase.as_bytes())
        .prints(&["That is the phrase"]);
    assert!(!warns(&["status"]) && !warns(&["doctor"]) && !warns(&["backup", &file]));

    let restore = |phrase: &str| bare.run_with_input(&["restore", &file], phrase.as_bytes());
    restore("").says(2, &["recovery phrase"]);
    restore(&format!("{}vote", "zoo ".repeat(23))).says(2, &["does not open"]);
    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[..whole.len() - 1]).unwrap();
    restore(&phrase).says(1, &["altered or cut short"]);
    fs::write(&file, whole).unwrap();
    restore(&phrase).prints(&["Restored 1 drawer"]);
    desk.note("two");
    desk.sync();
    bare.sync();
    assert_eq!(sorted(bare.each("text")), ["one", "two"]);

    desk.json(&["backup", "plain.db", "--plain"]);
    let other = stranger();
    other.json(&["restore", desk.path("plain.db").to_str().unwrap()]);
    assert_eq!(column(&other.drawers().into(), "text"), ["one", "two"]);
    other.run(&["sync"]).says(1, &["is encrypted"]);
}

#[test]
fn a_phrase_that_opens_one_folder_is_given_to_nothing_else() {
    let (private, team) = (Hub::folder(), Hub::folder());
    let desk = founder(&private);
    let own = phrase(&desk);
    let desk = desk.set("LOCI_PHRASE", &own);
    desk.json(&["sync", &team.address(), "--wing", "w", "--no-embed"]);
    desk.json(&["backup", "copy"]);
    assert_ne!(desk.run(&["remote", "phrase", &team.address()]).stdout, own);
    let restore = |phrase: String| {
        stranger()
            .run_with_input(&["restore", desk.path("copy").to_str().unwrap()], phrase.as_bytes())
            .code
    };
    assert_eq!([restore(own), restore(desk.run(&["backup", "--phrase"]).stdout)], [2, 0]);
    desk.json(&["remote", "remove", &team.address()]);
    assert!(!desk.run(&["status"]).to_string().contains(&team.address()));
}

#[test]
fn two_folders_with_one_phrase_keep_their_keys_apart() {
    let hubs = [Hub::folder(), Hub::folder()];
    let fingerprints = [Home::new(), Home::new()].map(|home| {
        home.note("one");
        hubs.each_ref().map(|hub| {
            home.json(&["sync", &hub.address(), "--wing", "w", "--no-embed"]);
            home.json(&["remote", "members", &hub.address()])["fingerprint"].take()
        })
    });
    assert!(fingerprints[0] == fingerprints[1] && fingerprints[0][0] != fingerprints[0][1]);
}
