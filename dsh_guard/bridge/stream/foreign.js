// Messages that one model made and another must accept.
//
// DSH files every message under the user's own model. One that a fallback model made therefore names its true
// maker in its replay state. The user's model, with or without the guard, then takes it as another model's.
import { isCall, isThinking, providerAndModel, withThinking } from './history.js'

/** @typedef {import('../types.js').Committed} Committed */
/** @typedef {import('../types.js').Request} Request */

const STAND_IN = '…'

/** Kimi wants `reasoning_content` beside every call, and DSH sends that only with a model's own messages.
 * @param {Request} request */
const wantsOwnThinking = ({ provider, model, reasoningEffort }) =>
  /^(moonshot|kimi)/i.test(provider) || (/kimi/i.test(model) && Boolean(reasoningEffort))

/** A message with calls, in the form that this request's model accepts. `asMade` undoes it.
 * @param {Committed} message @param {Request} request @returns {Committed} */
function acceptableTo(message, request) {
  const { content, replay } = withThinking(message)
  if (!content.some(isCall) || !wantsOwnThinking(request)) return { content, replay }
  const { provider, model } = request
  const own = { kind: 'pi-ai', version: 2, api: 'openai-completions', provider, model, stopReason: 'toolUse' }
  const blocks = content.map((block, at) => ({
    type: block.type,
    ...(isThinking(block) && { thinkingSignature: 'reasoning_content' }),
    ...(replay && { guardMade: replay.blocks[at] }),
  }))
  return {
    content: content.map((block) => (isThinking(block) && !block.text ? { ...block, text: STAND_IN } : block)),
    replay: { response: { ...own, guardMade: replay?.response ?? null }, blocks },
  }
}

/** @param {Committed} message @returns {Committed} */
function asMade(message) {
  const { content, replay } = message
  if (replay?.response.guardMade === undefined) return message
  const response = replay.response.guardMade
  return {
    content: content.map((block) => (isThinking(block) && block.text === STAND_IN ? { ...block, text: '' } : block)),
    replay: response ? { response, blocks: replay.blocks.map((entry) => entry.guardMade ?? entry) } : undefined,
  }
}

/** To be stored. @param {Committed} message @param {import('../types.js').Origin} origin @returns {Committed} */
export function filed(message, { route, filedUnder }) {
  if (!filedUnder) return message
  const replay = message.replay && { ...message.replay, response: { ...message.replay.response, guardRoute: route } }
  return acceptableTo({ ...message, replay }, filedUnder)
}

/** A stored message, for a request to a fallback model. @param {any} message @param {Request} request */
export function forFallback(message, request) {
  if (message.role !== 'assistant') return message
  const { replayState, ...filedAs } = message.source
  const made = asMade({ content: message.content, replay: replayState?.blocks && replayState })
  const route = made.replay?.response.guardRoute
  const maker = route ? providerAndModel(route) : filedAs
  const isOwn = maker.provider === request.provider && maker.model === request.model && made.replay
  const { content, replay } = isOwn ? made : acceptableTo(made, request)
  const { provider, model } = replay?.response.guardMade === undefined ? maker : request
  return { ...message, content, source: { ...filedAs, provider, model, ...(replay && { replayState: replay }) } }
}
