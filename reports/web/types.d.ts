// The data that view.go writes into the page.

export type Verdict = "held" | "violated" | "inconclusive";
export type Status = Verdict | "flaky" | "accepted" | "not-exercised";

export interface Figure { name: string; value: string }

export interface View {
  verdict: Verdict;
  verb: string;
  target: string;
  headline: string;
  runs: number;
  violating: number;
  judged: number;
  gaps: string[];
  remarks: Figure[];
  cards: Card[];
  play: string;
  steps: Step[];
  squares: Square[];
  other_runs: Card[];
  texts: string[];
  skipped: { scenario: string; title?: string; reason: string }[];
  gave_up: { call: string; faults: string[] }[];
  invariants: { name: string; status: Status; exercised: number; violated: number; promise?: string; needs?: string }[];
  mechanisms: { name: string; runs: number; rate: number }[];
  reached: string[];
  unreached: string[];
  drills: Drill[];
}

export interface Card {
  id: string;
  status: Status;
  name: string;
  message: string;
  context: string;
  advice: string;
  command: string;
  cause?: string;
  echo?: string;
  cited: number[];
  lines: { n: number; stamp: string; text: string; note?: string; fault?: boolean }[];
  rows: Row[];
  caveat: string;
  open: boolean;
}

export interface Tick { n: number; at: number; fault?: string; effect?: boolean }
export interface Part { title: string; text: number; folded?: boolean }

export interface Row {
  kind: "call" | "fault" | "crash" | "note";
  lane: string;
  until?: number;
  ticks: Tick[];
  text: string;
  happened?: string;
  told?: string;
  said?: string;
  failed?: boolean;
  minor?: boolean;
  key?: string;
  task?: string;
  sent?: Part[];
  got?: Part[];
}

export interface Step { case?: string; name: string; fits: string[] }

export interface Account {
  status: Status;
  card?: string;
  run?: string;
  name?: string;
  message?: string;
  context: string;
}

export interface Square {
  case?: string;
  step?: string;
  fault?: string;
  runs: number;
  accounts: Account[];
  shared?: boolean;
  word: string;
  show?: string;
}

export interface Figures {
  name?: string;
  tasks: number;
  succeeded: number;
  unfinished: number;
  calls: number;
  failed_calls: number;
  retry_amplification: number;
  dangling_effects: number;
  breaker_openings: number;
  compensations: number;
  compensated: number;
  steps: number;
  no_progress: number;
  key_conflicts: number;
  budget_exhausted: number;
  latency: { p50_ms: number; p95_ms: number; p99_ms: number; max_ms: number };
  convergence?: { converged: boolean; ms: number };
}

export interface Sample {
  backlog: number;
  dangling: number;
  slowest_ms: number;
  arrived: number;
  succeeded: number;
  failed: number;
  calls: number;
  failed_calls: number;
  retries: number;
  breaker_openings: number;
}

export interface Drill {
  name: string;
  title?: string;
  scale?: number;
  accounts: Account[];
  course: string;
  trouble: { from_ms: number; to_ms: number }[];
  duration_ms: number;
  phases: { name: string; from_ms: number; faults: number }[];
  healed: boolean;
  healed_ms: number;
  converged: boolean;
  converge_ms: number;
  total: Figures;
  tenants: Figures[];
  tools: Figures[];
  series: { step_ms: number; samples: Sample[] };
  figures: Figure[];
  changes: { drill: string; figure: string; before: string }[];
}
