// News that must reach the user wherever they are: the toast, and the browser's notification if they opted in.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.alerts.js',
  factory: (require) => ({
    /** @param {ClientContext} ctx @param {Kit} kit */
    apply(ctx, { h, isNew, slot, useConversations, useKept, useSnapshot, useStored, useWords }) {
      const { useEffect, useState } = require('react')
      const TOAST_MS = 8000
      const START_UP_MS = 60_000 // a warning from start-up should still reach the first page that opens

      /** @type {View<{ text: string, shown: boolean }>} */
      function Toast({ text, shown }) {
        const { t } = useWords()
        const [over, setOver] = useState(false)
        useEffect(() => {
          const timer = setTimeout(() => setOver(true), TOAST_MS)
          return () => clearTimeout(timer)
        }, [])
        return shown && !over && h('div', { className: 'dg-toast', role: 'alert' }, t('row.summary', { summary: text }))
      }

      /** @param {News | null | undefined} alert */
      function useNotification(alert) {
        const { t, say } = useWords()
        const { titleOf, isShown, open } = useConversations()
        const [wanted] = useStored('notify')
        useEffect(() => {
          if (!alert || !isNew(alert) || !wanted || window.Notification?.permission !== 'granted') return
          const { id, text, conversation = '' } = alert
          if (document.hasFocus() && isShown(conversation)) return
          const title = titleOf(conversation)
          // The tag makes one notification of those that several tabs raise.
          const options = { body: say(text), tag: id }
          try {
            new Notification(title ? t('row.summary', { summary: title }) : t('title'), options).onclick = () => {
              window.focus()
              if (title) open(conversation)
            }
          } catch (error) {
            console.warn('dsh-guard: notification', error) // Android has the permission but not the constructor
          }
        }, [alert?.id])
      }

      function Alerts() {
        const { say } = useWords()
        const { isShown } = useConversations()
        const { toast, alert } = useSnapshot()
        const [own] = useKept('toast', /** @type {{ id: number, text: string } | null} */ (null))
        useNotification(alert)
        /** @param {News} news */
        const isDue = (news) =>
          news.conversation
            ? isNew(news) && isShown(news.conversation)
            : isNew(news) || Date.now() - news.at < START_UP_MS
        return h(
          'div',
          { className: 'dg dg-toasts' },
          toast && h(Toast, { key: toast.id, text: say(toast.text), shown: isDue(toast) }),
          own && h(Toast, { key: own.id, text: own.text, shown: true }),
        )
      }

      // In the body, or the settings dialog would cover it.
      slot(ctx, 'shell.overlay', { id: 'dsh-guard' }, () => require('react-dom').createPortal(h(Alerts), document.body))
    },
  }),
})
