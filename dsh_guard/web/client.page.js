// Settings → Guard, and the same page under Plugins: the tabs, and the notices above them.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.page.js',
  factory: (require) => ({
    /** @param {ClientContext} ctx @param {Kit} kit */
    async apply(ctx, kit) {
      const { useEffect, useId, useRef } = require('react')
      const { h, slot, view, useKept, useSettings, useSnapshot, useWords, Problem } = kit
      const tabs = ['overview', 'form', 'tester', 'rules', 'activity']
      const [Doctor, ...views] = await Promise.all(['doctor', ...tabs].map(view))
      const FOCUSABLE = ':is(button, input, select, textarea):enabled:not([tabindex="-1"])'

      /** When the focused control goes away, the nearest one left takes the focus. @param {HTMLElement} page */
      function keepFocusIn(page) {
        /** @type {any[]} */
        let trail = []
        page.addEventListener('focusin', (event) => {
          trail = event.composedPath()
        })
        const observer = new MutationObserver(() => {
          if (trail[0]?.isConnected !== false || document.activeElement !== document.body) return
          const around = trail.find((node) => node.isConnected && node.querySelector(FOCUSABLE))
          around?.querySelector(FOCUSABLE).focus({ preventScroll: true })
        })
        observer.observe(page, { childList: true, subtree: true })
        return () => observer.disconnect()
      }

      /** @type {View<{ id: string, current: number, onSelect(index: number): void }>} */
      function Tabs({ id, current, onSelect }) {
        const { t } = useWords()
        /** @param {any} event */
        const onKeyDown = (event) => {
          const moves = { ArrowRight: current + 1, ArrowLeft: current - 1, Home: 0, End: -1 }
          if (!(event.key in moves)) return
          const next = (moves[/** @type {keyof typeof moves} */ (event.key)] + tabs.length) % tabs.length
          event.preventDefault()
          onSelect(next)
          event.currentTarget.children[next].focus()
        }
        const tab = (/** @type {string} */ name, /** @type {number} */ index) => {
          const selected = index === current
          const props = { key: name, id: `${id}${index}`, type: 'button', role: 'tab', tabIndex: selected ? 0 : -1 }
          return h('button', { ...props, 'aria-selected': selected, onClick: () => onSelect(index) }, t(`tab.${name}`))
        }
        return h('div', { role: 'tablist', className: 'dg-tabs', onKeyDown }, tabs.map(tab))
      }

      function Page() {
        const { t } = useWords()
        const { status } = useSnapshot()
        const { value: settings, error } = useSettings()
        const [current, setCurrent] = useKept('tab', 0)
        const id = useId()
        const page = useRef(/** @type {any} */ (null))
        useEffect(() => keepFocusIn(page.current), [])
        return h(
          'div',
          { className: 'dg dg-page', ref: page },
          h(Tabs, { id, current, onSelect: setCurrent }),
          h(Problem, { text: status.text ?? error, mild: status.state === 'installing' }),
          ['down', 'restarting'].includes(status.state) && h(Doctor),
          h(Problem, { text: settings?.problem }),
          settings?.problem && h('div', { className: 'dg-help' }, t('page.lastGood')),
          h(
            'fieldset',
            { role: 'tabpanel', 'aria-labelledby': `${id}${current}`, disabled: status.state !== 'up' },
            settings
              ? h(views[current], { settings })
              : !status.text && h('p', { className: 'dg-empty' }, t('loading')),
          ),
        )
      }

      slot(
        ctx,
        'settings.section',
        { id: 'dsh-guard', order: 50, label: () => ctx.locale.bind('dsh-guard')('title') },
        Page,
      )
      slot(ctx, 'plugins.bundle.config', { key: 'dsh-guard' }, Page)
    },
  }),
})
