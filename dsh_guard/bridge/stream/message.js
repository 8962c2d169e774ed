// One assistant message, put together from one or more streams ("parts").
//
// Deltas pass straight through. Each part's block-ends, usage and finish are held back, because the host
// takes them as final, and only the sidecar's decision says what is final.
import { randomUUID } from 'node:crypto'
import { codePointsIn, unitsOf } from './offsets.js'

/** @typedef {import('../types.js').Chunk} Chunk */

/**
 * @typedef {object} Block
 * @property {number} position in the message; the sidecar's name for it
 * @property {number} index the host's name for it
 * @property {string} type
 * @property {string} text of a tool call: its raw arguments
 * @property {string} [id]
 * @property {string} [name]
 * @property {any} [final] the adapter's own version, until we edit the block
 * @property {any} [replay] its entry in the adapter's replay state
 * @property {boolean} [broken] a tool call that must not run
 */

// On OpenAI-style routes the "signature" only names the wire field, so it fits any thinking of that route.
const FIELD_NAME = /^reasoning(_[a-z]+)?$/

/** @param {string} text */
function isWholeJson(text) {
  try {
    return typeof JSON.parse(text) === 'object'
  } catch {
    return false
  }
}

export class Message {
  /** @type {Block[]} */
  blocks = []
  /** The current part's chunks that were held back. @type {Chunk[]} */
  held = []
  parts = 0
  /** By the current part's own indexes. @type {Map<number, Block>} */
  #part = new Map()
  /** The block that the current part extends, until its text begins. @type {Block | undefined} */
  #awaitingText
  /** @type {Block | undefined} */
  extended
  /** @type {any} */
  #usage
  /** @type {unknown} */
  #response

  /** @param {number} [extend] the position of the text block that this part continues */
  beginPart(extend) {
    this.parts++
    this.held = []
    this.#part = new Map()
    this.extended = this.#awaitingText = extend === undefined ? undefined : this.blocks[extend]
    if (this.extended) this.extended.final = undefined
  }

  /** The block that a chunk of the current part belongs to. @param {number} index @param {string} type */
  blockFor(index, type) {
    let block = this.#part.get(index)
    if (block) return block
    if (type === 'text' && this.#awaitingText) {
      block = this.#awaitingText
      this.#awaitingText = undefined
    } else {
      const fresh = this.parts === 1 ? index : Math.max(-1, ...this.blocks.map((each) => each.index)) + 1
      block = { position: this.blocks.length, index: fresh, type, text: '' }
      this.blocks.push(block)
    }
    this.#part.set(index, block)
    return block
  }

  /** @param {Chunk} chunk a block-end, usage or finish */
  hold(chunk) {
    this.held.push(chunk)
    if (chunk.type === 'block-end') {
      const block = this.blockFor(chunk.index, chunk.block.type)
      if (block === this.extended) return
      block.final ??= chunk.block
      block.text ||= chunk.block.text ?? ''
    } else if (chunk.type === 'usage') {
      this.#addUsage(chunk.usage)
    } else if (chunk.replayState) {
      this.#response = chunk.replayState.response
      const inOrder = [...this.#part.values()]
      if (chunk.replayState.blocks?.length !== inOrder.length) return
      for (const [at, block] of inOrder.entries()) block.replay ??= chunk.replayState.blocks[at]
    }
  }

  /** Settle which of the part's tool calls are whole. @param {string} finish */
  endPart(finish) {
    if (finish === 'stop' || finish === 'tool-calls') return
    // An adapter may "repair" a half call into {}, so only the raw arguments can tell.
    for (const block of this.#part.values()) {
      const withoutArguments = block.text === '' && block !== this.blocks.at(-1)
      if (block.type === 'tool-call') block.broken = !(isWholeJson(block.text) || withoutArguments)
    }
  }

  describe() {
    return this.blocks.map(({ type, text, name, broken }) => ({
      type,
      text,
      name,
      complete: type === 'tool-call' && !broken,
    }))
  }

  /** @param {{ block: number, keep: number }} trim */
  trim({ block: position, keep }) {
    const block = this.blocks[position]
    if (!block) return
    block.text = block.text.slice(0, unitsOf(block.text, keep))
    block.broken = block.type === 'tool-call'
    block.final = undefined
    if (block.type === 'reasoning') block.replay = undefined // its signature covers the whole text
  }

  /** @param {Block} block @param {number} codePoints */
  dropEnd(block, codePoints) {
    if (codePoints) this.trim({ block: block.position, keep: codePointsIn(block.text) - codePoints })
  }

  dropCalls() {
    for (const block of this.blocks) if (block.type === 'tool-call') block.broken = true
  }

  get hasCalls() {
    return this.blocks.some((block) => block.type === 'tool-call' && !block.broken)
  }

  /**
   * The message up to the block being continued, as history for the next part.
   * @param {{ provider: string, model: string }} route @param {number} last
   */
  asHistory({ provider, model }, last) {
    const blocks = this.blocks.slice(0, last + 1).filter((block) => this.#content(block).text !== '')
    const source = { kind: 'model', provider, model, ...this.#replayState(blocks) }
    return { id: randomUUID(), role: 'assistant', content: blocks.map((block) => this.#content(block)), source }
  }

  /** Every chunk that the host still lacks, ending in this finish. @param {string} kind @returns {Chunk[]} */
  close(kind) {
    return [
      ...this.blocks.map((block) => ({ type: 'block-end', index: block.index, block: this.#content(block) })),
      ...(this.#usage ? [{ type: 'usage', usage: this.#usage }] : []),
      { type: 'finish', reason: { kind }, ...this.#replayState(this.blocks) },
    ]
  }

  /** A started block cannot be removed, so one that must go becomes empty text. @param {Block} block */
  #content({ type, text, id, name, final, broken, index }) {
    if (broken) return { type: 'text', text: '' }
    if (final) return final
    if (type === 'tool-call')
      return { type, id: id ?? `call-${index}`, name: name ?? '', arguments: text.toWellFormed() || '{}' }
    return { type: type === 'reasoning' && text ? type : 'text', text: text.toWellFormed() }
  }

  /** @param {Block[]} blocks */
  #replayState(blocks) {
    if (!this.#response) return {}
    const anyThinking = this.blocks.find((block) => FIELD_NAME.test(block.replay?.thinkingSignature ?? ''))?.replay
    const entries = blocks.map((block) => {
      const { type } = this.#content(block)
      return block.replay?.type === type ? block.replay : (type === 'reasoning' && anyThinking) || { type }
    })
    return { replayState: { response: this.#response, blocks: entries } }
  }

  /** The host measures the context from this, so later parts add their output but not their input. @param {any} usage */
  #addUsage(usage) {
    const sum = this.parts > 1 && this.#usage && { ...this.#usage }
    if (sum) {
      sum.outputTokens += usage.outputTokens ?? 0
      if (sum.totalTokens !== undefined) sum.totalTokens += usage.outputTokens ?? 0
    }
    this.#usage = sum || usage
  }
}
