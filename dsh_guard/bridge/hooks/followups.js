// Sends the sidecar's `agent.followup` after its delay, unless the user has got there first.
import { note } from '../sessions.js'

/** @typedef {import('../types.js').Bridge} Bridge */
/** @typedef {import('../types.js').FollowUp} FollowUp */
/** @typedef {import('../sessions.js').Session} Session */

/** @param {Bridge} bridge @param {FollowUp} followUp */
export async function onFollowUp(bridge, followUp) {
  const session = bridge.sessions.named(followUp.session)
  if (!session) return
  if (followUp.turn === null && session.agent.status === 'running') session.followUp = followUp
  else if (followUp.turn === null || followUp.turn === session.lastEnded?.turn) await send(bridge, session, followUp)
}

/**
 * One that was asked for in mid-turn is queued before the turn ends, since headless exits at the first idle.
 * If the turn fails instead, it is sent afterwards.
 * @param {Bridge} bridge @param {Session} session @param {AbortSignal} [signal] of the turn that is ending
 */
export async function sendHeld(bridge, session, signal) {
  const { followUp } = session
  session.followUp = undefined
  if (followUp && (signal || followUp.asked)) await send(bridge, session, followUp, signal)
}

/** @param {Bridge} bridge @param {Session} session @param {FollowUp} followUp @param {AbortSignal} [signal] of the turn that is ending */
async function send({ ctx, waits, sessions }, session, { note: text, mark, delay_ms: delayMs, asked }, signal) {
  const { agent } = session
  const inTheWay = () =>
    (!signal && agent.status !== 'idle') ||
    (!asked && (agent.inbox.hasPending || ctx.get('goals')?.get(agent)?.phase === 'paused'))
  if (!inTheWay() && (await waits.wait(session, { kind: 'follow-up', delayMs, cause: mark.why, signal })) !== 'due')
    return
  if (inTheWay()) sessions.tell(session, 'wait/cancelled')
  else agent.followup(note(text, [mark]))
}
