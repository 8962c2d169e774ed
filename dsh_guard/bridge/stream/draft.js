// One assistant message, put together from one or more streams ("parts").
//
// Deltas pass straight through. Each part's block-ends, usage and finish are held back, because the host
// takes them as final, and only the sidecar's decision says what is final.
import { filed } from './foreign.js'
import { committable, isCall, mayRun } from './history.js'
import { codePointsIn, unitsOf } from './offsets.js'
import { Slots } from './slots.js'

/** @typedef {import('../types.js').Block} Block */
/** @typedef {import('../types.js').Chunk} Chunk */
/** @typedef {import('../types.js').Committed} Committed */
/** @typedef {import('../types.js').Origin} Origin */

/** @param {any} usage */
export const inputOf = (usage) =>
  (usage?.inputTokens ?? 0) + (usage?.cacheReadTokens ?? 0) + (usage?.cacheWriteTokens ?? 0)

/** @param {Block[]} blocks @param {Origin} origin */
const stored = (blocks, origin) => filed(committable(blocks, origin), origin)

/** One part's blocks, by the adapter's indexes, and what was held back of it. */
class Reply {
  /** @type {Map<number, Block>} */
  byIndex = new Map()
  /** @type {Chunk[]} */
  held = []
  /** @type {any} */
  usage

  /** @param {Origin} origin @param {Block} [extended] the block that its text goes on */
  constructor(origin, extended) {
    this.origin = origin
    this.extended = extended
  }

  get blocks() {
    return [...this.byIndex.values()]
  }
}

export class Draft {
  /** Of all parts, by position: the sidecar's name for them. @type {Block[]} */
  blocks = []
  slots = new Slots()
  /** The host sizes the context from this, so later parts add their output but not their input. @type {any} */
  usage
  /** The same, without the last part. @type {any} */
  earlierUsage
  /** Whether the host must be told something else than the adapter said. */
  isEdited = false
  #first
  /** @type {Block[]} */
  #added = []

  /** @param {Origin} origin */
  constructor(origin) {
    this.reply = this.#first = new Reply(origin)
    this.isEdited = Boolean(origin.filedUnder)
  }

  get #own() {
    return [...this.#first.blocks, ...this.#added]
  }

  get isFirstPart() {
    return this.reply === this.#first
  }

  /** @param {Origin} origin @param {number} [extend] the position of the text block that this part continues */
  beginPart(origin, extend) {
    if (!this.isFirstPart) for (const block of this.reply.blocks) Object.assign(block, { text: '', runs: false })
    this.reply = new Reply(origin, extend === undefined ? undefined : this.blocks[extend])
    if (!this.reply.extended) return
    this.reply.extended.final = undefined
    this.dropCalls()
  }

  /** The block that a chunk of the current part belongs to. @param {number} index @param {string} type */
  blockFor(index, type) {
    const { byIndex, extended } = this.reply
    let block = byIndex.get(index)
    if (block) return block
    block = { type, text: '', position: this.blocks.length }
    byIndex.set(index, block)
    if (type === 'text' && extended) block.goesOn = extended
    else this.blocks.push(block)
    if (this.isFirstPart) block.slot = this.slots.open(type, index)
    else if (type === 'reasoning') block.slot = this.slots.find(type) ?? this.slots.open(type)
    return block
  }

  /** @param {Chunk} chunk a block-end, usage or finish */
  hold(chunk) {
    const { reply } = this
    reply.held.push(chunk)
    if (chunk.type === 'block-end') {
      const block = this.blockFor(chunk.index, chunk.block.type)
      if (block.goesOn) return
      block.final ??= chunk.block
      block.name ||= chunk.block.name
      block.id ||= chunk.block.id
      block.text ||= chunk.block.text ?? ''
    } else if (chunk.type === 'usage') {
      reply.usage = chunk.usage
    } else if (chunk.replayState?.blocks?.length === reply.byIndex.size) {
      reply.origin.response = chunk.replayState.response
      for (const [at, block] of reply.blocks.entries()) block.replay = chunk.replayState.blocks[at]
    }
  }

  /** @param {string} finish */
  endPart(finish) {
    const { blocks, usage } = this.reply
    for (const call of blocks.filter(isCall)) call.runs = mayRun(call, blocks, finish)
    this.earlierUsage = this.usage
    if (!inputOf(this.usage)) {
      this.usage = usage // a stream that broke reports no input
    } else if (usage) {
      const more = usage.outputTokens ?? 0
      const { outputTokens, totalTokens } = this.usage
      this.usage = {
        ...this.usage,
        outputTokens: outputTokens + more,
        ...(totalTokens && { totalTokens: totalTokens + more }),
      }
    }
  }

  describe() {
    return this.blocks.map(({ type, text, name, runs }) => ({ type, text, name, complete: runs === true }))
  }

  /** @param {import('../types.js').Edits} edits @returns {Block | undefined} the block that was shortened */
  edit({ trim, drop_calls: dropCalls, withdraw, amend, add = [] }) {
    this.isEdited ||= Boolean(trim || amend || add.length)
    const shortened = trim && this.shorten(this.blocks[trim.block], trim.keep)
    if (dropCalls) this.dropCalls()
    if (withdraw)
      for (const block of this.reply.blocks) Object.assign(block, { text: '', final: undefined, replay: undefined })
    if (amend) Object.assign(this.blocks[amend.block] ?? {}, { text: amend.text, final: undefined, runs: true })
    for (const { type, text, name } of add) {
      const emptied = this.#own.find((block) => block.type === type && !block.text && !isCall(block))
      if (emptied) Object.assign(emptied, { text, final: undefined })
      else this.#added.push({ type, text, name, runs: true, position: -1 })
    }
    return shortened
  }

  /** @param {Block | undefined} block @param {number} codePoints that stay; if negative, that go */
  shorten(block, codePoints) {
    if (!block) return undefined
    const units = unitsOf(block.text, codePoints < 0 ? codePointsIn(block.text) + codePoints : codePoints)
    block.runs = false
    if (units === block.text.length) return undefined
    return Object.assign(block, { text: block.text.slice(0, units), final: undefined })
  }

  dropCalls() {
    for (const block of this.blocks) block.runs = false
  }

  /** The sidecar has no objection to a reply that ended normally, so the host judges its calls, as it would alone. */
  leaveCallsToHost() {
    for (const call of this.reply.blocks.filter(isCall)) call.runs = true
  }

  /** Someone else has changed the history or the model, so what was signed and counted no longer holds. */
  forgetOrigin() {
    this.#first.origin.response = this.usage = this.earlierUsage = undefined
  }

  /**
   * Shows a text block anew. The old one is blanked, so a stop now stores what it should, with these marks.
   * @param {Block} block @param {import('../types.js').Mark[]} marks @returns {Generator<Chunk>}
   */
  *redraw(block, marks) {
    if (block.slot !== undefined) yield { ...this.slots.blank(block.slot), ...(marks.length && { guard: [...marks] }) }
    block.slot = this.slots.open('text')
    yield { type: 'block-start', index: block.slot, blockType: 'text' }
    yield { type: 'text-delta', index: block.slot, text: block.text.toWellFormed() }
  }

  /** In a new attempt, the host knows nothing of the message yet. @returns {Generator<Chunk>} */
  *showAgain() {
    this.slots = new Slots()
    this.isEdited = true
    for (const block of this.blocks) block.slot = undefined
    for (const block of this.#own) if (block.type === 'text' && block.text) yield* this.redraw(block, [])
  }

  /** The first reply, with the text of those after it. */
  message() {
    return stored(this.#own, this.#first.origin)
  }

  /** That message without its calls, as the next part is shown it.
   * @param {{ block?: number, shown?: number | null, said?: string }} view */
  shown({ block: position, shown, said }) {
    const blocks = this.#own.map((block) =>
      block.position === position && shown != null
        ? { ...block, text: block.text.slice(0, unitsOf(block.text, shown)), final: undefined }
        : { ...block, runs: false },
    )
    return stored([...blocks, ...(said ? [{ type: 'text', text: said, position: -1 }] : [])], this.#first.origin)
  }

  /** A later reply that makes calls, as a message of its own. @param {Committed} shown @returns {Committed | undefined} */
  laterReply(shown) {
    const { blocks, extended, origin } = this.reply
    if (this.isFirstPart || !blocks.some((block) => block.runs)) return undefined
    const seen = shown.content.findLast(({ type }) => type === 'text')?.text ?? ''
    const rest = extended?.text.slice(extended.text.startsWith(seen) ? seen.length : seen.trimEnd().length) ?? ''
    const first = blocks.find((block) => block.goesOn)
    const own = blocks.map((block) => (block === first ? { ...block, text: rest } : block))
    const unshown = first || !rest ? [] : [{ type: 'text', text: rest, position: -1 }]
    const afterThinking = own.findIndex(({ type }) => type !== 'reasoning')
    return stored(own.toSpliced(afterThinking, 0, ...unshown), origin)
  }
}
