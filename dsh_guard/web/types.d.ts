// biome-ignore-all lint/suspicious/noExplicitAny: the host's objects and wire JSON have no types to import
// The client's chunks are classic scripts, so what they share is declared globally.
import type * as React from 'react'

declare global {
  type Bilingual = { en: string; zh: string }
  type Translate = (key: string, values?: Record<string, unknown>) => string
  type View<Props = object> = (props: Props) => React.ReactNode
  type Children = { children?: React.ReactNode }
  /** The host's client context. DSH ships no types that a plugin can rely on. */
  type ClientContext = any

  interface Require {
    (name: 'react'): typeof React
    (name: string): any
    async(path: string): Promise<any>
  }

  interface Window {
    __ModuleLoader__: { load(module: { id: string; chunk?: string; factory: (require: Require) => unknown }): void }
  }

  interface Snapshot {
    status: { state: 'starting' | 'installing' | 'up' | 'restarting' | 'down'; text?: Bilingual }
    waits: Record<string, { session: string; kind: string; until: number | null; cause: Bilingual }>
    revisions: { settings: number; journal: number }
    notices: Record<string, Bilingual>
    toast?: News | null
    alert?: News | null
  }

  /** With no conversation, it is for every tab. */
  type News = { id: string; text: Bilingual; at: number; conversation?: string }

  type Reply<Value = any> = { value?: Value; error?: Bilingual }

  interface Field {
    key: string
    section: string
    kind: 'switch' | 'number' | 'choice' | 'text' | 'list' | 'rules'
    label: Bilingual
    help: Bilingual
    rare: boolean
    choices: Record<string, Bilingual>
    picked_from: 'providers' | 'models' | null
    min: number | null
    max: number | null
    value: any
    default: any
    set: boolean
    warning: Bilingual | null
  }

  /** A control places itself in its setting's row: beside the label or below it, and after any error. */
  type ControlProps = {
    id: string
    field: Field
    row(parts: { beside?: React.ReactNode; below?: React.ReactNode; after?: React.ReactNode }): React.ReactNode
  }

  interface GuardSettings {
    path: string
    problem: Bilingual | null
    sections: Record<string, Bilingual>
    fields: Field[]
    causes: { name: string; action: string; label: Bilingual; hint: Bilingual }[]
    /** For each retry rule, the place of an earlier one that hides it. */
    hidden_by: (number | null)[]
    labels: Record<'handlers' | 'kinds' | 'counters' | 'outcomes' | 'causes', Record<string, Bilingual>>
  }

  type Provider = { id: string; name: string; models: { id: string; name: string }[] }

  interface RetryRule {
    pattern: string
    action: string
    match?: string
    provider?: string
    enabled?: boolean
  }

  interface ChatMark {
    kind: string
    summary: Bilingual
    why: Bilingual
    note?: string
    trimmed?: string
    unit?: string
  }

  /** From client.state.js. */
  interface State {
    call(method: string, params?: object): Promise<Reply>
    isNew(news: News): boolean
    kept(name: string): any
    keep(name: string, value: unknown): void
    useKept<Value>(name: string, initial: Value): [Value, (value: Value) => void]
    useStored(name: string): [string, (value: string) => void]
    useSettled<Value>(value: Value): Value
    useSnapshot(): Snapshot
    /** `params` are those that the reply answers. */
    useQuery<Value = any>(
      method: string,
      params: object | null,
      ...topics: ('settings' | 'journal')[]
    ): Reply<Value> & { params?: any }
    useAction(): [(method: string, params?: object) => Promise<Reply>, Bilingual | undefined]
    useSettings(): Reply<GuardSettings>
    useChange(key: string): {
      /** True once saved. `seen` and `base` are as in `settings/set`. */
      change(value: unknown, from?: { seen?: unknown; base?: unknown }): Promise<boolean>
      error?: Bilingual
      forget(): void
    }
  }

  /** What client.kit.js gives every view. */
  interface Kit extends State {
    h: (type: any, props?: Record<string, any> | null, ...children: any[]) => React.ReactElement
    /** The view in client.<name>.js. */
    view(name: string): Promise<View<any>>
    useWords(): { t: Translate; say(text?: Bilingual | null): string; language: 'en' | 'zh' }
    useConversations(): {
      titleOf(id: string): string | undefined
      titled(text: string): string[]
      isShown(id: string): boolean
      open(id: string): void
    }
    slot(ctx: ClientContext, name: string, options: object, view: View<any>): void
    Row: View<{ label: React.ReactNode; help?: React.ReactNode; id?: string; below?: React.ReactNode } & Children>
    Button: View<
      { onClick?(): unknown; quiet?: boolean; primary?: boolean; disabled?: boolean; type?: string } & Children
    >
    ConfirmButton: View<{ question: string; onConfirm(): unknown } & Children>
    Movers: View<{ list: any[]; at: number; name: string; onChange(list: any[]): unknown }>
    Switch: View<{ checked: boolean; onChange(on: boolean): unknown; label: string; id?: string }>
    Select: View<{
      value: string
      onChange(value: string): unknown
      options: [string, string][]
      label: string
      id?: string
    }>
    Problem: View<{ text?: Bilingual | null; mild?: boolean }>
  }
}
