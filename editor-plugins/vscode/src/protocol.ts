// The events of `pillion editor --plugin`, as docs/control-protocol.md gives them.

export interface Status {
  text: string;
  detail: string;
  evaluation: boolean;
  evaluated?: boolean;
  server?: {
    pid: number;
    repls: unknown[];
    running: unknown[];
    relay: { command: string; args: string[] };
  };
}

export interface Step {
  method: string;
  params: object;
}

export type Action = { title: string } & (Step | { setting: string } | { file: string });

export interface Finding {
  line: number;
  before: string;
  text: string;
  level: "error" | "warning";
  rule: string;
  message: string;
}

export interface Events {
  settings: object;
  status: Status;
  notice: { level: "info" | "warning" | "error"; message: string; actions: Action[] };
  question: { question: string; message: string; detail: string };
  choose: { prompt: string; items: (Step & { label: string; detail: string })[] };
  copy: { text: string };
  box: { ticked: boolean };
  log: { text: string; fresh?: boolean };
  diff: { batch: string; title: string; files: { path: string; before: string; after: string }[] };
  changed: { paths: string[] };
  diagnostics: { path: string; findings: Finding[] };
}

export interface Message {
  event?: keyof Events;
  project?: string;
  id?: number;
  result?: unknown;
  error?: string;
}
