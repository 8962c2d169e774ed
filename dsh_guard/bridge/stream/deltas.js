// Sends one stream's deltas to the sidecar, joined into batches.
import { endsInMidCharacter } from './offsets.js'

const FLUSH_MS = 5
const DELTAS_PER_SYNC = 256

export class DeltaFeed {
  /** The block that is being written. */
  block = -1
  #channel
  #address
  #type = ''
  /** Of the tool, in a call. @type {string | undefined} */
  #name
  #text = ''
  #count = 0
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
    this.#text += text
    if (++this.#count % DELTAS_PER_SYNC) {
      this.#timer ??= setTimeout(() => this.#send(false), FLUSH_MS)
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
    const end = this.#text.length - (!everything && endsInMidCharacter(this.#text) ? 1 : 0)
    if (!end) return
    const text = this.#text.slice(0, end)
    this.#text = this.#text.slice(end)
    this.#channel.notify('session/event', {
      type: this.#type,
      ...this.#address,
      block: this.block,
      name: this.#name,
      text,
    })
  }
}
