// A confused sidecar must not confuse the host, so a decision is used only if it has the right shape.

/** @type {Record<string, Record<string, string> | undefined>} */
const REQUIRED = {
  pass: {},
  inject: { note: 'string', commit: 'boolean' },
  splice: { note: 'string', block: 'number' },
  ask: { said: 'string' },
  retry: {},
  offer: { failure: 'object' },
  end: { reason: 'string' },
}
const LISTS = ['marks', 'add', 'describe']

/** @param {any} reply @returns {import('../types.js').Decision | undefined} */
export function asDecision(reply) {
  const required = REQUIRED[reply?.decision]
  const fits = required && Object.entries(required).every(([name, type]) => typeof reply[name] === type)
  return fits && LISTS.every((name) => Array.isArray(reply[name] ?? [])) ? { message: 'Stopped', ...reply } : undefined
}
