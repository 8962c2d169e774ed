// Sends one stream's deltas to the sidecar, joined into batches.
import { endsInMidCharacter } from './offsets.js'

const FLUSH_MS = 5
// Each write wakes the sidecar, which is most of what a batch costs, so a stream that is this fast gets longer batches.
const FAST_BATCH = 64 // characters in that time
const FAST_FLUSH_MS = 40
const DELTAS_PER_SYNC = 2048

export class DeltaFeed {
  /** The block that is being written. */
  block = -1
  #channel
  #address
  #type = ''
  /** Of the tool, in a call. @type {string | undefined} */
  #name
  /** Joining these is quicker than flattening a string that grew piece by piece. @type {string[]} */
  #pieces = []
  #count = 0
  #flushMs = FLUSH_MS
  /** @type {NodeJS.Timeout | undefined} */
  #timer
  /** @type {Promise<unknown> | undefined} */
  #sync

  /** @param {import('../process/channel.js').Channel} channel @param {{ session: string, stream: number }} address */
  constructor(channel, address) {
    this.#channel = channel
    this.#address = address
  }

  /**
   * A fast stream starves the timer, so now and then this returns a promise to await before the next delta.
   * @param {string} type @param {{ position: number, name?: string }} block @param {string} text
   */
  push(type, { position, name }, text) {
    if (position !== this.block) this.flush()
    this.block = position
    this.#name = name
    this.#type = type
    this.#pieces.push(text)
    // The first goes at once, so that the sidecar has woken and set up its scanner when a short reply ends.
    if (++this.#count === 1) return void this.#send(false)
    if (this.#count % DELTAS_PER_SYNC) {
      this.#timer ??= setTimeout(() => this.#send(false), this.#flushMs)
      return undefined
    }
    this.#send(false)
    const previous = this.#sync
    this.#sync = this.#channel.decide('sync', {})
    return previous
  }

  flush() {
    this.#send(true)
  }

  /** @param {boolean} everything even half a character */
  #send(everything) {
    clearTimeout(this.#timer)
    this.#timer = undefined
    const joined = this.#pieces.join('')
    const end = joined.length - (!everything && endsInMidCharacter(joined) ? 1 : 0)
    if (!end) return
    this.#flushMs = end * FLUSH_MS > FAST_BATCH * this.#flushMs ? FAST_FLUSH_MS : FLUSH_MS
    this.#pieces = [joined.slice(end)]
    this.#channel.notify('session/event', {
      type: this.#type,
      ...this.#address,
      block: this.block,
      name: this.#name,
      text: joined.slice(0, end),
    })
  }
}
