// What the API answers with, as far as the app reads it.

type Hall = "facts" | "events" | "discoveries" | "preferences" | "advice";
type Child = Node | string | number | false | null | undefined | Child[];
type Params = Record<string, string | number | boolean | null | undefined>;
type Prose = string | { tag: string; detail?: string; children: Prose[] };

interface Triple {
  subject: string;
  predicate: string;
  object: string;
}

interface Fact extends Triple {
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
  decision?: "rule" | "choice" | "correction" | "deferral";
  corrected_by?: { id: string; said_at: string; text: string };
  revisited_by?: Card["corrected_by"];
}

interface Drawer extends Card {
  text: string;
  is_cut: boolean;
  markdown?: Prose[];
  readable?: string;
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

interface Room {
  name: string;
  drawers: number;
  halls: Partial<Record<Hall, number>>;
  last_said_at: string;
}
interface Wing {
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

/** The answer of each route. */
interface Answers {
  pulse: { pulse: number; capture: Capture; now: string };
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
  entities: { entities: { name: string; assertions: number }[] };
  facts: {
    entity: string | null;
    facts: Fact[];
    total: number;
    first: string | null;
    last: string | null;
    warnings: string[];
  };
  "facts/end": Fact;
  diaries: { diaries: { agent: string; entries: number }[] };
  activity: { days: { day: string; drawers: number }[]; today: string };
  forget: { facts: Triple[]; shared: Record<string, string[]>; warnings: string[]; is_purged: boolean };
  tidy: { suggestions: Suggestion[]; headings: Record<string, string>; more: number; undoable: number };
  "tidy/decide": object;
  "tidy/apply": { applied: Suggestion[]; warnings: string[] };
  "tidy/undo": { restored: number; left: number };
}

/** What a route shows. */
interface View {
  title: string;
  node: HTMLElement;
  /** Runs once it is on the page. */
  shown?: () => unknown;
  /** Brings it up to date after a write. Without this, it is built again. */
  refresh?: () => unknown;
}
