// The chunks that end an attempt, and the action that the hooks after it must take.
import { note } from '../sessions.js'
import { isCall } from './history.js'
import { Slots } from './slots.js'

/** @typedef {import('../types.js').Chunk} Chunk */
/** @typedef {import('../types.js').Committed} Committed */
/** @typedef {import('../types.js').Outcome} Outcome */
/** @typedef {import('../sessions.js').Session} Session */
/** @typedef {import('./draft.js').Draft} Draft */

const RETRYING = { code: 'GUARD_RETRY', message: 'Retrying' }

/** @param {any} usage @returns {Chunk[]} */
const usageChunk = (usage) => (usage ? [{ type: 'usage', usage }] : [])

/** @param {Session} session @param {Slots} slots @param {Committed} message @param {any} usage @param {string} [kind] */
function committing({ turn }, slots, message, usage, kind = message.content.some(isCall) ? 'tool-calls' : 'stop') {
  const { chunks, replayState } = slots.fill(message)
  return [
    ...chunks,
    ...usageChunk(usage),
    turn.marked({ type: 'finish', reason: { kind }, ...(replayState && { replayState }) }),
  ]
}

/** @param {Session} session @param {Draft} draft @param {string} [kind] */
const whole = (session, draft, kind) => committing(session, draft.slots, draft.message(), draft.usage, kind)

/** A wait inside the message was cut short. @param {Session} session @param {Draft} draft */
export function closingEarly(session, draft) {
  draft.dropCalls()
  // max-tokens sticks to the turn, so it would also cut short the step that answers a steering message.
  return whole(session, draft, session.agent.inbox.nextStep.length ? 'stop' : 'max-tokens')
}

/** @param {Session} session @param {Outcome} outcome @param {number} historyLength @returns {Chunk[]} */
export function closing(session, outcome, historyLength) {
  const { agent, turn } = session
  const { draft, ending, decision } = outcome
  const spent = usageChunk(draft.reply.usage)
  switch (decision.decision) {
    case 'pass': {
      const isNormal = ending.kind === 'stop' || ending.kind === 'tool-calls'
      if (draft.isFirstPart && ending.failure) return [...spent, turn.failing(ending.failure)]
      if (draft.isFirstPart && !draft.isEdited && ending.kind !== 'cut') return draft.reply.held.map(turn.marked, turn)
      if (!isNormal) return closingEarly(session, draft)
      draft.leaveCallsToHost()
      return goingOn(session, outcome, historyLength)
    }
    case 'inject':
      if (decision.commit) return goingOn(session, outcome, historyLength, decision.note)
      turn.plan({ kind: 'retry', decision })
      return [...spent, turn.failing({ ...RETRYING, message: decision.marks?.at(-1)?.why.en ?? RETRYING.message })]
    case 'retry':
      turn.plan({ kind: 'retry', decision })
      return [...spent, turn.failing(ending.failure ?? RETRYING)]
    case 'offer': {
      const { code, message } = decision.failure
      turn.plan({ kind: 'offer', outcome, hostRetries: decision.host_retries === true })
      // Nothing is decided yet, so the marks wait for the attempt that follows.
      return [
        ...draft.slots.blankAll(),
        ...spent,
        { type: 'finish', reason: { kind: 'error', failure: ending.failure ?? { code, message } } },
      ]
    }
    case 'end': {
      const failure = { code: 'GUARD_STOPPED', ...ending.failure, message: decision.message }
      if (decision.reason === 'error' && !decision.note) return [...spent, ...turn.fail(failure)]
      draft.dropCalls()
      if (decision.reason === 'error' || decision.reason === 'blocked') {
        // Only a further step can end the turn that way, and only a message keeps the turn open for one.
        turn.plan(decision.reason === 'error' ? { kind: 'fail', failure } : { kind: 'reject' })
        agent.inject(note(decision.note ?? decision.message))
      }
      return whole(session, draft, decision.reason === 'max-tokens' ? 'max-tokens' : 'stop')
    }
    default:
      return closingEarly(session, draft)
  }
}

/**
 * Commits the message. If a later reply makes calls, that is held for the next step, as history.js has it.
 * @param {Session} session @param {Outcome} outcome @param {number} historyLength @param {string} [afterwards] a note
 */
function goingOn(session, { draft, lead }, historyLength, afterwards) {
  const { agent, turn } = session
  const reply = lead && !session.isSteered ? draft.laterReply(lead.message) : undefined
  if (!(lead && reply)) {
    if (afterwards) agent.inject(note(afterwards))
    return whole(session, draft)
  }
  const between = lead.note ?? note('…')
  turn.plan({ kind: 'replay', reply, usage: draft.reply.usage, after: between.id, at: historyLength + 2, afterwards })
  agent.inject(between)
  return committing(session, draft.slots, lead.message, draft.earlierUsage)
}

/**
 * The held reply, unless the history is no longer the one that its thinking was signed for.
 * @param {Session} session @param {Extract<import('../types.js').Action, { kind: 'replay' }>} held @param {any[]} history
 * @returns {Chunk[] | undefined}
 */
export function replaying(session, { reply, usage, after, at, afterwards }, history) {
  const isSigned = reply.content.some(({ type, text }) => type === 'reasoning' && text !== '')
  if (isSigned && !(history.length === at && history.at(-1).id === after)) return undefined
  if (afterwards) session.agent.inject(note(afterwards))
  return committing(session, new Slots(), reply, usage)
}
