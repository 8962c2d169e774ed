// JSON-RPC with one sidecar process. Once closed, a channel stays closed and every call settles at once.

const DECISION_MS = 1800
const SOON_MS = 40
const MAX_LINE = 32 << 20

export class Channel {
  open = true
  #write
  #onCommand
  #onClose
  #nextId = 1
  #partial = ''
  #unsent = ''
  /** @type {NodeJS.Timeout | undefined} */
  #lateFlush
  /** @type {Map<number, { resolve: (value: any) => void, reject: (error: Error) => void, timer: NodeJS.Timeout }>} */
  #pending = new Map()

  /**
   * @param {(line: string) => void} write
   * @param {(method: string, params: any) => void} onCommand
   * @param {(why: string) => void} onClose
   */
  constructor(write, onCommand, onClose) {
    this.#write = write
    this.#onCommand = onCommand
    this.#onClose = onClose
  }

  /** @param {string} method @param {object} params */
  notify(method, params) {
    this.#send({ method, params })
  }

  /** For news that can wait a moment, to share a write with what follows it. @param {string} method @param {object} params */
  notifySoon(method, params) {
    this.#queue({ method, params })
    this.#lateFlush ??= setTimeout(() => this.#flush(), SOON_MS)
  }

  /**
   * Rejects on an error reply, at the timeout, or when the channel closes.
   * @param {string} method @param {unknown} params @param {number} timeoutMs
   * @param {() => void} [onTimeout] @returns {Promise<any>}
   */
  call(method, params, timeoutMs, onTimeout) {
    if (!this.open) return Promise.reject(new Error('the sidecar is not running'))
    return new Promise((resolve, reject) => {
      const id = this.#nextId++
      // A stalled host fires this timer too, with the reply waiting in the pipe: read it first.
      const expire = () => {
        if (!this.#pending.delete(id)) return
        reject(new Error('the sidecar did not answer'))
        onTimeout?.()
      }
      this.#pending.set(id, { resolve, reject, timer: setTimeout(() => setImmediate(expire), timeoutMs) })
      this.#send({ id, method, params })
    })
  }

  /**
   * For calls that hold up the host: resolves to undefined on any failure, and one timeout ends the channel.
   * @param {string} method @param {object} params
   */
  decide(method, params) {
    return this.call(method, params, DECISION_MS, () => this.close('it stopped answering')).catch(() => undefined)
  }

  /** @param {string} chunk */
  receive(chunk) {
    const lines = chunk.split('\n')
    lines[0] = this.#partial + lines[0]
    this.#partial = /** @type {string} */ (lines.pop())
    if (this.#partial.length > MAX_LINE) this.close('it sent an endless line')
    for (const line of lines) if (this.open) this.#dispatch(line)
  }

  /** @param {string} why */
  close(why) {
    if (!this.open) return
    this.#flush()
    this.open = false
    this.#partial = ''
    for (const { reject, timer } of this.#pending.values()) {
      clearTimeout(timer)
      reject(new Error(why))
    }
    this.#pending.clear()
    this.#onClose(why)
  }

  /** Messages of one tick share a write: each write wakes the sidecar, which is most of what a batch costs. @param {object} message */
  #send(message) {
    this.#queue(message)
    queueMicrotask(() => this.#flush())
  }

  /** @param {object} message */
  #queue(message) {
    if (!this.open) return
    const line = JSON.stringify({ jsonrpc: '2.0', ...message }, (_, value) =>
      typeof value === 'string' ? value.toWellFormed() : value,
    )
    this.#unsent += `${line}\n`
  }

  #flush() {
    clearTimeout(this.#lateFlush)
    this.#lateFlush = undefined
    if (this.#unsent && this.open) this.#write(this.#unsent)
    this.#unsent = ''
  }

  /** @param {string} line */
  #dispatch(line) {
    try {
      const { id, method, params, result, error } = JSON.parse(line)
      if (method) return this.#onCommand(method, params)
      const call = this.#pending.get(id)
      if (!call) return
      this.#pending.delete(id)
      clearTimeout(call.timer)
      if (error) call.reject(Object.assign(new Error(error.message), { text: error.data }))
      else call.resolve(result)
    } catch {
      // Garbage. If it took the place of a reply, the timeout deals with it.
    }
  }
}
