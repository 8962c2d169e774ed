// The page's way in, through the host's authenticated gateway, and the /guard command.
import { once } from 'node:events'
import { manifest } from '../process/manifest.js'
import { starting } from '../texts.js'

/** @typedef {import('../types.js').Bridge} Bridge */

const PAGE_CALL_MS = 30_000
const USAGE = '[status|on|off|doctor]'
const NOT_OPEN = {
  en: 'This conversation is not open in DSH. Reload the page.',
  zh: 'DSH 没有打开这个对话，请刷新页面。',
}
const NO_WAIT = { en: 'This wait is already over.', zh: '这次等待已经结束。' }

/** @param {import('../types.js').Text} text */
const refusal = (text) => Object.assign(new Error(text.en), { text })
/** @param {any} error */
const textOf = ({ message, text }) => text ?? { en: message, zh: message }

/** @param {Bridge} bridge @param {string} method @param {unknown} params */
async function ask({ sidecar, board }, method, params) {
  if (!sidecar.channel) throw refusal(board.snapshot.status.text ?? starting)
  return sidecar.channel.call(method, params ?? {}, PAGE_CALL_MS)
}

/** DSH's own, each with the models that it lists. @param {Bridge} bridge */
function providers({ ctx: { llm } }) {
  /** @param {{ id: string, name: string }} named */
  const brief = ({ id, name }) => ({ id, name })
  /** @param {{ id: string, name: string }} provider */
  const describe = async (provider) => {
    const models = await llm.listModels(provider.id).catch(() => []) // one bad catalog must not hide the others
    return { ...brief(provider), models: models.map(brief) }
  }
  return Promise.all(llm.listProviders().map(describe))
}

/** @param {Bridge} bridge */
async function doctor(bridge) {
  if (!bridge.sidecar.channel) return bridge.sidecar.doctor()
  const listed = await providers(bridge)
  const models = listed.flatMap(({ id, models }) => models.map((/** @type {any} */ model) => `${id}/${model.id}`))
  return ask(bridge, 'doctor', { models })
}

/** @param {Bridge} bridge @param {any} params */
function sessionIn({ sessions }, params) {
  const session = sessions.named(params?.session)
  if (!session) throw refusal(NOT_OPEN)
  return session
}

/** @param {Bridge} bridge @param {any} params @param {'due' | 'cancelled'} outcome */
function endWait(bridge, params, outcome) {
  if (!bridge.waits.end(sessionIn(bridge, params), outcome)) throw refusal(NO_WAIT)
}

/** The calls that take more than passing on to the sidecar. @type {Record<string, (bridge: Bridge, params: any) => unknown>} */
const CALLS = {
  providers,
  doctor,
  restart: ({ sidecar }) => sidecar.restart(),
  'wait/now': (bridge, params) => endWait(bridge, params, 'due'),
  'wait/cancel': (bridge, params) => endWait(bridge, params, 'cancelled'),
  conversation: (bridge, params) => ask(bridge, 'conversation', params),
  allow(bridge, params) {
    bridge.sessions.channelFor(sessionIn(bridge, params))
    return ask(bridge, 'allow', params)
  },
}

/** @param {Bridge} bridge @param {string} method @param {any} params */
function handle(bridge, method, params) {
  if (Object.hasOwn(CALLS, method)) return CALLS[method](bridge, params)
  if (manifest.page.includes(method)) return ask(bridge, method, params)
  throw new Error(`${method}: unknown method`)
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
      return { error: textOf(error) }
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
    // The command's row is hidden in a conversation that has no prompt yet, and folded away in a running turn.
    const isRowHidden = !session.prompt || agent.status === 'running'
    await bridge.sidecar.ready()
    sessions.channelFor(session)
    /** @param {unknown} error */
    const failed = (error) => ({ ok: false, text: textOf(error) })
    const reply = await ask(bridge, 'command', { session: session.id, word }).catch(failed)
    const { ok, text } = word === 'doctor' ? await doctor(bridge).catch(failed) : reply
    if (isRowHidden) board.toast(text, session.id)
    // Only the sidecar knows the language, so without it this is a guess.
    const language = reply.language ?? (/\p{Script=Han}/u.test(session.prompt) ? 'zh' : 'en')
    return { kind: ok ? 'success' : 'error', text: text[language] }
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
