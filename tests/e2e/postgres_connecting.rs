//! Whatever the settings, Loci connects just where `psql` does.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::support::{Home, Postgres};

/// As PostgreSQL's manual has people make them, and some that nobody should trust.
const CERTIFICATES: &str = r#"
    key='-newkey rsa:2048 -nodes'
    root() { openssl req -x509 $key -days 9 -subj "/CN=$2" -keyout $1.key -out $1.crt; }
    sign() {
        name=$1 subject=$2 by=$3; shift 3
        openssl req -new $key -subj "/CN=$subject" -keyout $name.key -out $name.csr
        openssl req -in $name.csr -x509 -days 9 -CA $by.crt -CAkey $by.key -config /dev/null -out $name.crt "$@"
    }
    root root authority; root stranger authority; root self localhost
    sign v1 localhost root -x509v1
    sign ops ops root -x509v1
    sign forged localhost stranger -x509v1
    sign expired localhost root -x509v1 -not_before 20200101000000Z -not_after 20210101000000Z
    sign middle middle root -addext basicConstraints=critical,CA:TRUE
    sign chained localhost middle -x509v1; cat middle.crt >>chained.crt
    sign by-a-leaf localhost ops -x509v1; cat ops.crt >>by-a-leaf.crt
    sign named localhost root -addext subjectAltName=DNS:*.db.test,IP:127.0.0.1
    openssl pkcs8 -topk8 -in ops.key -passout pass:sesame -out locked.key
    cp ops.key open.key; chmod 644 open.key
    printf '[ca]\ndefault_ca=it\n[it]\ndatabase=index\ndefault_md=sha256\ndefault_crl_days=9\n' >ca.conf; : >index
    ca='openssl ca -config ca.conf -cert root.crt -keyfile root.key'
    $ca -revoke named.crt; $ca -gencrl -out root.crl
    openssl x509 -in v1.crt -text | grep -q 'Version: 1'
"#;

const RULES: &str = "
    hostssl   by_certificate all 127.0.0.1/32 cert
    hostssl   only_tls       all 127.0.0.1/32 scram-sha-256
    hostnossl only_plain     all 127.0.0.1/32 scram-sha-256
    host      by_trust       all 127.0.0.1/32 trust
    host      team,postgres  all 127.0.0.1/32 scram-sha-256
";

/// Whether it connects; the server's certificate; the address; variables, and files in the home folder.
/// Unless a row says otherwise, variables give the host `localhost`, the port, the user, the database and the password.
const TABLE: &str = "
    yes | self    | sslmode=disable
    yes | self    | sslmode=allow
    yes | self    | sslmode=prefer
    yes | self    | sslmode=require
    no  | self    | sslmode=verify-ca
    no  | self    | sslmode=verify-full
    no  | self    | sslmode=strict
    yes | self    | sslmode=verify-full sslrootcert=self.crt
    yes | self    | sslmode=verify-full | .postgresql/root.crt<self.crt
    no  | self    | sslmode=require | .postgresql/root.crt<root.crt
    yes | self    | sslmode=prefer | .postgresql/root.crt<root.crt
    yes | self    | sslmode=require sslrootcert=nowhere.crt
    no  | self    | sslmode=verify-full sslrootcert=system
    no  | self    | sslmode=require sslrootcert=system
    yes | self    | sslmode=verify-ca sslrootcert=self.crt host=127.0.0.1
    no  | self    | sslmode=verify-full sslrootcert=self.crt host=127.0.0.1
    no  | self    | sslmode=disable dbname=only_tls
    yes | self    | sslmode=allow dbname=only_tls
    yes | self    | sslmode=prefer dbname=only_plain
    no  | self    | sslmode=require dbname=only_plain
    yes | self    | sslmode=require channel_binding=require
    no  | self    | sslmode=disable channel_binding=require
    yes | self    | sslmode=require sslnegotiation=direct
    no  | self    | sslmode=prefer sslnegotiation=direct
    yes | self    | sslmode=require ssl_max_protocol_version=TLSv1.2
    no  | self    | sslmode=require ssl_min_protocol_version=TLSv1.3 ssl_max_protocol_version=TLSv1.2
    no  | self    | sslmode=require dbname=by_certificate
    yes | self    | sslmode=require dbname=by_certificate sslcert=ops.crt sslkey=ops.key
    yes | self    | sslmode=require dbname=by_certificate | .postgresql/postgresql.crt<ops.crt .postgresql/postgresql.key<ops.key
    no  | self    | sslmode=require dbname=by_certificate sslcert=ops.crt sslkey=open.key
    no  | self    | sslmode=require dbname=by_certificate sslcert=ops.crt sslkey=v1.key
    no  | self    | sslmode=require dbname=by_certificate sslcert=ops.crt sslkey=ops.key sslcertmode=disable
    yes | self    | sslmode=require dbname=by_certificate sslcert=ops.crt sslkey=locked.key sslpassword=sesame
    no  | self    | sslmode=require dbname=by_certificate sslcert=ops.crt sslkey=locked.key sslpassword=barley
    no  | self    | sslmode=require | PGPASSWORD=
    yes | self    | sslmode=require | PGPASSWORD= .pgpass<pgpass
    yes | self    | sslmode=require passfile=pgpass | PGPASSWORD=
    no  | self    | sslmode=require passfile=open.pgpass | PGPASSWORD=
    yes | self    | sslmode=require passfile=open.pgpass dbname=by_trust | PGPASSWORD=
    yes | self    | service=work | PGSSLMODE=disable PGPASSWORD= .pg_service.conf<services
    no  | self    | service=work sslmode=disable | .pg_service.conf<services
    yes | self    | postgresql:// | PGSERVICE=work PGSERVICEFILE=services
    no  | self    | service=play sslmode=require | .pg_service.conf<services
    yes | self    | sslmode = 'require' application_name='it\\'s me' options='-c work_mem=8MB'
    no  | self    | sslmode=require options=-cno_such=1
    no  | self    | sslmode=require no_such=1
    yes | self    | sslmode=require target_session_attrs=read-write
    no  | self    | sslmode=require target_session_attrs=read-write options=-cdefault_transaction_read_only=on
    no  | self    | sslmode=require target_session_attrs=read-only
    yes | self    | sslmode=require target_session_attrs=primary
    no  | self    | sslmode=require target_session_attrs=standby
    yes | self    | sslmode=require target_session_attrs=prefer-standby
    yes | self    | postgresql://localhost:CLOSED,127.0.0.1:PORT/team?sslmode=require&application_name=a%20b&connect_timeout=9
    no  | self    | sslmode=require host=localhost,localhost,localhost port=PORT,PORT
    yes | v1      | sslmode=require
    yes | v1      | sslmode=verify-full sslrootcert=root.crt
    yes | v1      | sslmode=verify-full sslrootcert=root.crt ssl_max_protocol_version=TLSv1.2 channel_binding=require
    no  | v1      | sslmode=verify-ca sslrootcert=stranger.crt
    no  | v1      | sslmode=verify-ca sslrootcert=v1.crt
    no  | forged  | sslmode=verify-ca sslrootcert=root.crt
    yes | expired | sslmode=require
    no  | expired | sslmode=verify-ca sslrootcert=root.crt
    yes | chained | sslmode=verify-full sslrootcert=root.crt
    no  | chained | sslmode=verify-full sslrootcert=middle.crt
    no  | by-a-leaf | sslmode=verify-ca sslrootcert=root.crt
    no  | named   | sslmode=verify-full sslrootcert=root.crt
    yes | named   | sslmode=verify-full sslrootcert=root.crt host=127.0.0.1
    yes | named   | sslmode=verify-full sslrootcert=root.crt host=one.db.test hostaddr=127.0.0.1
    no  | named   | sslmode=verify-full sslrootcert=root.crt host=a.b.db.test hostaddr=127.0.0.1
    no  | named   | sslmode=verify-ca sslrootcert=root.crt sslcrl=root.crl
";

fn write_private(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap();
    fs::set_permissions(path, PermissionsExt::from_mode(0o600)).unwrap();
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn each_setting_connects_or_is_refused_as_in_psql() {
    let (server, home) = (Postgres::start(), Home::new());
    let programs = Path::new(&std::env::var("LOCI_POSTGRES").unwrap()).join("bin");
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let made = Command::new("sh")
        .args(["-ec", CERTIFICATES])
        .env("PATH", path)
        .current_dir(home.path(""))
        .output()
        .unwrap();
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    let passwords = format!("other:*:*:*:no\nlocalhost:{}:*:ops:throwaway\n", server.port);
    write_private(&home.path("pgpass"), &passwords);
    home.write("open.pgpass", passwords);
    home.write("services", "# At work\n[other]\nuser=nobody\n\n[work]\nsslmode=require\ndbname=only_tls\npassword=throwaway\n");
    let owner = server.member(Home::new(), "ops", &[]);
    owner.sync();
    for name in ["by_certificate", "only_tls", "only_plain", "by_trust"] {
        server
            .psql("postgres", "postgres", &format!("CREATE DATABASE {name} TEMPLATE team"))
            .unwrap();
    }
    home.note("one");
    fs::write(server.path("data/pg_hba.conf"), RULES).unwrap();
    fs::copy(home.path("root.crt"), server.path("data/root.crt")).unwrap();
    server.sql("postgres", "ALTER SYSTEM SET ssl_ca_file = 'root.crt'").unwrap();
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
        .to_string();

    let (mut served, mut faults) = ("", Vec::new());
    for row in TABLE.trim().lines() {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        if std::mem::replace(&mut served, cells[1]) != cells[1] {
            for kind in ["crt", "key"] {
                fs::write(
                    server.path(&format!("data/server.{kind}")),
                    home.read(&format!("{served}.{kind}")),
                )
                .unwrap();
            }
            server.crash();
            server.resume();
        }
        let user = tempfile::tempdir().unwrap();
        let mut variables = vec![
            ("HOME", user.path().to_str().unwrap()),
            ("PGSYSCONFDIR", "nowhere"),
            ("PGPORT", &server.port),
        ];
        variables.extend([
            ("PGHOST", "localhost"),
            ("PGUSER", "ops"),
            ("PGDATABASE", "team"),
            ("PGPASSWORD", "throwaway"),
        ]);
        for word in cells.get(3).into_iter().flat_map(|words| words.split(' ')) {
            match word.split_once('<') {
                Some((to, from)) => write_private(&user.path().join(to), home.read(from)),
                None => variables.extend(word.split_once('=')),
            }
        }
        let address = cells[2].replace("PORT", &server.port).replace("CLOSED", &closed);
        let mut psql = Command::new(programs.join("psql"));
        psql.args(["-Xw", &address, "-c", "SELECT 1"]).env_clear().current_dir(home.path(""));
        for mut client in [psql, home.command(&["remote", "grants", &address])] {
            let output = client.envs(variables.iter().copied()).output().unwrap();
            if output.status.success() != (cells[0] == "yes") || output.status.code() > Some(2) {
                faults.push(format!(
                    "{:?}: {row}\n{}",
                    client.get_program(),
                    String::from_utf8_lossy(&output.stderr)
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs LOCI_POSTGRES"]
fn with_no_sslmode_another_machine_is_verified_and_the_settings_reach_the_server() {
    let server = Postgres::start();
    let home = server.member(Home::new(), "ops", &[]);
    home.sync();
    let sync = |settings: &str| {
        home.run(&[
            "sync",
            &format!("user=ops dbname=team port={} {settings}", server.port),
            "--no-embed",
        ])
    };
    // It leads to this machine, and is not the loopback address.
    sync("host=0.0.0.0").says(1, &["certificate", "sslrootcert"]);
    sync("host=localhost sslmode=verify-full").says(1, &["root.crt", "sslrootcert=system"]);
    let trusting =
        format!("sslmode=verify-full sslrootcert={}", server.path("authority.crt").display());
    sync(&format!("host=127.0.0.1 {trusting}")).says(1, &["certificate", "a name that it has"]);
    server.sql("postgres", "ALTER SYSTEM SET log_line_prefix = '%a '").unwrap();
    server
        .sql("postgres", "GRANT SET ON PARAMETER log_statement TO ops; SELECT pg_reload_conf()")
        .unwrap();
    sync(&format!(
        "host=localhost {trusting} application_name=night-shift options=-clog_statement=all"
    ))
    .prints(&["Synced"]);
    assert!(fs::read_to_string(server.path("server.log")).unwrap().contains("night-shift LOG"));
}
