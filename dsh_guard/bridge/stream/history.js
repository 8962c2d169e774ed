// What may enter history. Providers sign a reply's thinking and tie its calls to it, so there is one rule:
//
//   A message holds the thinking and the calls of ONE reply, made to exactly the history that stands before it.
//
// So a continuation adds only its text to a message. If it makes calls, it becomes a message of its own, after
// the message and the note that it was shown. Calls whose thinking came unsigned, because the reply never
// finished, are dropped. Thinking that has lost what it led to goes with it. No text follows a call.
import { randomUUID } from 'node:crypto'

/** @typedef {import('../types.js').Block} Block */
/** @typedef {import('../types.js').Committed} Committed */
/** @typedef {import('../types.js').Origin} Origin */

// On OpenAI-style routes the "signature" only names the wire field, so it still fits thinking that was trimmed.
const FIELD_NAME = /^reasoning(_[a-z]+)?$/

/** @param {{ type: string }} block */
export const isCall = ({ type }) => type === 'tool-call'
/** @param {{ type: string }} block */
export const isThinking = ({ type }) => type === 'reasoning'

/** @param {string} text */
function isWholeJson(text) {
  try {
    return typeof JSON.parse(text) === 'object'
  } catch {
    return false
  }
}

/** An adapter may "repair" a half call into {}, so only the raw arguments can tell.
 * @param {Block} call @param {Block[]} reply @param {string} finish */
export function mayRun(call, reply, finish) {
  if ((finish === 'cut' || finish === 'error') && reply.some(isThinking)) return false
  const isNormal = finish === 'stop' || finish === 'tool-calls'
  return isWholeJson(call.text) || (call.text === '' && (isNormal || call !== reply.at(-1)))
}

/** @param {Block} block */
function contentOf({ type, text, id, name, final }) {
  if (final) return final
  if (type !== 'tool-call') return { type, text: text.toWellFormed() }
  return {
    type,
    id: id || `call_${randomUUID().slice(0, 18)}`,
    name: name ?? '',
    arguments: text.toWellFormed() || '{}',
  }
}

/** @param {Block} block */
function replayOf({ type, replay, final }) {
  const isEdited = type === 'reasoning' && !final && !FIELD_NAME.test(replay?.thinkingSignature ?? '')
  return replay?.type === type && !isEdited ? replay : { type }
}

/** @param {Block[]} blocks */
function textFirst(blocks) {
  const at = blocks.findIndex(isCall)
  const late = at < 0 ? [] : blocks.slice(at).filter(({ type }) => type === 'text')
  const moved = late.map((block) => ({ ...block, replay: undefined }))
  return blocks.filter((block) => !late.includes(block)).toSpliced(at, 0, ...moved)
}

/** One reply's blocks, as they may be stored. @param {Block[]} blocks @param {Origin} origin @returns {Committed} */
export function committable(blocks, { response }) {
  const kept = textFirst(
    blocks.filter((block) => (isCall(block) ? block.runs : block.text || (isThinking(block) && block.final))),
  )
  if (blocks.some((block) => !isThinking(block))) kept.length = kept.findLastIndex((block) => !isThinking(block)) + 1
  const message = { content: kept.map(contentOf), replay: response && { response, blocks: kept.map(replayOf) } }
  return kept.some((block) => isCall(block) && !block.final) ? withThinking(message) : message
}

/** DeepSeek wants thinking beside every call, even if it is empty. DSH's other adapter leaves that out.
 * @param {Committed} message @returns {Committed} */
export function withThinking(message) {
  const { content, replay } = message
  if (!content.some(isCall) || content.some(isThinking)) return message
  return {
    content: [{ type: 'reasoning', text: '' }, ...content],
    replay: replay && { ...replay, blocks: [{ type: 'reasoning' }, ...replay.blocks] },
  }
}

/** @param {string} route */
export function providerAndModel(route) {
  const slash = route.indexOf('/')
  return { provider: route.slice(0, slash), model: route.slice(slash + 1) }
}

/** @param {Committed} committed @param {string} route */
export function asMessage({ content, replay }, route) {
  const source = { kind: 'model', ...providerAndModel(route), ...(replay && { replayState: replay }) }
  return { id: randomUUID(), role: 'assistant', content, source }
}
