// biome-ignore-all lint/suspicious/noExplicitAny: the host's objects and wire JSON have no types to import
// Types shared by the bridge's modules. The wire's are defined in protocol.py.

/** The host's plugin context, agents, requests and chunks. DSH ships no types that a plugin can rely on. */
export type Context = any
export type Agent = any
export type Request = any
export type Chunk = any

export interface Text {
  en: string
  zh: string
}

export interface Status {
  state: 'starting' | 'installing' | 'up' | 'restarting' | 'down'
  text?: Text
}

export interface Failure {
  code: string
  message: string
}

export interface Ending {
  kind: string
  failure?: Failure
}

export interface Mark {
  kind: string
  summary: Text
  why: Text
}

export interface Trim {
  block: number
  keep: number
}

export interface Edits {
  trim?: Trim
  drop_calls?: boolean
  withdraw?: boolean
  amend?: { block: number; text: string }
  add?: { type: string; text: string; name?: string }[]
}

export interface Tuning {
  route?: string
  effort?: string
  temperature?: number
  consult?: boolean
}

export type Decision = Edits &
  Tuning & { marks?: Mark[]; delay_ms?: number; cause?: Text; describe?: string[] } & (
    | { decision: 'pass' }
    | { decision: 'inject'; note: string; commit: boolean }
    | { decision: 'splice'; note: string; block: number; shown?: number }
    | { decision: 'ask'; said: string; note?: string; prompt?: string; max_tokens?: number }
    | { decision: 'retry'; note?: string }
    | { decision: 'offer'; failure: Failure; host_retries?: boolean }
    | { decision: 'end'; reason: 'completed' | 'max-tokens' | 'blocked' | 'error'; message: string; note?: string }
  )

export interface FollowUp {
  session: string
  note: string
  mark: Mark
  delay_ms: number | null
  turn: number | null
  asked: boolean
}

export interface Block {
  type: string
  /** Of a tool call: its raw arguments. */
  text: string
  /** In the message: the sidecar's name for it. */
  position: number
  /** The host's name for it, if it is on show. */
  slot?: number
  id?: string
  name?: string
  /** The adapter's own version, until it is edited. */
  final?: any
  /** Its entry in the adapter's replay state. */
  replay?: any
  /** A tool call that may run. */
  runs?: boolean
  /** A continuation's text is added to this block. */
  goesOn?: Block
}

/** Who made a reply. Only a reply that finished has the `response` that makes its signatures usable. */
export interface Origin {
  route: string
  /** The host's own request, if a fallback model answered it. */
  filedUnder?: Request
  response?: object
}

/** A message as it may be stored. */
export interface Committed {
  content: any[]
  replay?: { response: any; blocks: any[] }
}

/** What a later part was shown, after the history. */
export interface Lead {
  message: Committed
  note?: { id: string }
}

/** A part that has ended, and what is to be done about it. */
export interface Outcome {
  draft: import('./stream/draft.js').Draft
  lead?: Lead
  ending: Ending
  decision: Decision
}

/** See turn.js. */
export type Action =
  | { kind: 'retry'; decision: { delay_ms?: number; cause?: Text; note?: string } }
  | { kind: 'offer'; outcome: Outcome; hostRetries: boolean }
  | { kind: 'resume'; outcome: Outcome; decidedBy?: import('./process/channel.js').Channel }
  | { kind: 'replay'; reply: Committed; usage: any; after: string; at: number; afterwards?: string }
  | { kind: 'fail'; failure: Failure }
  | { kind: 'reject' }
  | { kind: 'over'; wakesUser: boolean }

/** What the hooks share. */
export interface Bridge {
  ctx: Context
  sidecar: import('./process/supervisor.js').Sidecar
  sessions: import('./sessions.js').Sessions
  waits: import('./waits.js').Waits
  board: import('./board.js').Board
  /** The launch option: no request goes out while the sidecar is down. */
  required: boolean
}
