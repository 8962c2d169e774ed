// The requests that the guard makes itself. They are nested in the host's, and change nothing that it stores.
import { note } from '../sessions.js'
import { forFallback } from './foreign.js'
import { asMessage, providerAndModel } from './history.js'

/** @typedef {import('../types.js').Chunk} Chunk */
/** @typedef {import('../types.js').Context} Context */
/** @typedef {import('../types.js').Request} Request */

/** They pass through every listener again, the guard's included. */
export const ours = new WeakSet()

/** @param {Request} request */
export const routeOf = ({ provider, model }) => `${provider}/${model}`

/** @param {Context} ctx @param {string} route @returns {Promise<any>} undefined for a model that DSH does not have */
export function modelInfo(ctx, route) {
  const { provider, model } = providerAndModel(route)
  return ctx.llm.resolveModelInfo(provider, model).catch(() => undefined)
}

/** The request for a fallback model, with only those settings that it has. @param {Context} ctx @param {Request} request @param {string} route */
async function rerouted(ctx, request, route) {
  const { reasoningEffort, maxTokens, temperature: _, ...rest } = request
  const info = await modelInfo(ctx, route)
  const to = {
    ...rest,
    ...providerAndModel(route),
    ...(info?.reasoning?.efforts.some((/** @type {any} */ { id }) => id === reasoningEffort) && { reasoningEffort }),
    ...(maxTokens && info?.defaultMaxTokens && { maxTokens: Math.min(maxTokens, info.defaultMaxTokens) }),
  }
  return { ...to, messages: request.messages.map((/** @type {any} */ message) => forFallback(message, to)) }
}

/** @param {Context} ctx @param {Request} request @param {import('../types.js').Tuning} tuning @returns {Promise<Request>} */
export async function tuned(ctx, request, { route, effort, temperature }) {
  if (!(route || effort || temperature)) return request
  const base = route ? await rerouted(ctx, request, route) : request
  return { ...base, ...(effort && { reasoningEffort: effort }), ...(temperature && { temperature }) }
}

/** @param {Request} request @param {import('../types.js').Lead} lead @returns {Request} */
export function ledBy(request, { message, note: after }) {
  const said = message.content.length ? [asMessage(message, routeOf(request))] : []
  return { ...request, messages: [...request.messages, ...said, ...(after ? [after] : [])] }
}

/** With no history and no tools. @param {Request} request @param {{ prompt?: string, said: string, max_tokens?: number }} ask */
export function bare(request, { prompt = '', said, max_tokens: maxTokens }) {
  const { tools: _tools, toolHistory: _history, ...rest } = request
  const messages = [note(prompt), asMessage({ content: [{ type: 'text', text: said }] }, routeOf(request))]
  return { ...rest, messages, ...(maxTokens && { maxTokens }) }
}

/** @param {Context} ctx @param {Request} request @returns {AsyncIterable<Chunk>} */
export function send(ctx, request) {
  ours.add(request)
  return ctx.llm.stream(request)
}
