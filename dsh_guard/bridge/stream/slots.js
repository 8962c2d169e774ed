// The blocks that the host has been shown in one attempt. It can neither remove nor reorder them, but the
// `block-end` of each may put anything in its place.

/** @typedef {import('../types.js').Chunk} Chunk */

const EMPTY = { type: 'text', text: '' }

export class Slots {
  /** In the host's order. @type {{ index: number, type: string, open: boolean }[]} */
  #slots = []
  #next = 0

  /** @param {string} type @param {number} [index] the adapter's own, for chunks that pass as they are */
  open(type, index = this.#next) {
    this.#slots.push({ index, type, open: true })
    this.#next = Math.max(this.#next, index + 1)
    return index
  }

  /** @param {string} type */
  find(type) {
    return this.#slots.find((slot) => slot.open && slot.type === type)?.index
  }

  /** @param {number} index @returns {Chunk} */
  blank(index) {
    for (const slot of this.#slots) slot.open &&= slot.index !== index
    return { type: 'block-end', index, block: EMPTY }
  }

  /** Takes everything off the screen. */
  blankAll() {
    return this.#slots.filter((slot) => slot.open).map(({ index }) => this.blank(index))
  }

  /**
   * Ends every block so that the message is this one. Blocks to spare become empty text, and go first:
   * there they separate nothing that a provider wants side by side.
   * @param {import('../types.js').Committed} message @returns {{ chunks: Chunk[], replayState?: object }}
   */
  fill({ content, replay }) {
    const usable = this.#slots.length - 1 - this.#slots.findLastIndex((slot) => !slot.open)
    const chunks = content
      .slice(usable)
      .map(({ type }) => /** @type {Chunk} */ ({ type: 'block-start', index: this.open(type), blockType: type }))
    const spare = this.#slots.length - content.length
    for (const [at, { index, open }] of this.#slots.entries()) {
      if (open) chunks.push({ type: 'block-end', index, block: content[at - spare] ?? EMPTY })
    }
    const blocks = [...Array(spare).fill({ type: 'text' }), ...(replay?.blocks ?? [])]
    return { chunks, replayState: replay && { response: replay.response, blocks } }
  }
}
