// The `agent/request-error` hook: does what the stream's decision left for it, and otherwise defers to the host.
import { randomUUID } from 'node:crypto'
import { note } from '../sessions.js'
import { asDecision } from '../stream/decisions.js'

/** @typedef {import('../sessions.js').Session} Session */
/** @typedef {import('../types.js').Action} Action */
/** @typedef {() => Promise<any>} Next */

const RETRY = { kind: 'retry' }

/** @param {import('../types.js').Bridge} bridge */
export function guardRetries({ ctx, sessions, waits }) {
  // The host checks that each chain of retry events is numbered 1, 2, 3 when a session is reopened.
  // A key of this instance's own starts a new chain after a reload.
  const policyKey = `dsh-guard:${randomUUID()}`

  /** Shows the retry, which also clears the discarded attempt's text from the web chat.
   * @param {Session} session @param {any} payload @param {number} delayMs @returns {() => void} logs its start */
  function announce({ agent, retryChains }, { turn, step, provider, failure }, delayMs) {
    const key = `${step}/${provider}`
    const chain = retryChains.get(key) ?? { id: randomUUID(), count: 0 }
    retryChains.set(key, chain)
    const event = { retryId: chain.id, turn, step, retry: ++chain.count }
    agent.session.append('llm/retry', { ...event, provider, mode: 'always', policyKey, delayMs, failure })
    return () => agent.session.append('llm/retry-started', event)
  }

  /** @param {Session} session @param {Extract<Action, { kind: 'retry' }>['decision']} decision @param {any} payload @param {Next} next */
  async function retry(session, { delay_ms: delayMs = 0, cause, note: text }, payload, next) {
    const start = announce(session, payload, delayMs)
    const outcome = await waits.wait(session, { kind: 'retry', delayMs, cause, signal: payload.signal })
    if (outcome === 'released') return next()
    if (outcome !== 'due') return session.turn.plan({ kind: 'over', wakesUser: outcome === 'user' })
    start()
    // A retry does not take the inbox, so the note goes straight into history.
    if (text) session.agent.session.append('user/message', note(text), { surfaceOp: 'append' })
    return RETRY
  }

  /** @param {Session} session @param {Extract<Action, { kind: 'offer' }>} offer @param {any} payload @param {Next} next */
  async function offer(session, { outcome, hostRetries }, payload, next) {
    const { retryPolicy, signal } = payload
    if (!hostRetries) payload.retryPolicy = undefined // DSH's own listener then passes it on
    const taken = (await next())?.kind === 'retry'
    payload.retryPolicy = retryPolicy
    if (signal.aborted) return undefined
    const { draft } = outcome
    if (taken) draft.forgetOrigin()
    const channel = sessions.channelFor(session)
    const reply = await channel?.decide('request/offered', { session: session.id, taken })
    const decision = sessions.follow(session, asDecision(reply))
    if (decision?.decision === 'retry') return taken ? RETRY : retry(session, decision, payload, async () => undefined)
    if (!decision && draft.isFirstPart) return taken ? RETRY : undefined
    // Anything else needs an attempt to be carried out in.
    const closing = decision ?? { decision: 'end', reason: 'max-tokens', message: '' }
    session.turn.plan({ kind: 'resume', outcome: { ...outcome, decision: closing }, decidedBy: channel })
    return RETRY
  }

  /** @param {any} payload @param {Next} next */
  async function onRequestError(payload, next) {
    const session = sessions.of(payload.agent)
    if (session.turn.pending?.kind === 'over') return undefined
    const action = session.turn.take()
    if (action?.kind === 'retry') return retry(session, action.decision, payload, next)
    return action?.kind === 'offer' ? offer(session, action, payload, next) : next()
  }

  ctx.on('agent/request-error', onRequestError, { prepend: true })
}
