// The offer to import the settings of earlier plugins, with whatever cannot be carried over.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.import.js',
  factory: (require) => ({
    /** @param {Kit} kit */
    view({ h, useAction, useQuery, useStored, useWords, Row, Button, ConfirmButton, Problem }) {
      const { useState } = require('react')

      /** @type {View<{ change: { key: string, value: any, source: string, label: Bilingual }, settings: GuardSettings }>} */
      function Change({ change: { key, value, source, label }, settings }) {
        const { t, say } = useWords()
        const field = /** @type {Field} */ (settings.fields.find((each) => each.key === key))
        const shown = Array.isArray(value)
          ? value.map((item) => item.pattern ?? item).join(t('comma'))
          : field.kind === 'switch'
            ? t(value ? 'on' : 'off')
            : say(field.choices[value]) || String(value)
        return h(
          'li',
          null,
          t('import.change', { label: say(label), value: shown }),
          h('div', { className: 'dg-help' }, source),
        )
      }

      /** @type {View<{ settings: GuardSettings }>} */
      return function Import({ settings }) {
        const { t, say } = useWords()
        const { value: plan } = useQuery('settings/import', {}, 'settings')
        const [act, error] = useAction()
        const [imported, setImported] = useState(/** @type {Bilingual | undefined} */ (undefined))
        // By source, so that the offer returns only for something new.
        const [dismissed, dismiss] = useStored('dismissed imports')
        if (!plan) return null
        const { changes, left } = plan
        const sources = [...changes, ...left].map(({ source }) => source)
        if (!imported && sources.every((source) => dismissed.includes(JSON.stringify(source)))) return null
        const items = [
          changes.map((/** @type {any} */ change) => h(Change, { key: change.key, change, settings })),
          left.map((/** @type {any} */ { source, labelled }, /** @type {number} */ key) =>
            h('li', { key }, t('import.left', { source }), h('div', { className: 'dg-help' }, say(labelled))),
          ),
        ]
        const below = h(
          'div',
          null,
          sources.length > 0 && h('ul', { className: 'dg-card dg-list' }, items),
          h(Problem, { text: error }),
        )
        const onConfirm = async () => setImported((await act('settings/import', { apply: true })).value?.summary)
        const onDismiss = () => {
          dismiss(JSON.stringify(sources))
          setImported(undefined)
        }
        const help = [say(imported ?? plan.summary), changes.length ? t('import.help') : ''].join(t('space'))
        const question = t('import.ask', { n: changes.length })
        return h(
          Row,
          { label: t('import.title'), help, below },
          h(Button, { onClick: onDismiss }, t('dismiss')),
          changes.length > 0 && h(ConfirmButton, { primary: true, question, onConfirm }, t('import.apply')),
        )
      }
    },
  }),
})
