// Calls to the bridge and its feed of snapshots, both through the host's authenticated gateway.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.remote.js',
  factory(require) {
    const json = { mode: 'strict', typeSymbol: 'json', create: () => require('zod').z.any() }
    /** @param {string} method @param {string[]} names @param {object} [extra] */
    const describe = (method, names, extra) => ({
      id: `dsh-guard#guard/${method}`,
      service: 'guardRemote',
      namespace: 'guard',
      method,
      invocation: { kind: 'direct' },
      result: json,
      parameters: names.map((name) => ({ name, wire: name, source: 'json', codec: json })),
      ...extra,
    })
    /** @type {Set<() => void>} */
    const listeners = new Set()
    /** @type {Snapshot} */
    let snapshot = { status: { state: 'starting' }, waits: {}, notices: {}, revisions: { settings: 0, journal: 0 } }
    /** @type {Snapshot | undefined} */
    let first
    /** @type {any} */
    let api

    /** @param {ClientContext} ctx */
    async function follow(ctx) {
      api = ctx.remote.guard
      const feed = ctx.remote.$stream({
        name: 'guard',
        open: (/** @type {AbortSignal} */ signal) => api.watch(signal),
        ended: () => new Error('the guard feed ended'),
      })
      ctx.effect(() => () => feed.dispose())
      for await (const item of feed) {
        item.accept()
        snapshot = item.value
        first ??= snapshot
        for (const listener of listeners) listener()
      }
    }

    return {
      current: () => snapshot,
      /** Whether it came after this page opened. The server's clock may not be the browser's. @param {News} news */
      isNew: ({ id }) => id !== first?.toast?.id && id !== first?.alert?.id,
      /** @param {() => void} listener */
      subscribe(listener) {
        listeners.add(listener)
        return () => listeners.delete(listener)
      },
      /** Never rejects. @param {string} method @param {object} params @returns {Promise<Reply>} */
      async call(method, params = {}) {
        try {
          const reply = await api.call(method, params)
          if (!reply.ok) throw reply.error
          return reply.value
        } catch (error) {
          const message = String(/** @type {Error} */ (error)?.message ?? error)
          return { error: { en: message, zh: message } }
        }
      },
      /** @param {ClientContext} ctx */
      async apply(ctx) {
        const watch = describe('watch', [], { mode: 'stream', cancellation: { parameter: 'signal' } })
        await ctx.remote.$mount({ package: 'dsh-guard', descriptors: [describe('call', ['method', 'params']), watch] })
        ctx.inject(['remote.guard'], (/** @type {ClientContext} */ scope) => {
          follow(scope).catch((error) => console.warn('dsh-guard: feed', error))
        })
      },
    }
  },
})
