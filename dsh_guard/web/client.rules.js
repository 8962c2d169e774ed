// The Retry rules tab: the user's own, suggestions from recent failures, the tester, and the built-in causes.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.rules.js',
  factory: () => ({
    /** @param {Kit} kit */
    async view({
      h,
      view,
      useChange,
      useKept,
      useQuery,
      useWords,
      Row,
      Button,
      ConfirmButton,
      Movers,
      Switch,
      Problem,
    }) {
      const [Editor, Tester] = await Promise.all(['rule-editor', 'rule-tester'].map(view))
      /** @param {GuardSettings} settings @param {string} key @returns {any[]} */
      const listIn = (settings, key) => settings.fields.find((field) => field.key === key)?.value

      /** A rule has no id, and another tab may shift its place. So it goes by its content, and by which of its equals it is.
       * @param {unknown[]} contents */
      function identities(contents) {
        const met = new Map()
        return contents.map((content) => {
          const text = JSON.stringify(content)
          met.set(text, (met.get(text) ?? 0) + 1)
          return `${text} ${met.get(text)}`
        })
      }

      /** @typedef {{ rules: RetryRule[], providers?: Provider[], save(rules: RetryRule[]): Promise<boolean> }} Rules */

      /** @type {View<Rules & { at: number, hiddenBy: number | null, onEdit?(): void }>} */
      function Rule({ rules, providers, save, at, hiddenBy, onEdit }) {
        const { t } = useWords()
        const rule = rules[at]
        const { pattern, action, match = 'partial', enabled = true } = rule
        const scope = rule.provider?.trim().replace(/^\*$/, '')
        const provider = providers?.find(({ id }) => id.toLowerCase() === scope?.toLowerCase())
        const warnings = [
          hiddenBy !== null && t('rules.hidden', { pattern: rules[hiddenBy].pattern }),
          scope && providers && !provider && t('rules.unknownProvider', { provider: scope }),
        ].filter(Boolean)
        return h(
          Row,
          {
            label: pattern,
            help: [t(`action.${action}`), t(`match.${match}`), provider?.name ?? scope].filter(Boolean).join(' · '),
            below: warnings.map((text, key) => h('div', { key, role: 'status', className: 'dg-warning' }, text)),
          },
          h(Movers, { list: rules, at, name: pattern, onChange: save }),
          h(Button, { onClick: onEdit, disabled: !onEdit }, t('edit')),
          h(
            ConfirmButton,
            // The key withdraws the question if the rules change while it stands.
            { key: JSON.stringify(rules), question: t('rules.ask'), onConfirm: () => save(rules.toSpliced(at, 1)) },
            t('delete'),
          ),
          h(Switch, {
            label: pattern,
            checked: enabled,
            onChange: (/** @type {boolean} */ on) => save(rules.with(at, { ...rule, enabled: on })),
          }),
        )
      }

      /** @type {View<Rules & { hiddenBy: (number | null)[] }>} */
      function OwnRules({ hiddenBy, ...shared }) {
        const { t } = useWords()
        const { rules, providers, save } = shared
        // One at a time: a second editor would drop what was typed in the first.
        const [editing, setEditing] = useKept('rule', /** @type {{ of?: string, draft: RetryRule } | null} */ (null))
        const ids = identities(rules)
        const editedAt = ids.indexOf(editing?.of ?? '')
        const editor =
          editing &&
          h(Editor, {
            key: `editor ${editing.of}`,
            rule: editing.draft,
            providers,
            orphaned: Boolean(editing.of) && editedAt < 0,
            onChange: (/** @type {RetryRule} */ draft) => setEditing({ ...editing, draft }),
            onSave: async () =>
              (await save(editedAt < 0 ? [...rules, editing.draft] : rules.with(editedAt, editing.draft))) &&
              setEditing(null),
            onCancel: () => setEditing(null),
          })
        // Without `enabled`, so that a switch keeps the focus when it is flipped.
        const rows = identities(rules.map(({ enabled, ...rest }) => rest)).map((key, at) => {
          const onEdit = editing ? undefined : () => setEditing({ of: ids[at], draft: rules[at] })
          const row = at === editedAt ? editor : h(Rule, { ...shared, at, hiddenBy: hiddenBy[at], onEdit })
          return h('li', { key }, row)
        })
        const add = () => setEditing({ draft: { pattern: '', action: 'retry' } })
        return h(
          'div',
          null,
          h(
            Row,
            { label: t('rules.own'), help: t('rules.ownHelp') },
            h(Button, { onClick: add, disabled: Boolean(editing) }, t('rules.add')),
          ),
          h('ol', { 'aria-label': t('rules.own') }, rows),
          editedAt < 0 && editor,
        )
      }

      /** @type {View<Rules>} */
      function Suggestions({ rules, providers, save }) {
        const { t } = useWords()
        const { value: failures = [] } = useQuery('suggestions', {}, 'settings', 'journal')
        if (!failures.length) return null
        const rows = failures.map((/** @type {any} */ { message, provider, count }) => {
          const name = providers?.find(({ id }) => id === provider)?.name ?? provider
          const buttons = ['retry', 'stop'].map((action) =>
            h(
              Button,
              { key: action, onClick: () => save([...rules, { pattern: message, action, provider }]) },
              t(`action.${action}`),
            ),
          )
          const help = t('rules.seen', { count, provider: name })
          return h(Row, { key: provider + message, label: message, help }, buttons)
        })
        return h('section', { 'aria-label': t('rules.suggested') }, h('h3', null, t('rules.suggested')), rows)
      }

      /** @type {View<{ settings: GuardSettings }>} */
      function Builtins({ settings }) {
        const { t, say } = useWords()
        const off = listIn(settings, 'retry.disabled_builtins')
        const { change, error } = useChange('retry.disabled_builtins')
        const rows = settings.causes.map(({ name, action, label }) => {
          const onChange = (/** @type {boolean} */ on) =>
            change(on ? off.filter((other) => other !== name) : [...off, name], { base: off })
          return h(
            Row,
            { key: name, label: say(label), help: `${t(`action.${action}`)} · ${name}` },
            h(Switch, { label: say(label), checked: !off.includes(name), onChange }),
          )
        })
        const summary = h('summary', null, t('rules.builtin', { on: rows.length - off.length, n: rows.length }))
        return h('details', { className: 'dg-fold' }, summary, h(Problem, { text: error }), rows)
      }

      /** @type {View<{ settings: GuardSettings }>} */
      return function RetryRules({ settings }) {
        const rules = listIn(settings, 'retry.rules')
        const { change, error } = useChange('retry.rules')
        const { value: providers } = useQuery('providers', {})
        /** @type {Rules} */
        const shared = { rules, providers, save: (next) => change(next.length ? next : null, { seen: rules }) }
        return h(
          'div',
          null,
          h(OwnRules, { ...shared, hiddenBy: settings.hidden_by }),
          h(Problem, { text: error }),
          h(Suggestions, shared),
          h(Tester, { providers }),
          h(Builtins, { settings }),
        )
      }
    },
  }),
})
