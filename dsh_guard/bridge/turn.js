// What the bridge holds for one turn. It is replaced when the turn ends or the user speaks.
//
// A decision is made in one hook and often carried out in a later one. Between the two it is the turn's one
// pending action:
//
//   action    taken up by          and then
//   retry     agent/request-error  waits, stores the note, and repeats the request
//   offer     agent/request-error  asks the other plugins; becomes `retry` or `resume`
//   resume    llm/stream           shows the message so far again, and carries out the decision on it
//   replay    llm/stream           commits a reply that was held back, with no request
//   fail      llm/stream           fails with no request; becomes `over`
//   reject    agent/pre-step       ends the turn as blocked; becomes `over`
//   over      (stays)              nobody may retry

/** @typedef {import('./types.js').Action} Action */
/** @typedef {import('./types.js').Chunk} Chunk */
/** @typedef {import('./types.js').Failure} Failure */
/** @typedef {import('./types.js').Mark} Mark */

export class Turn {
  /** @type {Action | undefined} */
  pending
  /** For the next request, from the latest decision. @type {import('./types.js').Tuning} */
  tuning = { consult: true }
  /** Rows for the chat, until a chunk carries them. @type {Mark[]} */
  marks = []
  /** @type {import('./stream/part.js').Part | undefined} */
  part
  /** That have no result yet, by id. @type {Map<string, { name: string, arguments: string, began: number }>} */
  calls = new Map()
  /** The sidecar's answers to this step's results. @type {(Promise<unknown> | undefined)[]} */
  verdicts = []
  isGoalRound = false
  wasWarned = false

  /** @param {Action | undefined} action @returns {undefined} */
  plan(action) {
    this.pending = action
  }

  take() {
    const action = this.pending
    this.pending = undefined
    return action
  }

  takeGoalRound() {
    const { isGoalRound } = this
    this.isGoalRound = false
    return isGoalRound
  }

  /** @param {Mark} mark */
  warn(mark) {
    this.marks.push(mark)
    this.wasWarned = true
  }

  /** The finish chunk is logged but never shown to the model, so it carries the chat's rows. @param {Chunk} chunk @returns {Chunk} */
  marked(chunk) {
    return chunk.type === 'finish' && this.marks.length ? { ...chunk, guard: this.marks.splice(0) } : chunk
  }

  /** @param {Failure} failure */
  failing(failure) {
    return this.marked({ type: 'finish', reason: { kind: 'error', failure } })
  }

  /** Ends the turn with this error. @param {Failure} failure @returns {Chunk[]} */
  fail(failure) {
    this.plan({ kind: 'over', wakesUser: failure.code === 'GUARD_STOPPED' })
    return [this.failing(failure)]
  }
}
