// What the guard has done: a figure for each counter, and a chart of the last days.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.counts.js',
  factory: () => ({
    /** @param {Kit} kit */
    view({ h, useAction, useQuery, useWords, Row, ConfirmButton, Problem }) {
      /** @typedef {Record<string, number>} Counts */
      /** @typedef {{ name: string, label: string, colour: string }[]} Series */

      /** @type {View<{ days: { day: string, counts: Counts }[], series: Series }>} */
      function Chart({ days, series }) {
        const { t } = useWords()
        const sums = days.map(({ counts }) => series.reduce((sum, { name }) => sum + (counts[name] ?? 0), 0))
        const top = 2 * Math.ceil(Math.max(1, ...sums) / 2) // even, so that the middle is a whole number
        const bars = days.map(({ day, counts }) => {
          const present = series.filter(({ name }) => counts[name])
          const label = `${day}: ${present.map(({ name, label }) => `${label} ${counts[name]}`).join(', ') || 0}`
          const parts = present.map(({ name, colour }) =>
            h('i', { key: name, style: { height: `${(100 * counts[name]) / top}%`, background: colour } }),
          )
          return h('div', { key: day, role: 'img', title: label, 'aria-label': label }, parts)
        })
        const ticks = [top, top / 2, 0].map((n) => h('span', { key: n }, n.toLocaleString()))
        return h(
          'div',
          { className: 'dg-chart' },
          h('div', { className: 'dg-scale' }, ticks),
          h('div', { className: 'dg-bars' }, bars),
          h('div', { className: 'dg-days' }, h('span', null, days[0].day.slice(5)), h('span', null, t('today'))),
        )
      }

      /** @type {View<{ settings: GuardSettings }>} */
      return function Counters({ settings }) {
        const { t, say } = useWords()
        const { value, error } = useQuery('counters/get', {}, 'journal')
        const [act, resetError] = useAction()
        const series = Object.entries(settings.labels.counters).map(([name, label], at) => ({
          name,
          label: say(label),
          colour: `var(--dg-series-${at}, var(--dg-dim))`,
        }))
        const figures = series.map(({ name, label, colour }) =>
          h(
            'div',
            { key: name, className: 'dg-card' },
            h('b', null, (value?.totals[name] ?? 0).toLocaleString()),
            h('span', null, h('i', { style: { background: colour } }), label),
          ),
        )
        const below = h(
          'div',
          null,
          h(Problem, { text: error ?? resetError }),
          value && h('div', { className: 'dg-figures' }, figures),
          value && h(Chart, { days: value.days, series }),
        )
        return h(
          Row,
          { label: t('counts.title'), help: t('counts.help'), below },
          h(ConfirmButton, { question: t('counts.ask'), onConfirm: () => act('counters/reset') }, t('counts.reset')),
        )
      }
    },
  }),
})
