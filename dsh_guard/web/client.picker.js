// A list setting that is picked from DSH's own providers or models. The order of models matters.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.picker.js',
  factory: (require) => ({
    /** @param {Kit} kit */
    view({ h, useChange, useQuery, useWords, Button, Movers, Select }) {
      const { Fragment, useState } = require('react')

      /** @param {Provider[]} providers @param {boolean} ofModels @returns {Map<string, string>} names by value */
      const offered = (providers, ofModels) =>
        new Map(
          providers.flatMap(({ id, name, models }) =>
            ofModels ? models.map((model) => [`${id}/${model.id}`, `${name} · ${model.name}`]) : [[id, name]],
          ),
        )

      /** @type {View<ControlProps>} */
      return function Picker({ id, field, row }) {
        const { t, say } = useWords()
        const { change } = useChange(field.key)
        const { value: providers } = useQuery('providers', {})
        // Added by a button, since an arrow key on a closed list already counts as a choice.
        const [chosen, setChosen] = useState('')
        const ofModels = field.picked_from === 'models'
        const names = offered(providers ?? [], ofModels)
        /** @type {string[]} */
        const list = field.value
        const save = (/** @type {string[]} */ next) => change(next, { base: list })
        const items = list.map((value, at) =>
          h(
            'li',
            { key: list.indexOf(value) === at ? value : at, className: 'dg-line' },
            h(
              'div',
              { className: 'dg-grow' },
              names.get(value) ?? value,
              names.has(value) && h('div', { className: 'dg-help' }, value),
              providers && !names.has(value) && h('div', { className: 'dg-help dg-caution' }, t('picker.unknown')),
            ),
            ofModels && h(Movers, { list, at, name: value, onChange: save }),
            h(
              Button,
              { onClick: () => save(list.toSpliced(at, 1)), 'aria-label': `${t('remove')}: ${value}` },
              t('remove'),
            ),
          ),
        )
        const options = [['', t('picker.choose')], ...[...names].filter(([value]) => !list.includes(value))]
        const add = async () => chosen && (await save([...list, chosen])) && setChosen('')
        const below = h(
          Fragment,
          null,
          items.length > 0 && h(ofModels ? 'ol' : 'ul', { className: 'dg-card dg-list' }, items),
          h(
            'div',
            { className: 'dg-line dg-adder' },
            h(Select, { id, label: say(field.label), value: chosen, options, onChange: setChosen }),
            h(Button, { onClick: add, 'aria-disabled': !chosen }, t('picker.add')),
          ),
        )
        return row({ below })
      }
    },
  }),
})
