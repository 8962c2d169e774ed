// The Activity tab: the turns in which the guard acted, a page at a time, each with its steps inside.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.activity.js',
  factory: () => ({
    /** @param {Kit} kit */
    view({ h, useAction, useConversations, useKept, useQuery, useSettled, useWords, ...controls }) {
      const { Button, ConfirmButton, Select, Problem } = controls
      const PAGE = 30
      const MAX_TITLES = 10
      /** @typedef {GuardSettings['labels']} Labels */

      /** @type {View<{ step: any, labels: Labels }>} */
      function Step({ step: { time, kind, why, excerpt, rule, provider }, labels }) {
        const { say, language } = useWords()
        const when = new Date(time * 1000).toLocaleTimeString(language)
        return h(
          'li',
          null,
          h('b', null, say(labels.kinds[kind]) || kind),
          say(why),
          excerpt && h('div', { className: 'dg-excerpt' }, excerpt),
          h('div', { className: 'dg-help' }, [when, rule, provider].filter(Boolean).join(' · ')),
        )
      }

      /** @type {View<{ entry: any, labels: Labels }>} */
      function Entry({ entry, labels }) {
        const { t, say, language } = useWords()
        const { titleOf, open } = useConversations()
        const { time, conversation, outcome, steps, requests } = entry
        /** @param {number} seconds */
        const date = (seconds) =>
          new Date(seconds * 1000).toLocaleString(language, { dateStyle: 'medium', timeStyle: 'short' })
        // "Retrying" is no longer true once anything has followed it.
        const standing = steps.filter((/** @type {any} */ step) => step.kind !== 'retried' || step === steps.at(-1))
        const done = [...Map.groupBy(standing, (/** @type {any} */ step) => step.kind)].map(
          ([kind, { length }]) => (say(labels.kinds[kind]) || kind) + (length > 1 ? ` ×${length}` : ''),
        )
        const title = titleOf(conversation)
        const tokens = entry.input_tokens + entry.output_tokens
        const figures = [
          ...entry.models,
          requests && t('activity.requests', { n: requests }),
          tokens && t(entry.estimated ? 'activity.aboutTokens' : 'activity.tokens', { n: tokens.toLocaleString() }),
          entry.waited_s >= 1 && t('activity.waited', { n: Math.round(entry.waited_s).toLocaleString() }),
        ].filter(Boolean)
        const ending = [
          outcome !== 'finished' && say(entry.why ?? labels.causes[entry.cause]),
          entry.come_back && t('activity.comeBack', { time: date(entry.come_back) }),
        ].filter(Boolean)
        return h(
          'li',
          { className: 'dg-row dg-entry' },
          h(
            'div',
            { className: 'dg-line' },
            h(
              'div',
              { className: 'dg-grow' },
              title
                ? h('button', { type: 'button', className: 'dg-link', onClick: () => open(conversation) }, title)
                : conversation || t('title'),
            ),
            h('span', { className: 'dg-badge', 'data-outcome': outcome }, say(labels.outcomes[outcome])),
          ),
          ending.length > 0 && h('div', { className: 'dg-reason' }, ending.join(t('space'))),
          h(
            'details',
            { className: 'dg-fold' },
            h('summary', null, done.join(' · ')),
            h(
              'ol',
              { className: 'dg-card dg-list' },
              steps.map((/** @type {any} */ step) => h(Step, { key: step.id, step, labels })),
            ),
          ),
          h(
            'div',
            { className: 'dg-help' },
            [date(time), entry.session !== conversation && t('activity.subagent'), ...figures]
              .filter(Boolean)
              .join(' · '),
          ),
        )
      }

      /** @type {View<{ settings: GuardSettings }>} */
      return function Activity({ settings: { labels } }) {
        const { t, say } = useWords()
        const { titled } = useConversations()
        const [view, setView] = useKept('activity', {
          filter: { text: '', handler: '', outcome: '' },
          pageStarts: /** @type {number[]} */ ([]),
        })
        const { filter, pageStarts } = view
        const text = useSettled(filter.text).trim()
        // Only the browser knows the conversations' titles.
        const asked = { ...filter, text, conversations: text ? titled(text).slice(0, MAX_TITLES) : [] }
        const page = { limit: PAGE + 1, before: pageStarts.at(-1) ?? null }
        const { value: found, error } = useQuery('activity', { ...asked, ...page }, 'journal')
        const [act, clearError] = useAction()
        /** @param {Partial<typeof filter>} change */
        const narrow = (change) => setView({ filter: { ...filter, ...change }, pageStarts: [] })
        /** @param {number[]} starts */
        const turnTo = (starts) => setView({ filter, pageStarts: starts })
        /** @param {'handler' | 'outcome'} name */
        const select = (name) =>
          h(Select, {
            label: t(`activity.${name}`),
            value: filter[name],
            options: [
              ['', t(`activity.${name}.all`)],
              ...Object.entries(labels[`${name}s`]).map(([value, label]) => [value, say(label)]),
            ],
            onChange: (/** @type {string} */ value) => narrow({ [name]: value }),
          })
        const scope = text || filter.handler || filter.outcome ? 'matching' : 'all'
        const clear = {
          key: JSON.stringify(asked), // withdraws the question when the filters change
          question: t(`activity.ask.${scope}`),
          onConfirm: () => act('incidents/clear', asked).then(() => turnTo([])),
        }
        return h(
          'div',
          { className: 'dg-stack' },
          h('input', {
            className: 'dg-input dg-wide',
            placeholder: t('activity.search'),
            'aria-label': t('activity.search'),
            value: filter.text,
            onChange: (/** @type {any} */ event) => narrow({ text: event.target.value }),
          }),
          h(
            'div',
            { className: 'dg-line' },
            h('div', { className: 'dg-line dg-fill' }, select('handler'), select('outcome')),
            h(ConfirmButton, clear, t(`activity.clear.${scope}`)),
          ),
          h(Problem, { text: error ?? clearError }),
          found?.length === 0 && h('p', { className: 'dg-empty' }, t('activity.none')),
          h(
            'ul',
            null,
            found
              ?.slice(0, PAGE)
              .map((/** @type {any} */ entry) => h(Entry, { key: entry.turn || entry.id, entry, labels })),
          ),
          h(
            'div',
            { className: 'dg-line dg-end' },
            pageStarts.length > 0 && h(Button, { onClick: () => turnTo(pageStarts.slice(0, -1)) }, t('activity.newer')),
            found?.length > PAGE &&
              h(Button, { onClick: () => turnTo([...pageStarts, found[PAGE - 1].id]) }, t('activity.older')),
          ),
        )
      }
    },
  }),
})
