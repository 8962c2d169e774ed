// Above the composer: the countdown of a wait, a cut in the message under way, or a sidecar that is down.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.dock.js',
  factory: (require) => ({
    /** @param {ClientContext} ctx @param {Kit} kit */
    apply(ctx, { h, slot, useAction, useKept, useSnapshot, useWords, Button, Problem }) {
      const { useEffect, useReducer } = require('react')

      /** @param {number} milliseconds */
      function clock(milliseconds) {
        const seconds = Math.max(0, Math.ceil(milliseconds / 1000))
        const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60]
        const padded = (/** @type {number} */ n) => String(n).padStart(2, '0')
        return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(seconds % 60)}`
      }

      /** @type {View<{ wait: Snapshot['waits'][string] }>} */
      function Countdown({ wait: { session, kind, until, cause } }) {
        const { t, say } = useWords()
        const [act, error] = useAction()
        const [, tick] = useReducer((/** @type {number} */ n) => n + 1, 0)
        useEffect(() => {
          const timer = until === null ? undefined : setInterval(tick, 250)
          return () => clearInterval(timer)
        }, [until])
        return h(
          'div',
          { className: 'dg dg-dock dg-line', role: 'timer' },
          h(
            'span',
            { className: 'dg-grow' },
            until !== null && h('b', null, t(`wait.${kind}`, { time: clock(until - Date.now()) })),
            say(cause),
          ),
          h(
            Button,
            { primary: until === null, onClick: () => act('wait/now', { session }) },
            t(until === null ? 'wait.resume' : 'wait.now'),
          ),
          h(Button, { onClick: () => act('wait/cancel', { session }) }, t(until === null ? 'dismiss' : 'cancel')),
          h(Problem, { text: error }),
        )
      }

      /** @type {View<{ text: Bilingual } & Children>} */
      function Notice({ text, children }) {
        const { t, say } = useWords()
        const words = h('span', { className: 'dg-grow' }, h('b', null, t('title')), say(text))
        return h('div', { className: 'dg dg-dock dg-line', role: 'status' }, words, children)
      }

      /** @type {View<{ sessionId: string }>} */
      function Dock({ sessionId }) {
        const { t } = useWords()
        const { status, waits, notices } = useSnapshot()
        const [act, error] = useAction()
        const [dismissed, setDismissed] = useKept('dismissed status', '')
        const wait = waits[sessionId]
        if (wait) return h(Countdown, { key: wait.until, wait })
        if (notices[sessionId]) return h(Notice, { text: notices[sessionId] })
        if (!status.text || status.text.en === dismissed) return null
        return h(
          Notice,
          { text: status.text },
          status.state === 'down' && h(Button, { onClick: () => act('restart') }, t('doctor.restart')),
          h(Button, { onClick: () => setDismissed(status.text?.en ?? '') }, t('dismiss')),
          h(Problem, { text: error }),
        )
      }

      slot(ctx, 'conversation.input.dock', { id: 'dsh-guard' }, Dock)
    },
  }),
})
