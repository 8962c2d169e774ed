// The hooks around a turn: prompts, endings, interrupted sessions and the inbox.

import { SOURCE, textOf } from '../sessions.js'
import { onTurnStopping } from './followups.js'

/** @typedef {import('../types.js').Bridge} Bridge */
/** @typedef {import('../sessions.js').Session} Session */

/** @type {Record<string, string | undefined>} */
const UNFINISHED_TOOL = { TOOL_OUTCOME_UNKNOWN: 'unknown', TOOL_NOT_STARTED: 'not-started' }
const ASKING_TOOLS = ['ask_user_question', 'exit_plan_mode']

/** @param {Bridge} bridge */
export function guardTurns(bridge) {
  const { ctx, sessions, waits } = bridge
  /** A listener that throws or rejects would end the user's turn, or the host. @param {string} event @param {(...args: any[]) => unknown} listener */
  const on = (event, listener) =>
    ctx.on(event, async (/** @type {any[]} */ ...args) => {
      try {
        await listener(...args)
      } catch (error) {
        ctx.logger.warn(`dsh-guard: ${event}: ${error}`)
      }
    })

  on('session/event', ({ id }, { type, data, time }) => {
    if (type === 'user/message' && data.source.kind === 'user') onPrompt(bridge, sessions.named(id), textOf(data))
    else if (type === 'tool/call') sessions.named(id)?.turn.callStarts.set(data.callId, time)
    else if (type === 'turn/start') waits.end(sessions.named(id), 'stopped')
    else if (type === 'turn/end') onTurnEnd(bridge, sessions.named(id), data)
  })
  on('agent/created', ({ agent, source }) => {
    if (source === 'resume') onReopened(bridge, sessions.of(agent))
  })
  on('agent/disposed', ({ agent }) => {
    const session = sessions.of(agent)
    waits.end(session, 'stopped')
    session.introducedTo?.notify('session/event', { type: 'session/close', session: session.id })
  })
  on('agent/inbox/inserted', ({ agent, message }) => {
    if (message.source.kind === 'user') waits.end(sessions.of(agent), 'user')
  })
  on('agent/status', ({ agent, status }) => status === 'idle' && onIdle(sessions.of(agent)))
  on('agent/turn-stopping', ({ agent, signal }) => onTurnStopping(bridge, sessions.of(agent), signal))

  ctx.on('agent/pre-step', async (/** @type {any} */ { agent, messages }, /** @type {() => Promise<any>} */ next) => {
    const { turn } = sessions.of(agent)
    if (!turn.rejectNextStep) return next()
    turn.rejectNextStep = false
    // Rejecting drops what the step took from the inbox, so anyone else's message keeps it going.
    return messages.every((/** @type {any} */ message) => message.source.kind === SOURCE) ? { kind: 'reject' } : next()
  })
}

/** @param {Bridge} bridge @param {Session | undefined} session @param {string} text */
function onPrompt({ sessions }, session, text) {
  if (!session) return
  session.resetTurn()
  session.memo = undefined
  sessions.tell(session, 'user/prompt', { text })
  session.prompt = text
}

/** @param {Bridge} bridge @param {Session | undefined} session @param {{ turn: number, reason: object }} end */
function onTurnEnd({ sessions }, session, { turn, reason }) {
  if (!session) return
  session.resetTurn()
  session.retryChains.clear()
  session.part = undefined
  session.lastEnded = turn
  sessions.tell(session, 'turn/end', { turn, reason })
}

/** An interruption is written only when the session is reopened, and fires no event. @param {Bridge} bridge @param {Session} session */
function onReopened({ sidecar, sessions }, session) {
  /** @type {any[]} */
  const events = session.agent.session.snapshotEvents()
  const prompt = events.findLast(({ type, data }) => type === 'user/message' && data.source.kind === 'user')
  session.prompt = prompt ? textOf(prompt.data) : ''
  const turn = events.slice(
    Math.max(
      0,
      events.findLastIndex(({ type }) => type === 'turn/start'),
    ),
  )
  const end = turn.find(({ type }) => type === 'turn/end')
  if (end?.data.reason.kind !== 'interrupted') return
  session.lastEnded = end.data.turn
  const fields = { ...end.data, age_s: (Date.now() - end.time) / 1000, last_tool: lastTool(turn) }
  sidecar.ready().then(() => session.agent.status === 'idle' && sessions.tell(session, 'turn/end', fields))
}

/** @param {any[]} events of one turn */
function lastTool(events) {
  /** @param {string} prefix */
  const last = (prefix) => events.findLast(({ type }) => type.startsWith(prefix))
  const result = last('tool/result')
  const state = result ? (UNFINISHED_TOOL[result.data.error?.code] ?? 'finished') : 'none'
  const asking = state === 'unknown' && ASKING_TOOLS.includes(last('tool/call')?.data.name)
  return asking || last('approval/')?.type === 'approval/asked' ? 'asked-user' : state
}

/** @param {Session} session */
function onIdle(session) {
  const { agent, wakeForUser } = session
  const { inbox } = agent
  session.wakeForUser = false
  // A note left over from a stopped turn would reach the model with the user's next prompt.
  for (const { id, source } of [...inbox.nextStep, ...inbox.nextTurn]) if (source.kind === SOURCE) inbox.remove(id)
  if (!wakeForUser) return
  // Only a new message wakes an idle agent, so the last one queued is sent again.
  const [queue, send] = inbox.nextTurn.length ? [inbox.nextTurn, 'followup'] : [inbox.nextStep, 'steer']
  const last = queue.at(-1)
  if (last && queue.some((/** @type {any} */ message) => message.source.kind === 'user')) {
    inbox.remove(last.id)
    agent[send](last)
  }
}
