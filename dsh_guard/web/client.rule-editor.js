// The form for one retry rule.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.rule-editor.js',
  factory: () => ({
    /** @param {Kit} kit */
    view({ h, useWords, Button, Select }) {
      const ACTIONS = ['retry', 'wait', 'probe', 'stop']

      /** An orphaned rule was changed or deleted elsewhere while it was being edited.
       * @type {View<{ rule: RetryRule, providers?: Provider[], orphaned: boolean, onChange(rule: RetryRule): void, onSave(): void, onCancel(): void }>} */
      return function Editor({ rule, providers = [], orphaned, onChange, onSave, onCancel }) {
        const { t } = useWords()
        /** @param {'action' | 'match' | 'provider'} name @param {string[][]} options */
        const select = (name, options) =>
          h(Select, {
            label: t(`rules.${name}`),
            value: rule[name] ?? options[0][0],
            options,
            onChange: (/** @type {string} */ value) => onChange({ ...rule, [name]: value }),
          })
        /** @param {'action' | 'match'} name @param {string[]} values */
        const keywords = (name, values) =>
          select(
            name,
            values.map((value) => [value, t(`${name}.${value}`)]),
          )
        const scopes = [['', t('rules.anyProvider')], ...providers.map(({ id, name }) => [id, name])]
        if (rule.provider && !scopes.some(([id]) => id === rule.provider)) scopes.push([rule.provider, rule.provider])
        /** @param {Event} event */
        const onSubmit = (event) => {
          event.preventDefault()
          onSave()
        }
        return h(
          'form',
          { className: 'dg-row dg-stack', onSubmit },
          h('input', {
            className: 'dg-input dg-wide',
            value: rule.pattern,
            placeholder: t('rules.pattern'),
            'aria-label': t('rules.pattern'),
            autoFocus: true,
            onChange: (/** @type {any} */ event) => onChange({ ...rule, pattern: event.target.value }),
          }),
          h(
            'div',
            { className: 'dg-line' },
            keywords('match', ['partial', 'exact']),
            keywords('action', ACTIONS),
            select('provider', scopes),
          ),
          orphaned && h('div', { role: 'status', className: 'dg-warning' }, t('rules.orphaned')),
          h(
            'div',
            { className: 'dg-line dg-end' },
            h(Button, { onClick: onCancel }, t('cancel')),
            h(Button, { primary: true, type: 'submit', disabled: !rule.pattern.trim() }, t('save')),
          ),
        )
      }
    },
  }),
})
