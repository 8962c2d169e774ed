// Relays one stream from the model to the host, with the sidecar watching. It ends early on `abort` or a stall.
import { Connection } from './connections.js'
import { DeltaFeed } from './deltas.js'
import { endsInMidCharacter, unitsOf } from './offsets.js'

/** @typedef {import('../types.js').Chunk} Chunk */
/** @typedef {import('../types.js').Ending} Ending */

/** @type {Record<string, string | undefined>} */
const BLOCK_OF_DELTA = { 'text-delta': 'text', 'reasoning-delta': 'reasoning', 'tool-call-delta': 'tool-call' }

let nextStream = 1

export class Part {
  /** @type {Ending} */
  ending = { kind: 'stop' }
  /** What `abort` asked for, should the sidecar die before its decision. @type {{ block: number, keep: number } | undefined} */
  cutAt
  #channel
  #message
  #feed
  #connection = new Connection()
  #interrupted = false
  /** Wakes the read that is under way. @type {(result: IteratorResult<Chunk>) => void} */
  #wake = () => {}
  #silentSeconds = 0
  #hasBegun = false
  /** @type {NodeJS.Timeout | undefined} */
  #stallTimer
  /** The start of a continuation, held until the sidecar has found the seam. @type {string | undefined} */
  #head
  #headWanted = 1

  /** @param {import('../process/channel.js').Channel} channel @param {string} session @param {import('./message.js').Message} message */
  constructor(channel, session, message) {
    this.address = { session, stream: nextStream++ }
    this.#channel = channel
    this.#message = message
    this.#feed = new DeltaFeed(channel, this.address)
    this.#head = message.extended && ''
  }

  /** A cut of a block that the model has already left behind is late. @param {{ block: number, keep: number }} cut */
  abort({ block, keep }) {
    if (block === this.#feed.block && this.#interrupt({ kind: 'cut' })) this.cutAt = { block, keep }
  }

  /** Counts ticks rather than time, so that a sleeping machine is no stall. @param {{ first_s: number, later_s: number }} limits */
  watch({ first_s, later_s }) {
    if (this.#interrupted) return
    this.#stallTimer ??= setInterval(() => {
      const limit = this.#hasBegun ? later_s : first_s
      if (++this.#silentSeconds <= limit) return
      this.#interrupt({
        kind: 'error',
        failure: { code: 'TIMEOUT', message: `The stream timed out: no output for ${limit} s` },
      })
      this.#connection.destroy()
    }, 1000)
  }

  /** @param {AsyncIterable<Chunk>} source @returns {AsyncGenerator<Chunk>} */
  async *relay(source) {
    const chunks = source[Symbol.asyncIterator]()
    const message = this.#message
    try {
      while (!this.#interrupted) {
        /** @type {IteratorResult<Chunk>} */
        const { done, value: chunk } = await new Promise((resolve, reject) => {
          this.#wake = resolve
          const read = this.#hasBegun ? chunks.next() : this.#connection.during(() => chunks.next())
          read.then(resolve, reject)
        })
        if (done) break
        this.#silentSeconds = 0
        const type = BLOCK_OF_DELTA[chunk.type]
        if (!type && chunk.type !== 'block-start') {
          if (chunk.type === 'finish') this.#interrupt(chunk.reason)
          message.hold(chunk)
          continue
        }
        const block = message.blockFor(chunk.index, type ?? chunk.blockType)
        const text = chunk.text ?? chunk.argumentsDelta ?? ''
        this.#hasBegun ||= text !== ''
        if (this.#head !== undefined) {
          const continues = block === message.extended
          if (continues) this.#head += text
          const enough = this.#head.length >= this.#headWanted && !endsInMidCharacter(this.#head)
          if (continues ? enough : this.#head.trim()) yield* this.#join(!continues)
          if (continues) continue
        }
        if (type === 'tool-call') Object.assign(block, { id: chunk.id, name: chunk.name || block.name })
        block.text += text
        if (type || block !== message.extended)
          yield block.index === chunk.index ? chunk : { ...chunk, index: block.index }
        const synced = text && this.#feed.push(chunk.type, block.position, text)
        if (synced) await synced
      }
      this.#interrupted = true
      if (this.#head && this.ending.kind !== 'aborted') yield* this.#join(true)
    } finally {
      this.#interrupted = true
      clearInterval(this.#stallTimer)
      this.#feed.flush()
      // Closes the connection. It queues behind a read that is under way, so it is not awaited.
      chunks.return?.().catch(() => {})
    }
  }

  /** @param {Ending} ending @returns {boolean} false if the part had already ended */
  #interrupt(ending) {
    if (this.#interrupted) return false
    this.#interrupted = true
    this.ending = ending
    this.#wake({ done: true, value: undefined })
    return true
  }

  /** Ask where the continuation meets the text, and let it through once that is known. @param {boolean} final */
  async *#join(final) {
    const head = /** @type {string} */ (this.#head)
    const block = /** @type {import('./message.js').Block} */ (this.#message.extended)
    const reply = await this.#channel.decide('seam', { ...this.address, head, final })
    if (!reply) {
      // Joined blindly, it would repeat the anchor that the model was asked for.
      this.#head = ''
      this.#interrupted = true
      this.ending = { kind: 'max-tokens' }
      return
    }
    const { more, skip = 0, insert = '', drop = 0 } = reply
    if (more && !final) {
      this.#headWanted = more
      return
    }
    this.#head = undefined
    this.#message.dropEnd(block, drop)
    const text = insert + head.slice(unitsOf(head, skip))
    if (!text) return
    block.text += text
    yield { type: 'text-delta', index: block.index, text }
    await this.#feed.push('text-delta', block.position, text)
  }
}
