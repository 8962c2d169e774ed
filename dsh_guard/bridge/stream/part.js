// Relays one stream from the model to the host, with the sidecar watching. It ends early on `abort` or a stall.
//
// Every token of every answer passes through `next`, so that is written without generators or closures.
import { Connection } from './connections.js'
import { DeltaFeed } from './deltas.js'
import { codePointsIn, endsInMidCharacter, unitsOf } from './offsets.js'

/** @typedef {import('../types.js').Block} Block */
/** @typedef {import('../types.js').Chunk} Chunk */
/** @typedef {import('../types.js').Ending} Ending */
/** @typedef {import('../types.js').Trim} Trim */
/** @typedef {IteratorResult<Chunk> | Promise<IteratorResult<Chunk>>} Next */

/** @type {Record<string, string | undefined>} */
const BLOCK_OF_DELTA = { 'text-delta': 'text', 'reasoning-delta': 'reasoning', 'tool-call-delta': 'tool-call' }

let nextStream = 1

export class Part {
  /** @type {Ending} */
  ending = { kind: 'stop' }
  /** What `abort` asked for, should the sidecar die before its decision. @type {Trim | undefined} */
  cutAt
  /** The extended block as it was before this part. @type {Trim | undefined} */
  before
  connection = new Connection()
  /** Gives the next chunk once this part is over. @type {() => Next} */
  afterwards = () => ({ done: true, value: undefined })
  #channel
  #draft
  #chunks
  #feed
  #ended = false
  /** The host's read that is under way. @type {PromiseWithResolvers<IteratorResult<Chunk>> | undefined} */
  #reading
  #silentSeconds = 0
  #hasBegun = false
  /** @type {NodeJS.Timeout | undefined} */
  #stallTimer
  /** To be awaited before the next read. @type {Promise<unknown> | undefined} */
  #sync
  /** The start of a continuation, held until the sidecar has found the seam. @type {string | undefined} */
  #head
  #headWanted = 1

  /**
   * @param {import('../process/channel.js').Channel} channel @param {string} session
   * @param {import('./draft.js').Draft} draft @param {AsyncIterable<Chunk>} source
   */
  constructor(channel, session, draft, source) {
    this.address = { session, stream: nextStream++ }
    this.#channel = channel
    this.#draft = draft
    this.#chunks = source[Symbol.asyncIterator]()
    this.#feed = new DeltaFeed(channel, this.address)
    const { extended } = draft.reply
    if (!extended) return
    this.#head = ''
    this.#feed.block = extended.position
    this.before = { block: extended.position, keep: codePointsIn(extended.text) }
  }

  /** A cut of a block that the model has already left behind is late. @param {Trim} cut */
  abort({ block, keep }) {
    const isCurrent = block === this.#feed.block || (this.#head !== undefined && block === this.before?.block)
    if (isCurrent && this.#end({ kind: 'cut' })) this.cutAt = { block, keep }
  }

  /** Counts ticks rather than time, so that a sleeping machine is no stall. @param {{ first_s: number, later_s: number }} limits */
  watch({ first_s, later_s }) {
    if (this.#ended) return
    this.#stallTimer ??= setInterval(() => {
      const limit = this.#hasBegun ? later_s : first_s
      if (++this.#silentSeconds <= limit) return
      this.#end({
        kind: 'error',
        failure: { code: 'TIMEOUT', message: `The stream timed out: no output for ${limit} s` },
      })
      this.connection.destroy()
    }, 1000)
  }

  /** The next chunk for the host. @returns {Next} */
  next() {
    if (this.#ended) return this.#head ? this.#join(true) : this.#leave()
    const sync = this.#sync
    this.#sync = undefined
    if (sync) return sync.then(() => this.next())
    const read = this.#hasBegun ? this.#chunks.next() : this.#firstRead()
    read.then(this.#onRead, this.#onError)
    this.#reading = Promise.withResolvers()
    return this.#reading.promise
  }

  #firstRead() {
    return this.connection.during(() => this.#chunks.next())
  }

  /** @param {IteratorResult<Chunk>} result */
  #onRead = (result) => {
    const reading = this.#reading
    if (!reading) return
    this.#reading = undefined
    try {
      reading.resolve(this.#take(result))
    } catch (error) {
      this.close()
      reading.reject(error)
    }
  }

  /** @param {unknown} error */
  #onError = (error) => {
    this.close()
    this.#reading?.reject(error)
  }

  /** Closes the connection. That queues behind a read that is under way, so it is not awaited. */
  close() {
    this.#ended = true
    clearInterval(this.#stallTimer)
    this.#feed.flush()
    this.#chunks.return?.().catch(() => {})
  }

  #leave() {
    this.close()
    return this.afterwards()
  }

  /** @param {IteratorResult<Chunk>} result @returns {Next} */
  #take(result) {
    const chunk = result.value
    this.#silentSeconds = 0
    const type = result.done ? undefined : (BLOCK_OF_DELTA[chunk.type] ?? chunk.blockType)
    if (!type) {
      if (!result.done) this.#draft.hold(chunk)
      if (result.done || chunk.type === 'finish') this.#end(chunk?.reason ?? this.ending)
      return this.next()
    }
    const own = this.#draft.blockFor(chunk.index, type)
    const text = chunk.text ?? chunk.argumentsDelta ?? ''
    this.#hasBegun ||= text !== ''
    if (own.goesOn && this.#head !== undefined) {
      this.#head += text
      const isEnough = this.#head.length >= this.#headWanted && !endsInMidCharacter(this.#head)
      return isEnough ? this.#join(false) : this.next()
    }
    const block = own.goesOn ?? own
    if (chunk.type === 'tool-call-delta') Object.assign(block, { id: chunk.id, name: chunk.name || block.name })
    this.#append(block, chunk.type, text)
    if (this.#draft.isFirstPart) return result
    if (block.slot === undefined || !text) return this.next()
    return { done: false, value: { ...chunk, index: block.slot } }
  }

  /** @param {Block} block @param {string} type of the delta @param {string} text */
  #append(block, type, text) {
    block.text += text
    if (text) this.#sync = this.#feed.push(type, block, text)
  }

  /** @param {Ending} ending @returns {boolean} false if the part had already ended */
  #end(ending) {
    if (this.#ended) return false
    this.#ended = true
    this.ending = ending
    if (ending.kind === 'aborted') this.#head = undefined
    const reading = this.#reading
    this.#reading = undefined
    reading?.resolve(this.next())
    return true
  }

  /**
   * Ask where the continuation meets the text, and let it through once that is known.
   * @param {boolean} final @returns {Promise<IteratorResult<Chunk>>}
   */
  async #join(final) {
    const head = /** @type {string} */ (this.#head)
    const block = /** @type {Block} */ (this.#draft.reply.extended)
    const reply = await this.#channel.decide('seam', { ...this.address, head, final })
    if (reply?.more && !final) {
      this.#headWanted = reply.more
      return this.next()
    }
    this.#head = undefined
    if (!reply) {
      // Joined blindly, it would repeat the anchor that the model was asked for.
      this.ending = { kind: 'max-tokens' }
      return this.#leave()
    }
    const { skip = 0, insert = '', drop = 0 } = reply
    if (drop) this.#draft.shorten(block, -drop)
    const text = insert + head.slice(unitsOf(head, skip))
    this.#append(block, 'text-delta', text)
    return text ? { done: false, value: { type: 'text-delta', index: block.slot, text } } : this.next()
  }
}

/**
 * The chunks of a generator that may also yield whole parts. `yield*` would cost several promises a token.
 * @param {AsyncGenerator<Chunk | Part>} outer @returns {AsyncIterableIterator<Chunk>}
 */
export function unrolled(outer) {
  /** @type {Part | undefined} */
  let part
  /** @returns {Promise<IteratorResult<Chunk>>} */
  async function advance() {
    part = undefined
    const result = await outer.next()
    if (!(result.value instanceof Part)) return result
    part = result.value
    part.afterwards = advance
    return part.next()
  }
  return {
    next: () => (part ? Promise.resolve(part.next()) : advance()),
    return(value) {
      part?.close()
      return outer.return(value)
    },
    [Symbol.asyncIterator]() {
      return this
    },
  }
}
