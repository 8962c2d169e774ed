// The hooks around a turn: prompts, endings, interrupted sessions and the inbox.

import { SOURCE, textOf } from '../sessions.js'
import { Turn } from '../turn.js'
import { sendHeld } from './followups.js'
import { onToolResult } from './steps.js'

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

  on('session/event', ({ id }, event) => {
    const listener = BY_EVENT[event.type]
    const session = listener && sessions.named(id)
    if (session) listener(bridge, session, event.data, event.time)
  })
  on('agent/created', ({ agent, source }) => {
    if (source === 'resume') onReopened(bridge, sessions.of(agent))
  })
  on('agent/disposed', ({ agent }) => {
    const session = sessions.of(agent)
    waits.end(session, 'stopped')
    sessions.close(session)
  })
  on('agent/inbox/inserted', ({ agent, message }) => {
    if (message.source.kind === 'user') waits.end(sessions.of(agent), 'user')
  })
  on('agent/status', ({ agent, status }) => status === 'idle' && onIdle(bridge, sessions.of(agent)))
  on('agent/turn-stopping', ({ agent, signal }) => sendHeld(bridge, sessions.of(agent), signal))
}

/** @type {Record<string, ((bridge: Bridge, session: Session, data: any, time: number) => void) | undefined>} */
const BY_EVENT = {
  'user/message'({ sessions }, session, message) {
    if (message.source.kind === 'goal' && message.source.round > 0) session.turn.isGoalRound = true
    if (message.source.kind !== 'user') return
    session.turn = new Turn()
    sessions.tell(session, 'user/prompt', { text: textOf(message) })
    session.prompt = textOf(message)
  },
  'plan/mode'(_, session, { active }) {
    session.planMode = active === true
  },
  'tool/call'(_, { turn }, { callId, name, arguments: args }, began) {
    turn.calls.set(callId, { name, arguments: args, began })
  },
  'tool/result': (bridge, session, { message }, time) => onToolResult(bridge, session, message, time),
  'turn/start': ({ waits }, session) => waits.end(session, 'stopped'),
  'turn/end'({ sessions }, session, { turn, reason }) {
    const { pending } = session.turn
    session.lastEnded = { turn, wakesUser: pending?.kind === 'over' && pending.wakesUser }
    session.turn = new Turn()
    session.retryChains.clear()
    if (reason.kind === 'aborted') session.followUp = undefined
    sessions.tell(session, 'turn/end', { turn, reason })
  },
}

/** An interruption is written only when the session is reopened, and fires no event. @param {Bridge} bridge @param {Session} session */
function onReopened({ sidecar, sessions }, session) {
  /** @type {any[]} */
  const events = session.agent.session.snapshotEvents()
  const prompt = events.findLast(({ type, data }) => type === 'user/message' && data.source.kind === 'user')
  session.prompt = prompt ? textOf(prompt.data) : ''
  session.planMode = events.findLast(({ type }) => type === 'plan/mode')?.data.active === true
  const turn = events.slice(
    Math.max(
      0,
      events.findLastIndex(({ type }) => type === 'turn/start'),
    ),
  )
  const end = turn.find(({ type }) => type === 'turn/end')
  // A host that is shut down in good order aborts its turns.
  if (end?.data.reason.kind !== 'interrupted' && end?.data.reason.reason?.kind !== 'disposed') return
  session.lastEnded = { turn: end.data.turn, wakesUser: false }
  const fields = {
    turn: end.data.turn,
    reason: { kind: 'interrupted' },
    age_s: (Date.now() - end.time) / 1000,
    last_tool: lastTool(turn),
  }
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

/** @param {Bridge} bridge @param {Session} session */
function onIdle(bridge, session) {
  const { agent, lastEnded } = session
  const { inbox } = agent
  // A note left over from a stopped turn would reach the model with the user's next prompt.
  for (const { id, source } of [...inbox.nextStep, ...inbox.nextTurn]) if (source.kind === SOURCE) inbox.remove(id)
  if (lastEnded?.wakesUser) wake(agent)
  return sendHeld(bridge, session)
}

/** @param {import('../types.js').Agent} agent */
function wake(agent) {
  const { inbox } = agent
  // Only a new message wakes an idle agent, so the last one queued is sent again.
  const [queue, send] = inbox.nextTurn.length ? [inbox.nextTurn, 'followup'] : [inbox.nextStep, 'steer']
  const last = queue.at(-1)
  if (last && queue.some((/** @type {any} */ message) => message.source.kind === 'user')) {
    inbox.remove(last.id)
    agent[send](last)
  }
}
