// What the sidecar is told about a request, beyond the reply itself.
import { modelInfo, routeOf } from './requests.js'

/** @typedef {import('../types.js').Bridge} Bridge */
/** @typedef {import('../types.js').Request} Request */
/** @typedef {import('../sessions.js').Session} Session */

/** @param {any} block @returns {boolean} */
const isImage = (block) => block.type === 'image' || Boolean(block.content?.some?.(isImage))

/** @param {Bridge} bridge @param {Session} session @param {Request} request as the host made it */
export async function loadOf({ ctx, sessions }, { agent }, { messages }) {
  const described = sessions.fallbacks.map(async (route) => {
    const info = await modelInfo(ctx, route)
    const images = info?.inputModalities?.includes('image') ?? true
    return info ? [{ route, window: info.context?.contextWindow ?? 0, images }] : []
  })
  return {
    tokens: Math.max(1, Math.round(ctx.get('tokenMeter')?.measure(agent.session).totalTokens ?? 0)),
    images: messages.some(isImage),
    after_tool: messages.at(-1)?.role === 'tool',
    fallbacks: (await Promise.all(described)).flat(),
  }
}

/** @param {Request} request */
function toolsOf({ tools = [] }) {
  /** @param {any} tool */
  const types = ({ parameters }) =>
    Object.entries(parameters?.properties ?? {}).map(([name, { type }]) => [name, typeof type === 'string' ? type : ''])
  return Object.fromEntries(tools.map((/** @type {any} */ tool) => [tool.name, Object.fromEntries(types(tool))]))
}

/**
 * For a reply that does not simply go on to its calls.
 * @param {Bridge} bridge @param {Session} session @param {Request} request @param {Request} sent
 * @param {import('./connections.js').Connection} connection
 */
export async function circumstances(bridge, session, request, sent, connection) {
  const { ctx } = bridge
  const { agent } = session
  const [info, load] = await Promise.all([modelInfo(ctx, routeOf(sent)), loadOf(bridge, session, request)])
  return {
    url: connection.url,
    retry_after: connection.retryAfter,
    effort: sent.reasoningEffort ?? info?.reasoning?.defaultEffort,
    efforts: info?.reasoning?.efforts.map((/** @type {any} */ { id }) => id),
    temperature: sent.temperature,
    max_tokens: sent.maxTokens,
    window: info?.context?.contextWindow,
    load,
    tools: toolsOf(request),
    plan_mode: session.planMode,
    user_waiting: [...agent.inbox.nextStep, ...agent.inbox.nextTurn].some(({ source }) => source.kind === 'user'),
  }
}
