// Every sleep of the guard. Each can be seen, hurried and cancelled, and ends when the user writes.

/** @typedef {import('./sessions.js').Session} Session */
/** @typedef {'due' | 'cancelled' | 'user' | 'released' | 'stopped'} Outcome */

const SHOWN_FROM_MS = 1000
// Timers stand still while the machine sleeps, but a quota resets by the wall clock.
const RECHECK_MS = 5000

export class Waits {
  /** @type {Map<Session, { shown?: import('./board.js').ShownWait, end: (outcome: Outcome) => void }>} */
  #active = new Map()
  #board
  #onCancel

  /** @param {import('./board.js').Board} board @param {(session: Session) => void} onCancel */
  constructor(board, onCancel) {
    this.#board = board
    this.#onCancel = onCancel
  }

  /**
   * @param {Session} session
   * @param {{ kind: string, delayMs: number | null, cause?: import('./types.js').Text, signal?: AbortSignal }} wait
   *   with no delay, it lasts until the user acts
   * @returns {Promise<Outcome>}
   */
  wait(session, { kind, delayMs, cause, signal }) {
    this.end(session, 'stopped')
    if (signal?.aborted) return Promise.resolve('stopped')
    return new Promise((resolve) => {
      const until = delayMs === null ? null : Date.now() + delayMs
      const shown =
        cause && (delayMs ?? Infinity) >= SHOWN_FROM_MS ? { session: session.id, kind, until, cause } : undefined
      /** @type {NodeJS.Timeout | undefined} */
      let timer
      const stop = () => end('stopped')
      /** @param {Outcome} outcome */
      const end = (outcome) => {
        clearTimeout(timer)
        signal?.removeEventListener('abort', stop)
        this.#active.delete(session)
        if (shown) this.#show()
        if (outcome === 'cancelled' || outcome === 'user') this.#onCancel(session)
        resolve(outcome)
      }
      const check = () => {
        if (until === null) return
        const left = until - Date.now()
        if (left > 0) timer = setTimeout(check, Math.min(left, RECHECK_MS))
        else end('due')
      }
      signal?.addEventListener('abort', stop)
      this.#active.set(session, { shown, end })
      if (shown) this.#show()
      check()
    })
  }

  /**
   * A pause that a decision asks for before a request that would be sent anyway. Cancelling it stops the turn.
   * @param {Session} session @param {import('./types.js').Decision | undefined} decision @param {AbortSignal} [signal]
   */
  async pause(session, decision, signal) {
    if (!decision?.delay_ms) return
    const outcome = await this.wait(session, {
      kind: 'retry',
      delayMs: decision.delay_ms,
      cause: decision.cause,
      signal,
    })
    if (outcome === 'cancelled') session.agent.cancel({ kind: 'user' }, { keepInbox: true })
  }

  /** @param {Session | undefined} session @param {Outcome} outcome @returns {boolean} false if there was no wait */
  end(session, outcome) {
    const active = session && this.#active.get(session)
    active?.end(outcome)
    return Boolean(active)
  }

  dispose() {
    for (const { end } of this.#active.values()) end('stopped')
  }

  #show() {
    const shown = [...this.#active].flatMap(([session, { shown }]) => (shown ? [[session.rootId, shown]] : []))
    this.#board.update({ waits: Object.fromEntries(shown) })
  }
}
