// The bridge's state for each agent, and its introduction to whichever sidecar is running.
import { randomUUID } from 'node:crypto'

/** @typedef {import('./types.js').Agent} Agent */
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

/** What the guard has lined up. It lapses when the turn ends or the user speaks. */
class Turn {
  /** @type {import('./types.js').Reaction | undefined} */
  reaction
  /** The next request fails with this instead of being sent. @type {import('./types.js').Failure | undefined} */
  failAgain
  /** The next request ends the turn instead of being sent. @type {{ message: string, marks: Mark[] } | undefined} */
  endWith
  rejectNextStep = false
  aside = ''
  effort = ''
  /** @type {Map<string, number>} */
  callStarts = new Map()
  /** @type {import('./types.js').FollowUp | undefined} */
  followUp
}

export class Session {
  prompt = ''
  /** The sidecar's own record of what was spent; opaque here. @type {object | undefined} */
  memo
  /** The sidecar that knows this session. @type {Channel | undefined} */
  introducedTo
  /** @type {import('./stream/part.js').Part | undefined} */
  part
  turn = new Turn()
  /** This turn's, by step and provider. @type {Map<string, { id: string, count: number, note?: string }>} */
  retryChains = new Map()
  /** @type {number | undefined} */
  lastEnded
  /** The guard ended the turn in a way that leaves the user's queued messages lying. */
  wakeForUser = false

  /** @param {Agent} agent @param {Session} [parent] */
  constructor(agent, parent) {
    this.agent = agent
    this.parent = parent
    /** @type {string} */
    this.id = agent.id
  }

  /** @returns {string} */
  get rootId() {
    return this.parent?.rootId ?? this.id
  }

  resetTurn() {
    this.turn = new Turn()
  }
}

export class Sessions {
  /** @type {WeakMap<Agent, Session>} */
  #byAgent = new WeakMap()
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
    }
    return session
  }

  /** @param {string | undefined} id */
  named(id) {
    const agent = id === undefined ? undefined : this.#ctx.agents.get(id)
    return agent && this.of(agent)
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

  /** @param {Session} session @param {string} type @param {object} [fields] */
  tell(session, type, fields) {
    this.channelFor(session)?.notify('session/event', { type, session: session.id, ...fields })
  }
}
