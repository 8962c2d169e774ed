// Stands for any other plugin that answers a provider's failure by moving the agent to a second provider.
// It minds only the sessions whose id begins with "fallback", so that other cases can share its host.
export const name = 'fallback'

const CODES = ['AUTH', 'QUOTA', 'RATE_LIMIT', 'SERVER']

export function apply(ctx) {
  const moved = new WeakSet()
  ctx.on('agent/request-error', async ({ agent, failure }, next) => {
    if (!agent.session.id.startsWith(name) || moved.has(agent) || !CODES.includes(failure.code)) return next()
    moved.add(agent)
    return { kind: 'retry' }
  })
  const reroute = async ({ agent }, next) => {
    const request = await next()
    if (!moved.has(agent)) return request
    const { reasoningEffort: _, ...rest } = request // the second model has no efforts
    return { ...rest, provider: 'wide', model: 'mock' }
  }
  ctx.on('agent/request', reroute, { prepend: true })
}
