// The doctor, which works without the sidecar, and the restart of a sidecar that is down.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.doctor.js',
  factory: (require) => ({
    /** @param {Kit} kit */
    view({ h, useAction, useSnapshot, useWords, Row, Button, Problem }) {
      const { useState } = require('react')

      /** @typedef {{ finding: Bilingual, fix?: Bilingual | null, notable?: boolean }} Check */
      const COLOURS = { ok: 'dg-good', note: 'dg-caution', problem: 'dg-bad' }

      /** @type {View<Check>} */
      function Finding({ finding, fix, notable }) {
        const { t, say } = useWords()
        const grade = fix ? 'problem' : notable ? 'note' : 'ok'
        const badge = h('b', { className: COLOURS[grade] }, t(`doctor.${grade}`))
        return h('li', null, badge, say(finding), fix && h('div', { className: 'dg-help' }, say(fix)))
      }

      return function Doctor() {
        const { t } = useWords()
        const { status } = useSnapshot()
        const [act, error] = useAction()
        const [checks, setChecks] = useState(/** @type {Check[] | null} */ ([])) // null while they run
        const run = async () => {
          setChecks(null)
          setChecks((await act('doctor')).value?.checks ?? [])
        }
        const items = checks?.map((check, key) => h(Finding, { key, ...check })) ?? [h('li', { key: 0 }, t('working'))]
        const below = h(
          'div',
          { role: 'status' },
          items.length > 0 && h('ul', { className: 'dg-card dg-list' }, items),
          h(Problem, { text: error }),
        )
        return h(
          Row,
          { label: t('doctor.title'), help: t('doctor.help'), below },
          h(Button, { onClick: () => checks && run() }, t('doctor.run')),
          status.state === 'down' && h(Button, { primary: true, onClick: () => act('restart') }, t('doctor.restart')),
        )
      }
    },
  }),
})
