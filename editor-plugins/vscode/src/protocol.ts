// The messages of `pillion editor`, as docs/control-protocol.md gives them.

export interface Status {
  text: string;
  mode: string;
  base_mode: string;
  evaluation: boolean;
  fixed: boolean;
  agents: string[];
  relay: { command: string; args: string[]; text: string };
}

export interface Hello {
  event: "hello";
  protocol: number;
  version: string;
  message: string;
  status: Status;
  modes: { name: string; description: string }[];
  clients: { name: string; title: string; project: boolean; global: boolean }[];
}

export interface Stopped {
  event: "stopped";
  reason: "stopped" | "crashed" | "failed";
  message: string;
}

export type ServerEvent = Hello | Stopped | { event: "status"; status: Status } | { event: "log"; text: string };

export interface Reply {
  id: number | null;
  result?: unknown;
  error?: string;
}

export interface Steered {
  message: string;
  status: Status;
}

/** What each request that this extension waits for takes and gives. */
export interface Methods {
  mode: { params: { mode: string }; result: Steered };
  evaluation: { params: { on?: boolean }; result: Steered };
  interrupt: { params: object; result: { message: string } };
  setup: { params: { client: string; global: boolean }; result: { message: string; path: string } };
  call: {
    params: { tool: string; arguments: object; agent: string };
    result: { text: string; is_error: boolean };
  };
}

export const PROTOCOL = 1;
export const MAX_LINE_BYTES = 16 * 1024 * 1024;
