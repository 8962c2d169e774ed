// The Settings tab: a section for each handler, with the rarer settings folded away.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.form.js',
  factory: () => ({
    /** @param {Kit} kit */
    async view({ h, view, useKept, useWords }) {
      const Setting = await view('field')
      // These have a place of their own on other tabs.
      const ELSEWHERE = ['enabled', 'preset', 'retry.rules', 'retry.disabled_builtins']

      /** @type {View<{ name: string, title: string, fields: Field[] }>} */
      function Section({ name, title, fields }) {
        const { t } = useWords()
        const [open, setOpen] = useKept(`fold ${name}`, false)
        const rare = fields.filter((field) => field.rare)
        const common = fields.filter((field) => !field.rare)
        const changed = rare.filter((field) => field.set).length
        const rows = (/** @type {Field[]} */ some) => some.map((field) => h(Setting, { key: field.key, field }))
        return h(
          'section',
          { 'aria-label': title },
          h('h3', null, title),
          rows(common),
          h(
            'details',
            { className: 'dg-fold', open, onToggle: (/** @type {any} */ event) => setOpen(event.target.open) },
            h(
              'summary',
              null,
              t(changed ? 'form.moreChanged' : 'form.more', { n: rare.length, changed }),
              rare.some((field) => field.warning) && h('span', { className: 'dg-caution' }, t('form.warning')),
            ),
            rows(rare),
          ),
        )
      }

      /** @type {View<{ settings: GuardSettings }>} */
      return function Form({ settings }) {
        const { t, say } = useWords()
        const sections = Object.entries(settings.sections).map(([name, title]) => {
          const fields = settings.fields.filter((field) => field.section === name && !ELSEWHERE.includes(field.key))
          return h(Section, { key: name, name, title: say(title), fields })
        })
        return h('div', null, sections, h('p', { className: 'dg-help' }, t('form.file', { path: settings.path })))
      }
    },
  }),
})
