-- A released migration is never edited; a change is the next numbered file.
--
-- `id` is 16 bytes and means the same on every machine. `no` is a local row number.
-- Times are milliseconds since 1970. `clock` and `origin` stamp a row's creation, and with it
-- every field that `stamps` does not list.

CREATE TABLE palace (
    one         INTEGER PRIMARY KEY CHECK (one = 1),
    -- Names this machine in path locators. It stays when the palace moves.
    machine     BLOB NOT NULL,
    -- Both are renewed when `home` shows that the file was copied or restored.
    origin      INTEGER NOT NULL,
    incarnation BLOB NOT NULL,
    home        BLOB NOT NULL,
    -- The hybrid clock's last value: milliseconds, shifted left by 16 bits, plus a counter.
    clock       INTEGER NOT NULL
) STRICT;

-- What changed, never what it says.
CREATE TABLE journal (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    origin INTEGER NOT NULL,
    clock  INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    key    BLOB NOT NULL
) STRICT;

-- The last change to each mutable field. A person beats a rule; then the highest stamp wins.
CREATE TABLE stamps (
    key       BLOB NOT NULL,
    field     TEXT NOT NULL,
    by_person INTEGER NOT NULL,
    clock     INTEGER NOT NULL,
    origin    INTEGER NOT NULL,
    PRIMARY KEY (key, field)
) STRICT, WITHOUT ROWID;

CREATE TABLE wings (
    no          INTEGER PRIMARY KEY AUTOINCREMENT,
    id          BLOB NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    -- `name` folded for comparison.
    label       TEXT NOT NULL,
    -- A merge is a redirect, so that it can be undone. `home` is where the redirects end.
    merged_into INTEGER REFERENCES wings,
    home        INTEGER REFERENCES wings,
    clock       INTEGER NOT NULL,
    origin      INTEGER NOT NULL
) STRICT;
CREATE INDEX wings_by_label ON wings (label);

CREATE TABLE locators (
    kind    TEXT NOT NULL,
    -- Empty, but for paths.
    machine BLOB NOT NULL,
    value   TEXT NOT NULL,
    wing    INTEGER NOT NULL REFERENCES wings,
    -- For a path: how sure it is that the folder lies in a repository.
    footing TEXT,
    PRIMARY KEY (kind, machine, value)
) STRICT, WITHOUT ROWID;
CREATE INDEX locators_by_wing ON locators (wing);

CREATE TABLE rooms (
    no          INTEGER PRIMARY KEY AUTOINCREMENT,
    id          BLOB NOT NULL UNIQUE,
    wing        INTEGER NOT NULL REFERENCES wings,
    name        TEXT NOT NULL,
    label       TEXT NOT NULL,
    -- The sorted stems of the name's telling words, shared by names of like meaning.
    gist        TEXT NOT NULL,
    -- A merged or renamed room stays, empty, to send what is filed under its name onward.
    merged_into INTEGER REFERENCES rooms,
    clock       INTEGER NOT NULL,
    origin      INTEGER NOT NULL
) STRICT;
CREATE INDEX rooms_by_label ON rooms (label, wing);
CREATE INDEX rooms_by_wing ON rooms (wing);
CREATE INDEX rooms_by_gist ON rooms (gist);

-- Explicit tunnels. A removed one keeps its row, so that the removal can reach other machines.
CREATE TABLE tunnels (
    id      BLOB PRIMARY KEY,
    one     INTEGER NOT NULL REFERENCES rooms,
    other   INTEGER NOT NULL REFERENCES rooms,
    label   TEXT,
    removed INTEGER NOT NULL DEFAULT 0,
    clock   INTEGER NOT NULL,
    origin  INTEGER NOT NULL
) STRICT;

-- Files, and how far each has been read. Local to this machine, so not journalled.
CREATE TABLE sources (
    no          INTEGER PRIMARY KEY AUTOINCREMENT,
    path        TEXT NOT NULL UNIQUE,
    offset      INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    state       TEXT NOT NULL,
    entries     INTEGER NOT NULL
) STRICT;

-- How often each message without a host id came before a source's offset, by its first id.
CREATE TABLE repeats (
    source INTEGER NOT NULL REFERENCES sources,
    key    BLOB NOT NULL,
    count  INTEGER NOT NULL,
    PRIMARY KEY (source, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE threads (
    no           INTEGER PRIMARY KEY AUTOINCREMENT,
    id           BLOB NOT NULL UNIQUE,
    key          TEXT NOT NULL,
    host         TEXT NOT NULL,
    -- An id, because a subagent may be filed before its parent.
    parent       BLOB,
    agent        TEXT,
    source       INTEGER REFERENCES sources,
    title        TEXT,
    title_kind   TEXT,
    -- The first working folder, the last branch, and the first branch that names a topic.
    folder       TEXT,
    branch       TEXT,
    topic_branch TEXT,
    -- The name that the rules last gave it, which a room of like meaning may have replaced.
    topic        TEXT,
    -- Null until it holds a drawer.
    room         INTEGER REFERENCES rooms,
    wing_chosen  INTEGER NOT NULL DEFAULT 0,
    room_chosen  INTEGER NOT NULL DEFAULT 0,
    -- When its last drawer was said, kept here so that recent threads are found without a scan.
    active_at    INTEGER,
    clock        INTEGER NOT NULL,
    origin       INTEGER NOT NULL
) STRICT;
CREATE INDEX threads_by_parent ON threads (parent) WHERE parent IS NOT NULL;
CREATE INDEX threads_by_key ON threads (key);
CREATE INDEX threads_by_room ON threads (room, active_at);

-- A host's title for whichever thread holds a drawer that has not been filed yet.
CREATE TABLE waiting_titles (
    drawer BLOB PRIMARY KEY,
    title  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE drawers (
    no               INTEGER PRIMARY KEY AUTOINCREMENT,
    id               BLOB NOT NULL UNIQUE,
    room             INTEGER NOT NULL REFERENCES rooms,
    hall             TEXT,
    -- Whether a person chose it, in which case no rule changes it.
    room_chosen      INTEGER NOT NULL,
    hall_chosen      INTEGER NOT NULL DEFAULT 0,
    voice            TEXT NOT NULL,
    register         TEXT NOT NULL,
    author           TEXT,
    host             TEXT,
    said_at          INTEGER NOT NULL,
    filed_at         INTEGER NOT NULL,
    source           INTEGER REFERENCES sources,
    -- The first thread that it was seen in.
    thread           INTEGER REFERENCES threads,
    reply_to         BLOB,
    tool             TEXT,
    is_error         INTEGER NOT NULL,
    memory           TEXT NOT NULL,
    confidence       REAL,
    expires_at       INTEGER,
    invalidates_when TEXT,
    pinned           INTEGER NOT NULL DEFAULT 0,
    todo             TEXT,
    fidelity         TEXT NOT NULL,
    checksum         BLOB NOT NULL,
    clock            INTEGER NOT NULL,
    origin           INTEGER NOT NULL
) STRICT;
-- With all that hints choose by, since a prompt waits for them.
CREATE INDEX drawers_by_room ON drawers (room, hall, said_at, register, voice);
CREATE INDEX drawers_by_time ON drawers (said_at);
CREATE INDEX drawers_by_voice ON drawers (voice, register);
CREATE INDEX drawers_by_hall ON drawers (hall) WHERE hall IS NOT NULL;
CREATE INDEX drawers_that_failed ON drawers (is_error) WHERE is_error;
CREATE INDEX drawers_that_expire ON drawers (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX pinned_drawers ON drawers (room) WHERE pinned;
CREATE INDEX todos ON drawers (todo, room) WHERE todo IS NOT NULL;
CREATE INDEX diaries ON drawers (author, said_at) WHERE voice = 'diary';
CREATE INDEX notes_by_checksum ON drawers (checksum, room) WHERE voice = 'note';

-- How many drawers there are of each kind, so that `status` scans none.
CREATE TABLE tallies (
    voice    TEXT NOT NULL,
    register TEXT NOT NULL,
    count    INTEGER NOT NULL,
    PRIMARY KEY (voice, register)
) STRICT, WITHOUT ROWID;

-- Apart from `drawers`, so that filters scan narrow rows. `body` is UTF-8, or zstd of it.
CREATE TABLE texts (
    drawer    INTEGER PRIMARY KEY REFERENCES drawers,
    regarding TEXT,
    codec     TEXT NOT NULL,
    body      BLOB NOT NULL
) STRICT;

-- A drawer's earlier texts, each with the stamp that it was written under.
CREATE TABLE revisions (
    no          INTEGER PRIMARY KEY,
    drawer      INTEGER NOT NULL REFERENCES drawers,
    replaced_at INTEGER NOT NULL,
    checksum    BLOB NOT NULL,
    clock       INTEGER NOT NULL,
    origin      INTEGER NOT NULL,
    codec       TEXT NOT NULL,
    body        BLOB NOT NULL
) STRICT;
CREATE INDEX revisions_by_drawer ON revisions (drawer);

CREATE TABLE paths (
    drawer INTEGER NOT NULL REFERENCES drawers,
    path   TEXT NOT NULL,
    PRIMARY KEY (drawer, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX paths_by_path ON paths (path);

-- Forks share drawers, so a drawer may be in many threads.
CREATE TABLE members (
    thread    INTEGER NOT NULL REFERENCES threads,
    position  INTEGER NOT NULL,
    drawer    INTEGER NOT NULL REFERENCES drawers,
    abandoned INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (thread, position)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX members_by_drawer ON members (drawer, thread);

-- Other keys that a drawer is known by.
CREATE TABLE aliases (
    key    BLOB PRIMARY KEY,
    drawer INTEGER NOT NULL REFERENCES drawers
) STRICT, WITHOUT ROWID;
CREATE INDEX aliases_by_drawer ON aliases (drawer);

-- Ids and aliases that must never be filed again. A tombstone beats every other stamp.
CREATE TABLE tombstones (
    key    BLOB PRIMARY KEY,
    -- The row that it had here, by which the indexes still know it.
    drawer INTEGER,
    clock  INTEGER NOT NULL,
    origin INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
