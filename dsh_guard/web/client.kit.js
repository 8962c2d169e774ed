// The controls that every view shares. The host's own primitives change without notice, so these are ours.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.kit.js',
  factory(require) {
    const React = require('react')
    /** @type {Kit['h']} */
    const h = React.createElement
    /** What the host gave the slot that a view stands in. */
    const Host = React.createContext(/** @type {any} */ (null))

    /** @type {Kit['useWords']} */
    function useWords() {
      const { t } = React.useContext(Host)
      const language = t('language') === 'zh' ? 'zh' : 'en'
      return { t, language, say: (text) => String(text?.[language] ?? '') }
    }

    /** @type {Kit['useConversations']} */
    function useConversations() {
      const { ctx, useSessions, close } = React.useContext(Host)
      const { byId } = useSessions((/** @type {unknown} */ sessions) => sessions)
      return {
        titleOf: (id) => (Object.hasOwn(byId, id) ? byId[id].displayTitle : undefined),
        titled: (text) =>
          Object.keys(byId).filter((id) => byId[id].displayTitle?.toLowerCase().includes(text.toLowerCase())),
        isShown: (id) => byId[id]?.retainedBy?.mainView > 0,
        open(id) {
          ctx.get('uiWorkspace')?.openSession(id)
          close?.()
        },
      }
    }

    /** @type {Kit['slot']} */
    const slot = (ctx, name, options, View) =>
      ctx.slots.inject(name, () =>
        ctx.slots.register({ name, locale: 'dsh-guard', ...options }, (/** @type {object} */ props) =>
          h(Host.Provider, { value: { ...props, ctx } }, h(View, props)),
        ),
      )

    /** @type {Kit['Row']} */
    const Row = ({ label, help, id, below, children }) =>
      h(
        'div',
        { className: 'dg-row' },
        h(
          'div',
          { className: 'dg-line' },
          h(
            'div',
            { className: 'dg-grow' },
            h(id ? 'label' : 'div', { htmlFor: id }, label),
            help && h('div', { className: 'dg-help' }, help),
          ),
          children,
        ),
        below,
      )

    /** @type {Kit['Button']} */
    const Button = ({ quiet, primary, children, ...rest }) =>
      h(
        'button',
        { type: 'button', className: `dg-button ${quiet ? 'dg-quiet' : primary ? 'dg-primary' : ''}`, ...rest },
        children,
      )

    /** Asks first, below the line that it stands in, where no second click or held key can answer. @type {Kit['ConfirmButton']} */
    function ConfirmButton({ question, onConfirm, children, ...rest }) {
      const { t } = useWords()
      const [asking, setAsking] = React.useState(false)
      const confirm = () => {
        setAsking(false)
        onConfirm()
      }
      return h(
        'div',
        { className: 'dg-contents' },
        h(Button, { onClick: () => setAsking(true), 'aria-expanded': asking, ...rest }, children),
        asking &&
          h(
            'div',
            { role: 'alertdialog', 'aria-label': question, className: 'dg-warning dg-line dg-question' },
            h('span', { className: 'dg-grow' }, question),
            h(Button, { onClick: () => setAsking(false), autoFocus: true }, t('cancel')),
            h(Button, { onClick: confirm, primary: true }, t('confirm')),
          ),
      )
    }

    /** Moves an item of a list by one place. @type {Kit['Movers']} */
    function Movers({ list, at, name, onChange }) {
      const { t } = useWords()
      /** @param {'up' | 'down'} way @param {number} to @param {string} arrow */
      const mover = (way, to, arrow) => {
        const possible = to in list // a disabled button would drop the keyboard's focus
        const onClick = () => possible && onChange(list.with(at, list[to]).with(to, list[at]))
        return h(Button, { quiet: true, onClick, 'aria-disabled': !possible, 'aria-label': t(way, { name }) }, arrow)
      }
      return h('span', { className: 'dg-movers' }, mover('up', at - 1, '↑'), mover('down', at + 1, '↓'))
    }

    /** @type {Kit['Switch']} */
    const Switch = ({ checked, onChange, label, id }) =>
      h('button', {
        id,
        type: 'button',
        role: 'switch',
        className: 'dg-switch',
        'aria-checked': checked,
        'aria-label': label,
        onClick: () => onChange(!checked),
      })

    /** @type {Kit['Select']} */
    const Select = ({ value, onChange, options, label, id }) =>
      h(
        'span',
        { className: 'dg-select' },
        h(
          'select',
          {
            id,
            value,
            className: 'dg-input',
            'aria-label': label,
            onChange: (/** @type {any} */ event) => onChange(event.target.value),
          },
          options.map(([key, name]) => h('option', { key, value: key }, name)),
        ),
      )

    /** @type {Kit['Problem']} */
    function Problem({ text, mild }) {
      const { say } = useWords()
      return text
        ? h('div', { role: mild ? 'status' : 'alert', className: mild ? 'dg-warning' : 'dg-error' }, say(text))
        : null
    }

    /** @returns {Promise<Kit>} */
    async function load() {
      const controls = { Row, Button, ConfirmButton, Movers, Switch, Select, Problem }
      /** @type {Kit} */
      const kit = {
        ...(await (await require.async('./client.state.js')).load()),
        ...controls,
        h,
        slot,
        useWords,
        useConversations,
        view: async (name) => (await require.async(`./client.${name}.js`)).view(kit),
      }
      return kit
    }

    return { load }
  },
})
