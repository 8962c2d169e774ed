// The page's way in, through the host's authenticated gateway, and the /guard command.
import { once } from 'node:events'
import { manifest } from '../process/manifest.js'

/** @typedef {import('../types.js').Bridge} Bridge */

const PAGE_CALL_MS = 30_000
const USAGE = '[status|on|off|doctor]'

/** @param {Bridge} bridge @param {string} method @param {unknown} params */
function ask({ sidecar, board }, method, params) {
  const { text = { en: 'The sidecar is starting.', zh: '守护进程正在启动。' } } = board.snapshot.status
  return (
    sidecar.channel?.call(method, params ?? {}, PAGE_CALL_MS) ??
    Promise.reject(Object.assign(new Error(text.en), { text }))
  )
}

/** @param {Bridge} bridge @param {string} method @param {any} params */
async function handle(bridge, method, params) {
  if (manifest.page.includes(method)) return ask(bridge, method, params)
  const session = bridge.sessions.named(params?.session)
  if (!session) throw new Error(`${method}: unknown method, or the conversation is not open`)
  if (method === 'wait/now' || method === 'wait/cancel')
    return bridge.waits.end(session, method === 'wait/now' ? 'due' : 'cancelled')
  if (method !== 'allow') throw new Error(`${method}: unknown method`)
  bridge.sessions.channelFor(session)
  return ask(bridge, method, params)
}

// The gateway reads parameter names from the source of these methods.
class GuardRemote {
  typertRemote = { service: this, serviceKey: 'guardRemote', namespace: 'guard' }

  /** @param {Bridge} bridge */
  constructor(bridge) {
    this.bridge = () => bridge
  }

  /** Failures come back as values, with their text in both languages. @param {string} method @param {unknown} params */
  async call(method, params) {
    try {
      return { value: (await handle(this.bridge(), method, params)) ?? null }
    } catch (error) {
      const { message, text } = /** @type {Error & { text?: object }} */ (error)
      return { error: text ?? { en: message, zh: message } }
    }
  }

  /** @param {AbortSignal} signal */
  async *watch(signal) {
    const { board } = this.bridge()
    while (!signal.aborted) {
      const { snapshot } = board
      yield snapshot
      if (board.snapshot === snapshot) await once(board, 'update', { signal }).catch(() => {})
    }
  }
}

Object.defineProperty(GuardRemote.prototype, '@deepseek-ai/dsh-typert-protocol/remote-methods', {
  value: {
    version: 1,
    methods: [
      { method: 'call', invocation: { kind: 'direct' } },
      { method: 'watch', mode: 'stream', invocation: { kind: 'direct' } },
    ],
  },
})

/** @param {Bridge} bridge */
export function serveRemote(bridge) {
  const { ctx, sessions, board } = bridge
  ctx.provide('guardRemote', new GuardRemote(bridge))

  /** @param {{ agent: any, rawInput: string }} invocation */
  async function handler({ agent, rawInput }) {
    const session = sessions.of(agent)
    const word = rawInput.trim().toLowerCase() || 'status'
    try {
      await bridge.sidecar.ready()
      sessions.channelFor(session)
      const reply = await ask(bridge, 'command', { session: session.id, word })
      const { ok, text } = word === 'doctor' ? await ask(bridge, 'doctor', {}) : reply
      // The command's row stays hidden in a conversation that has no prompt yet.
      if (!session.prompt) board.toast(text)
      return { kind: ok ? 'success' : 'error', text: text[reply.language] }
    } catch (error) {
      const { message, text } = /** @type {Error & { text?: any }} */ (error)
      if (!session.prompt && text) board.toast(text)
      return { kind: 'error', text: `dsh-guard: ${message}` }
    }
  }

  ctx.inject(['commands'], (/** @type {any} */ scope) => {
    scope.commands.register({
      name: 'guard',
      description: 'dsh-guard in this conversation',
      input: { hint: USAGE },
      handler,
    })
  })
}
