// The first screen: on or off, the preset, the offer to import, the counts, notifications and the doctor.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.overview.js',
  factory: (require) => ({
    /** @param {Kit} kit */
    async view({ h, view, useSnapshot, useStored, useWords, Row, Switch }) {
      const { useId, useState } = require('react')
      const [Setting, Counters, Import, Doctor] = await Promise.all(['field', 'counts', 'import', 'doctor'].map(view))

      /** The choice is this browser's, like the permission that it needs. */
      function Notifications() {
        const { t } = useWords()
        const [wanted, store] = useStored('notify')
        const [refused, setRefused] = useState(false)
        const id = useId()
        /** @param {boolean} on */
        const onChange = async (on) => {
          const granted = on && (await window.Notification?.requestPermission()) === 'granted'
          setRefused(on && !granted)
          store(granted ? 'on' : '')
        }
        const checked = Boolean(wanted) && window.Notification?.permission === 'granted'
        const below = refused && h('div', { role: 'alert', className: 'dg-error' }, t('notify.refused'))
        const label = t('notify.title')
        return h(Row, { id, label, help: t('notify.help'), below }, h(Switch, { id, label, checked, onChange }))
      }

      /** @type {View<{ settings: GuardSettings }>} */
      return function Overview({ settings }) {
        const { status } = useSnapshot()
        const main = settings.fields.filter(({ key }) => key === 'enabled' || key === 'preset')
        return h(
          'div',
          null,
          main.map((field) => h(Setting, { key: field.key, field })),
          h(Import, { settings }),
          h(Counters, { settings }),
          h(Notifications),
          status.state === 'up' && h(Doctor), // otherwise it stands above every tab
        )
      }
    },
  }),
})
