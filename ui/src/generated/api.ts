// The API between the page and Rust. ts-rs will generate exactly these names into ui/src/generated/api.ts.
// Transport: invoke("rpc", { command: string, input: object }) -> output, or rejects with a Failure.
//            invoke("subscribe", { channel: Channel<Topic[]> }) once: batches of topics that changed (at most ~30 a second).
// Shell-only Tauri commands: invoke("open_link", { url }) (http(s) only; ask for consent first),
//            invoke("pick_path", { kind: "folder" | "file" | "save", suggestion: string | null }) -> string | null.
// JSON payloads (arguments, schemas, results) are always *text*, so numbers keep their digits.
// Times are milliseconds since the epoch and durations are milliseconds, both fractional.

export type Topic = "servers" | "calls" | "timeline" | "captures" | "notices";
export type Side = "server" | "client" | "network" | "setup" | "merak" | "app";
export type Severity = "info" | "warning" | "error";
export type Finding = { rule: string; severity: Severity; side: Side; message: string; fix: string };
export type FailureCode = "usage" | "notFound" | "storage" | "spawn" | "unreachable" | "authRequired" | "http" | "protocol"
  | "rpc" | "crashed" | "timedOut" | "cancelled" | "closed" | "tooLarge" | "internal";
export type Failure = {
  code: FailureCode; message: string; side: Side | null;
  fix: string | null;          // what to do next
  step: string | null;         // for a failed connection: "start the process", "reach the server", "handshake"...
  exit: string | null;         // "exit 1", "signal SIGKILL"
  detail: string[];            // last stderr lines, an HTTP body, folders searched
  position: number | null;     // UTF-16 offset into the text given (filter, JSON)
};

export type Revision = "2024-11-05" | "2025-03-26" | "2025-06-18" | "2025-11-25" | "2026-07-28";
export type TransportKind = "stdio" | "http" | "sse";
// One entry of `mcpServers`. A secret stands as `${secret:ID}` inside any string; send it back unchanged to keep it.
// Keys that the editor does not know must be sent back too (spread the original).
export type Profile = {
  type?: TransportKind;        // absent with a url: Streamable HTTP first, then HTTP+SSE
  command?: string; args?: string[]; cwd?: string; env?: Record<string, string>;
  url?: string; headers?: Record<string, string>;
  protocol?: Revision;         // absent: found automatically
  idleTimeoutSecs?: number;    // default 60; progress restarts it
  totalTimeoutSecs?: number;   // default 600
  noGetStream?: boolean;       // legacy Streamable HTTP without the standing GET stream
  logLevel?: string;
};
export type ConnectionState = "idle" | "connecting" | "connected" | "failed";
export type Handshake = { revision: string; pinned: boolean; transport: TransportKind; name: string | null; version: string | null;
  instructions: string | null; capabilities: string /* JSON text */ };
export type Waiting = { label: string; since: number; stream: boolean }; // a pending request or an open stream
export type ServerView = {
  name: string; color: number /* stable index; take it modulo the palette */; saved: boolean; profile: Profile;
  state: ConnectionState; step: string | null /* while connecting */; failure: Failure | null; handshake: Handshake | null;
  catalogVersion: number;      // changes whenever the lists do
  capture: string | null; waiting: Waiting[]; findings: Finding[] /* distinct, at most 200 */;
};

export type ItemKind = "tool" | "resource" | "template" | "prompt";
export type ItemRef = { server: string; kind: ItemKind; key: string }; // key: name, uri or uriTemplate
export type ItemSummary = { kind: ItemKind; key: string; name: string; title: string | null; description: string | null;
  hints: string[] /* "read-only", "destructive", "idempotent", "open-world" */; mimeType: string | null;
  appUri: string | null; problem: string | null /* why the item is invalid; it is listed all the same */ };
export type CatalogView = { items: ItemSummary[]; loading: boolean; problems: { kind: ItemKind; failure: Failure }[] };
export type ItemDetail = { summary: ItemSummary; raw: string;
  inputSchema: string | null;  // a tool's own; made from the arguments of a prompt or the variables of a template
  outputSchema: string | null; annotations: string | null };

// A text that stays in Rust: a call's reply or a record, then (strings) the JSON strings decoded on the way in.
export type RecordRef = { capture: string; seq: number };
export type Origin = { type: "call"; id: number } | { type: "record"; capture: string; seq: number } /* its bytes */
  | { type: "frame"; capture: string; seq: number } /* the JSON inside it, e.g. an SSE event's data */;
export type DocumentRef = { origin: Origin; strings: number[] };
export type JsonKind = "object" | "array" | "string" | "number" | "boolean" | "null";
export type JsonNode = { key: string | null; kind: JsonKind; at: number /* byte offset: its address */; bytes: number;
  preview: string /* a scalar's own text (cut at 200 characters), or a one-line sketch of a container */;
  cut: boolean; count: number /* children */; holdsJson: boolean /* a string with JSON in it: append `at` to `strings` */ };
export type JsonPage = { node: JsonNode; children: JsonNode[] };
export type TextSlice = { text: string; next: number | null; bytes: number; valid: boolean /* false: not UTF-8, bad bytes shown as \xNN */ };
export type Block = { role: string | null; uri: string | null; mimeType: string | null } & (
  | { type: "text"; document: DocumentRef; preview: string /* first 32 KiB */; bytes: number; cut: boolean; json: boolean }
  | { type: "media"; medium: "image" | "audio" | "blob"; document: DocumentRef /* base64 text */; bytes: number }
  | { type: "link"; name: string | null; description: string | null }
  | { type: "json"; label: string /* "structuredContent", "error", "result", "unknown block" */; document: DocumentRef; at: number });
export type ResultView = { isError: boolean; blocks: Block[]; omitted: number };

export type CallState = "pending" | "ok" | "toolError" | "rpcError" | "cancelled" | "failed";
export type Progress = { progress: number; total: number | null; message: string | null };
export type CallView = { id: number; server: string; item: ItemRef | null /* null: a hand-typed frame */; arguments: string;
  state: CallState; startedAt: number; duration: number | null; bytes: number | null; progress: Progress | null;
  failure: Failure | null; reply: DocumentRef | null; request: RecordRef | null };

export type Direction = "out" | "in" | "local";
export type Channel = "stdio" | "stderr" | "http" | "body" | "sse" | "process" | "note" | "app";
export type RowKind = "request" | "notification" | "reply" /* one that answers nothing */ | "http" | "stray" | "stderr" | "process" | "note";
export type RowStatus = "pending" | "ok" | "probe" /* our era probe, refused: no error */ | "cancelled" | "late" | "warning" | "error";
export type Row = { id: number; capture: string; seq: number; server: string; color: number; time: number; kind: RowKind; channel: Channel;
  direction: Direction; status: RowStatus; method: string; target: string /* tool or prompt name, or uri */;
  label: string /* short gist of the request */; outcome: string /* short gist of the reply or fault */;
  duration: number | null; bytes: number };
export type TimelinePage = { rows: Row[]; matched: number; total: number; start: number; end: number; live: boolean; showing: string[] | null };
export type RecordView = { seq: number; time: number; channel: Channel; direction: Direction; bytes: number; masked: number /* spans */;
  raw: DocumentRef; frame: DocumentRef | null /* set when it holds JSON */ };
export type RowDetail = { row: Row; records: RecordView[] /* in order; HTTP heads are records with channel "http" */; omitted: number;
  findings: Finding[]; item: ItemRef | null; resend: string | null /* the request's text, for edit and resend */ };
export type FilterHelp = { syntax: string; help: string };

export type CaptureView = { id: string; path: string; server: string; startedAt: number; records: number; bytes: number; live: boolean; pinned: boolean; problem: string | null };
export type CaptureGroup = { source: "window" | "cli"; startedAt: number; current: boolean; records: number; captures: CaptureView[] };
export type Settings = { captureBudgetMib: number };
export type Launch = { select: ItemRef | null; server: string | null };
export type Notice = { id: number; severity: Severity; message: string };

export type Commands = {
  launch: { input: {}; output: Launch };                      // what the command line asked for; `--call` is started by Rust
  notices: { input: {}; output: Notice[] };                   // e.g. no keychain, damaged profiles.json, full disk
  notice_dismiss: { input: { id: number }; output: null };
  view_state: { input: {}; output: Record<string, string> };  // selection, drafts, filter: kept in Rust so a reload loses nothing
  view_state_set: { input: { key: string; value: string | null }; output: null };
  settings: { input: {}; output: Settings };
  settings_set: { input: { settings: Settings }; output: null };

  servers: { input: {}; output: ServerView[] };
  target_parse: { input: { text: string }; output: { name: string; profile: Profile } }; // a pasted command line (with VAR=x prefixes) or URL
  server_save: { input: { name: string; previous: string | null; profile: Profile; secret: string[] /* env or header names to treat as secret besides those that look it */ }; output: null };
  server_duplicate: { input: { name: string }; output: string };
  server_remove: { input: { name: string }; output: null };
  server_connect: { input: { name: string }; output: null };  // returns at once; restarts a running one; watch "servers"
  server_disconnect: { input: { name: string }; output: null };
  server_relist: { input: { name: string }; output: null };
  server_log_level: { input: { name: string; level: string }; output: null };
  catalog: { input: { server: string }; output: CatalogView };
  item: { input: { item: ItemRef }; output: ItemDetail };

  call_start: { input: { item: ItemRef; arguments: string /* JSON object text */ }; output: number };
  frame_send: { input: { server: string; text: string; freshId: boolean /* resend: give it an unused id */ }; output: number };
  call_cancel: { input: { id: number }; output: null };
  calls: { input: {}; output: CallView[] };                   // the latest 200, oldest first

  result_view: { input: { document: DocumentRef }; output: ResultView };
  json_page: { input: { document: DocumentRef; at: number | null; offset: number; limit: number }; output: JsonPage };
  text_slice: { input: { document: DocumentRef; offset: number; limit: number; pretty: boolean }; output: TextSlice };
  document_save: { input: { document: DocumentRef; path: string; base64: boolean }; output: null };

  timeline_page: { input: { filter: string; offset: number | null /* null: the last page */; limit: number }; output: TimelinePage }; // bad filter: Failure with position
  timeline_locate: { input: { filter: string; record: RecordRef }; output: { id: number; offset: number | null } | null };
  timeline_row: { input: { id: number }; output: RowDetail };
  timeline_show: { input: { captures: string[] | null /* ids or paths; null: back to live */ }; output: null }; // row ids start afresh
  timeline_clear: { input: {}; output: null };                // hides the rows so far; captures keep them
  filter_help: { input: {}; output: FilterHelp[] };           // server: method: name: is: duration: size: -negation "free text"
  captures: { input: {}; output: CaptureGroup[] };
  capture_pin: { input: { id: string; pinned: boolean }; output: null };
  capture_remove: { input: { id: string }; output: null };
};
