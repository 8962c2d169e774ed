// One quiet row in the chat for each intervention. It derives from logged events, so it survives a reload.
// Also the row of /guard.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.row.js',
  factory: (require) => ({
    /** @param {ClientContext} ctx @param {Kit} kit */
    apply(ctx, { h, slot, useAction, useQuery, useWords, Button, Problem }) {
      const { Fragment, useState } = require('react')

      /** A throw in here would empty the whole chat, so it assumes nothing. @param {any} event @returns {ChatMark[]} */
      function marksOf(event) {
        const { type, data } = event ?? {}
        const carried =
          type === 'assistant/message' || type === 'assistant/attempt'
            ? data?.stream?.findLast?.((/** @type {any} */ record) => record?.chunk?.guard)?.chunk.guard
            : type === 'user/message' && data?.source?.kind === 'dsh-guard' && data.source.marks
        return Array.isArray(carried) ? carried.filter((mark) => mark?.summary) : []
      }

      /** @type {View<{ unit: string, session: string }>} */
      function NotALoop({ unit, session }) {
        const { t } = useWords()
        const [act, error] = useAction()
        const [used, setUsed] = useState(false)
        const { value: chosen } = useQuery('conversation', { session }, 'journal')
        const allowed = used || chosen?.allowed.includes(unit)
        const onClick = async () => setUsed(!(await act('allow', { session, unit })).error)
        return h(
          Fragment,
          null,
          h(Button, { onClick, disabled: allowed }, t(allowed ? 'row.allowed' : 'row.allow')),
          h(Problem, { text: error }),
        )
      }

      /** @type {View<{ mark: ChatMark, session: string }>} */
      function Intervention({ mark, session }) {
        const { t, say } = useWords()
        // Giving up needs the user, so that row starts open.
        const [open, setOpen] = useState(mark.kind === 'gave-up')
        const [copied, setCopied] = useState(false)
        const copy = () =>
          navigator.clipboard?.writeText(mark.trimmed ?? '').then(
            () => setCopied(true),
            () => {},
          )
        /** @param {'note' | 'trimmed'} name */
        const quote = (name) =>
          mark[name] &&
          h(
            'div',
            null,
            h('div', { className: 'dg-help' }, t(`row.${name}`)),
            h('pre', { className: 'dg-card dg-quote', tabIndex: 0 }, String(mark[name])),
          )
        const onToggle = (/** @type {any} */ event) => setOpen(event.target.open)
        return h(
          'details',
          { className: 'dg-fold dg-mark', 'data-kind': mark.kind, open, onToggle },
          h('summary', null, t('row.summary', { summary: say(mark.summary) })),
          h(
            'div',
            { className: 'dg-stack' },
            h('div', null, say(mark.why)),
            quote('note'),
            quote('trimmed'),
            (mark.trimmed || mark.unit) &&
              h(
                'div',
                { className: 'dg-line' },
                mark.trimmed && h(Button, { onClick: copy }, t(copied ? 'row.copied' : 'row.copy')),
                open && mark.unit && h(NotALoop, { unit: mark.unit, session }),
              ),
          ),
        )
      }

      ctx.uiConversation.events.register({
        kind: 'dsh-guard',
        target: 'chat',
        match: (/** @type {any} */ event) => (marksOf(event).length ? { id: String(event.seq), role: 'start' } : null),
        start: (/** @type {unknown} */ _, /** @type {any} */ { event }) => ({ marks: marksOf(event), seq: event.seq }),
        update: (/** @type {any} */ { state }) => state,
        buildViewNode: (/** @type {any} */ { key, id, state, start }) =>
          state
            ? {
                key,
                id,
                kind: 'dsh-guard',
                target: 'chat',
                anchorSeq: state.seq,
                location: start.location,
                visibility: 'visible',
                groupTree: 'turn',
                data: state,
              }
            : null,
      })
      // The host's own row would clip the doctor's findings to one line.
      slot(ctx, 'conversation.chat.commandview', { key: 'guard' }, ({ node: { outcome }, t }) =>
        h(
          'div',
          { className: 'dg dg-command' },
          h('b', { className: outcome?.kind === 'error' ? 'dg-bad' : undefined }, '/guard'),
          outcome?.text ?? t('working'),
        ),
      )
      slot(ctx, 'conversation.chat.node', { key: 'dsh-guard' }, ({ node, sessionId }) =>
        h(
          'div',
          { className: 'dg' },
          node.data.marks.map((/** @type {ChatMark} */ mark, /** @type {number} */ key) =>
            h(Intervention, { key, mark, session: sessionId }),
          ),
        ),
      )
    },
  }),
})
