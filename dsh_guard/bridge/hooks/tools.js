// The `tools/post-execute` hook: reports each call and its result, and passes a note on to the model.
import { createHash } from 'node:crypto'
import { note } from '../sessions.js'
import { asDecision } from '../stream/decisions.js'

/** @param {import('../types.js').Bridge} bridge */
export function guardTools({ ctx, sessions }) {
  /** @param {any} call @param {any} result @param {() => Promise<any>} next */
  async function onResult(call, result, next) {
    const outcome = await next()
    // A nested call comes from a program that the model wrote, not from the model.
    if (!call.agent || call.parent !== undefined) return outcome
    const session = sessions.of(call.agent)
    const { turn } = session
    const seconds = (Date.now() - (turn.callStarts.get(call.callId) ?? Date.now())) / 1000
    turn.callStarts.delete(call.callId)
    const decision = asDecision(
      await sessions.channelFor(session)?.decide('tool/result', {
        session: session.id,
        name: call.name,
        arguments: JSON.stringify(call.arguments) ?? '',
        result: createHash('sha256')
          .update(JSON.stringify([result.isError, result.content]))
          .digest('base64'),
        seconds,
      }),
    )
    if (decision?.decision === 'end')
      turn.endWith ??= { message: decision.message || 'Stopped', marks: decision.marks ?? [] }
    if (decision?.decision !== 'inject') return outcome
    return {
      ...outcome,
      additionalContexts: [note(decision.note, decision.marks), ...(outcome.additionalContexts ?? [])],
    }
  }

  ctx.on('tools/post-execute', onResult)
}
