// The plugin's entry: wires the host's hooks to the sidecar. Mechanism only; every policy is in Python.
import { readFileSync } from 'node:fs'
import { Board, print } from './board.js'
import { onFollowUp } from './hooks/followups.js'
import { serveRemote } from './hooks/remote.js'
import { guardRetries } from './hooks/retries.js'
import { guardSteps } from './hooks/steps.js'
import { guardStreams } from './hooks/streams.js'
import { guardTurns } from './hooks/turns.js'
import { Sidecar } from './process/supervisor.js'
import { Sessions } from './sessions.js'
import { trackConnections } from './stream/connections.js'
import { mountedTwice } from './texts.js'
import { Waits } from './waits.js'

/** @typedef {import('./types.js').Bridge} Bridge */
/** @typedef {import('./types.js').Context} Context */

export const name = 'dsh-guard'
export const inject = ['llm', 'agents']

// On the global object, because two mounts may be two copies of this module.
const MOUNTED = Symbol.for('dsh-guard.mounted')
const shared = /** @type {Record<symbol, boolean>} */ (/** @type {unknown} */ (globalThis))

/** @param {Context} ctx @param {{ python?: string, required?: boolean }} [config] */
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
      if (tell && status.text && hello.surface !== 'interactive') print(status.text)
    },
  })
  const bridge = { ctx, sidecar, sessions, waits, board, required: String(config?.required).toLowerCase() === 'true' }
  ctx.effect(() => () => {
    shared[MOUNTED] = false
    waits.dispose()
    return sidecar.dispose()
  })
  for (const hook of [trackConnections, guardStreams, guardRetries, guardSteps, guardTurns, serveRemote]) hook(bridge)
}

/** @param {Context} ctx */
function describeHost(ctx) {
  const profile = ctx.get('profileContext')
  const surface = surfaceOf(profile?.name ?? '', String(profile?.startedBundles ?? ''))
  let version = ''
  try {
    version = JSON.parse(readFileSync(profile.installAnchor, 'utf8')).version
  } catch {
    // Only the doctor wants it.
  }
  return { home: ctx.get('dshHomePath')?.(), host_version: version, profile: profile?.name, surface, drafts: true }
}

/** `interactive` has a user, but no page. @param {string} profile @param {string} bundles */
export function surfaceOf(profile, bundles) {
  if (profile === 'desktop' || bundles.includes('@deepseek-ai/dsh-web-app')) return 'web'
  if (bundles.includes('@deepseek-ai/dsh-headless')) return 'headless'
  return /\b(acp|tui)\b/.test(`${profile} ${bundles}`) && !bundles.includes('dsh-sdk-app') ? 'interactive' : 'sdk'
}

/** @param {Bridge} bridge @param {string} surface @param {string} method @param {any} params */
function onCommand(bridge, surface, method, params) {
  const { sessions, board } = bridge
  const session = sessions.named(params.session)
  const part = session?.turn.part?.address.stream === params.stream ? session?.turn.part : undefined
  switch (method) {
    case 'abort':
      return part?.abort(params)
    case 'watch':
      return part?.watch(params)
    case 'agent.followup':
      return onFollowUp(bridge, params).catch((error) => bridge.ctx.logger.warn(`dsh-guard: follow-up: ${error}`))
    case 'release':
      return bridge.waits.end(session, 'released')
    case 'remember':
      if (session) session.memo = params.memo
      return
    case 'changed':
      // The sidecar acts on new settings with the next message that it gets, and a countdown sends none.
      if (params.topic === 'settings') bridge.sidecar.channel?.notify('sync', {})
      return board.changed(params.topic)
    case 'report':
      if (params.warning) board.toast(params.text, undefined, params.topic)
      if (params.alert) board.alert(params.text, params.session)
      if (surface === 'headless' || (surface !== 'interactive' && (params.warning || params.alert))) print(params.text)
  }
}
