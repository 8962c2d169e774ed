// The bridge's state for each agent, and its introduction to whichever sidecar is running.
import { randomUUID } from 'node:crypto'
import { Turn } from './turn.js'

/** @typedef {import('./types.js').Agent} Agent */
/** @typedef {import('./types.js').Decision} Decision */
/** @typedef {import('./types.js').Mark} Mark */
/** @typedef {import('./process/channel.js').Channel} Channel */

export const SOURCE = 'dsh-guard'

/** A message to the model. The chat shows its marks, if any. @param {string} text @param {Mark[]} [marks] */
export function note(text, marks = []) {
  const summary = marks[0]?.summary.en ?? SOURCE
  const source = { kind: SOURCE, form: 'notice', summary, ...(marks.length ? { marks } : {}) }
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
}

/** @param {{ content: { type: string, text?: string }[] }} message */
export const textOf = (message) => message.content.map((block) => (block.type === 'text' ? block.text : '')).join('\n')

export class Session {
  prompt = ''
  planMode = false
  /** The sidecar's own record of what was spent; opaque here. @type {object | undefined} */
  memo
  /** The sidecar that knows this session. @type {Channel | undefined} */
  introducedTo
  turn = new Turn()
  /** This turn's, by step and provider. @type {Map<string, { id: string, count: number }>} */
  retryChains = new Map()
  /** `wakesUser`: it ended in a way that leaves the user's queued messages lying. @type {{ turn: number, wakesUser: boolean } | undefined} */
  lastEnded
  /** Asked for in mid-turn. @type {import('./types.js').FollowUp | undefined} */
  followUp

  /** @param {Agent} agent @param {Session} [parent] */
  constructor(agent, parent) {
    this.agent = agent
    this.parent = parent
    /** @type {string} */
    this.id = agent.id
  }

  /** The user has written something that the next step is to take up. */
  get isSteered() {
    return this.agent.inbox.nextStep.some((/** @type {any} */ { source }) => source.kind === 'user')
  }

  /** @returns {string} */
  get rootId() {
    return this.parent?.rootId ?? this.id
  }
}

export class Sessions {
  /** @type {WeakMap<Agent, Session>} */
  #byAgent = new WeakMap()
  /** Every event names its session, and asking the host for it costs more than most events do. @type {Map<string, Session>} */
  #live = new Map()
  /** The routes that the sidecar wants described. @type {string[]} */
  fallbacks = []
  #ctx
  #channel

  /** @param {import('./types.js').Context} ctx @param {() => Channel | undefined} channel */
  constructor(ctx, channel) {
    this.#ctx = ctx
    this.#channel = channel
  }

  /** @param {Agent} agent @returns {Session} */
  of(agent) {
    let session = this.#byAgent.get(agent)
    if (!session) {
      const { origin, parentSession } = agent.session.header
      session = new Session(agent, origin === 'subagent' ? this.named(parentSession) : undefined)
      this.#byAgent.set(agent, session)
      this.#live.set(session.id, session)
    }
    return session
  }

  /** @param {string | undefined} id */
  named(id) {
    if (id === undefined) return undefined
    const agent = this.#live.get(id)?.agent ?? this.#ctx.agents.get(id)
    return agent && this.of(agent)
  }

  /** Its agent has been disposed of. @param {Session} session */
  close(session) {
    this.#live.delete(session.id)
    session.introducedTo?.notify('session/event', { type: 'session/close', session: session.id })
  }

  /** The running sidecar, once it knows this session. @param {Session} session @returns {Channel | undefined} */
  channelFor(session) {
    const channel = this.#channel()
    if (channel && session.introducedTo !== channel) {
      if (session.parent) this.channelFor(session.parent)
      session.introducedTo = channel
      const { id, parent, prompt, memo } = session
      channel.notify('session/event', { type: 'session/open', session: id, parent: parent?.id, prompt, memo })
    }
    return channel
  }

  /** Takes in what any decision may carry. @param {Session} session @param {Decision | undefined} decision */
  follow({ turn }, decision) {
    if (!decision) return undefined
    const { marks = [], route, effort, temperature, consult, describe = [] } = decision
    turn.marks.push(...marks)
    turn.tuning = { route, effort, temperature, consult }
    if (consult) this.fallbacks = describe
    return decision
  }

  /** @param {Session} session @param {string} type @param {object} [fields] */
  tell(session, type, fields) {
    this.channelFor(session)?.notify('session/event', { type, session: session.id, ...fields })
  }
}
