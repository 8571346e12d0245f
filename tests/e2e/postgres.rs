//! Connecting to a server, its roles, and its bad days.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::{Home, Postgres, chat, sorted, string};

const TABLES: &[&str] = &[
    "wings",
    "batches",
    "tombstones",
    "drawers",
    "records",
    "words",
    "vocabulary",
    "passages",
    "statements",
];

fn spawn_sync(home: &Home) -> Child {
    home.command(&["sync", "--no-embed"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// A `psql` that holds a lock until its input closes.
fn hold(server: &Postgres, sql: &str) -> Child {
    let mut psql = server
        .client("postgres", "team")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(psql.stdin.as_ref().unwrap(), "{sql}; SELECT 'held';").unwrap();
    assert!(
        BufReader::new(psql.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "held")
    );
    psql
}

fn await_waiters(server: &Postgres, count: usize) {
    let waiting =
        || server.sql("postgres", "SELECT count(*) FROM pg_locks WHERE NOT granted").unwrap();
    assert!((0..5000).any(|_| waiting() == count.to_string()));
}

/// Makes a push of a drawer in the room `slow` stop just before it commits, until the holder is dropped.
fn stall_slow_pushes(server: &Postgres) -> Child {
    hold(
        server,
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
         CREATE TRIGGER stall AFTER INSERT ON loci.drawers FOR EACH ROW WHEN (NEW.room = 'slow') EXECUTE FUNCTION stall();
         SELECT pg_advisory_lock(7)",
    )
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_batch_that_commits_late_is_not_skipped() {
    let server = Postgres::start();
    let [slow, same_wing, other_wing, reader] =
        [(); 4].map(|()| server.member(Home::new(), "ops", &["--all-wings"]));
    reader.sync();
    let mut holder = stall_slow_pushes(&server);
    slow.json(&["add", "begun first", "--wing", "w", "--room", "slow"]);
    same_wing.note("begun second");
    other_wing.json(&["add", "begun third", "--wing", "tram"]);
    let mut pushes = Vec::new();
    for home in [&slow, &same_wing] {
        pushes.push(spawn_sync(home));
        await_waiters(&server, pushes.len());
    }
    other_wing.sync();
    reader.sync();
    assert_eq!(reader.each("text"), ["begun third"]);

    holder.wait().unwrap();
    assert!(pushes.iter_mut().all(|push| push.wait().unwrap().success()));
    reader.sync();
    assert_eq!(sorted(reader.each("text")), ["begun first", "begun second", "begun third"]);
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn eight_first_syncs_at_once_lose_nothing() {
    let server = Postgres::start();
    let homes = [(); 8].map(|()| server.member(Home::new(), "ops", &["--wing", "w", "--no-pull"]));
    let texts = |client: usize| (0..600).map(move |number| format!("cargo {client} {number}"));
    for (client, home) in homes.iter().enumerate() {
        home.write(&format!("c{client}.jsonl"), chat(texts(client)));
        home.json(&["mine", &format!("c{client}.jsonl"), "--wing", "w", "--no-embed"]);
    }
    assert!(homes.each_ref().map(spawn_sync).iter_mut().all(|push| push.wait().unwrap().success()));
    let reader = server.member(Home::new(), "ops", &[]);
    reader.sync();
    assert!(sorted(reader.each("text")) == sorted((0..8).flat_map(texts).collect()));
    assert_eq!(reader.json(&["map"])["wings"].as_array().unwrap().len(), 1);
    assert_eq!(
        server
            .sql("ops", "SELECT count(*), (SELECT drawers FROM loci.wings) FROM loci.drawers")
            .unwrap(),
        "4800|4800"
    );
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_crash_in_the_middle_of_a_push_loses_and_doubles_nothing() {
    let server = Postgres::start();
    let [desk, laptop] = [(); 2].map(|()| server.member(Home::new(), "ops", &["--all-wings"]));
    desk.sync();
    let mut holder = stall_slow_pushes(&server);
    desk.write("long.jsonl", chat((0..700).map(|number| format!("cargo {number}"))));
    desk.json(&["mine", "long.jsonl", "--wing", "w", "--no-embed"]);
    desk.json(&["add", "last", "--wing", "w", "--room", "slow"]);
    let mut push = spawn_sync(&desk);
    await_waiters(&server, 1);
    server.crash();
    holder.wait().unwrap();
    assert_eq!(push.wait().unwrap().code(), Some(1));
    desk.run(&["status"]).prints(&["202 changes to send; the last try failed"]);

    server.resume();
    assert_eq!(desk.sync()["sent"]["drawers"], 202);
    laptop.sync();
    assert!(laptop.picture() == desk.picture());
    assert_eq!(server.sql("ops", "SELECT count(*) FROM loci.drawers").unwrap(), "701");
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_role_without_a_wing_cannot_read_it() {
    let server = Postgres::start();
    server.add_role("crew");
    server.add_role("kim");
    server.sql("postgres", "GRANT crew TO kim").unwrap();
    // A habit of many databases, which must not open the partitions.
    server.sql("ops", "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO crew").unwrap();
    let owner = server.member(Home::with_model(), "ops", &["--all-wings"]);
    let add = |text, wing| string(&owner.json(&["add", text, "--wing", wing])["id"]).to_owned();
    let (_, closed, gone) =
        (add("Fares rise.", "ferry"), add("Salaries rise.", "payroll"), add("Oops.", "payroll"));
    owner.json(&["tunnel", "add", "ferry/general", "payroll/general", "--label", "bonuses"]);
    owner.json(&["add", "Paid on Fridays.", "--wing", "payroll", "--room", "days"]);
    owner.json(&["tunnel", "add", "payroll/general", "payroll/days"]);
    owner.json(&["sync"]);
    owner.json(&["forget", &gone, "--yes"]);
    owner.sync();
    owner.run(&["remote", "grant", "hub", "crew", "Ferry"]).prints(&["crew may read ferry"]);

    let [mirror, kim] =
        [(); 2].map(|()| server.member(Home::with_model(), "kim", &["--wing", "ferry"]));
    mirror.sync();
    assert!(
        mirror.each("text") == ["Fares rise."]
            && !mirror.export().contains("payroll")
            && !mirror.export().contains("bonuses")
    );
    assert_eq!(kim.search(&["salaries rise", "--remote"]), ["Fares rise."]);
    assert!(kim.search(&["salaries", "--remote", "--wing", "payroll"]).is_empty());
    kim.run(&["show", &closed]).says(1, &["no drawer"]);
    kim.run(&["timeline", &closed]).says(1, &["no drawer"]);
    kim.run(&["remote", "grant", "hub", "kim", "payroll"]).says(1, &["only the role that set up"]);

    for table in TABLES {
        let count = |role| {
            server
                .sql(role, &format!("SELECT count(*) FROM loci.{table} WHERE wing <> 'ferry'"))
                .unwrap()
        };
        assert!(count("kim") == "0" && count("ops") != "0", "{table}");
        let _ = server.sql("kim", &format!("DELETE FROM loci.{table}"));
        assert_ne!(count("ops"), "0", "{table}");
    }
    let rows = |sql: &str| server.sql("kim", &format!("SELECT count(*) FROM {sql}"));
    for sql in [
        "loci.batches WHERE other_wing IS NOT NULL",
        "loci.statements",
        "pg_stats WHERE schemaname = 'loci' AND tablename <> 'meta'",
        &format!("loci.holding('{{{closed}}}')"),
        r#"loci.search('{"wings": ["payroll"]}', '{"any_term": "rise", "terms": ["rise"]}', NULL, NULL, 9)"#,
    ] {
        server.sql("ops", "ANALYZE").unwrap();
        assert_eq!(rows(sql).as_deref(), Ok("0"), "{sql}");
    }
    let partitions = server
        .sql("ops", "SELECT oid::regclass FROM pg_class WHERE relispartition AND relkind = 'r'")
        .unwrap();
    let opened = format!(
        "unnest('{{{}}}'::text[]) t WHERE has_table_privilege(t, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')",
        partitions.replace('\n', ",")
    );
    assert_eq!((partitions.lines().count(), rows(&opened).as_deref()), (64, Ok("0")));
    for sql in [
        "INSERT INTO loci.grants VALUES ('kim', 'payroll', true)",
        "SET ROLE ops",
        "INSERT INTO loci.tombstones VALUES ('ferry', gen_random_uuid())",
    ] {
        assert!(server.sql("kim", sql).is_err(), "{sql}");
    }

    owner.json(&["remote", "revoke", "hub", "crew", "ferry"]);
    assert!(kim.search(&["rise", "--remote"]).is_empty());
    owner.json(&["remote", "grant", "hub", "kim", "ferry"]);
    owner.json(&["remote", "grant", "hub", "kim", "payroll"]);
    mirror.sync();
    assert_eq!(mirror.picture(), owner.picture());
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_change_in_the_wing_that_a_drawer_has_left_follows_it() {
    let server = Postgres::start();
    server.add_role("mate");
    let owner = server.member(Home::new(), "ops", &["--all-wings"]);
    let mate = server.member(Home::new(), "mate", &["--wing", "w"]);
    let note = owner.note("fares");
    owner.sync();
    owner.json(&["remote", "grant", "hub", "mate", "w", "--write"]);
    mate.sync();
    owner.json(&["move", &note, "--wing", "payroll"]);
    owner.sync();
    mate.json(&["pin", &note]);
    mate.sync();
    owner.sync();
    assert_eq!(server.sql("ops", "SELECT wing, pinned FROM loci.drawers").unwrap(), "payroll|t");
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn what_a_reader_writes_waits_until_it_may() {
    let server = Postgres::start();
    server.add_role("kim");
    let [owner, kim] =
        ["ops", "kim"].map(|role| server.member(Home::new(), role, &["--wing", "w"]));
    kim.note("from kim");
    kim.run(&["sync", "--no-embed"]).says(1, &["the database's owner"]);
    owner.json(&["remote", "grant", "hub", "kim", "w"]);
    kim.run(&["sync", "--no-embed"]).says(1, &["loci remote grant REMOTE kim w --write"]);
    owner.json(&["remote", "grant", "hub", "kim", "w", "--write"]);
    assert_eq!(
        kim.json(&["remote", "grants", "hub"])["grants"],
        json!([{ "role": "kim", "wing": "w", "can_write": true }])
    );
    kim.sync();
    owner.sync();
    assert_eq!(owner.each("text"), ["from kim"]);
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn passwords_come_from_the_usual_places_and_are_never_shown() {
    let (server, home) = (Postgres::start(), Home::new());
    home.note("one");
    let plain = server.address("ops");
    let spelled = |password: &str| plain.replace('@', &format!(":{password}@"));
    home.run(&["sync", &plain]).says(1, &["PGPASSWORD"]);
    for (args, code) in [
        (&["sync", &spelled("throwaway"), "--wing", "w", "--no-embed"][..], 0),
        (&["sync", &spelled("throwaway"), "--json", "--no-embed"], 0),
        (&["sync", &spelled("throwaway-not")], 1),
        (&["sync", &spelled("throwaway").replace("/team", "/none")], 1),
        (&["sync", &spelled("throwaway").replace("postgres:", "pg:")], 2),
        (&["sync", "hub", &spelled("throwaway")], 2),
        (&["remote", "add", "hub", &spelled("throwaway")], 2),
        (&["remote", "add", &spelled("throwaway"), "hub"], 2),
        (&["search", "one", "--remote", &spelled("throwaway")], 0),
        (&["search", "--remote", &spelled("throwaway")], 2),
        (&["remote", "list"], 0),
        (&["status", "--json"], 0),
    ] {
        let output = home.run(args);
        assert!(
            output.code == code && !output.to_string().contains("throwaway"),
            "{args:?}\n{output}"
        );
    }
    assert_eq!(home.traces("throwaway"), [""; 0]);

    home.write("home/.pgpass", format!("127.0.0.1:{}:team:ops:throwaway\r\n", server.port));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let chmod = |mode| {
            std::fs::set_permissions(home.path("home/.pgpass"), PermissionsExt::from_mode(mode))
                .unwrap()
        };
        chmod(0o644);
        home.run(&["sync", &plain]).says(1, &["chmod 600"]);
        chmod(0o600);
    }
    home.json(&["sync", &plain, "--no-embed"]);
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_schema_that_cannot_be_made_or_read_is_explained() {
    let server = Postgres::start();
    let home = server.member(Home::new(), "ops", &["--wing", "w"]);
    home.note("one");
    server.sql("postgres", "DROP EXTENSION vector").unwrap();
    home.run(&["sync", "--no-embed"]).says(1, &["CREATE EXTENSION vector"]);
    server.sql("postgres", "CREATE SCHEMA extensions; GRANT USAGE ON SCHEMA extensions TO PUBLIC; CREATE EXTENSION vector SCHEMA extensions").unwrap();
    assert_eq!(home.sync()["sent"]["drawers"], 1);
    server.sql("ops", "UPDATE loci.meta SET format = format + 1").unwrap();
    home.run(&["sync", "--no-embed"]).says(1, &["upgrade Loci"]);
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_database_that_is_not_utf8_is_refused_at_once() {
    let (server, home) = (Postgres::start(), Home::new().set("PGPASSWORD", "throwaway"));
    home.note("one");
    for encoding in ["LATIN1", "SQL_ASCII"] {
        server.sql("postgres", &format!("CREATE DATABASE \"{encoding}\" OWNER ops ENCODING '{encoding}' TEMPLATE template0")).unwrap();
        home.run(&["sync", &server.address("ops").replace("team", encoding)])
            .says(1, &[encoding, "--encoding UTF8"]);
        assert_eq!(server.psql("ops", encoding, "SELECT to_regnamespace('loci')").unwrap(), "");
    }
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn a_dropped_role_breaks_no_grant_and_a_writer_needs_no_temporary_tables() {
    let server = Postgres::start();
    let owner = server.member(Home::new(), "ops", &["--wing", "w"]);
    owner.note("one");
    owner.sync();
    for role in ["gone", "kim"] {
        server.add_role(role);
        owner.json(&["remote", "grant", "hub", role, "w", "--write"]);
    }
    server
        .sql("postgres", "DROP ROLE gone; REVOKE TEMPORARY ON DATABASE team FROM PUBLIC")
        .unwrap();
    let kim = server.member(Home::new(), "kim", &["--wing", "w"]);
    kim.note("two");
    kim.json(&["kg", "add", "Ferry", "runs_on", "diesel", "--wing", "w"]);
    kim.sync();
    owner.sync();
    assert_eq!([sorted(kim.each("text")), sorted(owner.each("text"))], [["one", "two"]; 2]);
    server.add_role("gone");
    for home in [&owner, &kim] {
        assert_eq!(
            home.json(&["remote", "grants", "hub"])["grants"],
            json!([{ "role": "kim", "wing": "w", "can_write": true }])
        );
    }
    owner.json(&["remote", "revoke", "hub", "kim", "w"]);
    assert_eq!(server.sql("ops", "SELECT count(*) FROM loci.grants").unwrap(), "0");
}

/// What Citus asks of a table that it is to spread by a column.
#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn every_large_table_is_partitioned_by_wing_and_ties_no_two_wings() {
    let server = Postgres::start();
    let owner = server.member(Home::new(), "ops", &["--all-wings"]);
    for wing in ["a", "ferry", "tram", "depot", "harbour"] {
        owner.json(&["add", &format!("cargo of {wing}"), "--wing", wing]);
    }
    owner.sync();
    let ask = |sql: &str| server.sql("ops", sql).unwrap();
    let ours = "FROM pg_class c WHERE relnamespace = 'loci'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition";
    assert_eq!(
        ask(&format!(
            "SELECT relname {ours} AND pg_get_partkeydef(oid) IS DISTINCT FROM 'HASH (wing)' ORDER BY 1"
        )),
        "grants\nmeta\ntended\nwings"
    );
    let ties = "EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid) OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f')";
    assert_eq!(ask(&format!("SELECT relname {ours} AND ({ties})")), "");
    for table in &TABLES[1..] {
        let plan = ask(&format!(
            "SET enable_bitmapscan = off; EXPLAIN SELECT FROM loci.{table} WHERE wing = 'a'"
        ));
        assert_eq!(plan.matches(" on ").count(), 1, "{plan}");
    }
    assert_ne!(ask("SELECT count(DISTINCT tableoid) FROM loci.drawers"), "1");
}
