// The data that src/site/ writes for an experiment's scripts, and the part of Plotly that they use.

/** Names every other part. Planners and tasks are referred to by their place in the experiment. */
interface Index {
  /** The start of a download's name. */
  file: string;
  /** What every figure made from trials says; otherwise empty. */
  stamp: string;
  /** The time limit, and the shortest time that plots tell apart. */
  limit: number;
  floor: number;
  logs: boolean;
  /** With "pending" last. `Grid` gives an outcome as one digit: its place here. */
  outcomes: string[];
  planners: { name: string; colour: number; mark: number; runs: number[]; repeats: number }[];
  ranking: number[];
  /** The planners that have finished a run, the best first. */
  started: number[];
  /** `time_to_solution` first. */
  metrics: Metric[];
  run_metrics: string[];
  grid: string;
  pairs: string;
  runs: string;
  tables: Record<string, string>;
  changes: Record<string, string>;
}

interface Metric {
  name: string;
  label: string;
  better: "lower" | "higher";
  /** What the scatter plot calls the better of two values. */
  verdict: string;
  is_time: boolean;
  is_cost: boolean;
  part: string;
}

/** One metric, by planner and task. */
type Values = (number | string | null)[][];

interface Grid {
  domains: string[];
  /** For each domain, its row in tables by domain. */
  groups: string[];
  tasks: [domain: number, problem: string][];
  counted: number[];
  /** The counted tasks without copies. Pairs are compared on these. */
  distinct: number[];
  /** By planner and distinct task that it was not run on, a copy that it was run on. */
  stand_ins: Record<number, number>[];
  /** By planner and task, a number for the CPU model; empty if no task ran on several. */
  cpus: (number | null)[][];
  /** By planner, a digit for each task. */
  outcomes: string[];
  /** By planner and task, a digit for each repeat; only where repeats differ. */
  repeats: Record<number, string>[];
  best_times: (number | null)[];
}

interface PairDetails {
  sentence: string;
  /** The first two are the tasks that only A and only B solved. */
  facts: [string, string][];
  /** The facts' counts for A and B: under "only", and under a metric's `verdict`. */
  counts: Record<string, number[] | undefined>;
}

/** What the scatter plot is to show. */
interface Choice {
  values: Values;
  metric: Metric;
  pair: number[];
  domain: string;
  details?: PairDetails;
}

interface RunIndex {
  shards: string[];
  /** By planner, task and repeat: the run's shard, and its place in that. */
  cells: (number | null)[];
  places: number[];
}

interface Shard {
  commands: string[];
  provenances: [string, string][][];
  runs: RunDetails[];
}

interface RunDetails {
  id: string;
  outcome: string;
  reason?: string;
  cost?: number;
  solved_at?: number;
  cpu_time: number | null;
  wall_time: number | null;
  peak_memory: number | null;
  taken?: string;
  /** Seconds since 1970. An imported run has none. */
  started: number | null;
  /** Its place in the shard's `provenances`. */
  provenance: number;
  ended: string | null;
  attempts: number;
  /** Its place in the shard's `commands`. */
  command: number;
  metrics: (number | number[] | string | null)[];
  files: [name: string, text: string][];
}

/** Brings a view up to date. `isStale` says that the address has changed again meanwhile. */
type Show = (view: HTMLElement, index: Index, isStale: () => boolean) => Promise<void>;

interface Chart {
  /** Differs whenever the figure does. */
  name: string;
  file: string;
  stamp: string;
  printWidth: number;
  figure: (colour: (variable: string) => string, width: number) => Figure & { note: string };
}

type Trace = Record<string, unknown>;
type Axis = { range?: number[]; [option: string]: unknown };

interface Figure {
  data: Trace[];
  layout: { height: number; margin?: Record<string, number>; xaxis: Axis; yaxis: Axis };
}

declare const Plotly: {
  newPlot(
    target: HTMLElement,
    data: Trace[],
    layout: Figure["layout"],
    config: object,
  ): Promise<{
    on(
      event: "plotly_click",
      handle: (click: { points: { customdata?: Record<string, string> }[] }) => void,
    ): void;
  }>;
  toImage(figure: Figure, options: object): Promise<string>;
};
