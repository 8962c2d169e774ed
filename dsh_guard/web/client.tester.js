// The loop tester: pasted text, with what a live turn would keep and drop.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.tester.js',
  factory: (require) => ({
    /** @param {Kit} kit */
    view({ h, useKept, useQuery, useSettled, useWords, Select, Problem }) {
      const { useEffect, useMemo, useRef } = require('react')

      /** @type {View<{ text: string, keep: number, cut: number }>} */
      function Cut({ text, keep, cut }) {
        const { t } = useWords()
        const dropped = useRef(/** @type {HTMLElement | null} */ (null))
        const characters = useMemo(() => [...text], [text]) // the sidecar counts code points
        useEffect(() => {
          const mark = /** @type {HTMLElement} */ (dropped.current)
          mark.parentElement?.scrollTo({ top: mark.offsetTop - 80 })
        }, [keep])
        const span = (/** @type {number} */ from, /** @type {number} */ to) => characters.slice(from, to).join('')
        const legend = ['kept', 'dropped', 'unsent'].map((part) =>
          h('span', { key: part, className: `dg-${part}` }, t(`tester.${part}`)),
        )
        return h(
          'div',
          null,
          h(
            'pre',
            { className: 'dg-card dg-quote', tabIndex: 0 },
            h('span', { className: 'dg-kept' }, span(0, keep)),
            h('span', { className: 'dg-dropped', ref: dropped }, span(keep, cut)),
            h('span', { className: 'dg-unsent' }, span(cut, cut + 2000)),
          ),
          h('div', { className: 'dg-line dg-legend' }, legend),
        )
      }

      return function Tester() {
        const { t, say } = useWords()
        const [form, setForm] = useKept('loop tester', { text: '', prompt: '', channel: 'text' })
        const asked = useSettled(form)
        const { value, error, params } = useQuery('test/text', asked.text ? asked : null, 'settings')
        const { outcome, verdict } = value ?? {}
        const keep = value?.keep ?? verdict?.cut
        /** @param {'text' | 'prompt'} name */
        const input = (name) => ({
          value: form[name],
          placeholder: t(`tester.${name}`),
          'aria-label': t(`tester.${name}`),
          spellCheck: false,
          onChange: (/** @type {any} */ event) => setForm({ ...form, [name]: event.target.value }),
        })
        const options = ['text', 'reasoning', 'tool-args'].map((channel) => [channel, t(`channel.${channel}`)])
        const onChange = (/** @type {string} */ channel) => setForm({ ...form, channel })
        return h(
          'div',
          { className: 'dg-stack' },
          h('textarea', { className: 'dg-input dg-wide', rows: 6, ...input('text') }),
          h(
            'div',
            { className: 'dg-line' },
            h('input', { className: 'dg-input dg-grow', ...input('prompt') }),
            h(Select, { label: t('tester.channel'), value: form.channel, options, onChange }),
          ),
          h(Problem, { text: error }),
          h(
            'div',
            { role: 'status', 'data-outcome': outcome },
            outcome && t(`tester.${outcome}`, { cut: verdict?.cut.toLocaleString(), keep: keep?.toLocaleString() }),
            verdict && h('div', { className: 'dg-help' }, t('tester.rule', { ...verdict, why: say(verdict.why) })),
          ),
          outcome === 'cuts' && h(Cut, { text: params.text, keep, cut: verdict.cut }),
        )
      }
    },
  }),
})
