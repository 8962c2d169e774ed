// Between two steps: reports each tool's result as it comes, and acts on the answers before the next step.
import { createHash } from 'node:crypto'
import { note, SOURCE } from '../sessions.js'
import { asDecision } from '../stream/decisions.js'

/** @typedef {import('../types.js').Bridge} Bridge */
/** @typedef {import('../sessions.js').Session} Session */

const RESULT_END = 8000 // characters from each end of a long result

/** @param {any[]} content */
function clipped(content) {
  const text = content.map((block) => (block.type === 'text' ? block.text : JSON.stringify(block))).join('\n')
  if (text.length <= 2 * RESULT_END) return text
  const digest = createHash('sha1').update(text).digest('hex').slice(0, 12)
  return `${text.slice(0, RESULT_END)}\n…[#${digest}]…\n${text.slice(-RESULT_END)}`
}

/** The sidecar works on it while the host stores it. @param {Bridge} bridge @param {Session} session @param {any} message @param {number} time */
export function onToolResult({ sessions }, session, { toolCallId, content, isError }, time) {
  const { calls, verdicts } = session.turn
  const call = calls.get(toolCallId)
  if (!calls.delete(toolCallId) || !call) return
  const { name, arguments: args, began } = call
  const params = {
    name,
    arguments: args,
    result: clipped(content),
    error: isError === true,
    seconds: (time - began) / 1000,
  }
  verdicts.push(sessions.channelFor(session)?.decide('tool/result', { session: session.id, ...params }))
}

/** @param {Bridge} bridge */
export function guardSteps({ ctx, sessions, waits }) {
  /** @param {any} payload @param {() => Promise<any>} next */
  async function onPreStep({ agent, messages, signal }, next) {
    const session = sessions.of(agent)
    const { turn } = session
    // Rejecting drops what the step took from the inbox, so anyone else's message keeps it going.
    const isOursAlone = messages.every((/** @type {any} */ message) => message.source.kind === SOURCE)
    if (turn.pending?.kind === 'reject') {
      turn.plan(isOursAlone ? { kind: 'over', wakesUser: true } : undefined)
      if (isOursAlone) return { kind: 'reject' }
    }
    const step = await next()
    const notes = []
    for (const verdict of turn.verdicts.splice(0)) {
      const decision = sessions.follow(session, asDecision(await verdict))
      if (decision?.decision === 'inject') notes.push(note(decision.note, turn.marks.splice(0)))
      if (decision?.decision === 'end')
        turn.plan({ kind: 'fail', failure: { code: 'GUARD_STOPPED', message: decision.message } })
      if (isOursAlone) await waits.pause(session, decision, signal)
    }
    return notes.length && step.kind === 'enter' ? { ...step, messages: [...notes, ...step.messages] } : step
  }

  ctx.on('agent/pre-step', onPreStep)
}
