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

export type Decision = {
  marks?: Mark[]
  trim?: { block: number; keep: number }
  aside?: string
  effort?: string
} & (
  | { decision: 'pass' }
  | { decision: 'inject'; note: string; commit: boolean; delay_ms?: number; fail_again?: boolean }
  | { decision: 'splice'; note: string; block: number; delay_ms?: number; cause?: Text }
  | { decision: 'retry'; delay_ms: number; cause: Text }
  | { decision: 'end'; reason: 'completed' | 'max-tokens' | 'blocked' | 'error'; message?: string }
)

export interface FollowUp {
  session: string
  note: string
  mark: Mark
  delay_ms: number | null
  turn: number | null
}

/** What `agent/request-error` should do about the failure that was just yielded. */
export type Reaction = 'veto' | { delayMs: number; cause?: Text; note?: string }

/** What the hooks share. */
export interface Bridge {
  ctx: Context
  sidecar: import('./process/supervisor.js').Sidecar
  sessions: import('./sessions.js').Sessions
  waits: import('./waits.js').Waits
  board: import('./board.js').Board
}
