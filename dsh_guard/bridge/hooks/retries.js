// The `agent/request-error` hook: does what the stream's decision left for it, and otherwise defers to the host.
import { randomUUID } from 'node:crypto'
import { note } from '../sessions.js'

/** @param {import('../types.js').Bridge} bridge */
export function guardRetries({ ctx, sessions, waits }) {
  // The host checks that each chain of retry events is numbered 1, 2, 3 when a session is reopened.
  // A key of this instance's own starts a new chain after a reload.
  const policyKey = `dsh-guard:${randomUUID()}`

  /** @param {any} payload @param {() => Promise<unknown>} next */
  async function onRequestError({ agent, turn, step, provider, failure, signal }, next) {
    const session = sessions.of(agent)
    const { reaction } = session.turn
    session.turn.reaction = undefined
    if (!reaction) return next()
    if (reaction === 'veto') return undefined

    const key = `${step}/${provider}`
    const chain = session.retryChains.get(key) ?? { id: randomUUID(), count: 0 }
    session.retryChains.set(key, chain)
    const event = { retryId: chain.id, turn, step, retry: ++chain.count }
    // This event also clears the discarded attempt's text from the web chat.
    agent.session.append('llm/retry', {
      ...event,
      provider,
      mode: 'always',
      policyKey,
      delayMs: reaction.delayMs,
      failure,
    })
    const outcome = await waits.wait(session, { kind: 'retry', ...reaction, signal })
    if (outcome !== 'due') {
      session.wakeForUser = outcome === 'user'
      return undefined
    }
    agent.session.append('llm/retry-started', event)
    // A retry does not take the inbox, so the note goes straight into history.
    if (reaction.note && reaction.note !== chain.note) {
      agent.session.append('user/message', note(reaction.note), { surfaceOp: 'append' })
      chain.note = reaction.note
    }
    return { kind: 'retry' }
  }

  ctx.on('agent/request-error', onRequestError, { prepend: true })
}
