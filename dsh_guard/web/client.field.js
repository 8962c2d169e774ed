// One setting, drawn from its declaration. A change is sent for that key alone.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.field.js',
  factory: (require) => ({
    /** @param {Kit} kit */
    async view({ h, view, keep, useChange, useWords, Row, Button, Switch, Select, Problem }) {
      const { Fragment, useId } = require('react')
      const [Typed, Picker] = await Promise.all(['typed', 'picker'].map(view))

      /** @type {View<{ field: Field }>} */
      return function Setting({ field }) {
        const { t, say } = useWords()
        const { change, error } = useChange(field.key)
        const id = useId()
        const label = say(field.label)
        const reset = async () => (await change(null)) && keep(`draft ${field.key}`, null)
        const resetButton =
          field.set &&
          h(
            Button,
            { quiet: true, onClick: reset, 'aria-label': `${t('reset')}: ${label}` },
            field.kind === 'number' ? t('resetTo', { value: field.default }) : t('reset'),
          )
        /** @type {ControlProps['row']} */
        const row = ({ beside, below, after }) => {
          const warning = h(Problem, { text: field.warning, mild: true })
          const rest = h(Fragment, null, below, h(Problem, { text: error }), after, warning)
          return h(Row, { id, label, help: say(field.help), below: rest }, resetButton, beside)
        }
        if (field.kind === 'switch')
          return row({ beside: h(Switch, { id, label, checked: field.value, onChange: change }) })
        if (field.kind === 'choice') {
          const options = Object.entries(field.choices).map(([value, name]) => [value, say(name)])
          return row({ beside: h(Select, { id, label, value: field.value, options, onChange: change }) })
        }
        return h(field.picked_from ? Picker : Typed, { id, field, row })
      }
    },
  }),
})
