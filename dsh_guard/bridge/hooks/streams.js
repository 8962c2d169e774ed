// The `llm/stream` hook: takes up the turn's pending action, or relays the request with the sidecar watching.
import { closingEarly, replaying } from '../stream/closing.js'
import { Exchange } from '../stream/exchange.js'
import { unrolled } from '../stream/part.js'
import { ours, send, tuned } from '../stream/requests.js'

/** @typedef {import('../types.js').Bridge} Bridge */
/** @typedef {import('../types.js').Chunk} Chunk */
/** @typedef {import('../types.js').Request} Request */
/** @typedef {import('../sessions.js').Session} Session */
/** @typedef {() => AsyncIterable<Chunk>} Next */

const UNGUARDED = { en: 'This turn is not guarded', zh: '本轮没有守护' }

/** @param {Bridge} bridge */
export function guardStreams(bridge) {
  bridge.ctx.on('llm/stream', (/** @type {Request} */ request, /** @type {Next} */ next) => {
    const session = ours.has(request) ? undefined : bridge.sessions.named(request.sessionId)
    if (session && !request.purpose) return unrolled(guarded(bridge, session, request, next))
    const route = request.purpose === 'compaction' && session?.turn.tuning.route
    return route ? onFallback(bridge, request, route) : next()
  })
}

/** The first model is out of use, so it cannot write the summary either. @param {Bridge} bridge @param {Request} request @param {string} route */
async function* onFallback({ ctx }, request, route) {
  yield* send(ctx, await tuned(ctx, request, { route }))
}

/** @param {Bridge} bridge @param {Session} session @param {Request} request @param {Next} next */
async function* guarded(bridge, session, request, next) {
  const { sidecar, sessions, required } = bridge
  const { turn } = session
  const action = turn.take()
  if (action?.kind === 'fail') return yield* turn.fail(action.failure)
  const replayed = action?.kind === 'replay' && replaying(session, action, request.messages)
  if (replayed) return yield* replayed

  await sidecar.ready(request.signal, { required })
  const channel = sessions.channelFor(session)
  const exchange = channel && new Exchange(bridge, session, channel, request)
  if (action?.kind === 'resume') {
    const { draft } = action.outcome
    yield* draft.showAgain()
    return yield* exchange && channel === action.decidedBy
      ? exchange.carryOut(action.outcome)
      : closingEarly(session, draft)
  }
  if (exchange) return yield* exchange.begin(next)

  const why = sidecar.status.text ?? UNGUARDED
  if (required) return yield* turn.fail({ code: 'GUARD_REQUIRED', message: `dsh-guard is required. ${why.en}` })
  // SDK callers never see stderr, but they do get the events.
  if (!turn.wasWarned) turn.warn({ kind: 'down', summary: UNGUARDED, why })
  for await (const chunk of next()) yield turn.marked(chunk)
}
