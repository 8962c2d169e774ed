// The plugin's entry: wires the host's hooks to the sidecar. Mechanism only; every policy is in Python.
import { readFileSync } from 'node:fs'
import { Board, print } from './board.js'
import { onFollowUp } from './hooks/followups.js'
import { serveRemote } from './hooks/remote.js'
import { guardRetries } from './hooks/retries.js'
import { guardTools } from './hooks/tools.js'
import { guardTurns } from './hooks/turns.js'
import { Sidecar } from './process/supervisor.js'
import { Sessions } from './sessions.js'
import { trackConnections } from './stream/connections.js'
import { guardStreams } from './stream/guarded.js'
import { mountedTwice } from './texts.js'
import { Waits } from './waits.js'

/** @typedef {import('./types.js').Bridge} Bridge */
/** @typedef {import('./types.js').Context} Context */

export const name = 'dsh-guard'
export const inject = ['llm', 'agents']

// On the global object, because two mounts may be two copies of this module.
const MOUNTED = Symbol.for('dsh-guard.mounted')
const shared = /** @type {Record<symbol, boolean>} */ (/** @type {unknown} */ (globalThis))

/** @param {Context} ctx @param {{ python?: string }} [config] */
export function apply(ctx, config) {
  if (shared[MOUNTED]) return print(mountedTwice)
  shared[MOUNTED] = true
  const hello = describeHost(ctx)
  const board = new Board()
  const sessions = new Sessions(ctx, () => sidecar.channel)
  const waits = new Waits(board, (session) => sessions.tell(session, 'wait/cancelled'))
  /** @type {Sidecar} */
  const sidecar = new Sidecar({
    python: config?.python,
    hello,
    onCommand: (method, params) => onCommand(bridge, hello.surface, method, params),
    onStatus(status, tell) {
      board.update({ status })
      if (tell && status.text) print(status.text)
    },
  })
  const bridge = { ctx, sidecar, sessions, waits, board }
  ctx.effect(() => () => {
    shared[MOUNTED] = false
    waits.dispose()
    return sidecar.dispose()
  })
  for (const hook of [trackConnections, guardStreams, guardRetries, guardTools, guardTurns, serveRemote]) hook(bridge)
}

/** @param {Context} ctx */
function describeHost(ctx) {
  const profile = ctx.get('profileContext')
  /** @type {string[]} */
  const bundles = profile?.startedBundles ?? []
  const surface = bundles.includes('@deepseek-ai/dsh-web-app')
    ? 'web'
    : bundles.includes('@deepseek-ai/dsh-headless')
      ? 'headless'
      : 'sdk'
  let version = ''
  try {
    version = JSON.parse(readFileSync(profile.installAnchor, 'utf8')).version
  } catch {
    // Only the doctor wants it.
  }
  return { home: ctx.get('dshHomePath')?.(), host_version: version, profile: profile?.name, surface }
}

/** @param {Bridge} bridge @param {string} surface @param {string} method @param {any} params */
function onCommand(bridge, surface, method, params) {
  const { sessions, board } = bridge
  const session = sessions.named(params.session)
  const part = session?.part?.address.stream === params.stream ? session?.part : undefined
  switch (method) {
    case 'abort':
      return part?.abort(params)
    case 'watch':
      return part?.watch(params)
    case 'agent.followup':
      return onFollowUp(bridge, params).catch((error) => bridge.ctx.logger.warn(`dsh-guard: follow-up: ${error}`))
    case 'remember':
      if (session) session.memo = params.memo
      return
    case 'changed':
      return board.changed(params.topic)
    case 'report':
      if (params.warning) board.toast(params.text)
      if (params.warning || surface === 'headless') print(params.text)
  }
}
