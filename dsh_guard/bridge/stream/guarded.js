// The `llm/stream` hook: relays a request's stream, and carries out the sidecar's decision when it ends.

import { note } from '../sessions.js'
import { asDecision } from './decisions.js'
import { Message } from './message.js'
import { Part } from './part.js'

/** @typedef {import('../types.js').Bridge} Bridge */
/** @typedef {import('../types.js').Chunk} Chunk */
/** @typedef {import('../types.js').Decision} Decision */
/** @typedef {import('../types.js').Ending} Ending */
/** @typedef {import('../types.js').Mark} Mark */
/** @typedef {import('../types.js').Request} Request */
/** @typedef {import('../sessions.js').Session} Session */

/** Requests that the guard makes itself. They pass through every listener again, this one included. */
const ours = new WeakSet()

/** @param {import('../types.js').Failure} failure @returns {Chunk} */
const failing = (failure) => ({ type: 'finish', reason: { kind: 'error', failure } })

/** The finish chunk is logged but never shown to the model, so it carries the chat's rows. @param {Chunk[]} chunks @param {Mark[]} marks */
const marked = (chunks, marks) =>
  chunks.map((chunk) => (chunk.type === 'finish' && marks.length ? { ...chunk, guard: marks } : chunk))

/** @param {Bridge} bridge */
export function guardStreams(bridge) {
  bridge.ctx.on('llm/stream', (/** @type {Request} */ request, /** @type {() => AsyncIterable<Chunk>} */ next) => {
    const session = request.purpose || ours.has(request) ? undefined : bridge.sessions.named(request.sessionId)
    return session ? guarded(bridge, session, request, next) : next()
  })
}

/**
 * @param {Bridge} bridge @param {Session} session @param {Request} request @param {() => AsyncIterable<Chunk>} next
 * @returns {AsyncGenerator<Chunk>}
 */
async function* guarded(bridge, session, request, next) {
  const { turn } = session
  if (turn.endWith) {
    turn.reaction = 'veto'
    session.wakeForUser = true
    return yield* marked([failing({ code: 'GUARD_STOPPED', message: turn.endWith.message })], turn.endWith.marks)
  }
  await bridge.sidecar.ready(request.signal)
  const channel = bridge.sessions.channelFor(session)
  let source = firstSource(bridge, session, request, next)
  if (!channel) return yield* source

  const message = new Message()
  /** @type {Mark[]} */
  const marks = []
  /** @type {number | undefined} */
  let extend
  while (true) {
    message.beginPart(extend)
    const part = new Part(channel, session.id, message)
    session.part = part
    channel.notify('session/event', {
      type: 'stream/start',
      ...part.address,
      provider: request.provider,
      continues: message.parts > 1,
    })
    yield* part.relay(source)
    const { ending } = part
    if (ending.kind === 'aborted' && (request.signal?.aborted || message.parts === 1)) return yield* message.held
    message.endPart(ending.kind)
    const decision = asDecision(
      await channel.decide(ending.failure ? 'request/error' : 'stream/end', {
        ...part.address,
        finish: ending.kind,
        failure: ending.failure,
        blocks: message.describe(),
        route: `${request.provider}/${request.model}`,
        ...(ending.kind === 'max-tokens' && (await efforts(bridge, request))),
      }),
    ) ?? { decision: 'pass', trim: part.cutAt }
    if (request.signal?.aborted) return
    marks.push(...(decision.marks ?? []))
    if (decision.trim) message.trim(decision.trim)
    turn.aside = decision.aside ?? (decision.decision === 'retry' ? turn.aside : '')
    turn.effort = decision.effort ?? ''
    if (decision.decision !== 'splice') return yield* marked(conclude(session, message, ending, decision), marks)

    const wait = { kind: 'retry', delayMs: decision.delay_ms ?? 0, cause: decision.cause, signal: request.signal }
    if ((await bridge.waits.wait(session, wait)) !== 'due') {
      // max-tokens sticks to the turn, so it would also cut short the step that answers a steering message.
      return yield* marked(message.close(session.agent.inbox.nextStep.length ? 'stop' : 'max-tokens'), marks)
    }
    extend = decision.block
    source = nested(bridge, session, request, [message.asHistory(request, extend)], decision.note)
  }
}

/** @param {Bridge} bridge @param {Session} session @param {Request} request @param {() => AsyncIterable<Chunk>} next */
function firstSource(bridge, session, request, next) {
  const { failAgain, aside, effort } = session.turn
  session.turn.failAgain = undefined
  if (failAgain) {
    return (async function* () {
      yield failing(failAgain)
    })()
  }
  return aside || effort ? nested(bridge, session, request, [], '') : next()
}

/**
 * The same request with more messages and the guard's passing changes, none of which enter history.
 * @param {Bridge} bridge @param {Session} session @param {Request} request @param {object[]} history @param {string} instruction
 * @returns {AsyncIterable<Chunk>}
 */
function nested({ ctx }, { turn: { aside, effort } }, request, history, instruction) {
  const text = [aside, instruction].filter(Boolean).join('\n\n')
  const messages = [...request.messages, ...history, ...(text ? [note(text)] : [])]
  const again = { ...request, messages, ...(effort && { reasoningEffort: effort }) }
  ours.add(again)
  return ctx.llm.stream(again)
}

/** @param {Bridge} bridge @param {Request} request */
async function efforts({ ctx }, { provider, model, reasoningEffort }) {
  const { reasoning } = await ctx.llm.resolveModelInfo(provider, model).catch(() => ({}))
  return {
    effort: reasoningEffort ?? reasoning?.defaultEffort,
    efforts: reasoning?.efforts.map((/** @type {any} */ { id }) => id),
  }
}

/**
 * The chunks that end the attempt, with the hooks that follow set up to match.
 * @param {Session} session @param {Message} message @param {Ending} ending
 * @param {Exclude<Decision, { decision: 'splice' }>} decision @returns {Chunk[]}
 */
function conclude(session, message, ending, decision) {
  const { agent, turn } = session
  const usage = message.held.filter((chunk) => chunk.type === 'usage')
  switch (decision.decision) {
    case 'pass': {
      if (message.parts === 1 && ending.kind !== 'cut') {
        const stalled = ending.failure && message.held.at(-1)?.type !== 'finish'
        return stalled ? [failing(/** @type {any} */ (ending.failure))] : message.held
      }
      // Yielding a failure now would discard the earlier parts too.
      return message.close(ending.kind === 'stop' || ending.kind === 'tool-calls' ? ending.kind : 'max-tokens')
    }
    case 'retry':
      turn.reaction = { delayMs: decision.delay_ms, cause: decision.cause }
      return [...usage, failing(ending.failure ?? { code: 'GUARD_RETRY', message: 'Retrying' })]
    case 'inject':
      if (!decision.commit) {
        turn.reaction = { delayMs: decision.delay_ms ?? 0, note: decision.note }
        return [...usage, failing({ code: 'GUARD_RETRY', message: decision.marks?.at(-1)?.why.en ?? 'Retrying' })]
      }
      if (decision.fail_again) turn.failAgain = ending.failure
      agent.inject(note(decision.note))
      return message.close(message.hasCalls ? 'tool-calls' : 'stop')
    case 'end':
      if (decision.reason === 'error') {
        turn.reaction = 'veto'
        session.wakeForUser = !ending.failure
        return [...usage, failing({ code: 'GUARD_STOPPED', ...ending.failure, message: decision.message || 'Stopped' })]
      }
      message.dropCalls()
      if (decision.reason === 'blocked') {
        // The note only keeps the turn open for the step that will be rejected.
        turn.rejectNextStep = session.wakeForUser = true
        agent.inject(note(decision.message || 'Stopped'))
      }
      return message.close(decision.reason === 'max-tokens' ? 'max-tokens' : 'stop')
  }
}
