// What the user should know right now: one snapshot for the web page, and lines for the terminal.
import { EventEmitter } from 'node:events'

/** @typedef {import('./types.js').Text} Text */
/** @typedef {{ session: string, kind: string, until: number | null, cause: Text }} ShownWait */
/** @typedef {{ id: string, text: Text, at: number, conversation?: string }} News */

/** @param {Text} text @param {string} [conversation] @returns {News} */
const news = (text, conversation) => ({
  id: crypto.randomUUID(),
  text,
  at: Date.now(),
  ...(conversation && { conversation }),
})

export class Board extends EventEmitter {
  snapshot = {
    /** @type {import('./types.js').Status} */
    status: { state: 'starting' },
    /** By the id of the conversation that shows it. @type {Record<string, ShownWait>} */
    waits: {},
    /** Each rises when the page should fetch that topic again. */
    revisions: { settings: 0, journal: 0 },
    /** @type {News | null} */
    toast: null,
    /** For a user who is away. @type {News | null} */
    alert: null,
    /** What the guard did to the message that is still being written, by conversation. @type {Record<string, Text>} */
    notices: {},
  }

  /** @type {string | undefined} */
  #toastTopic

  constructor() {
    super()
    this.setMaxListeners(0) // one for each open tab
  }

  /** @param {Partial<Board['snapshot']>} change */
  update(change) {
    this.snapshot = { ...this.snapshot, ...change }
    this.emit('update')
  }

  /** @param {Text} text @param {string} [conversation] without one, every tab shows it
   * @param {string} [topic] whose next change outdates it */
  toast(text, conversation, topic) {
    this.#toastTopic = topic
    this.update({ toast: news(text, conversation) })
  }

  /** @param {Text} text @param {string} conversation */
  alert(text, conversation) {
    this.update({ alert: news(text, conversation) })
  }

  /** @param {string} conversation @param {Text | undefined} text */
  notice(conversation, text) {
    if (text) this.update({ notices: { ...this.snapshot.notices, [conversation]: text } })
  }

  /** @param {string} conversation */
  clearNotice(conversation) {
    const { [conversation]: shown, ...notices } = this.snapshot.notices
    if (shown) this.update({ notices })
  }

  /** @param {'settings' | 'journal'} topic */
  changed(topic) {
    const { revisions, toast } = this.snapshot
    this.update({
      revisions: { ...revisions, [topic]: revisions[topic] + 1 },
      toast: topic === this.#toastTopic ? null : toast,
    })
  }
}

/** Headless prints thinking to stderr as it comes, so wait until it has closed that line. @param {Text} text */
export function print(text) {
  const line = String(text.en).replace(/\p{Cc}+/gu, ' ')
  setImmediate(() => process.stderr.write(`dsh-guard: ${line}\n`))
}
