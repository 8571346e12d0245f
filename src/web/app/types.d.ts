// What the API answers with, as far as the app reads it.

type Hall = "facts" | "events" | "discoveries" | "preferences" | "advice";
type Child = Node | string | number | false | null | undefined | Child[];
type Params = Record<string, string | string[] | number | boolean | null | undefined>;
type DecisionKind = "rule" | "choice" | "correction" | "deferral";
type Prose = string | { tag: string; detail?: string; children: Prose[] };

interface Triple {
  subject: string;
  predicate: string;
  object: string;
}

interface Fact extends Triple {
  id: string;
  valid_from: string | null;
  valid_to: string | null;
  replaced_by: string | null;
  evidence: string[];
  quotes: { drawer: string; text: string }[];
  derived?: boolean;
  version?: string;
}

interface Place {
  wing: string;
  room: string;
}

interface Card extends Place {
  id: string;
  hall: Hall | null;
  voice: string;
  author: string | null;
  thread: string | null;
  said_at: string;
  pinned: boolean;
  is_expired: boolean;
  folded_under?: string;
  todo: "open" | "done" | null;
  tool: string | null;
  paths: string[];
  is_error: boolean;
  regarding: string | null;
  teammate?: string;
  abandoned: boolean;
  ended_fact?: Triple;
  ended_at?: string;
  superseded_by?: Fact;
  decision?: DecisionKind;
  corrected_by?: { id: string; said_at: string; text: string };
  revisited_by?: Card["corrected_by"];
}

interface Drawer extends Card {
  text: string;
  is_cut: boolean;
  markdown?: Prose[];
  readable?: string;
  is_diff?: boolean;
  revisions?: { text: string; replaced_at: string }[];
}

interface Hit extends Card {
  excerpt: string;
  highlights: { start: number; end: number }[];
}

interface Thread extends Place {
  id: string;
  title: string;
  host: string;
  agent: string | null;
  parent: string | null;
  branch: string | null;
  drawers: number;
  first_said_at: string;
  last_said_at: string;
}

interface Said {
  id: string;
  said_at: string;
  text: string;
  teammate?: string;
  decision?: DecisionKind;
  corrected_by?: Card["corrected_by"];
}

interface Settlement extends Said {
  is_confirmed: boolean;
  answers: Said | null;
  rejected: Said[];
  amends: Said[];
}

interface EditNote {
  id: string;
  said_at: string;
  diff: string;
  corrected_by?: Card["corrected_by"];
}

interface CommitNote {
  hash: string;
  time: string;
  author: string | null;
  message: string;
  drawer?: string;
}

interface Origin extends Thread {
  wrote_line: boolean;
  request: Said | null;
  goal: Said | null;
  decisions: Said[];
  edits: EditNote[];
  total_edits: number;
  commits: CommitNote[];
}

interface LogEntry extends Thread {
  request: Said | null;
  outcome: Said | null;
  files: string[];
  commits: CommitNote[];
}

interface Handoff {
  thread: Thread;
  goal: Said | null;
  requests: Said[];
  last_reply: Said | null;
  failed: Said[];
  done: { has_unchecked_edits: boolean; has_uncommitted_edits: boolean };
  open: { unanswered: Said | null; stopped_at: Said | null; plan: string[] };
  text: string;
}

interface Room {
  name: string;
  drawers: number;
  halls: Partial<Record<Hall, number>>;
  last_said_at: string;
}
interface Wing {
  id: string;
  name: string;
  drawers: number;
  rooms: Room[];
}
interface Atlas {
  wings: Wing[];
  tunnels: { from: Place; to: Place; label: string | null }[];
  namesakes: Place[][];
}

interface Capture {
  last_saved_at: string | null;
  spooled: number;
  faults: { hook: string; message: string; count: number; last_at: string; is_resolved: boolean }[];
}

interface Suggestion {
  id: string;
  kind: string;
  decision: "open" | "accepted" | "rejected";
  summary: string;
  quotes: { drawer: string; said_at: string; text: string }[];
}

interface Page {
  from: number;
  total: number;
  warnings: string[];
}

/** The answer of each route that reads. */
interface Answers {
  pulse: { pulse: number; is_settling: boolean; capture: Capture; now: string };
  status: Record<"drawers" | "threads" | "wings" | "rooms" | "facts" | "pending_vectors", number> & {
    capture: Capture;
    warnings: string[];
  };
  map: Atlas;
  search: {
    hits: Hit[];
    facts: Fact[];
    warnings: string[];
    respelled?: { written: string; searched: string }[];
    weak?: boolean;
  };
  drawers: Page & { drawers: Drawer[] };
  [drawer: `drawers/${string}`]: Drawer;
  threads: Page & { threads: Thread[] };
  [thread: `threads/${string}`]: Page & { thread: Thread; drawers: Drawer[] };
  offshoots: { subagents: Thread[]; commits: CommitNote[] };
  entities: { entities: { name: string; assertions: number }[]; titles: Titles; from: number; has_more: boolean };
  facts: Page & { entity: string | null; facts: Fact[]; titles: Titles; first: string | null; last: string | null };
  decisions: Page & { decisions: Settlement[] };
  files: Page & { files: { path: string; threads: number; last_changed_at: string }[] };
  why: { path: string; threads: Origin[]; total: number; commits: CommitNote[]; warnings: string[] };
  resume: Handoff;
  log: { threads: LogEntry[]; warnings: string[] };
  diaries: { diaries: { agent: string; entries: number }[] };
  activity: { days: { day: string; drawers: number }[]; today: string };
  tidy: {
    suggestions: Suggestion[];
    headings: Record<string, string>;
    more: number;
    last: { id: string; changes: string[] } | null;
  };
}

/** Likewise of each that changes. */
interface Changes {
  [amend: `drawers/${string}/amend`]: Drawer;
  [move: `threads/${string}/move`]: Thread;
  [review: `facts/${string}/review`]: Fact;
  [correct: `decisions/${string}/correct`]: Card;
  notes: Card & { is_new: boolean };
  forget: {
    facts: Triple[];
    shared: Record<string, string[]>;
    moved?: Thread[];
    warnings: string[];
    is_purged: boolean;
  };
  "tidy/decide": object;
  "tidy/apply": { applied: Suggestion[]; warnings: string[] };
  "tidy/undo": { restored: number; left: number };
}

/** What an address shows. It is built anew at each change, and the page is made like it. */
interface View {
  title: string;
  node: HTMLElement;
  /** Runs each time it has been drawn. */
  drawn?: () => unknown;
  /** Runs when the reader comes to it for the first time. */
  entered?: () => unknown;
  /** While this holds, it follows only the reader's own changes. */
  isStill?: () => boolean;
}

/** Of the entities that are conversations, by name. */
type Titles = Record<string, string>;
