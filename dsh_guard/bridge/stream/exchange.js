// One attempt of the host's: relays parts for as long as the sidecar asks for more, then has `closing` end it.
import { note } from '../sessions.js'
import { closing, closingEarly } from './closing.js'
import { asDecision } from './decisions.js'
import { Draft, inputOf } from './draft.js'
import { circumstances, loadOf } from './facts.js'
import { Part } from './part.js'
import { bare, ledBy, routeOf, send, tuned } from './requests.js'

/** @typedef {import('../types.js').Chunk} Chunk */
/** @typedef {import('../types.js').Decision} Decision */
/** @typedef {import('../types.js').Outcome} Outcome */
/** @typedef {import('../types.js').Request} Request */

export class Exchange {
  #bridge
  #session
  #channel
  #request

  /**
   * @param {import('../types.js').Bridge} bridge @param {import('../sessions.js').Session} session
   * @param {import('../process/channel.js').Channel} channel @param {Request} request
   */
  constructor(bridge, session, channel, request) {
    this.#bridge = bridge
    this.#session = session
    this.#channel = channel
    this.#request = request
  }

  /** @param {() => AsyncIterable<Chunk>} next @returns {AsyncGenerator<Chunk | Part>} */
  async *begin(next) {
    const { ctx } = this.#bridge
    const { turn } = this.#session
    const original = this.#request
    const verdict = turn.tuning.consult ? await this.#consult() : undefined
    if (original.signal?.aborted) return
    if (verdict?.decision === 'end') return yield* turn.fail({ code: 'GUARD_STOPPED', message: verdict.message })
    const sent = await tuned(ctx, this.#request, turn.tuning)
    const draft = new Draft(this.#originOf(sent))
    const outcome = yield* this.#relay({ draft }, sent, sent === original ? next() : send(ctx, sent))
    if (outcome) yield* this.carryOut(outcome)
  }

  async #consult() {
    const { sessions, waits } = this.#bridge
    const session = this.#session
    const { turn, agent } = session
    const params = { session: session.id, route: routeOf(this.#request), goal_round: turn.takeGoalRound() }
    const load = sessions.fallbacks.length ? await loadOf(this.#bridge, session, this.#request) : undefined
    const decision = await this.#decide('request/start', { ...params, load })
    if (decision?.decision === 'inject') {
      const message = note(decision.note)
      agent.session.append('user/message', message, { surfaceOp: 'append' })
      this.#request = { ...this.#request, messages: [...this.#request.messages, message] }
    }
    await waits.pause(session, decision, this.#request.signal)
    return decision
  }

  /** @param {Outcome} first @returns {AsyncGenerator<Chunk | Part>} */
  async *carryOut(first) {
    const { ctx, waits, board } = this.#bridge
    const session = this.#session
    const { turn } = session
    const request = this.#request
    /** @type {Outcome | undefined} */
    let outcome = first
    try {
      while (outcome) {
        const draft = /** @type {Draft} */ (outcome.draft)
        const decision = /** @type {Decision} */ (outcome.decision)
        const shortened = draft.edit(decision)
        if (decision.decision !== 'splice' && decision.decision !== 'ask') {
          return yield* closing(session, outcome, request.messages.length)
        }
        if (shortened?.type === 'text' && shortened.slot !== undefined) yield* draft.redraw(shortened, turn.marks)
        board.notice(session.rootId, decision.marks?.at(-1)?.summary)
        const wait = { kind: 'retry', delayMs: decision.delay_ms ?? 0, cause: decision.cause, signal: request.signal }
        if (session.isSteered || (await waits.wait(session, wait)) !== 'due') return yield* closingEarly(session, draft)

        /** @type {import('../types.js').Lead} */
        const lead = { message: draft.shown(decision), note: decision.note ? note(decision.note) : undefined }
        const isBare = decision.decision === 'ask' && decision.prompt
        const sent = await tuned(ctx, isBare ? request : ledBy(request, lead), turn.tuning)
        draft.beginPart(this.#originOf(sent), decision.decision === 'splice' ? decision.block : undefined)
        outcome = yield* this.#relay({ draft, lead }, sent, send(ctx, isBare ? bare(sent, decision) : sent))
      }
    } finally {
      board.clearNotice(session.rootId)
    }
  }

  /**
   * @param {Pick<Outcome, 'draft' | 'lead'>} state @param {Request} sent @param {AsyncIterable<Chunk>} source
   * @returns {AsyncGenerator<Chunk | Part, Outcome | undefined>} undefined if the user stopped it
   */
  async *#relay({ draft, lead }, sent, source) {
    const session = this.#session
    const request = this.#request
    const part = new Part(this.#channel, session.id, draft, source)
    session.turn.part = part
    const start = { type: 'stream/start', ...part.address, provider: sent.provider, continues: !draft.isFirstPart }
    this.#channel.notifySoon('session/event', start)
    yield part
    const { ending } = part
    if (ending.kind === 'aborted' && (request.signal?.aborted || draft.isFirstPart)) {
      if (draft.isFirstPart) yield* draft.reply.held
      return undefined
    }
    draft.endPart(ending.kind)
    const blocks = draft.describe()
    const calls = blocks.filter(({ type }) => type === 'tool-call')
    const goesOnToCalls = ending.kind === 'tool-calls' && calls.length > 0 && calls.every((call) => call.complete)
    const { usage } = draft.reply
    const decided = await this.#decide(ending.failure ? 'request/error' : 'stream/end', {
      ...part.address,
      finish: ending.kind,
      failure: ending.failure,
      blocks,
      route: routeOf(sent),
      chosen: routeOf(request),
      usage: { input: inputOf(usage), output: usage?.outputTokens ?? 0 },
      ...(!goesOnToCalls && (await circumstances(this.#bridge, session, request, sent, part.connection))),
    })
    if (request.signal?.aborted) return undefined
    return { draft, lead, ending, decision: decided ?? this.#undecided(draft, ending, part) }
  }

  /**
   * The sidecar has gone. A later reply that failed may have been withdrawn, so none of it stays.
   * @param {Draft} draft @param {import('../types.js').Ending} ending @param {Part} part
   * @returns {Decision}
   */
  #undecided({ isFirstPart, reply }, ending, part) {
    if (isFirstPart || (reply.extended && !ending.failure)) return { decision: 'pass', trim: part.cutAt }
    return { decision: 'end', reason: 'max-tokens', message: '', trim: part.before }
  }

  /** @param {string} method @param {object} params */
  async #decide(method, params) {
    return this.#bridge.sessions.follow(this.#session, asDecision(await this.#channel.decide(method, params)))
  }

  /** @param {Request} sent @returns {import('../types.js').Origin} */
  #originOf(sent) {
    return { route: routeOf(sent), filedUnder: routeOf(sent) === routeOf(this.#request) ? undefined : this.#request }
  }
}
