// The rule tester: what the guard would do about a failure, decided as in a live turn.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.rule-tester.js',
  factory: () => ({
    /** @param {Kit} kit */
    view({ h, useKept, useQuery, useSettled, useWords, Select, Problem }) {
      /** @type {View<{ providers?: Provider[] }>} */
      return function RuleTester({ providers = [] }) {
        const { t, say } = useWords()
        const [form, setForm] = useKept('rule tester', { message: '', status: '', provider: '' })
        const provider = form.provider || (providers[0]?.id ?? '')
        const { message, status: typed } = useSettled(form)
        const digits = typed.normalize('NFKC').trim()
        const invalid = !/^([1-5]\d\d)?$/.test(digits)
        const failure = { message, status: Number(digits) || null, provider }
        const { value, error } = useQuery(
          'test/failure',
          !invalid && (message.trim() || digits) ? failure : null,
          'settings',
        )
        /** @param {'message' | 'status'} name */
        const input = (name) => ({
          value: form[name],
          placeholder: t(`rules.test.${name}`),
          'aria-label': t(`rules.test.${name}`),
          onChange: (/** @type {any} */ event) => setForm({ ...form, [name]: event.target.value }),
        })
        const rule = value?.found.rule
        return h(
          'section',
          { className: 'dg-stack' },
          h('div', null, h('h3', null, t('rules.test')), h('div', { className: 'dg-help' }, t('rules.testHelp'))),
          h('input', { ...input('message'), className: 'dg-input dg-wide' }),
          h(
            'div',
            { className: 'dg-line' },
            h('input', {
              ...input('status'),
              className: 'dg-input',
              size: 11,
              inputMode: 'numeric',
              'aria-invalid': invalid,
            }),
            h(Select, {
              label: t('rules.test.provider'),
              value: provider,
              options: providers.map(({ id, name }) => [id, name]),
              onChange: (/** @type {string} */ chosen) => setForm({ ...form, provider: chosen }),
            }),
          ),
          invalid && h('div', { className: 'dg-help' }, t('rules.test.badStatus')),
          h(Problem, { text: error }),
          h(
            'div',
            { role: 'status' },
            value &&
              h(
                'div',
                { className: 'dg-card dg-verdict', 'data-outcome': value.outcome },
                h('b', null, t(`failure.${value.outcome}`, { wait: say(value.wait) })),
                rule ? t('rules.test.byRule', { pattern: rule.pattern }) : say(value.found.label),
                h('div', { className: 'dg-help' }, say(value.why)),
              ),
          ),
        )
      }
    },
  }),
})
