// What the views read and change: the bridge's snapshot, the sidecar's answers, and state that outlives a view.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.state.js',
  factory(require) {
    const { useEffect, useState, useSyncExternalStore } = require('react')
    const TYPING_MS = 250
    /** @type {Map<string, any>} */
    const cells = new Map()
    /** @type {Set<() => void>} */
    const listeners = new Set()
    const announce = () => {
      for (const listener of listeners) listener()
    }
    /** @param {() => void} listener */
    function listen(listener) {
      listeners.add(listener)
      addEventListener('storage', listener)
      return () => {
        listeners.delete(listener)
        removeEventListener('storage', listener)
      }
    }

    /** @type {State['kept']} */
    const kept = (name) => cells.get(name)

    /** @type {State['keep']} */
    function keep(name, value) {
      cells.set(name, value)
      announce()
    }

    /** Like useState, but it lasts through a change of tab and a closed dialog. @type {State['useKept']} */
    const useKept = (name, initial) => [
      useSyncExternalStore(listen, () => kept(name)) ?? initial,
      (value) => keep(name, value),
    ]

    /** Likewise for a text, but for good and in every tab of this browser. @type {State['useStored']} */
    function useStored(name) {
      const key = `dsh-guard.${name}`
      const store = (/** @type {string} */ value) => {
        localStorage.setItem(key, value)
        announce()
      }
      return [useSyncExternalStore(listen, () => localStorage.getItem(key) ?? ''), store]
    }

    /** The value as it was when the user last paused in typing. @type {State['useSettled']} */
    function useSettled(value) {
      const [settled, setSettled] = useState(value)
      useEffect(() => {
        const timer = setTimeout(() => setSettled(value), TYPING_MS)
        return () => clearTimeout(timer)
      }, [JSON.stringify(value)])
      return settled
    }

    /** Changes go one at a time, so that they are made in the user's order. @type {Promise<unknown>} */
    let lastChange = Promise.resolve()

    /** @returns {Promise<State>} */
    async function load() {
      const { call, subscribe, current, isNew } = await require.async('./client.remote.js')
      /** @type {State['useSnapshot']} */
      const useSnapshot = () => useSyncExternalStore(subscribe, current)

      /** Fetches again when the params or a topic change, or the sidecar comes back. Null params fetch nothing. @type {State['useQuery']} */
      function useQuery(method, params, ...topics) {
        const { status, revisions } = useSnapshot()
        const [reply, setReply] = useState({})
        const request = JSON.stringify(params)
        const version = `${topics.map((topic) => revisions[topic])}`
        useEffect(() => {
          let wanted = true
          if (!params) setReply({})
          else if (status.state === 'up')
            call(method, params).then((/** @type {Reply} */ fresh) => wanted && setReply({ ...fresh, params }))
          return () => {
            wanted = false
          }
        }, [method, request, version, status.state])
        return reply
      }

      /** A call, and the error of its last use, which lapses when the sidecar comes or goes. @type {State['useAction']} */
      function useAction() {
        const { state } = useSnapshot().status
        const [last, setLast] = useState(/** @type {Reply & { state?: string }} */ ({}))
        /** @param {string} method @param {object} [params] */
        const act = async (method, params) => {
          const reply = await call(method, params)
          setLast({ error: reply.error, state: current().status.state })
          return reply
        }
        return [act, last.state === state ? last.error : undefined]
      }

      /** @type {State['useSettings']} */
      function useSettings() {
        const { value, error } = useQuery('settings/get', {}, 'settings')
        useEffect(() => value && keep('settings', value), [value])
        return { value: useKept('settings', undefined)[0], error }
      }

      /** Changes one setting. A refusal is shown only while the settings are as it found them. @type {State['useChange']} */
      function useChange(key) {
        const [settings] = useKept('settings', undefined)
        const [refusal, setRefusal] = useKept(`refusal ${key}`, /** @type {Reply & { under?: string }} */ ({}))
        /** @param {unknown} value @param {{ seen?: unknown, base?: unknown }} [from] */
        const send = async (value, from = {}) => {
          const guards = Object.entries(from).map(([name, earlier]) => [name, { [key]: earlier }])
          const reply = await call('settings/set', { changes: { [key]: value }, ...Object.fromEntries(guards) })
          keep('settings', reply.value ?? (await call('settings/get')).value ?? kept('settings'))
          setRefusal(reply.error ? { error: reply.error, under: JSON.stringify(kept('settings')) } : {})
          return !reply.error
        }
        return {
          change(value, from) {
            const done = lastChange.then(() => send(value, from))
            lastChange = done
            return done
          },
          error: refusal.error && refusal.under === JSON.stringify(settings) ? refusal.error : undefined,
          forget: () => setRefusal({}),
        }
      }

      return {
        call,
        isNew,
        kept,
        keep,
        useKept,
        useStored,
        useSettled,
        useSnapshot,
        useQuery,
        useAction,
        useSettings,
        useChange,
      }
    }

    return { load }
  },
})
